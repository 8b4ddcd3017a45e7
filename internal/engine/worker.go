package engine

import (
	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// worker runs blocks on one goroutine.
type worker struct {
	executor *cpu
	Runners
	// scratch holds columns of BlockSize values. Unused lanes are read from zeros and
	// written to sink.
	scratch         [][]float64
	zeros, sink     [BlockSize]float64
	inputs, outputs [][]float64
}

func (w *worker) getMachine(p *tape.Program, c int) *tape.Machine {
	return w.GetMachine(w.executor.state, p, c)
}

// getScratch returns the scratch columns from lo up to hi.
func (w *worker) getScratch(lo, hi int) [][]float64 {
	if len(w.scratch) < hi {
		w.scratch = append(w.scratch, tape.Columns(hi-len(w.scratch), BlockSize)...)
	}
	return w.scratch[lo:hi:hi]
}

// collectInputs returns the gathered values, the data and the coefficients of a block.
func (w *worker) collectInputs(b *pointBlock) [][]float64 {
	region := &w.executor.state.Input.Regions[b.region]
	w.inputs = append(w.inputs[:0], b.values...)
	for _, column := range region.Data[b.c] {
		w.inputs = append(w.inputs, column[b.lo-region.Lo:])
	}
	if coefficients := w.executor.state.Plan.Regions[b.region].Coefficients; coefficients != nil {
		w.inputs = append(w.inputs, b.table[:coefficients.Count]...)
	}
	return w.inputs
}

// computeFields sets the fields and the misfit of a block.
func (w *worker) computeFields(b *pointBlock, prediction []array.Array) {
	e := w.executor
	for j, values := range b.values {
		gather, source, firstPoint := e.locate(b, j, prediction)
		gather.apply(values, source, firstPoint)
	}
	if b.err = nil; e.state.Plan.Check.Always {
		if b.err = w.checkValues(b); b.err != nil {
			return
		}
	}
	n, rowCount, region, inputs := b.hi-b.lo, e.state.Plan.RowCount, &e.state.Plan.Regions[b.region], w.collectInputs(b)
	if coefficients := region.Coefficients; coefficients != nil {
		arguments := w.getScratch(0, coefficients.ArgumentCount)
		w.getMachine(coefficients.Arguments, b.c).Run(n, arguments, inputs[:len(inputs)-coefficients.Count])
		w.GetSolver(e.state, coefficients, b.c).Renew(b.table, arguments)
	}
	outputs := w.getScratch(0, len(region.Channels)*rowCount+1)
	w.getMachine(region.Forward, b.c).Run(n, outputs, inputs)
	b.misfit = floats.Sum(outputs[len(outputs)-1][:n])
	groups := e.getGroups(b.c)
	for k, channel := range region.Channels {
		for i := range groups {
			kernel.Interleave(groups[i].fields[channel][b.lo:b.hi], groups[i].selectLanes(outputs[k*rowCount:], 0, w.zeros[:]))
		}
	}
}

// checkValues returns the first violation of the plan's check in a block.
func (w *worker) checkValues(b *pointBlock) error {
	n, check := b.hi-b.lo, &w.executor.state.Plan.Check
	columns := w.getScratch(0, len(check.NonNegative))
	w.getMachine(check.Program, b.c).Run(n, columns, b.values[:len(columns)])
	for j, column := range columns {
		for p, value := range column[:n] {
			if !guard.Finite(value) || check.NonNegative[j] && value < 0 {
				return &PointError{b.c, b.lo + p, j, value}
			}
		}
	}
	return nil
}

// pullBackFields is the transpose of computeFields, up to the gather of any region but the first.
func (w *worker) pullBackFields(b *pointBlock, gradients []array.Array, misfitAdjoints [TermCount]float64) {
	e := w.executor
	n, rowCount, region := b.hi-b.lo, e.state.Plan.RowCount, &e.state.Plan.Regions[b.region]
	fieldCount := len(region.Channels) * rowCount
	paramAdjoints := w.getScratch(fieldCount, fieldCount+len(e.state.Plan.Params))
	fieldAdjoints, groups := w.getScratch(0, fieldCount), e.getGroups(b.c)
	for k, channel := range region.Channels {
		for i := range groups {
			kernel.Deinterleave(groups[i].selectLanes(fieldAdjoints[k*rowCount:], 0, w.sink[:]), groups[i].fieldAdjoints[channel][b.lo:b.hi])
		}
	}
	w.inputs, w.outputs = append(w.collectInputs(b), fieldAdjoints...), append(append(w.outputs[:0], b.adjoints...), paramAdjoints...)
	machine := w.getMachine(region.Backward, b.c)
	BindAdjoints(machine, misfitAdjoints)
	machine.Run(n, w.outputs, w.inputs)
	for k, column := range paramAdjoints {
		b.paramAdjoints[k] = floats.Sum(column[:n])
	}
	for j := 0; b.region == 0 && j < len(b.adjoints); j++ {
		if _, dst, firstPoint := e.locate(b, j, gradients); dst.values.Len() > 0 {
			dst.values.Write(b.adjoints[j], dst.offset+firstPoint*dst.stride, dst.stride)
		}
	}
}

// penalize sets the terms of a block, and the adjoints of its residuals.
func (w *worker) penalize(b *testBlock) {
	e := w.executor
	penalty, op, groups := e.state.Plan.Penalties[b.penalty], e.state.Input.Operators[b.penalty], e.getGroups(b.c)
	n, rowCount := b.hi-b.lo, penalty.Rows.Len()
	outputs, residuals := w.getScratch(rowCount, 2*rowCount+len(b.terms)), w.getScratch(0, rowCount)
	for i := range groups {
		if g := &groups[i]; g.penalty == b.penalty {
			kernel.Deinterleave(g.selectLanes(residuals, penalty.Rows.Lo, w.sink[:]), g.residuals[b.lo:b.hi])
		}
	}
	w.inputs = append(append(w.inputs[:0], residuals...), op.Weights[b.lo:], op.EntropyWeights[b.lo:], op.Sizes[b.lo:])
	w.outputs = append(w.outputs[:0], outputs...)
	for row, m := 0, e.state.Plan.ColumnCount; b.penalty == 0 && row < m; row++ {
		multipliers := &e.state.Multipliers
		w.inputs, w.outputs = append(w.inputs, multipliers.Current[b.c*m+row][b.lo:]), append(w.outputs, multipliers.Next[b.c*m+row][b.lo:])
	}
	machine := w.getMachine(penalty.Program, b.c)
	BindAdjoints(machine, e.state.TermAdjoints)
	machine.Run(n, w.outputs, w.inputs)
	for t := range b.terms {
		b.terms[t] = floats.Sum(outputs[t][:n])
	}
	for i := range groups {
		if g := &groups[i]; g.penalty == b.penalty {
			kernel.Interleave(g.residualAdjoints[b.lo:b.hi], g.selectLanes(outputs[len(b.terms):], penalty.Rows.Lo, w.zeros[:]))
		}
	}
}
