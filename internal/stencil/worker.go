package stencil

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// blockSize is the number of cells in one run of a tape.
const blockSize = 512

// worker runs chunks on one goroutine.
type worker struct {
	*Executor
	engine.Runners
	// adjoints holds those of the columns of the current chunk.
	adjoints                           columns
	scratch, gathered, inputs, outputs [][]float64
	indices                            []int
}

// resizeColumns returns at least count columns of at least size values.
func resizeColumns(columns [][]float64, count, size int) [][]float64 {
	if len(columns) == 0 {
		return tape.Columns(count, size)
	} else if len(columns) < count || len(columns[0]) < size {
		return tape.Columns(max(count, len(columns)), max(size, len(columns[0])))
	}
	return columns
}

func (w *worker) getScratch(count, size int) [][]float64 {
	w.scratch = resizeColumns(w.scratch, count, size)
	return w.scratch[:count]
}

func (w *worker) getMachine(p *tape.Program, c int) *tape.Machine { return w.GetMachine(w.state, p, c) }

func (w *worker) getSolver(coefficients *engine.Coefficients, c int) engine.Solver {
	return w.GetSolver(w.state, coefficients, c)
}

// pad copies the cells of a level to a padded level.
func (e *Executor) pad(dst, src []float64) {
	for _, l := range e.padding.lines {
		copy(dst[l.index:][:e.padding.lineLength], src[l.cell:])
	}
}

// unpad is the inverse of pad.
func (e *Executor) unpad(dst, src []float64) {
	for _, l := range e.padding.lines {
		copy(dst[l.cell:][:e.padding.lineLength], src[l.index:])
	}
}

// loadData sets the columns of the data.
func (e *Executor) loadData(c *chunk) {
	c.visitLevels(c.stepCount+1, func(position, level, _ int) {
		for i, data := range e.state.Input.Regions[CellRegion].Data[0] {
			e.pad(c.columns.get(e.plan.Data[i], position*e.padding.size), data[level*e.plan.Grid.CountCells()%len(data):])
		}
	})
}

// computeResiduals runs the stages and applies the test functions.
func (w *worker) computeResiduals(c *chunk, prediction []array.Array) {
	c.visitLevels(c.stepCount+1, func(position, level, caseIndex int) {
		for j, column := range w.plan.Values {
			values := c.columns.get(column, position*w.padding.size)
			if w.getView(level) == nil {
				data := w.state.Input.Regions[StartRegion].Data
				w.pad(values, data[caseIndex%len(data)][j])
			}
			w.visitLines(prediction, level, caseIndex, j, func(a array.Array, offset, stride, index int) {
				a.Read(values[index:][:w.padding.lineLength], offset, stride)
			})
		}
	})
	c.misfits, c.defect = [engine.TermCount]float64{}, 0
	for _, stage := range w.plan.Stages {
		stage.forward(w, c)
	}
	testCount, cellCount := len(w.hats.Weights), w.plan.Grid.CountCells()
	for row, column := range w.plan.Residuals {
		for position := range c.stepCount * c.caseCount {
			residuals := c.residuals[row][position*testCount:][:testCount]
			if w.unpad(residuals, c.columns.get(column, position*w.padding.size)); row < len(w.plan.Values) {
				c.defect += floats.Dot(residuals[:cellCount], residuals[:cellCount])
			}
			clear(residuals[cellCount:])
			for _, e := range w.hats.Restriction {
				residuals[e.To] += e.Weight * residuals[e.From]
			}
		}
	}
}

// penalize sets the penalties of a chunk, and the adjoints of its residuals.
func (w *worker) penalize(c *chunk) {
	machine, terms := w.getMachine(w.state.Plan.Penalties[0].Program, c.firstCase), w.getScratch(2, blockSize)
	engine.BindAdjoints(machine, w.state.TermAdjoints)
	c.penalties = engine.PenaltySums{}
	for first := 0; first < len(c.residuals[0]); first += blockSize {
		count := min(blockSize, len(c.residuals[0])-first)
		w.inputs, w.outputs = w.inputs[:0], append(w.outputs[:0], terms...)
		for row, residuals := range c.residuals {
			w.inputs, w.outputs = append(w.inputs, residuals[first:]), append(w.outputs, c.residualAdjoints[row][first:])
		}
		w.inputs = append(w.inputs, w.weights[first:])
		machine.Run(count, w.outputs, w.inputs)
		for t, column := range terms {
			c.penalties[t] += floats.Sum(column[:count])
		}
	}
}

// pullBack is the transpose of computeResiduals, but for the level that the chunk shares with the one before.
func (w *worker) pullBack(c *chunk, gradients []array.Array) {
	clear(c.paramAdjoints)
	for _, column := range w.adjoints.values {
		clear(column)
	}
	testCount := len(w.hats.Weights)
	for row, column := range w.plan.Residuals {
		for position := range c.stepCount * c.caseCount {
			adjoints := c.residualAdjoints[row][position*testCount:][:testCount]
			for _, e := range slices.Backward(w.hats.Restriction) {
				adjoints[e.From] += e.Weight * adjoints[e.To]
			}
			w.pad(w.adjoints.get(column, position*w.padding.size), adjoints)
		}
	}
	for _, stage := range slices.Backward(w.plan.Stages) {
		stage.backward(w, c)
	}
	for j, shared := range c.sharedAdjoints {
		copy(shared, w.adjoints.get(w.plan.Values[j], 0))
	}
	c.visitLevels(c.stepCount+1, func(position, level, caseIndex int) {
		for j := 0; j < len(w.plan.Values) && (level > c.firstStep || level == 0); j++ {
			adjoints := w.adjoints.get(w.plan.Values[j], position*w.padding.size)
			w.visitLines(gradients, level, caseIndex, j, func(a array.Array, offset, stride, index int) {
				a.Write(adjoints[index:][:w.padding.lineLength], offset, stride)
			})
		}
	})
}

// addSharedAdjoints completes pullBack.
func (w *worker) addSharedAdjoints(c *chunk, gradients []array.Array) {
	sums := w.getScratch(1, w.padding.lineLength)[0][:w.padding.lineLength]
	for j, adjoints := range c.sharedAdjoints {
		c.visitLevels(1, func(position, level, caseIndex int) {
			w.visitLines(gradients, level, caseIndex, j, func(a array.Array, offset, stride, index int) {
				a.Read(sums, offset, stride)
				floats.Add(sums, adjoints[position*w.padding.size+index:][:len(sums)])
				a.Write(sums, offset, stride)
			})
		})
	}
}

// measureCourant sets the largest Courant number of the first levels of a chunk.
func (w *worker) measureCourant(c *chunk, levelCount int) {
	machine, outputs := w.getMachine(w.plan.Courant, c.firstCase), w.getScratch(1, blockSize)
	c.courant = 0
	for first := 0; first < levelCount*c.levelSize; first += blockSize {
		w.inputs = w.inputs[:0]
		for _, columns := range [][]Column{w.plan.Conserved, w.plan.Data} {
			for _, column := range columns {
				w.inputs = append(w.inputs, c.columns.get(column, first))
			}
		}
		count := min(blockSize, levelCount*c.levelSize-first)
		machine.Run(count, outputs, w.inputs)
		for _, courant := range outputs[0][:count] {
			if courant > c.courant { // A ghost has zero or NaN.
				c.courant = courant
			}
		}
	}
}
