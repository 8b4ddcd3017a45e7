package weakloss

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/internal/weakform"
)

// Primitive returns the primitive variables for a model's raw outputs: the
// [OutputMap] as a node. The outputs may be at any points, with one column for each
// variable.
func (l *Loss) Primitive(outputs *G.Node) (*G.Node, error) {
	return l.mapRows(outputs, func(y []expr.Expr) []expr.Expr { return l.objective.Form.ComputePrimitive(weakform.Raw, y) }, nil)
}

// Conserved is like [Loss.Primitive] for the conserved variables. If they depend on
// parameters, [Bind] one value to each.
func (l *Loss) Conserved(outputs *G.Node, with ...Option) (*G.Node, error) {
	return l.mapRows(outputs, func(y []expr.Expr) []expr.Expr { return l.objective.Form.ComputeConserved(weakform.Raw, y) }, collectOptions(with).bindings)
}

func (l *Loss) mapRows(x *G.Node, f func([]expr.Expr) []expr.Expr, bindings []binding) (*G.Node, error) {
	if err := l.checkInitialized(); err != nil {
		return nil, err
	}
	if err := graph.Check(x, l.graph, l.dtype); err != nil {
		return nil, fmt.Errorf("weakloss: the outputs: %w", err)
	}
	m := l.objective.Spec.VariableCount()
	if x.Dims() == 0 || m > 1 && x.Shape()[x.Dims()-1] != m {
		return nil, fmt.Errorf("weakloss: the outputs have the shape %v; give them %d columns", x.Shape(), m)
	}
	y, adjoints := tape.Vars(m), tape.Vars(m)
	values := f(y)
	params := expr.Params(values...)
	nodes, err := l.bindParams(params, bindings, 1)
	if err != nil {
		return nil, err
	}
	var compiler tape.Compiler
	forward := compiler.Machine(y, values)
	backward := compiler.Machine(slices.Concat(y, adjoints), expr.Pullback(values, adjoints, slices.Concat(y, params)))
	if compiler.Err != nil {
		return nil, compiler.Err
	}
	return graph.Apply(rowFunction{m, params, forward, backward},
		graph.Spec{Name: "weakloss output map", Shape: x.Shape(), Inputs: append(G.Nodes{x}, nodes...)})
}

// rowFunction applies a tape to each row of its first input. The others are parameters.
type rowFunction struct {
	width             int
	params            []expr.Expr
	forward, backward *tape.Machine
}

func (f rowFunction) Forward(output array.Array, inputs []array.Array) error {
	for k, p := range f.params {
		f.forward.Set(p.Name(), inputs[1+k].At(0))
		f.backward.Set(p.Name(), inputs[1+k].At(0))
	}
	f.forward.RunRows(f.width, output, inputs[:1], nil)
	return nil
}

func (f rowFunction) Backward(gradients []array.Array, outputGradient array.Array, inputs []array.Array) error {
	sums := make([]float64, len(f.params))
	f.backward.RunRows(f.width, gradients[0], []array.Array{inputs[0], outputGradient}, sums)
	for k, gradient := range gradients[1:] {
		gradient.Write(sums[k:][:gradient.Len()], 0, 1)
	}
	return nil
}
