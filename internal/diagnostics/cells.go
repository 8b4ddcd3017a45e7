package diagnostics

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/cellgrid"
	"github.com/weakentropy/weakentropy/internal/finitevolume/grid"
	"github.com/weakentropy/weakentropy/internal/gauss"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/scheme"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Averages is a solution that consists of cell averages.
type Averages struct {
	Grid *cellgrid.Grid
	// Values holds, for each case, the conserved variables in each row of the grid.
	Values [][]float64
	// HasOwnStart says that the first level replaces the problem's initial data.
	HasOwnStart bool

	m                        int
	toPrimitive, toConserved *tape.Machine
	// rows holds the rows that are compared, each of which has nodeCount of the checker's points.
	rows      []int
	nodeCount int
}

// CheckAverages is like [Checker.Check] for cell averages. It compares them with averages of the finite-volume
// solution, so the width of the cells is no error in itself.
func (c Checker) CheckAverages(ctx context.Context, a *Averages, params map[string][]float64) (_ Report, err error) {
	if err := a.compile(c.Spec, params); err != nil {
		return Report{}, err
	}
	if a.HasOwnStart {
		if err := a.checkStart(c.Spec); err != nil {
			return Report{Checked: true, Omitted: "no error estimate", Failure: fmt.Sprintf("the solution cannot be verified: %v", err)}, nil
		}
		if c.Spec, err = a.replaceInitialData(c.Spec); err != nil {
			return Report{}, err
		}
	}
	c.averages, c.PointCount = a, ChoosePointCount(c.Spec, 4*cellgrid.Multiply(a.Grid.Counts))
	return c.Check(ctx, a.interpolate, params)
}

func (a *Averages) compile(spec *problem.Spec, params map[string][]float64) error {
	a.m = spec.VariableCount()
	magnitudes := slices.Repeat([]float64{math.SmallestNonzeroFloat32}, a.m)
	for _, values := range a.Values {
		for i, value := range values {
			if !guard.Finite(value) {
				return fmt.Errorf("weakloss: an average is %w in level %d; lower the learning rate", guard.ErrNotFinite, i/a.m/a.Grid.CountCells())
			}
			magnitudes[i%a.m] = max(magnitudes[i%a.m], math.Abs(value))
		}
	}
	var compiler tape.Compiler
	state, variables := tape.Vars(a.m), scheme.NewVariables(spec.Law, magnitudes, false)
	a.toPrimitive, a.toConserved = compiler.Machine(state, variables.ToPrimitive(variables.FromConserved(state))), compiler.Machine(state, flux.ToConserved(spec.Law.Law, state))
	for name, values := range params {
		a.toPrimitive.Set(name, values[0])
	}
	return compiler.Err
}

func (a *Averages) convert(machine *tape.Machine, states []float64) []float64 {
	converted := make([]float64, len(states))
	machine.RunRows(a.m, array.Wrap(converted), []array.Array{array.Wrap(states)}, nil)
	return converted
}

func (a *Averages) getRow(c, row int) []float64 { return a.Values[c][row*a.m:][:a.m] }

// checkStart returns an error unless the first level is admissible.
func (a *Averages) checkStart(spec *problem.Spec) error {
	for c := range a.Values {
		for cell := range a.Grid.CountCells() {
			primitive, err := spec.Law.ToPrimitive(a.getRow(c, cell))
			if err == nil {
				err = spec.Law.Check(primitive)
			}
			if err != nil {
				return fmt.Errorf("the initial state of case %d in cell %d: %w", c, cell, err)
			}
		}
	}
	return nil
}

// replaceInitialData returns the problem whose initial data are the limited linear reconstruction of the first level.
func (a *Averages) replaceInitialData(spec *problem.Spec) (*problem.Spec, error) {
	batch, known := make([]problem.Case, len(a.Values)), *spec
	for c := range batch {
		batch[c] = problem.Case{Boundary: spec.Cases[c%len(spec.Cases)].Boundary, Initial: func(dst, point []float64) {
			a.toPrimitive.Eval(dst, a.reconstruct(c, point))
		}}
	}
	known.UnknownInitial, known.IsBatch = false, spec.IsBatch || len(batch) > 1
	return known.WithBatch(batch)
}

