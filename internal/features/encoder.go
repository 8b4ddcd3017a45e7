// Package features computes the inputs of a model at given points.
package features

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/parallel"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/scaling"
	"github.com/weakentropy/weakentropy/quadrature"
)

// blockSize is the number of points in one parallel task.
const blockSize = 512

// Encoder is the state of a weakloss.InputMap, which documents the inputs.
type Encoder struct {
	Domain quadrature.Domain
	// FrameVelocity is the velocity of the frame along each periodic axis.
	FrameVelocity [quadrature.MaxAxes]float64
	// Period, if not zero, is the time in which waves return to their start.
	Period float64
	// The cone of the cone means opens at ConeSpeed, and its axis moves through the frame at ConeVelocity.
	ConeSpeed    float64
	ConeVelocity [quadrature.MaxAxes]float64
	// SummedAreas holds a summed-area table for each independent initial variable, on a
	// grid with SideLength cells per space axis and one more outside each face.
	SideLength  int
	SummedAreas [][]float64
	// JumpFraction is the fraction of the total variation of those variables that lies in jumps.
	JumpFraction float64
}

// NewEncoder returns the encoder of a problem.
func NewEncoder(spec *problem.Spec, statistics *scaling.Statistics, scales *scaling.Scales) (e Encoder, err error) {
	defer guard.Recover(&err, problem.DataCulprit)
	e = Encoder{Domain: spec.Domain, SideLength: statistics.SideLength}
	if spec.UnknownInitial || spec.IsBatch {
		return e, nil
	}
	if err := e.setFrame(spec, scales); err != nil {
		return Encoder{}, err
	}
	e.setCone(scales)
	err = e.tabulateInitialData(spec, statistics, scales)
	return e, err
}

// setCone makes the cone twice as wide as the wave speeds in the data, since a shock can be faster than all of them.
// Where all waves run the same way, and most of those from the initial data stay in the domain, it is centred on them.
func (e *Encoder) setCone(scales *scaling.Scales) {
	var width float64
	for _, speeds := range scales.SpeedRanges {
		width = max(width, speeds[1]-speeds[0])
	}
	if e.ConeSpeed = 2 * scales.Speed; width > 0.75*scales.Speed || scales.Speed*e.Domain.Length(0) > scales.Length/2 {
		return
	}
	e.ConeSpeed = max(width, scales.Speed/2)
	for axis, speeds := range scales.SpeedRanges {
		e.ConeVelocity[axis+1] = (speeds[0]+speeds[1])/2 - e.FrameVelocity[axis+1]
	}
}

// setFrame sets the frame velocity and the period from the wave speeds at the mean state.
// Without them a model must learn each passage of a wave separately, and converges to no wave.
func (e *Encoder) setFrame(spec *problem.Spec, scales *scaling.Scales) error {
	for axis := 1; axis <= spec.Dims(); axis++ {
		speeds, err := spec.Law.Speeds(scales.Mean, axis-1)
		if err != nil {
			return fmt.Errorf("weakloss: the mean of the data: %w", err)
		}
		slowest, fastest := speeds[0], speeds[len(speeds)-1]
		period := 2 * spec.Domain.Length(axis) / (fastest - slowest)
		switch {
		case e.Domain.Periodic[axis]:
			e.FrameVelocity[axis] = (slowest + fastest) / 2
		case spec.Faces[boundary.NewFace(axis, 0)].Traits.Reflecting && spec.Faces[boundary.NewFace(axis, 1)].Traits.Reflecting:
			period *= 2
		default:
			continue
		}
		if period < 1.5*spec.Domain.Length(0) {
			e.Period = max(e.Period, period)
		}
	}
	return nil
}

// Len returns the number of inputs.
func (e *Encoder) Len() int {
	count := len(e.SummedAreas)
	if e.Period != 0 {
		count += 2
	}
	for axis := range min(e.Domain.Axes(), quadrature.MaxAxes) {
		if count++; e.Domain.Periodic[axis] {
			count++
		}
	}
	return count
}

// Validate returns an error unless an encoder, which may come from a file, is consistent.
func (e *Encoder) Validate() error {
	if err := e.Domain.Validate(); err != nil {
		return err
	}
	hasWrongSize := func(table []float64) bool {
		return e.SideLength < 1 || float64(len(table)) != math.Pow(float64(e.SideLength)+3, float64(e.Domain.Axes()-1))
	}
	if slices.ContainsFunc(e.SummedAreas, hasWrongSize) || !guard.Finite(e.ConeSpeed, e.Period) || !guard.Finite(slices.Concat(e.FrameVelocity[:], e.ConeVelocity[:])...) {
		return errors.New("weakloss: the input map is inconsistent; take it from Loss.InputMap")
	}
	return nil
}

// Encode stores a row of inputs in dst for each of the points, which must be in the domain.
func (e *Encoder) Encode(dst, points []float64) {
	n, width := e.Domain.Axes(), e.Len()
	count := len(points) / n
	parallel.For(parallel.Workers(), parallel.Blocks(count, blockSize), func(_, block int) {
		lo, hi := parallel.Block(count, blockSize, block)
		for i := lo; i < hi; i++ {
			e.appendInputs(dst[i*width:i*width], points[i*n:][:n])
		}
	})
}

// appendInputs appends a point's inputs to dst, which has the capacity for them.
func (e *Encoder) appendInputs(dst, point []float64) []float64 {
	var fractions [quadrature.MaxAxes]float64
	elapsed := point[0] - e.Domain.Box[0][0]
	for axis, x := range point {
		fractions[axis] = e.Domain.Fraction(axis, x-e.FrameVelocity[axis]*elapsed)
		if e.Domain.Periodic[axis] {
			dst = appendPhase(dst, fractions[axis])
		} else {
			dst = append(dst, 2*fractions[axis]-1)
		}
	}
	var stencils [quadrature.MaxAxes - 1]stencil
	radius := e.ConeSpeed * elapsed
	for axis := 1; axis < len(point) && len(e.SummedAreas) > 0; axis++ {
		centre := fractions[axis] - e.ConeVelocity[axis]*elapsed/e.Domain.Length(axis)
		stencils[axis-1].set(e.SideLength, centre, radius/e.Domain.Length(axis), e.Domain.Periodic[axis])
	}
	for _, table := range e.SummedAreas {
		dst = append(dst, contract(table, e.SideLength+3, stencils[:len(point)-1]))
	}
	if e.Period != 0 {
		dst = appendPhase(dst, elapsed/e.Period)
	}
	return dst
}

func appendPhase(dst []float64, cycles float64) []float64 {
	sin, cos := math.Sincos(2 * math.Pi * cycles)
	return append(dst, sin, cos)
}

// ReadSensors returns the initial data of each case at the centres of a grid with
// sideLength cells per space axis, each variable from its mean in units of half its range.
func ReadSensors(spec *problem.Spec, scales *scaling.Scales, sideLength int) (values []float64, err error) {
	defer guard.Recover(&err, problem.DataCulprit)
	values, err = spec.AppendInitialGrid(nil, sideLength)
	for i, v := range values {
		j := i % spec.VariableCount()
		values[i] = 2 * (v - scales.PrimitiveMean[j]) / scales.PrimitiveRange[j]
	}
	return values, err
}
