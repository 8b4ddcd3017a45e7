package nn

import (
	"cmp"
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/parallel"
)

// checkMatrices returns an error unless both nodes are matrices of one graph and dtype.
func checkMatrices(name string, a, b *G.Node) error {
	if a == nil || a.Type() == nil {
		return fmt.Errorf("nn: %s: %w", name, graph.Check(a, nil, G.Float64))
	}
	if err := cmp.Or(graph.CheckGraph(a.Graph(), a.Dtype()), graph.Check(a, a.Graph(), a.Dtype()), graph.Check(b, a.Graph(), a.Dtype())); err != nil {
		return fmt.Errorf("nn: %s: %w", name, err)
	}
	if a.Dims() != 2 || b.Dims() != 2 {
		return fmt.Errorf("nn: %s got the shapes %v and %v; give two matrices", name, a.Shape(), b.Shape())
	}
	return nil
}

// Pairs joins each row of cases (B, p) with each row of points (N, k). The result
// (B, N, p+k) is the input of a model that takes a case's parameters beside a point.
func Pairs(cases, points *G.Node) (*G.Node, error) {
	if err := checkMatrices("Pairs", cases, points); err != nil {
		return nil, err
	}
	p := pairs{cases.Shape()[0], points.Shape()[0], [2]int{cases.Shape()[1], points.Shape()[1]}}
	shape := tensor.Shape{p.cases, p.points, p.widths[0] + p.widths[1]}
	return graph.Apply(p, graph.Spec{Name: "nn.Pairs", Shape: shape, Inputs: G.Nodes{cases, points}})
}

type pairs struct {
	cases, points int
	widths        [2]int
}

// each visits every element of the output with its place in input 0 or 1.
func (p pairs) each(visit func(output, input, element int)) {
	output := 0
	for b := range p.cases {
		for n := range p.points {
			for input, row := range [2]int{b, n} {
				for j := range p.widths[input] {
					visit(output, input, row*p.widths[input]+j)
					output++
				}
			}
		}
	}
}

func (p pairs) Forward(y array.Array, inputs []array.Array) error {
	p.each(func(output, input, element int) { y.Set(output, inputs[input].At(element)) })
	return nil
}

func (p pairs) Backward(gradients []array.Array, dy array.Array, inputs []array.Array) error {
	sums := [2][]float64{make([]float64, inputs[0].Len()), make([]float64, inputs[1].Len())}
	p.each(func(output, input, element int) { sums[input][element] += dy.At(output) })
	for i, gradient := range gradients {
		gradient.Write(sums[i][:gradient.Len()], 0, 1)
	}
	return nil
}

// Combine is the last step of a DeepONet. The branch (B, m·q) holds q coefficients
// for each case and component, and the trunk (N, q) holds q basis functions at each
// point. The result (B, N, m) is Σₖ branch[b, j·q+k]·trunk[n, k].
func Combine(branch, trunk *G.Node) (*G.Node, error) {
	if err := checkMatrices("Combine", branch, trunk); err != nil {
		return nil, err
	}
	cases, points, basis := branch.Shape()[0], trunk.Shape()[0], trunk.Shape()[1]
	if branch.Shape()[1]%basis != 0 {
		return nil, fmt.Errorf("nn: Combine got a branch of %d columns; make it a multiple of the trunk's %d", branch.Shape()[1], basis)
	}
	m := branch.Shape()[1] / basis
	var f graph.Function = &combine[float64]{cases: cases, points: points, components: m, basis: basis}
	if trunk.Dtype() == G.Float32 {
		f = &combine[float32]{cases: cases, points: points, components: m, basis: basis}
	}
	return graph.Apply(f, graph.Spec{Name: "nn.Combine", Shape: tensor.Shape{cases, points, m}, Inputs: G.Nodes{branch, trunk}})
}

type combine[T kernel.Float] struct {
	cases, points, components, basis int
	// Both have a column for each case and component.
	coefficients, values kernel.Matrix[T]
}

// caseOf views one case of an output or its gradient, and its columns in values.
func (c *combine[T]) caseOf(data []T, b, lo, hi int) (output, values kernel.Matrix[T]) {
	m := c.components
	return kernel.Dense(data[b*c.points*m:], c.points, m).RowRange(lo, hi), c.values.RowRange(lo, hi).ColRange(b*m, (b+1)*m)
}

func (c *combine[T]) eachBlock(visit func(lo, hi int)) {
	parallel.For(parallel.Workers(), parallel.Blocks(c.points, blockRows), func(_, block int) {
		visit(parallel.Block(c.points, blockRows, block))
	})
}

func (c *combine[T]) Forward(y array.Array, inputs []array.Array) error {
	columns := c.cases * c.components
	if c.values.Data == nil {
		c.coefficients, c.values = kernel.NewMatrix[T](c.basis, columns), kernel.NewMatrix[T](c.points, columns)
	}
	kernel.Copy(c.coefficients, kernel.Dense(inputs[0].Slice[T](), columns, c.basis).T())
	trunk := kernel.Dense(inputs[1].Slice[T](), c.points, c.basis)
	c.eachBlock(func(lo, hi int) {
		kernel.Mul(c.values.RowRange(lo, hi), trunk.RowRange(lo, hi), c.coefficients)
		for b := range c.cases {
			kernel.Copy(c.caseOf(y.Slice[T](), b, lo, hi))
		}
	})
	return nil
}

func (c *combine[T]) Backward(gradients []array.Array, dy array.Array, inputs []array.Array) error {
	columns := c.cases * c.components
	branch := kernel.Dense(inputs[0].Slice[T](), columns, c.basis)
	c.eachBlock(func(lo, hi int) {
		for b := range c.cases {
			output, values := c.caseOf(dy.Slice[T](), b, lo, hi)
			kernel.Copy(values, output)
		}
		if gradients[1].Len() > 0 {
			dTrunk := kernel.Dense(gradients[1].Slice[T](), c.points, c.basis)
			kernel.Mul(dTrunk.RowRange(lo, hi), c.values.RowRange(lo, hi), branch)
		}
	})
	if gradients[0].Len() > 0 {
		dBranch := kernel.Dense(gradients[0].Slice[T](), columns, c.basis)
		kernel.MulAddParallel(dBranch, c.values.T(), kernel.Dense(inputs[1].Slice[T](), c.points, c.basis), false)
	}
	return nil
}