func (a *Averages) reconstruct(c int, point []float64) []float64 {
	var offsets [quadrature.MaxAxes]float64
	cell := 0
	for axis := 1; axis < len(point); axis++ {
		count := a.Grid.Counts[axis]
		position := a.Grid.Domain.Fraction(axis, point[axis]) * float64(count)
		index := max(0, min(count-1, int(position)))
		cell, offsets[axis] = cell*count+index, position-float64(index)-0.5
	}
	middle, state := a.getRow(c, cell), slices.Clone(a.getRow(c, cell))
	for axis := 1; axis < len(point); axis++ {
		before, after := a.getRow(c, a.Grid.GetNeighbor(cell, axis, -1)), a.getRow(c, a.Grid.GetNeighbor(cell, axis, 1))
		for j := range state {
			state[j] += offsets[axis] * grid.Minmod(middle[j]-before[j], after[j]-middle[j])
		}
	}
	return state
}

// interpolate is the predictor from which the residuals are measured.
func (a *Averages) interpolate(points []float64) ([][]float64, error) {
	n := len(a.Grid.Counts)
	states := tape.Columns(len(a.Values), len(points)/n*a.m)
	var rows []int32
	var weights []float64
	for i := range len(points) / n {
		rows, weights = a.Grid.Interpolate(rows[:0], weights[:0], points[i*n:][:n])
		for c := range states {
			for k, row := range rows {
				floats.AddScaled(states[c][i*a.m:][:a.m], weights[k], a.getRow(c, int(row)))
			}
		}
	}
	for c := range states {
		states[c] = a.convert(a.toPrimitive, states[c])
	}
	return states, nil
}

// listPoints selects rows after the first level, and returns about count points in their cells.
func (a *Averages) listPoints(count int) (points []float64) {
	dims := len(a.Grid.Counts) - 1
	sequence, offsets := quadrature.Kronecker(1+dims), gauss.ListOffsets([...]int{1: 4, 2: 2, 3: 1}[dims])
	a.rows, a.nodeCount = nil, cellgrid.Multiply(slices.Repeat([]int{len(offsets)}, dims))
	for i := range count / a.nodeCount {
		var index [quadrature.MaxAxes]int32
		row := 0
		for axis, count := range a.Grid.Counts {
			index[axis] = int32(sequence(i+1, axis) * float64(count))
			row = row*count + int(index[axis])
		}
		a.rows = append(a.rows, row+a.Grid.CountCells())
		a.Grid.VisitNodes(cellgrid.Section{Axis: cellgrid.Start}, index, offsets, func(point []float64) {
			points = append(append(points, min(a.Grid.Domain.Box[0][1], a.Grid.GetBounds(0, int(index[0]))[1])), point[1:]...)
		})
	}
	return points
}

// shiftReference returns the primitive states of a reference at the points, shifted in each cell by the error of case c.
func (a *Averages) shiftReference(c int, reference []float64) []float64 {
	actual, expected := make([]float64, len(a.rows)*a.m), make([]float64, len(a.rows)*a.m)
	for i, row := range a.rows {
		copy(actual[i*a.m:], a.getRow(c, row))
	}
	getIndex := func(i int) int { return i/a.m/a.nodeCount*a.m + i%a.m }
	for i, value := range a.convert(a.toConserved, reference) {
		expected[getIndex(i)] += value / float64(a.nodeCount)
	}
	errors, shifted := a.convert(a.toPrimitive, actual), slices.Clone(reference)
	floats.Sub(errors, a.convert(a.toPrimitive, expected))
	for i := range shifted {
		shifted[i] += errors[getIndex(i)]
	}
	return shifted
}
