package grid

import (
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/parallel"
	"github.com/weakentropy/weakentropy/internal/scheme"
	"github.com/weakentropy/weakentropy/internal/tape"
)

const (
	vectorLength = 4
	// BlockSize is the number of cells in one parallel task.
	BlockSize = 128
)

// The parameters of every pass.
const (
	TimeName = "finitevolume.time"
	StepName = "finitevolume.step"
)

// Pass evaluates formulas on a range of cells. It is built by reading columns, which gives
// variables, and writing formulas of those to other columns.
type Pass struct {
	lo, hi int
	// Entry i of an input or an output belongs to cell lo + i.
	inputs, outputs     [][]float64
	variables, formulas []expr.Expr
	program             *tape.Program
	runners             []*runner
}

// runner is one worker's machine, and its views of a block.
type runner struct {
	machine         *tape.Machine
	inputs, outputs [][]float64
}

// NewPass returns an empty pass over the cells from lo up to hi, rounded up to whole vectors.
func NewPass(lo, hi int) *Pass {
	return &Pass{lo: lo, hi: lo + parallel.Blocks(hi-lo, vectorLength)*vectorLength}
}

// Read returns the values of columns in the cell at a shift from the current one.
func (p *Pass) Read(shift int, columns ...[]float64) []expr.Expr {
	variables := tape.Vars(len(columns))
	for _, column := range columns {
		p.inputs = append(p.inputs, column[p.lo+shift:])
	}
	p.variables = append(p.variables, variables...)
	return variables
}

// ReadStencils returns the stencil of each column along a stride, whose middle is given.
func (p *Pass) ReadStencils(stride int, middle []expr.Expr, columns [][]float64) []scheme.Stencil {
	stencils := make([]scheme.Stencil, len(columns))
	for j, column := range columns {
		for k := range stencils[j] {
			if stencils[j][k] = middle[j]; k != 2 {
				stencils[j][k] = p.Read((k-2)*stride, column)[0]
			}
		}
	}
	return stencils
}

// ReadSlopes returns the limited slopes of the columns along each of the strides.
func (p *Pass) ReadSlopes(strides []int, middle []expr.Expr, columns [][]float64) [][]expr.Expr {
	slopes := make([][]expr.Expr, len(strides))
	for axis, stride := range strides {
		for j, column := range columns {
			slopes[axis] = append(slopes[axis], scheme.Stencil{1: p.Read(-stride, column)[0], 2: middle[j], 3: p.Read(stride, column)[0]}.Slope())
		}
	}
	return slopes
}

// Write sets columns, which the pass must not read, to formulas.
func (p *Pass) Write(columns [][]float64, formulas ...expr.Expr) {
	for j, formula := range formulas {
		p.outputs, p.formulas = append(p.outputs, columns[j][p.lo:]), append(p.formulas, formula)
	}
}

// Compile ends the building of a pass.
func (p *Pass) Compile(compiler *tape.Compiler, workerCount int) *Pass {
	p.program, p.variables, p.formulas = compiler.Program(p.variables, p.formulas), nil, nil
	for range workerCount {
		p.runners = append(p.runners, &runner{p.program.Machine(), make([][]float64, len(p.inputs)), make([][]float64, len(p.outputs))})
	}
	return p
}

// CountBlocks returns the number of parallel tasks.
func (p *Pass) CountBlocks() int { return parallel.Blocks(p.hi-p.lo, BlockSize) }

// GetBlock returns the cells of a block.
func (p *Pass) GetBlock(block int) (lo, hi int) {
	lo, hi = parallel.Block(p.hi-p.lo, BlockSize, block)
	return p.lo + lo, p.lo + hi
}

// RunBlock evaluates one block on the machine of a worker.
func (p *Pass) RunBlock(worker, block int, time, step float64) {
	r := p.runners[worker]
	lo, hi := parallel.Block(p.hi-p.lo, BlockSize, block)
	for i, column := range p.inputs {
		r.inputs[i] = column[lo:hi]
	}
	for i, column := range p.outputs {
		r.outputs[i] = column[lo:hi]
	}
	r.machine.Set(TimeName, time)
	r.machine.Set(StepName, step)
	r.machine.Run(hi-lo, r.outputs, r.inputs)
}

// Run evaluates all blocks, and returns the number of operations.
func (p *Pass) Run(time, step float64) (work float64) {
	p.ForEachBlock(func(worker, block int) { p.RunBlock(worker, block, time, step) })
	return p.GetWorkPerCell() * float64(p.hi-p.lo)
}

// ForEachBlock runs a task for each block, on all workers.
func (p *Pass) ForEachBlock(task func(worker, block int)) {
	parallel.For(len(p.runners), p.CountBlocks(), task)
}

// GetWorkPerCell returns the number of operations for one cell.
func (p *Pass) GetWorkPerCell() float64 {
	return float64(p.program.Len() + len(p.inputs) + len(p.outputs))
}
