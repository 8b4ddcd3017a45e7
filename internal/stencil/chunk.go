package stencil

import (
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/parallel"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// chunkSize is the number of cells that pass through all stages together, if the levels are small enough. Their
// columns then stay in the second-level cache.
const chunkSize = 3072

// chunk is some consecutive steps of some consecutive cases: one parallel task. Its columns hold
// a padded level for each of its levels and cases, and the cases vary fastest.
type chunk struct {
	firstCase, caseCount, firstStep, stepCount int
	// levelSize is the size of one level of all cases.
	levelSize int
	columns   columns
	// residuals and residualAdjoints hold a column for each row, with the test functions of each step and case.
	residuals, residualAdjoints [][]float64
	// sharedAdjoints holds the adjoints of the values of the first level, which is also the last of another chunk.
	sharedAdjoints [][]float64

	misfits       [engine.TermCount]float64
	penalties     engine.PenaltySums
	paramAdjoints []float64
	// defect is the sum of the squares of the cells' weak residuals.
	defect, courant float64
}

// columns is some columns with a margin at both ends, into which a shift may reach.
type columns struct {
	values [][]float64
	margin int
}

func (e *Executor) newColumns(size int) columns {
	margin := e.padding.strides[1]
	return columns{tape.Columns(e.plan.ColumnCount, size+2*margin), margin}
}

// get returns a column from an offset on.
func (c columns) get(column Column, offset int) []float64 { return c.values[column][c.margin+offset:] }

// divide returns the chunks. Cases with parameters of their own cannot share a tape.
func (e *Executor) divide() (chunks []*chunk) {
	stepCount, caseCount := e.plan.Grid.CountSteps(), e.prediction.CaseCount
	levelCount := max(1, min(chunkSize/e.padding.size, stepCount*caseCount/2))
	stepsPerChunk := divideEvenly(stepCount, levelCount)
	casesPerChunk := divideEvenly(caseCount, levelCount/stepsPerChunk)
	if len(e.state.Plan.Params) > 0 {
		casesPerChunk = 1
	}
	for firstCase := 0; firstCase < caseCount; firstCase += casesPerChunk {
		for firstStep := 0; firstStep < stepCount; firstStep += stepsPerChunk {
			c := &chunk{firstCase: firstCase, caseCount: min(casesPerChunk, caseCount-firstCase), firstStep: firstStep, stepCount: min(stepsPerChunk, stepCount-firstStep)}
			c.levelSize = c.caseCount * e.padding.size
			c.columns, c.paramAdjoints = e.newColumns((c.stepCount+1)*c.levelSize), make([]float64, len(e.state.Plan.Params))
			testCount := c.stepCount * c.caseCount * len(e.hats.Weights)
			c.residuals, c.residualAdjoints = tape.Columns(e.state.Plan.RowCount, testCount), tape.Columns(e.state.Plan.RowCount, testCount)
			if firstStep > 0 {
				c.sharedAdjoints = tape.Columns(len(e.plan.Values), c.levelSize)
			}
			chunks = append(chunks, c)
		}
	}
	return chunks
}

// divideEvenly returns the least size of as many parts as count needs if none may exceed maxSize.
func divideEvenly(count, maxSize int) int {
	return parallel.Blocks(count, parallel.Blocks(count, maxSize))
}

// visitLevels visits the first levelCount levels of each case, with the position of each among the chunk's padded levels.
func (c *chunk) visitLevels(levelCount int, visit func(position, level, caseIndex int)) {
	for position := range levelCount * c.caseCount {
		visit(position, c.firstStep+position/c.caseCount, c.firstCase+position%c.caseCount)
	}
}
