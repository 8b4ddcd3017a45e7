// Package tape compiles expressions, and runs them on columns of float64.
package tape

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/formula"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/kernel"
)

// Program is a tape of operations on columns. It is immutable, and is run by a
// [Machine]. Its slots are the inputs, then the outputs, then the registers.
type Program struct {
	inputs, outputs, slots int
	uniforms               []uniform
	code                   []kernel.Instruction
	copies                 []instruction // Outputs whose values stand in another slot.
}

// uniform is a register that holds a constant or a parameter.
type uniform struct {
	slot  int
	name  string
	value float64
}

type instruction struct {
	op        kernel.Op
	dst, a, b int
}

// Compile returns the program that computes the outputs from the variables given
// as inputs. Equal subexpressions are computed once.
func Compile(inputs, outputs []expr.Expr) (*Program, error) {
	p := &Program{inputs: len(inputs), outputs: len(outputs), slots: len(inputs) + len(outputs)}
	for _, output := range outputs {
		if formula.Ref(output).Node() == nil {
			return nil, errors.New("expr: a formula uses an unset Expr; set every field with expr.Const or expr.Param")
		}
	}
	code, values, err := p.number(inputs, outputs)
	if err != nil {
		return nil, err
	}
	p.allocate(code, values)
	return p, nil
}

// Len returns the number of operations.
func (p *Program) Len() int { return len(p.code) }

// Compiler compiles several programs, and keeps the first error. A program that it
// returns after an error may be empty, and must not be run.
type Compiler struct{ Err error }

// Program is like [Compile].
func (c *Compiler) Program(inputs, outputs []expr.Expr) *Program {
	program, err := Compile(inputs, outputs)
	c.Err = cmp.Or(c.Err, err)
	return cmp.Or(program, &Program{})
}

// Machine returns a machine for a new program.
func (c *Compiler) Machine(inputs, outputs []expr.Expr) *Machine {
	return c.Program(inputs, outputs).Machine()
}

// number returns the tape in terms of value numbers, one for each distinct value,
// and those of the outputs. Inputs and uniforms are numbered by slot, and
// the result of instruction i is −1−i.
func (p *Program) number(inputs, outputs []expr.Expr) (code []instruction, values []int, err error) {
	type key struct {
		instruction
		bits uint64
		name string
	}
	numbers, known := map[*formula.Node]int{}, map[key]int{}
	for i, input := range inputs {
		numbers[formula.Ref(input).Node()] = i
	}
	for _, n := range formula.Sorted(outputs) {
		if _, ok := numbers[n]; ok {
			continue
		}
		k := key{instruction{dst: 1}, math.Float64bits(n.Value), n.Name}
		switch {
		case n.Kind == formula.Variable:
			return nil, nil, errors.New("expr: a formula uses a variable that is not an input; build it from its arguments alone")
		case n.Kind == formula.Alias:
			numbers[n] = numbers[n.A]
			continue
		case n.Kind == formula.Operation:
			k = key{op: n.Op, a: numbers[n.A], b: numbers[n.B]}
		case n.Kind == formula.Parameter && n.Name == "":
			return nil, nil, errors.New("expr: a parameter has no name; give it one")
		case !guard.Finite(n.Value):
			return nil, nil, fmt.Errorf("expr: a formula holds the value %v; make its constants and parameters finite", n.Value)
		}
		if _, ok := known[k]; !ok && n.Kind == formula.Operation {
			known[k] = -1 - len(code)
			code = append(code, k.instruction)
		} else if !ok {
			known[k] = p.slots
			p.uniforms = append(p.uniforms, uniform{p.slots, n.Name, n.Value})
			p.slots++
		}
		numbers[n] = known[k]
	}
	values = make([]int, len(outputs))
	for i, output := range outputs {
		values[i] = numbers[formula.Ref(output).Node()]
	}
	return code, values, nil
}

// allocate replaces value numbers by slots. A register is reused after the last
// use of its value, which keeps the tape in the first-level cache.
func (p *Program) allocate(code []instruction, outputs []int) {
	lastUse, slots := map[int]int{}, map[int]int{}
	for i, in := range code {
		lastUse[in.a], lastUse[in.b] = i, i
	}
	slotOf := func(value int) int {
		if value >= 0 {
			return value
		}
		return slots[value]
	}
	for i, value := range outputs {
		if _, placed := slots[value]; value >= 0 || placed {
			p.copies = append(p.copies, instruction{dst: p.inputs + i, a: slotOf(value)})
		} else {
			slots[value] = p.inputs + i
		}
	}
	firstRegister := p.slots
	var free []int
	for i, in := range code {
		if _, placed := slots[-1-i]; !placed {
			if len(free) == 0 {
				free = append(free, p.slots)
				p.slots++
			}
			slots[-1-i], free = free[len(free)-1], free[:len(free)-1]
		}
		p.code = append(p.code, kernel.Instruction{
			Op: in.op, Dst: int32(slots[-1-i]), A: int32(slotOf(in.a)), B: int32(slotOf(in.b)),
			UniformA: in.a >= p.inputs, UniformB: in.b >= p.inputs,
		})
		for _, value := range []int{in.a, in.b} {
			if lastUse[value] == i && slotOf(value) >= firstRegister {
				free = append(free, slotOf(value))
				lastUse[value] = -1
			}
		}
	}
}

// Vars returns n new variables: values that differ from point to point.
func Vars(n int) []expr.Expr {
	vars := make([]expr.Expr, n)
	for i := range vars {
		vars[i] = expr.Expr(formula.To(&formula.Node{Kind: formula.Variable}))
	}
	return vars
}

// Subtract returns the elementwise difference a − b.
func Subtract(a, b []expr.Expr) []expr.Expr {
	difference := make([]expr.Expr, len(a))
	for i := range a {
		difference[i] = a[i].Sub(b[i])
	}
	return difference
}

// Mask returns x·mask, which is zero where the mask is, even if x is not finite.
func Mask(x, mask expr.Expr) expr.Expr {
	return expr.Expr(formula.To(&formula.Node{Kind: formula.Operation, Op: kernel.Product, A: formula.Ref(x).Node(), B: formula.Ref(mask).Node()}))
}
