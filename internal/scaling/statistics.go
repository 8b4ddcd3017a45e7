package scaling

import (
	"errors"
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Statistics is a sample of a problem's data.
type Statistics struct {
	// States holds primitive states, one after the other. It starts with the initial data
	// of each case on a grid with SideLength cells per space axis.
	States     []float64
	SideLength int
	// fluxDifference is the largest difference between a prescribed flux and the flux of
	// the initial data.
	fluxDifference []float64
	// demands holds the least and the greatest such difference on each face, for a scalar law.
	demands []fluxDemand
}

// CollectStatistics samples the initial and boundary data, the typical states and, for a
// scalar law, the observations.
func CollectStatistics(spec *problem.Spec) (s *Statistics, err error) {
	defer guard.Recover(&err, problem.DataCulprit)
	m, dims := spec.VariableCount(), spec.Dims()
	cellCount := float64(int(1)<<min(18, 16*dims)) / float64(len(spec.Cases))
	s = &Statistics{SideLength: max(4, int(math.Round(math.Pow(cellCount, 1/float64(dims))))), fluxDifference: make([]float64, m)}
	faceSampleCount := max(1024, 8*len(spec.Cases))
	if !spec.UnknownInitial {
		buffer := make([]float64, 0, (len(spec.Cases)*spec.CountCells(s.SideLength)+len(spec.Faces)*faceSampleCount)*m)
		if s.States, err = spec.AppendInitialGrid(buffer, s.SideLength); err != nil {
			return nil, err
		}
	}
	s.States = append(s.States, slices.Concat(spec.Typical...)...)
	if m == 1 {
		for _, measurement := range spec.Measurements {
			state := []float64{measurement.Value}
			if measurement.Variable > 0 { // It is of the conserved variable.
				if state, err = spec.Law.ToPrimitive(state); err != nil {
					return nil, err
				}
			}
			s.States = append(s.States, state...)
		}
	}
	if len(s.States) == 0 {
		return nil, errors.New("weakloss: without initial data the problem has no scales; list its extreme states in Problem.Typical")
	}
	for face, f := range spec.Faces {
		if f.Traits.ValueCount == 0 && !f.Traits.Reflecting {
			continue
		}
		if err := s.addFace(spec, boundary.Face(face), faceSampleCount); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// addFace adds states from outside a face.
func (s *Statistics) addFace(spec *problem.Spec, face boundary.Face, sampleCount int) error {
	readExterior, err := spec.NewExteriorReader(face, s.States[:spec.VariableCount()])
	if err != nil {
		return err
	}
	sequence, point := quadrature.Kronecker(spec.Domain.Axes()), make([]float64, spec.Domain.Axes())
	least, greatest := fluxDemand{face: face}, fluxDemand{face: face}
	for i := range sampleCount {
		for axis := range point {
			point[axis] = spec.Domain.At(axis, sequence(i, axis))
		}
		point[face.Axis()] = spec.Domain.Box[face.Axis()][face.Side()]
		state, difference, err := readExterior(point, i%len(spec.Cases))
		if err != nil {
			return err
		}
		s.States = append(s.States, state...)
		for j := range difference {
			s.fluxDifference[j] = max(s.fluxDifference[j], math.Abs(difference[j]))
		}
		if len(difference) == 1 && difference[0] < least.difference {
			least = fluxDemand{face, state[0], difference[0]}
		} else if len(difference) == 1 && difference[0] > greatest.difference {
			greatest = fluxDemand{face, state[0], difference[0]}
		}
	}
	for _, demand := range slices.DeleteFunc([]fluxDemand{least, greatest}, func(d fluxDemand) bool { return d.difference == 0 }) {
		inside, err := spec.Law.ToConserved([]float64{demand.inside})
		if err != nil {
			return err
		}
		s.demands = append(s.demands, fluxDemand{face, inside[0], demand.difference})
	}
	return nil
}

// selectRepresentatives returns a few of the states of m variables, sorted: those with an
// extreme value of some variable, and others from all over the list.
func (s *Statistics) selectRepresentatives(m int) [][]float64 {
	indices := make([]int, 2*m)
	for i, value := range s.States {
		j := i % m
		if value < s.States[indices[2*j]*m+j] {
			indices[2*j] = i / m
		} else if value > s.States[indices[2*j+1]*m+j] {
			indices[2*j+1] = i / m
		}
	}
	sequence := quadrature.Kronecker(1)
	for i := range 64 {
		indices = append(indices, int(sequence(i, 0)*float64(len(s.States)/m)))
	}
	// States from outside a face have been converted twice, and must not count again for their rounding.
	isClose := func(a, b float64) bool { return math.Abs(a-b) <= 1e-12*math.Abs(a) }
	var states [][]float64
	for _, i := range indices {
		state := s.States[i*m:][:m]
		if !slices.ContainsFunc(states, func(other []float64) bool { return slices.EqualFunc(state, other, isClose) }) {
			states = append(states, slices.Clone(state))
		}
	}
	slices.SortFunc(states, slices.Compare)
	return states
}
