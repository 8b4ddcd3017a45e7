package graph

import (
	"fmt"
	"hash"
	"hash/fnv"
	"slices"

	"github.com/chewxy/hm"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/guard"
)

// Function is a differentiable function of arrays.
type Function interface {
	// Forward sets every element of the output.
	Forward(output array.Array, inputs []array.Array) error
	// Backward follows Forward. Given the gradient of the output, it sets every
	// element of the inputs' gradients. One that is not needed is the zero Array.
	Backward(gradients []array.Array, outputGradient array.Array, inputs []array.Array) error
}

// Spec describes a node.
type Spec struct {
	Name   string
	Shape  tensor.Shape
	Inputs G.Nodes
	// After is an optional node that must be computed first. It is no input.
	After *G.Node
}

// Apply returns the node of f.
func Apply(f Function, spec Spec) (*G.Node, error) {
	if Size(spec.Shape...) > MaxElements {
		return nil, fmt.Errorf("%s: the shape %v has over %d elements; use fewer points or a smaller batch", spec.Name, spec.Shape, MaxElements)
	}
	c := &call{f: f, Spec: spec, output: NewArray(spec.Inputs[0].Dtype(), int(Size(spec.Shape...)))}
	children := slices.Clone(spec.Inputs)
	if spec.After != nil {
		children = append(children, spec.After)
	}
	return G.ApplyOp(&forwardOp{newOp(spec.Name, children, spec.Shape, c.forward), c}, children...)
}

// call is one use of a function, with the memory of its results. Gorgonia may
// overwrite a result after its last use, so each run rewrites them all.
type call struct {
	Spec
	f         Function
	output    array.Array
	gradients []array.Array
}

func (c *call) arrays(values []G.Value) ([]array.Array, error) {
	arrays := make([]array.Array, len(c.Inputs))
	for i, input := range c.Inputs {
		var err error
		if arrays[i], err = ArrayOf(values[i]); err != nil {
			return nil, err
		}
		if arrays[i].Len() != int(Size(input.Shape()...)) {
			return nil, fmt.Errorf("input %d has %d values; give it the shape %v", i, arrays[i].Len(), input.Shape())
		}
	}
	return arrays, nil
}

func (c *call) forward(values []G.Value) (array.Array, error) {
	inputs, err := c.arrays(values)
	if err != nil {
		return array.Array{}, err
	}
	return c.output, c.f.Forward(c.output, inputs)
}

func (c *call) backward(values []G.Value, outputGradient G.Value) error {
	inputs, err := c.arrays(values)
	if err != nil {
		return err
	}
	gradient, err := ArrayOf(outputGradient)
	if err != nil {
		return err
	}
	if c.gradients == nil {
		c.gradients = make([]array.Array, len(inputs))
		for i, input := range c.Inputs {
			if !IsData(input) {
				c.gradients[i] = NewArray(input.Dtype(), inputs[i].Len())
			}
		}
	}
	return c.f.Backward(c.gradients, gradient, inputs)
}

// op is a Gorgonia op with an identity of its own, which no other op merges with.
type op struct {
	name  string
	types []hm.Type
	shape tensor.Shape
	do    func([]G.Value) (array.Array, error)
}

func newOp(name string, children G.Nodes, shape tensor.Shape, do func([]G.Value) (array.Array, error)) *op {
	o := &op{name: name, shape: slices.Clone(shape), do: do}
	for _, child := range children {
		o.types = append(o.types, child.Type())
	}
	var result hm.Type = children[0].Dtype()
	if len(shape) > 0 {
		result = G.TensorType{Dims: len(shape), Of: result}
	}
	o.types = append(o.types, result)
	return o
}

func (o *op) Arity() int            { return len(o.types) - 1 }
func (o *op) Type() hm.Type         { return hm.NewFnType(o.types...) }
func (o *op) ReturnsPtr() bool      { return false }
func (o *op) CallsExtern() bool     { return false }
func (o *op) OverwritesInput() int  { return -1 }
func (o *op) String() string        { return o.name }
func (o *op) WriteHash(h hash.Hash) { _, _ = fmt.Fprintf(h, "%s %p", o.name, o) }

func (o *op) Hashcode() uint32 {
	h := fnv.New32a()
	o.WriteHash(h)
	return h.Sum32()
}

func (o *op) InferShape(...G.DimSizer) (tensor.Shape, error) {
	return append(tensor.Shape{}, o.shape...), nil
}

// Do runs in a goroutine of the machine, where nobody else could recover a panic.
func (o *op) Do(values ...G.Value) (result G.Value, err error) {
	defer guard.Recover(&err, o.name)
	a, err := o.do(values)
	if err != nil {
		return nil, err
	}
	return newValue(a, o.shape), nil
}

func (o *op) DiffWRT(inputs int) []bool { return slices.Repeat([]bool{true}, inputs) }

func (o *op) SymDiff(G.Nodes, *G.Node, *G.Node) (G.Nodes, error) {
	return nil, fmt.Errorf("%s has no second derivative; call Grad once per graph", o.name)
}

type forwardOp struct {
	*op
	call *call
}

func (o *forwardOp) DiffWRT(inputs int) []bool {
	wrt := make([]bool, inputs)
	for i, input := range o.call.Inputs {
		wrt[i] = !IsData(input)
	}
	return wrt
}

// SymDiff serves the tape machine. One node runs the backward pass, and one more
// for each input hands over its gradient.
func (o *forwardOp) SymDiff(children G.Nodes, output, gradient *G.Node) (G.Nodes, error) {
	c, done := o.call, NewArray(output.Dtype(), 1)
	operands := append(G.Nodes{output, gradient}, c.Inputs...)
	pass, err := G.ApplyOp(newOp(o.name+" backward", operands, nil, func(values []G.Value) (array.Array, error) {
		return done, c.backward(values[2:], values[1])
	}), operands...)
	gradients := make(G.Nodes, len(children))
	for i, input := range c.Inputs {
		if err == nil && !IsData(input) {
			gradients[i], err = G.ApplyOp(newOp(o.name+" gradient", G.Nodes{pass}, input.Shape(), func([]G.Value) (array.Array, error) {
				return c.gradients[i], nil
			}), pass)
		}
	}
	return gradients, err
}

// DoDiff serves the Lisp machine, which wants gradients added in place.
func (o *forwardOp) DoDiff(_ G.ExecutionContext, children G.Nodes, output *G.Node) (err error) {
	defer guard.Recover(&err, o.name)
	outputGradient, err := output.Grad()
	if err != nil {
		return err
	}
	values := make([]G.Value, len(children))
	for i, child := range children {
		values[i] = child.Value()
	}
	if err := o.call.backward(values, outputGradient); err != nil {
		return err
	}
	for i, gradient := range o.call.gradients {
		if gradient.Len() == 0 {
			continue
		}
		sum, err := children[i].Grad()
		if err == nil {
			err = Update(sum, func(a array.Array) {
				for j := range a.Len() {
					a.Set(j, a.At(j)+gradient.At(j))
				}
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
