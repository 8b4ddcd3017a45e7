package stencil

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/cellgrid"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/parallel"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// Executor is the [engine.Executor] that runs a plan on all cores. One step of one case runs on one core.
type Executor struct {
	state      *engine.State
	plan       *Plan
	prediction Prediction
	padding    *padding
	hats       cellgrid.Hats
	// weights holds the weight of each test function of the largest chunk.
	weights []float64

	chunks         []*chunk
	workers        []*worker
	hasData        bool
	misfitAdjoints [engine.TermCount]float64
}

// NewExecutor returns the executor of a plan for one prediction.
func NewExecutor(state *engine.State, plan *Plan, prediction Prediction) *Executor {
	e := &Executor{state: state, plan: plan, prediction: prediction, padding: newPadding(plan.Grid), hats: plan.Grid.ListHats()}
	e.chunks = e.divide()
	e.weights = slices.Repeat(e.hats.Weights, e.chunks[0].stepCount*e.chunks[0].caseCount)
	return e
}

func (e *Executor) runChunks(task func(w *worker, c *chunk)) {
	for first := e.chunks[0]; len(e.workers) < min(len(e.chunks), parallel.Workers()); {
		e.workers = append(e.workers, &worker{Executor: e, adjoints: e.newColumns((first.stepCount + 1) * first.levelSize)})
	}
	parallel.For(len(e.workers), len(e.chunks), func(w, i int) { task(e.workers[w], e.chunks[i]) })
}

// getView returns the view of a level, or nil if that is data.
func (e *Executor) getView(level int) *cellgrid.View {
	if first := e.plan.Grid.GetFirstPredicted(); level >= first {
		return &e.prediction.Levels[level-first]
	}
	return e.prediction.Start
}

// visitLines visits the lines of variable j of a level and a case, in the arrays and in the padded level. It
// visits none if no array holds them.
func (e *Executor) visitLines(arrays []array.Array, level, caseIndex, j int, visit func(a array.Array, offset, stride, index int)) {
	view := e.getView(level)
	if view == nil || arrays[view.Array].Len() == 0 {
		return
	}
	for _, l := range e.padding.lines {
		visit(arrays[view.Array], view.Locate(caseIndex, j)+e.padding.locateLine(l, *view), view.GetStride(len(e.padding.strides)-1), l.index)
	}
}

// smallDefect is the defect below which the speeds are those of a solution, and not those of an untrained model.
const smallDefect = 0.01

// Forward implements [engine.Executor].
func (e *Executor) Forward(prediction []array.Array) (sums engine.Sums, err error) {
	e.runChunks(func(w *worker, c *chunk) {
		if !e.hasData {
			e.loadData(c)
		}
		w.computeResiduals(c, prediction)
		w.penalize(c)
		if c.courant = 0; c.defect < smallDefect {
			w.measureCourant(c, c.stepCount+1)
		} else if c.firstStep == 0 && e.prediction.TrustsStart {
			w.measureCourant(c, 1)
		}
	})
	e.hasData = true
	return e.collectSums()
}

// collectSums returns an error if the steps are too long for the states that can be trusted.
func (e *Executor) collectSums() (sums engine.Sums, err error) {
	var courant float64
	var followsSolution bool // Whether all earlier steps of the cases have a small defect. Any constant state has none.
	for _, c := range e.chunks {
		sums.AddPenalties(c.penalties)
		floats.Add(sums[:engine.TermCount], c.misfits[:])
		if followsSolution = followsSolution || c.firstStep == 0; followsSolution {
			courant = max(courant, c.courant)
		}
		followsSolution = followsSolution && c.defect < smallDefect
	}
	// The margin is for noisy data. For three variables or more, the bound on the speeds also exceeds them by about a fifth.
	maxCourant := 1.1
	if len(e.plan.Values) > 2 {
		maxCourant = 1.3
	}
	if courant > maxCourant && guard.Finite(sums[:]...) {
		return sums, DescribeCourant(e.plan.Grid, courant)
	}
	return sums, nil
}

// DescribeCourant returns the error of a grid on which waves cross too many cells in a step.
func DescribeCourant(g *cellgrid.Grid, courant float64) error {
	return fmt.Errorf("weakloss: waves cross %.3g cells in a time step of %.3g, expected at most 1; the largest allowed step is %.3g",
		courant, g.GetWidth(0), g.GetWidth(0)/courant)
}

