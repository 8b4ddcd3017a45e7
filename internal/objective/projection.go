package objective

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/cellgrid"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/testfn"
)

// Projection gives R_φ or S_φ of cell averages as Σ φ·R over the steps and cells, with φ at their centres. Its
// result has the layout (cases, functions, rows).
type Projection struct {
	runner *Runner
	rows   engine.RowRange
	// weights holds, for each function, the factor of each of the runner's residuals.
	weights [][]float64
}

// NewProjection returns the projection of the weak or the entropy rows of a plain form.
func (e *Evaluation) NewProjection(term engine.Term, functions []testfn.Function) (p *Projection, err error) {
	defer guard.Recover(&err, "weakloss: a test function")
	if len(functions) == 0 {
		return nil, errors.New("weakloss: there is no test function; pass at least one")
	}
	grid, testCount := e.Objective.Form.Grid, e.GetLayout(term).TestCount
	p = &Projection{e.Runner, e.Plan.GetRows(term), tape.Columns(len(functions), testCount)}
	volume, gradient := 1.0, make([]float64, len(grid.Counts))
	for axis := 1; axis < len(grid.Counts); axis++ {
		volume *= grid.GetWidth(axis)
	}
	if term == engine.Entropy { // The residual of an entropy row is −S.
		volume = -volume
	}
	for i := range cellgrid.Multiply(grid.Counts) {
		for k, phi := range functions {
			grid.VisitNodes(cellgrid.Section{Axis: cellgrid.Interior}, cellgrid.SplitIndex(grid.Counts, i), []float64{0}, func(point []float64) {
				value := phi(gradient, point)
				if err == nil && (!guard.Finite(value) || term == engine.Entropy && value < 0) {
					err = fmt.Errorf("weakloss: test function %d is %v at %s; make it finite and, for an entropy, not negative", k, value, problem.FormatPoint(point))
				}
				p.weights[k][i/grid.CountCells()*testCount/grid.CountSteps()+i%grid.CountCells()] = volume * value
			})
		}
	}
	return p, err
}

// Read stores the result for the last forward pass in dst.
func (p *Projection) Read(dst array.Array) error {
	residuals := make([]float64, len(p.weights[0]))
	for c := range p.runner.CountCases() {
		for j := range p.rows.Len() {
			if err := p.runner.Evaluator.Executor.ReadResiduals(residuals, c, p.rows.Lo+j); err != nil {
				return err
			}
			for k, weights := range p.weights {
				dst.Set((c*len(p.weights)+k)*p.rows.Len()+j, floats.Dot(weights, residuals))
			}
		}
	}
	return nil
}

// Backward is [engine.Evaluator.Backward] for the result of [Projection.Read].
func (p *Projection) Backward(gradients []array.Array, adjoints array.Array) (paramGradients [][]float64, err error) {
	executor, column := p.runner.Evaluator.Executor, make([]float64, len(p.weights[0]))
	for c := range p.runner.CountCases() {
		for row := range p.runner.Plan.RowCount {
			clear(column)
			for k := 0; p.rows.Lo <= row && row < p.rows.Hi && k < len(p.weights); k++ {
				floats.AddScaled(column, adjoints.At((c*len(p.weights)+k)*p.rows.Len()+row-p.rows.Lo), p.weights[k])
			}
			if err := executor.WriteResidualAdjoints(column, c, row); err != nil {
				return nil, err
			}
		}
	}
	return executor.PullBack(gradients, [engine.TermCount]float64{})
}
