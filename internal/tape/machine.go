package tape

import (
	"fmt"

	"github.com/weakentropy/weakentropy/internal/kernel"
)

// block is the number of points that pass through the tape together.
const block = 128

// Machine runs a program. It is not safe for concurrent use: make one for each
// goroutine.
type Machine struct {
	program *Program
	slots   [][]float64
}

// Machine returns a machine for p, with parameters at their nominal values.
func (p *Program) Machine() *Machine {
	m := &Machine{p, make([][]float64, p.slots)}
	first := p.inputs + p.outputs
	registers := make([]float64, (p.slots-first)*block)
	for i := range m.slots[first:] {
		m.slots[first+i] = registers[i*block:][:block]
	}
	for _, u := range p.uniforms {
		fill(m.slots[u.slot], u.value)
	}
	return m
}

func fill(column []float64, value float64) {
	for i := range column {
		column[i] = value
	}
}

// Set gives a parameter a value. It has no effect if the program does not use it.
func (m *Machine) Set(name string, value float64) {
	for _, u := range m.program.uniforms {
		if name != "" && u.name == name && m.slots[u.slot][0] != value {
			fill(m.slots[u.slot], value)
		}
	}
}

// Run evaluates the program at n points. There is one column of at least n values
// for each output and each input, and an output may overlap no other column. Like
// an index out of range, a missing or short column is a fault of the calling code,
// and panics.
func (m *Machine) Run(n int, outputs, inputs [][]float64) {
	p := m.program
	if len(outputs) != p.outputs || len(inputs) != p.inputs {
		panic(fmt.Sprintf("tape: the program has %d outputs and %d inputs, not %d and %d",
			p.outputs, p.inputs, len(outputs), len(inputs)))
	}
	for lo := 0; lo < n; lo += block {
		hi := min(n, lo+block)
		for i, column := range inputs {
			m.slots[i] = column[lo:hi]
		}
		for i, column := range outputs {
			m.slots[p.inputs+i] = column[lo:hi]
		}
		m.execute(hi - lo)
	}
}

// Eval evaluates the program at one point. It is [Machine.Run] with columns of
// length one.
func (m *Machine) Eval(outputs, inputs []float64) {
	p := m.program
	for i := range p.inputs {
		m.slots[i] = inputs[i : i+1]
	}
	for i := range p.outputs {
		m.slots[p.inputs+i] = outputs[i : i+1]
	}
	for _, in := range p.code {
		m.slots[in.Dst][0] = in.Op.Of(m.slots[in.A][0], m.slots[in.B][0])
	}
	for _, in := range p.copies {
		m.slots[in.dst][0] = m.slots[in.a][0]
	}
}

func (m *Machine) execute(n int) {
	kernel.Run(m.program.code, m.slots, n)
	for _, in := range m.program.copies {
		copy(m.slots[in.dst], m.slots[in.a])
	}
}

// Columns returns count columns of n zeros.
func Columns(count, n int) [][]float64 {
	columns, data := make([][]float64, count), make([]float64, count*n)
	for i := range columns {
		columns[i] = data[i*n:][:n:n]
	}
	return columns
}
