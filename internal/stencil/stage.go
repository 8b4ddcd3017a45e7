package stencil

import (
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/engine"
)

// getOffset returns the distance of a shift in the columns of a chunk.
func (e *Executor) getOffset(c *chunk, s Shift) int {
	if s.Axis == 0 {
		return s.Distance * c.levelSize
	}
	return s.Distance * e.padding.strides[s.Axis]
}

// visitBlocks visits the cells of a pass in blocks that fit the scratch columns. It sets the worker's inputs.
func (p *Pass) visitBlocks(w *worker, c *chunk, visit func(first, count int)) {
	lo, hi, givenSize := 0, c.stepCount*c.levelSize, 0
	if c.firstStep < w.plan.Grid.GetFirstPredicted() {
		givenSize = c.levelSize
	}
	switch p.Span {
	case GivenLevel:
		hi = givenSize
	case PredictedLevels:
		lo, hi = givenSize, hi+c.levelSize
	}
	for first := lo; first < hi; first += blockSize {
		w.inputs, w.outputs = w.inputs[:0], w.outputs[:0]
		for _, r := range p.reads {
			w.inputs = append(w.inputs, c.columns.get(r.column, first+w.getOffset(c, r.shift)))
		}
		for _, column := range p.data {
			w.inputs = append(w.inputs, c.columns.get(column, first))
		}
		visit(first, min(blockSize, hi-first))
	}
}

func (p *Pass) forward(w *worker, c *chunk) {
	machine := w.getMachine(p.forwardProgram, c.firstCase)
	p.visitBlocks(w, c, func(first, count int) {
		for _, column := range p.writes {
			w.outputs = append(w.outputs, c.columns.get(column, first))
		}
		machine.Run(count, w.outputs, w.inputs)
	})
}

// backward relies on the chain rule giving zero for a zero adjoint, as the formulas need not be defined in ghosts.
func (p *Pass) backward(w *worker, c *chunk) {
	machine, outputs := w.getMachine(p.backwardProgram, c.firstCase), w.getScratch(len(p.reads)+len(c.paramAdjoints), blockSize)
	p.visitBlocks(w, c, func(first, count int) {
		for _, column := range p.writes {
			w.inputs = append(w.inputs, w.adjoints.get(column, first))
		}
		machine.Run(count, outputs, w.inputs)
		for i, r := range p.reads {
			floats.Add(w.adjoints.get(r.column, first+w.getOffset(c, r.shift))[:count], outputs[i][:count])
		}
		c.addParamAdjoints(outputs[len(p.reads):], count)
	})
}

func (c *chunk) addParamAdjoints(columns [][]float64, count int) {
	for k, column := range columns {
		c.paramAdjoints[k] += floats.Sum(column[:count])
	}
}

func (g *Ghosts) forward(w *worker, c *chunk) {
	for j, column := range g.Columns {
		values := c.columns.get(column, 0)
		w.padding.visitGhosts(g, c.stepCount*c.caseCount, func(ghost, source int) { values[ghost] = g.Factors[j]*values[source] + g.Offsets[j] })
	}
}

func (g *Ghosts) backward(w *worker, c *chunk) {
	for j, column := range g.Columns {
		adjoints := w.adjoints.get(column, 0)
		w.padding.visitGhosts(g, c.stepCount*c.caseCount, func(ghost, source int) {
			adjoints[source], adjoints[ghost] = adjoints[source]+g.Factors[j]*adjoints[ghost], 0
		})
	}
}

// patchPoints is the points of a patch in the steps of a chunk, for one case.
type patchPoints struct {
	caseIndex, count, width int
	// Entry k of point p reads the index offset + indices[p·width + k] with the weight weights[p·width + k].
	offset  int
	indices []int
	weights []float64
	table   [][]float64
}

