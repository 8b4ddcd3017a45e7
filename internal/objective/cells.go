package objective

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/cellgrid"
	"github.com/weakentropy/weakentropy/internal/sampling"
	"github.com/weakentropy/weakentropy/internal/stencil"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/internal/weakform"
)

// Arrays describes the arrays that hold a prediction of cell averages.
type Arrays struct {
	// Shapes holds that of one array for all steps, or those of one for each step.
	Shapes [][]int
	// StartShape is that of a further array with the state at the start, or nil.
	StartShape []int
	// Order is that of [cellgrid.ListViews].
	Order string
	// TrustsStart is that of [stencil.Prediction].
	TrustsStart bool
}

// locateLevels returns where the levels are in the arrays. It takes the number of cases from the state at the start,
// unless the problem is a batch.
func (o *Objective) locateLevels(a Arrays) (p stencil.Prediction, err error) {
	grid, m := o.Form.Grid, o.Spec.VariableCount()
	p = stencil.Prediction{CaseCount: len(o.Spec.Cases), TrustsStart: a.TrustsStart}
	if a.StartShape != nil {
		if !o.Spec.IsBatch {
			p.CaseCount = max(1, cellgrid.Multiply(a.StartShape)/(grid.CountCells()*m))
		}
		views, err := cellgrid.ListViews(len(a.Shapes), a.StartShape, grid.GetExtents(p.CaseCount, 1, m), a.Order)
		if err != nil {
			return p, fmt.Errorf("weakloss: the initial state: %w", err)
		}
		p.Start = &views[0]
	} else if o.Spec.UnknownInitial && !grid.IsNodal {
		return p, errors.New("weakloss: the cells have no initial state; set Problem.Initial, or pass a node with weakloss.InitialState")
	}
	if p.CaseCount > len(o.Spec.Cases) && len(o.Spec.Measurements) > 0 {
		return p, fmt.Errorf("weakloss: an observation belongs to one of the %d cases of the initial state; give Problem.Batch that length", p.CaseCount)
	}
	if err := sampling.CheckCellCount(o.Form, p.CaseCount); err != nil {
		return p, err
	}
	levelCount := grid.CountSteps() + 1 - grid.GetFirstPredicted()
	for i, shape := range a.Shapes {
		views, err := cellgrid.ListViews(i, shape, grid.GetExtents(p.CaseCount, levelCount/len(a.Shapes), m), a.Order)
		if err != nil {
			return p, fmt.Errorf("weakloss: the prediction: %w", err)
		}
		p.Levels = append(p.Levels, views...)
	}
	return p, nil
}

// listRows returns the arrays of a prediction with a row for each point.
func (o *Objective) listRows() Arrays {
	return Arrays{Shapes: [][]int{{len(o.Spec.Cases) * o.Sampler.RowsPerCase(), o.Spec.VariableCount()}}, Order: "btxyzc"}
}

// CompileCells compiles a form for cell averages in some arrays. No arrays stand for one with a row for each point.
func (o *Objective) CompileCells(form *weakform.Form, prediction weakform.Prediction, a Arrays) (*Evaluation, error) {
	if prediction.HasFlux {
		return nil, errors.New("weakloss: a learned flux has no upwind flux, which a grid needs; use the default rule, or set Settings.Tests")
	}
	if a.Shapes == nil {
		a = o.listRows()
	}
	levels, err := o.locateLevels(a)
	if err != nil {
		return nil, err
	}
	start, arrayCount := weakform.Primitive, len(a.Shapes)
	if levels.Start != nil {
		start, arrayCount = weakform.Conserved, arrayCount+1
	}
	plan, stages, err := form.AssembleCells(prediction.Representation, start, arrayCount)
	if err != nil {
		return nil, err
	}
	e := o.newEvaluation(plan, prediction, levels.CaseCount)
	e.Evaluator.Executor, e.Arrays = stencil.NewExecutor(e.Evaluator.State, stages, levels), a
	if rows, err := o.locateLevels(o.listRows()); err != nil || levels.Start != nil || !slices.Equal(levels.Levels, rows.Levels) {
		e.HasOwnLayout = true
	}
	return e, nil
}

// ReadAverages returns, for each case of the last forward pass, the conserved variables in each row of the grid.
func (e *Evaluation) ReadAverages() ([][]float64, error) {
	if !e.Evaluator.HasRun() {
		return nil, errors.New("weakloss: there are no cell averages yet; run the graph first")
	}
	grid, m := e.Objective.Form.Grid, e.Plan.ColumnCount
	column := make([]float64, (grid.CountSteps()+1)*grid.CountCells())
	averages := tape.Columns(e.CountCases(), len(column)*m)
	for c := range averages {
		for j := range m {
			if err := e.Evaluator.Executor.ReadField(column, c, 0, j); err != nil {
				return nil, err
			}
			array.Wrap(averages[c]).Write(column, j, m)
		}
	}
	return averages, nil
}
