package nn

import (
	"github.com/weakentropy/weakentropy/internal/kernel"
)

// blockRows is the number of points that pass through all layers together, while
// their activations are in the cache.
const blockRows = 96

// shape holds the number of values before each layer and after the last.
type shape struct {
	sizes     []int
	shortcuts bool
}

// extra returns the number of shortcuts into layer l.
func (s shape) extra(l int) int {
	if s.shortcuts && l > 0 {
		return s.sizes[0]
	}
	return 0
}

// rows returns the number of rows in the matrix of layer l.
func (s shape) rows(l int) int { return s.sizes[l] + s.extra(l) + 1 }

// network evaluates an MLP on one block of rows.
type network[T kernel.Float] struct {
	layers []layer[T]
	// The lengths of a block's activations and of a gradient, with their padding.
	blockSize, gradientSize int
	widest                  int
	one                     []T
}

type layer[T kernel.Float] struct {
	in, extra, out int
	// The rows of both matrices are padded with zeros to whole vectors.
	weights, transposed kernel.Matrix[T]
	// toInputs is the transpose of the rows that take the network's inputs, if any do.
	toInputs kernel.Matrix[T]
	// The layer's place in a block's activations and in a gradient.
	activationsAt, gradientAt int
}

func (l *layer[T]) biasGradient(gradient []T) []T {
	return gradient[l.gradientAt+(l.in+l.extra)*l.weights.RowStride:][:l.weights.Cols]
}

// padded returns a matrix whose rows fill whole vectors. Strides that are large
// powers of two are avoided, as such rows compete for the same lines of the cache.
func padded[T kernel.Float](rows, cols int) kernel.Matrix[T] {
	cols = (cols + 7) &^ 7
	if cols%128 == 0 {
		return kernel.NewMatrix[T](rows, cols+16).ColRange(0, cols)
	}
	return kernel.NewMatrix[T](rows, cols)
}

func newNetwork[T kernel.Float](s shape) *network[T] {
	n := &network[T]{one: []T{1}}
	for l, out := range s.sizes[1:] {
		in := s.sizes[l]
		weights, transposed := padded[T](s.rows(l), out), padded[T](out, in)
		toInputs := kernel.NewMatrix[T](out, s.extra(l))
		if l == 0 {
			toInputs = kernel.NewMatrix[T](out, in)
		}
		n.layers = append(n.layers, layer[T]{in, s.extra(l), out, weights, transposed, toInputs, n.blockSize, n.gradientSize})
		n.blockSize += blockRows * weights.RowStride
		n.gradientSize += len(weights.Data)
		n.widest = max(n.widest, weights.RowStride, transposed.RowStride)
	}
	return n
}

// load sets the weights of layer l.
func (n *network[T]) load(l int, weights []T) {
	y := &n.layers[l]
	source := kernel.Dense(weights, y.weights.Rows, y.out)
	kernel.Copy(y.weights, source)
	kernel.Copy(y.transposed, source.RowRange(0, y.in).T())
	kernel.Copy(y.toInputs, source.RowRange(source.Rows-1-y.toInputs.Cols, source.Rows-1).T())
}

// like views memory as a matrix with the given rows and the columns of another.
func like[T kernel.Float](m kernel.Matrix[T], data []T, rows int) kernel.Matrix[T] {
	m.Data, m.Rows = data[:rows*m.RowStride], rows
	return m
}

// forward sets the outputs y for the inputs x, and leaves the activations.
func (n *network[T]) forward(y, x, activations []T) {
	rows := len(x) / n.layers[0].in
	inputs := kernel.Dense(x, rows, n.layers[0].in)
	h := inputs
	for i := range n.layers {
		l := &n.layers[i]
		next := like(l.weights, activations[l.activationsAt:], rows)
		kernel.MulAdd(next, h, l.weights, kernel.Repeat(l.weights.Row(l.in+l.extra), rows))
		if l.extra > 0 {
			kernel.MulAdd(next, inputs, l.weights.RowRange(l.in, l.in+l.extra), next)
		}
		if i < len(n.layers)-1 {
			kernel.Tanh(next.Data)
		}
		h = next.ColRange(0, l.out)
	}
	kernel.Copy(kernel.Dense(y, rows, h.Cols), h)
}

// backward adds the weights' gradient for the output gradient dy. If dx is not nil,
// it is set to the inputs' gradient. The scratch holds two blocks of the widest layer.
func (n *network[T]) backward(gradient, dx, dy, x, activations, scratch []T) {
	last := &n.layers[len(n.layers)-1]
	rows := len(dy) / last.out
	spare := scratch[len(scratch)/2:]
	d := like(last.weights, scratch, rows)
	clear(d.Data)
	kernel.Copy(d, kernel.Dense(dy, rows, last.out))
	bias := kernel.Dense(last.biasGradient(gradient), 1, d.Cols)
	kernel.MulAdd(bias, kernel.Matrix[T]{Data: n.one, Rows: 1, Cols: rows}, d, bias)
	inputs := kernel.Dense(x, rows, n.layers[0].in)
	clear(dx)
	for i := len(n.layers) - 1; ; i-- {
		l := &n.layers[i]
		sum := like(l.weights, gradient[l.gradientAt:], l.weights.Rows)
		if i == 0 || l.extra > 0 {
			l.pullInputs(sum, dx, inputs, d)
		}
		if i == 0 {
			return
		}
		below := &n.layers[i-1]
		h, previous := like(below.weights, activations[below.activationsAt:], rows).ColRange(0, l.in), like(l.transposed, spare, rows)
		kernel.Mul(previous, d.ColRange(0, l.out), l.transposed)
		// This reads the activations in order, so the product below finds them in the cache.
		kernel.TanhGradient(below.biasGradient(gradient), previous.Data, h.Data, h.RowStride)
		kernel.MulAdd(sum, h.T(), d, sum)
		d, scratch, spare = previous, spare, scratch
	}
}

// pullInputs does the backward pass of the rows of a layer that take the network's inputs:
// those before the biases.
func (l *layer[T]) pullInputs(sum kernel.Matrix[T], dx []T, inputs, d kernel.Matrix[T]) {
	sum = sum.RowRange(sum.Rows-1-inputs.Cols, sum.Rows)
	kernel.MulAdd(sum, inputs.T(), d, sum)
	if dx != nil {
		total := kernel.Dense(dx, inputs.Rows, inputs.Cols)
		kernel.MulAdd(total, d.ColRange(0, l.out), l.toInputs, total)
	}
}