// visitCases visits the points of each case. It sets the worker's inputs to the gathered values and the data.
func (p *Patch) visitCases(w *worker, c *chunk, visit func(points patchPoints)) {
	_, input := p.getRegion(w.state)
	gather, cellCount := &input.Gathers[0], w.plan.Grid.CountCells()
	findStep := func(step int) int {
		return sort.Search(input.Len(), func(i int) bool { return int(gather.Rows[i*gather.Width]) >= step*cellCount })
	}
	lo, hi := findStep(c.firstStep), findStep(c.firstStep+c.stepCount)
	w.indices = w.indices[:0]
	for _, row := range gather.Rows[lo*gather.Width : hi*gather.Width] {
		w.indices = append(w.indices, (int(row)/cellCount-c.firstStep)*c.levelSize+w.padding.getIndex(int(row)%cellCount))
	}
	for i := 0; i < c.caseCount && hi > lo; i++ {
		points := patchPoints{
			caseIndex: c.firstCase + i, count: hi - lo, width: gather.Width, offset: i * w.padding.size, indices: w.indices, weights: gather.Weights[lo*gather.Width:],
			table: engine.SelectPoints(w.state.Tables[c.firstCase+i][p.Region], lo, hi),
		}
		w.gathered = resizeColumns(w.gathered, len(p.Reads), points.count)
		w.inputs = append(w.inputs[:0], w.gathered[:len(p.Reads)]...)
		for j, column := range p.Reads {
			values := c.columns.get(column, points.offset)
			clear(w.inputs[j])
			for k, index := range points.indices {
				w.inputs[j][k/points.width] += points.weights[k] * values[index]
			}
		}
		for _, column := range input.Data[points.caseIndex%len(input.Data)] {
			w.inputs = append(w.inputs, column[lo:hi])
		}
		visit(points)
	}
}

func (p *Patch) forward(w *worker, c *chunk) {
	region, _ := p.getRegion(w.state)
	p.visitCases(w, c, func(points patchPoints) {
		if coefficients := region.Coefficients; coefficients != nil {
			arguments := w.getScratch(coefficients.ArgumentCount, points.count)
			w.getMachine(coefficients.Arguments, points.caseIndex).Run(points.count, arguments, w.inputs)
			w.getSolver(coefficients, points.caseIndex).Renew(points.table, arguments)
			w.inputs = append(w.inputs, points.table[:coefficients.Count]...)
		}
		outputs := w.getScratch(len(p.Writes)+1, points.count)
		w.getMachine(region.Forward, points.caseIndex).Run(points.count, outputs, w.inputs)
		c.misfits[region.Term] += floats.Sum(outputs[len(p.Writes)][:points.count])
		for j, column := range p.Writes {
			values := c.columns.get(column, points.offset+w.getOffset(c, p.Shift))
			for i, value := range outputs[j][:points.count] {
				values[points.indices[i*points.width]] = value
			}
		}
	})
}

func (p *Patch) backward(w *worker, c *chunk) {
	region, _ := p.getRegion(w.state)
	p.visitCases(w, c, func(points patchPoints) {
		if region.Coefficients != nil {
			w.inputs = append(w.inputs, points.table[:region.Coefficients.Count]...)
		}
		scratch := w.getScratch(len(p.Writes)+len(p.Reads)+len(c.paramAdjoints), points.count)
		fieldAdjoints, outputs := scratch[:len(p.Writes)], scratch[len(p.Writes):]
		for j, column := range p.Writes { // The values that the patch has replaced have no effect.
			adjoints := w.adjoints.get(column, points.offset+w.getOffset(c, p.Shift))
			for i := range points.count {
				index := points.indices[i*points.width]
				fieldAdjoints[j][i], adjoints[index] = adjoints[index], 0
			}
		}
		machine := w.getMachine(region.Backward, points.caseIndex)
		engine.BindAdjoints(machine, w.misfitAdjoints)
		w.inputs = append(w.inputs, fieldAdjoints...)
		machine.Run(points.count, outputs, w.inputs)
		for j, column := range p.Reads {
			adjoints := w.adjoints.get(column, points.offset)
			for k, index := range points.indices {
				adjoints[index] += points.weights[k] * outputs[j][k/points.width]
			}
		}
		c.addParamAdjoints(outputs[len(p.Reads):], points.count)
	})
}
