// Package scaling removes the units from a problem. It derives a length, a speed and a
// range for each variable from the data.
package scaling

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Scales holds the units of a problem. Lengths are measured in Length, times in
// Length/Speed, and each variable from its mean in units of its range.
type Scales struct {
	Length, Speed float64
	// Mean and Range are those of the conserved variables.
	Mean, Range                   []float64
	PrimitiveMean, PrimitiveRange []float64
	// Transform takes conserved variables to the rows of the residual: the primitive
	// variables, linearised at the mean state and in units of their range. Without it an
	// error in the pressure of a fast flow would not show, as the energy is nearly all kinetic.
	Transform, InverseTransform *mat.Dense
	// Min and Max bound the primitive variables of the data.
	Min, Max []float64
	// ConservedInterval holds the same for the conserved variable of a scalar law.
	ConservedInterval [2]float64
	// States holds a few primitive states of the data.
	States [][]float64
	Output OutputMap
	// Growth is nil unless a source multiplies a positive scalar more than tenfold. It then holds the solution's
	// magnitude at equally spaced times from the start to the end, as a fraction of the last.
	Growth []float64
	// SpeedRanges holds the least and the greatest wave speed along each space axis.
	SpeedRanges [][2]float64

	// soundSpeed is the largest wave speed in a frame that moves with the flow.
	soundSpeed float64
}

// Estimate derives the scales of a problem from the statistics of its data.
func Estimate(spec *problem.Spec, statistics *Statistics) (s *Scales, err error) {
	defer guard.Recover(&err, "weakloss: the law or a source")
	states := statistics.selectRepresentatives(spec.VariableCount())
	if s, err = estimateFromStates(spec, statistics, states); err != nil {
		return nil, err
	}
	// Cold streams that collide make a pressure of which no linear estimate knows. Their mixture has it.
	if mixture, err := spec.Law.ToPrimitive(s.Mean); err == nil && spec.Law.Check(mixture) == nil && s.isFarOutside(mixture) {
		return estimateFromStates(spec, statistics, append(states, mixture))
	}
	return s, nil
}

// isFarOutside reports whether a primitive state is further than a variable's range from the bounds.
func (s *Scales) isFarOutside(state []float64) bool {
	for j, value := range state {
		if max(value-s.Max[j], s.Min[j]-value) > s.PrimitiveRange[j] {
			return true
		}
	}
	return false
}

func estimateFromStates(spec *problem.Spec, statistics *Statistics, states [][]float64) (*Scales, error) {
	s := &Scales{Length: spec.Domain.Length(1), States: states}
	s.measurePrimitives(statistics.States, spec.VariableCount())
	for j, value := range states[len(states)-1] {
		s.Min[j], s.Max[j] = min(s.Min[j], value), max(s.Max[j], value)
	}
	if err := s.measureSpeeds(spec, s.States); err != nil {
		return nil, err
	}
	forcing, err := s.estimateForcing(spec, statistics)
	if err != nil {
		return nil, err
	}
	if err := s.estimateRanges(spec.Law, forcing); err != nil {
		return nil, err
	}
	if err := s.measureConserved(spec.Law); err != nil {
		return nil, err
	}
	s.Output = newOutputMap(spec.Law, s)
	return s, nil
}

// ScaleDomain returns a domain in scaled units, with its lower corner at the origin.
func (s *Scales) ScaleDomain(d quadrature.Domain) quadrature.Domain {
	scaled := quadrature.Domain{Periodic: d.Periodic}
	for axis := range d.Box {
		scaled.Box = append(scaled.Box, [2]float64{0, d.Length(axis) / s.Length})
	}
	scaled.Box[0][1] *= s.Speed
	return scaled
}

// GetMagnitudes returns a typical size of each primitive variable.
func (s *Scales) GetMagnitudes() []float64 {
	magnitudes := make([]float64, len(s.Max))
	for j := range magnitudes {
		magnitudes[j] = max(s.Max[j], -s.Min[j], s.PrimitiveRange[j])
	}
	return magnitudes
}