// Locate implements [engine.Executor].
func (e *Executor) Locate([]array.Array) error {
	values := make([]float64, e.plan.Grid.CountCells())
	for _, columns := range [][]Column{e.plan.Values, e.plan.Residuals} {
		for _, c := range e.chunks {
			for position := range (c.stepCount + 1) * c.caseCount {
				for j, column := range columns {
					e.unpad(values, c.columns.get(column, position*e.padding.size))
					if cell := slices.IndexFunc(values, func(v float64) bool { return !guard.Finite(v) }); cell >= 0 {
						return e.describeValue(c, position, cell, j, values[cell], column)
					}
				}
			}
		}
	}
	return guard.ErrNotFinite
}

// describeValue returns the error for a value that is not finite, in column j of the values or the residuals.
func (e *Executor) describeValue(c *chunk, position, cell, j int, value float64, column Column) error {
	caseIndex, level := c.firstCase+position%c.caseCount, c.firstStep+position/c.caseCount
	if !slices.Contains(e.plan.Values, column) {
		j, level = -1, level+1
	}
	if level -= e.plan.Grid.GetFirstPredicted(); level < 0 {
		return fmt.Errorf("weakloss: the initial state of case %d is %v in cell %d; make it finite", caseIndex, value, cell)
	}
	return &engine.PointError{Case: caseIndex, Point: level*e.plan.Grid.CountCells() + cell, Column: j, Value: value}
}

// Penalize implements [engine.Executor].
func (e *Executor) Penalize() error {
	e.runChunks((*worker).penalize)
	return nil
}

// PullBack implements [engine.Executor].
func (e *Executor) PullBack(gradients []array.Array, misfitAdjoints [engine.TermCount]float64) (paramGradients [][]float64, err error) {
	e.misfitAdjoints = misfitAdjoints
	e.runChunks(func(w *worker, c *chunk) { w.pullBack(c, gradients) })
	if e.chunks[0].stepCount < e.plan.Grid.CountSteps() {
		e.runChunks(func(w *worker, c *chunk) { w.addSharedAdjoints(c, gradients) })
	}
	paramGradients = tape.Columns(e.prediction.CaseCount, len(e.state.Plan.Params))
	for _, c := range e.chunks {
		floats.Add(paramGradients[c.firstCase], c.paramAdjoints)
	}
	return paramGradients, nil
}

// visitCase visits the levels of a case in the chunks that hold it, each of which has extraCount levels beside its steps.
func (e *Executor) visitCase(caseIndex, extraCount int, visit func(c *chunk, position, level int)) {
	chunksPerCase := parallel.Blocks(e.plan.Grid.CountSteps(), e.chunks[0].stepCount)
	for _, c := range e.chunks[caseIndex/e.chunks[0].caseCount*chunksPerCase:][:chunksPerCase] {
		for level := range c.stepCount + extraCount {
			visit(c, level*c.caseCount+caseIndex-c.firstCase, c.firstStep+level)
		}
	}
}

// ReadField implements [engine.Executor]. The only field is the conserved variables, in all rows of the grid.
func (e *Executor) ReadField(dst []float64, caseIndex, _, row int) error {
	e.visitCase(caseIndex, 1, func(c *chunk, position, level int) {
		e.unpad(dst[level*e.plan.Grid.CountCells():], c.columns.get(e.plan.Conserved[row], position*e.padding.size))
	})
	return nil
}

// ReadResiduals implements [engine.Executor].
func (e *Executor) ReadResiduals(dst []float64, caseIndex, row int) error {
	count := len(e.hats.Weights)
	e.visitCase(caseIndex, 0, func(c *chunk, position, step int) { copy(dst[step*count:][:count], c.residuals[row][position*count:]) })
	return nil
}

// WriteResidualAdjoints implements [engine.Executor].
func (e *Executor) WriteResidualAdjoints(src []float64, caseIndex, row int) error {
	count := len(e.hats.Weights)
	e.visitCase(caseIndex, 0, func(c *chunk, position, step int) {
		copy(c.residualAdjoints[row][position*count:][:count], src[step*count:])
	})
	return nil
}
