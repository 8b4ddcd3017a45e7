package problem

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/quadrature"
)

// DataCulprit names the user's code in the error of a recovered panic. The functions of
// this file panic if a data function does.
const DataCulprit = "weakloss: a data function"

// ReadInitial stores the initial primitive state of case c at a point in dst.
func (s *Spec) ReadInitial(dst, point []float64, c int) error {
	callData(s.Cases[c].Initial, dst, point)
	if err := s.Law.Check(dst); err != nil {
		return fmt.Errorf("weakloss: the initial data at %s: %w", FormatPoint(point), addLengthHint(err, dst))
	}
	return nil
}

// ReadBoundary stores the values of a face's data for case c at a point in dst.
func (s *Spec) ReadBoundary(dst, point []float64, c int, face boundary.Face) error {
	if len(dst) == 0 {
		return nil
	}
	callData(s.getBoundaryData(c, face), dst, point)
	if err := s.Faces[face].Condition.CheckValues(s.Law, dst); err != nil {
		return fmt.Errorf("weakloss: the data of %v at %s: %w", face, FormatPoint(point), addLengthHint(err, dst))
	}
	return nil
}

// callData clears dst and calls a data function. It undoes any change that this makes to the point.
func callData(data boundary.Data, dst, point []float64) {
	var saved [quadrature.MaxAxes]float64
	copy(saved[:], point)
	clear(dst)
	data(dst, point)
	copy(point, saved[:])
}

func (s *Spec) getBoundaryData(c int, face boundary.Face) boundary.Data {
	if s.Cases[c].Boundary != nil {
		return s.Cases[c].Boundary
	}
	return s.Faces[face].Traits.Data
}

// addLengthHint adds the likeliest cause to an error about values that are all NaN.
func addLengthHint(err error, values []float64) error {
	if slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) }) {
		return err
	}
	return fmt.Errorf("%w; Constant and Jump need %d values for each state here, and Jump a finite position", err, len(values))
}

// FormatPoint returns text such as "t = 0, x = 1".
func FormatPoint(point []float64) string {
	parts := make([]string, len(point))
	for axis, x := range point {
		parts[axis] = fmt.Sprintf("%s = %g", quadrature.AxisName(axis), x)
	}
	return strings.Join(parts, ", ")
}

// CountCells returns the number of cells in a grid with sideLength cells per space axis.
func (s *Spec) CountCells(sideLength int) int {
	return int(math.Round(math.Pow(float64(sideLength), float64(s.Dims()))))
}

// SetCellCentre sets the point to the start time and the centre of cell i of a grid with
// sideLength cells per space axis, in which x varies fastest.
func (s *Spec) SetCellCentre(point []float64, sideLength, i int) {
	point[0] = s.Domain.Box[0][0]
	for axis := 1; axis < len(point); axis++ {
		point[axis], i = s.Domain.At(axis, (float64(i%sideLength)+0.5)/float64(sideLength)), i/sideLength
	}
}

// AppendInitialGrid appends the initial states at the centres of such a grid, case by case.
func (s *Spec) AppendInitialGrid(states []float64, sideLength int) ([]float64, error) {
	cellCount, point, state := s.CountCells(sideLength), make([]float64, s.Domain.Axes()), make([]float64, s.VariableCount())
	for i := range len(s.Cases) * cellCount {
		s.SetCellCentre(point, sideLength, i%cellCount)
		if err := s.ReadInitial(state, point, i/cellCount); err != nil {
			return nil, err
		}
		states = append(states, state...)
	}
	return states, nil
}

// ExteriorReader returns the primitive state outside a face while the initial state of
// case c is inside. For a prescribed flux it also returns the difference from that
// state's flux. The results are valid until the next call.
type ExteriorReader func(point []float64, c int) (state, fluxDifference []float64, err error)

// NewExteriorReader returns the reader of a face. With unknown initial data,
// defaultState is inside.
func (s *Spec) NewExteriorReader(face boundary.Face, defaultState []float64) (ExteriorReader, error) {
	f, law, m := s.Faces[face], s.Law.Law, s.VariableCount()
	variables := tape.Vars(m + f.Traits.ValueCount)
	trace := boundary.Trace{Law: s.Law, Face: face, State: flux.ToConserved(law, variables[:m]), Values: variables[m:]}
	formulas := slices.Clone(flux.ToPrimitive(law, f.Condition.ComputeExterior(trace)))
	if f.Traits.PrescribesFlux {
		formulas = append(formulas, tape.Subtract(f.Condition.ComputeFlux(trace), law.Flux(trace.State, face.Axis()-1))...)
	}
	program, err := tape.Compile(variables, formulas)
	if err != nil {
		return nil, err
	}
	machine, inputs, outputs := program.Machine(), make([]float64, len(variables)), make([]float64, len(formulas))
	return func(point []float64, c int) (state, fluxDifference []float64, err error) {
		if copy(inputs, defaultState); !s.UnknownInitial {
			err = s.ReadInitial(inputs[:m], append([]float64{s.Domain.Box[0][0]}, point[1:]...), c)
		}
		if err == nil {
			err = s.ReadBoundary(inputs[m:], point, c, face)
		}
		machine.Eval(outputs, inputs)
		if f.Traits.MixesStates && s.Law.Check(outputs[:m]) != nil {
			return inputs[:m], nil, err // A mixture of two states need not be admissible.
		}
		return outputs[:m], outputs[m:], err
	}, nil
}