// BoundaryUnits returns the units of the Riemann problems at the faces.
func (s *Scales) BoundaryUnits() boundary.Units {
	return boundary.Units{Ranges: s.Range, Speed: s.Speed}
}

// measurePrimitives sets the bounds and the mean of states of m variables.
func (s *Scales) measurePrimitives(states []float64, m int) {
	s.Min, s.Max, s.PrimitiveMean = slices.Clone(states[:m]), slices.Clone(states[:m]), make([]float64, m)
	for state := range slices.Chunk(states, m) {
		for j, v := range state {
			s.Min[j], s.Max[j] = min(s.Min[j], v), max(s.Max[j], v)
			s.PrimitiveMean[j] += v - states[j]
		}
	}
	for j := range m {
		s.PrimitiveMean[j] = states[j] + s.PrimitiveMean[j]/float64(len(states)/m)
	}
}

// SpanStates returns count equally spaced scalar states from lo to hi.
func SpanStates(lo, hi float64, count int) [][]float64 {
	states := make([][]float64, count)
	for i := range states {
		states[i] = []float64{min(hi, lo+(hi-lo)*float64(i)/float64(count-1))}
	}
	return states
}

// measureSpeeds sets the speeds from sorted states. A scalar solution also takes the
// values between them.
func (s *Scales) measureSpeeds(spec *problem.Spec, states [][]float64) error {
	if spec.VariableCount() == 1 {
		states = SpanStates(states[0][0], states[len(states)-1][0], 65)
	}
	var fastest float64
	s.SpeedRanges = slices.Repeat([][2]float64{{math.Inf(1), math.Inf(-1)}}, spec.Dims())
	for _, state := range states {
		u, err := spec.Law.ToConserved(state)
		for axis := 0; err == nil && axis < spec.Dims(); axis++ {
			var speeds []float64
			if speeds, err = spec.Law.Speeds(u, axis); err == nil {
				lo, hi := speeds[0], speeds[len(u)-1]
				s.SpeedRanges[axis] = [2]float64{min(s.SpeedRanges[axis][0], lo), max(s.SpeedRanges[axis][1], hi)}
				fastest, s.soundSpeed = max(fastest, -lo, hi), max(s.soundSpeed, (hi-lo)/2)
			}
		}
		if err != nil {
			return fmt.Errorf("weakloss: the data: %w", err)
		}
	}
	// Bound the speed from below to limit the aspect ratio of the scaled domain, and hence
	// the root-cell count.
	maxAspectRatio := [...]float64{1: 16, 2: 4, 3: 2}[spec.Dims()]
	s.Speed = max(fastest, s.Length/spec.Domain.Length(0)/maxAspectRatio)
	s.soundSpeed = max(s.soundSpeed, s.Speed/100)
	return nil
}

// measureConserved sets the mean of the representatives' conserved variables, widens the
// ranges to cover them, and scales the rows of the transform.
func (s *Scales) measureConserved(law *flux.Compiled) (err error) {
	m, count := len(s.Min), len(s.States)
	states, rows := mat.NewDense(m, count, nil), mat.NewDense(m, count, nil)
	for i, state := range s.States {
		u, err := law.ToConserved(state)
		if err != nil {
			return err
		}
		states.SetCol(i, u)
	}
	rows.Mul(s.Transform, states)
	measureRange := func(values []float64) float64 { return slices.Max(values) - slices.Min(values) }
	s.Mean = make([]float64, m)
	for j := range m {
		s.Mean[j], s.Range[j] = stat.Mean(states.RawRowView(j), nil), max(s.Range[j], measureRange(states.RawRowView(j)))
		rowRange := max(s.PrimitiveRange[j], measureRange(rows.RawRowView(j)))
		floats.Scale(1/rowRange, s.Transform.RawRowView(j))
		for i := range m {
			s.InverseTransform.Set(i, j, rowRange*s.InverseTransform.At(i, j))
		}
	}
	if m == 1 { // The mean of all the data is more accurate than that of the representatives.
		s.Mean, err = law.ToConserved(s.PrimitiveMean)
	}
	return err
}
