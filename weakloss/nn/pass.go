package nn

import (
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/parallel"
)

// pass is one use of an MLP in a graph. Its inputs are x and the layers.
//
// The rows are cut into blocks, and runs of blocks into chunks, which the cores
// share. Each chunk has its own gradient, and those are summed in a fixed order.
type pass[T kernel.Float] struct {
	*network[T]
	in, out int
	// padded says that x may end in copies of one row, which a loss uses to keep
	// shapes fixed. They are computed once.
	padded bool
	rows   int // Without those copies.

	activations, partials, sum, merged []T
	scratch                            [][]T
}

func newPass[T kernel.Float](s shape, padded bool) *pass[T] {
	return &pass[T]{network: newNetwork[T](s), in: s.sizes[0], out: s.sizes[len(s.sizes)-1], padded: padded}
}

func (p *pass[T]) blocks() int { return parallel.Blocks(p.rows, blockRows) }

func (p *pass[T]) chunks() int { return min(p.blocks(), max(12, p.blocks()/16), 64) }

// firstBlock returns where a chunk starts. Cores take chunks from both ends and meet in
// the middle, so those are the smallest, and no core waits long for another.
func (p *pass[T]) firstBlock(chunk int) int {
	fromMiddle := 2*float64(chunk)/float64(p.chunks()) - 1
	return int(float64(p.blocks())*(1+fromMiddle*(0.25+0.75*math.Abs(fromMiddle)))/2 + 0.5)
}

// block returns the rows of a block, and its activations.
func (p *pass[T]) block(i int) (lo, hi int, activations []T) {
	lo, hi = parallel.Block(p.rows, blockRows, i)
	return lo, hi, p.activations[i*p.blockSize:]
}

func (p *pass[T]) Forward(output array.Array, inputs []array.Array) error {
	x, y := inputs[0].Slice[T](), output.Slice[T]()
	for l, weights := range inputs[1:] {
		p.load(l, weights.Slice[T]())
	}
	p.rows = len(x) / p.in
	if p.activations == nil {
		p.activations = make([]T, p.blocks()*p.blockSize)
		p.partials, p.sum = make([]T, p.chunks()*p.gradientSize), make([]T, p.gradientSize)
	}
	if p.padded {
		p.rows = parallel.Blocks(kernel.BeforeRepeats(x, p.in), p.in)
	}
	parallel.For(parallel.Workers(), p.blocks(), func(_, block int) {
		lo, hi, activations := p.block(block)
		p.forward(y[lo*p.out:hi*p.out], x[lo*p.in:hi*p.in], activations)
	})
	output.RepeatRow((p.rows-1)*p.out, p.out)
	return nil
}

func (p *pass[T]) Backward(gradients []array.Array, outputGradient array.Array, inputs []array.Array) error {
	x, dx, dy := inputs[0].Slice[T](), gradients[0].Slice[T](), outputGradient.Slice[T]()
	for len(p.scratch) < parallel.Workers() {
		p.scratch = append(p.scratch, make([]T, 2*blockRows*p.widest))
	}
	parallel.For(len(p.scratch), p.chunks(), func(worker, chunk int) {
		partial := p.partials[chunk*p.gradientSize:][:p.gradientSize]
		clear(partial)
		for block := p.firstBlock(chunk); block < p.firstBlock(chunk+1); block++ {
			lo, hi, activations := p.block(block)
			blockDy, blockDx := dy[lo*p.out:hi*p.out], dx
			if hi == p.rows {
				blockDy = p.mergeCopies(blockDy, dy[hi*p.out:])
			}
			if dx != nil {
				blockDx = dx[lo*p.in : hi*p.in]
			}
			p.backward(partial, blockDx, blockDy, x[lo*p.in:hi*p.in], activations, p.scratch[worker])
		}
	})
	ones := kernel.Matrix[T]{Data: p.one, Rows: 1, Cols: p.chunks()}
	kernel.Mul(kernel.Dense(p.sum, 1, p.gradientSize), ones, kernel.Dense(p.partials, p.chunks(), p.gradientSize))
	for i, l := range p.layers {
		sum := like(l.weights, p.sum[l.gradientAt:], l.weights.Rows).ColRange(0, l.out)
		kernel.Copy(kernel.Dense(gradients[1+i].Slice[T](), l.weights.Rows, l.out), sum)
	}
	return nil
}

// mergeCopies returns the last block's output gradient with those of the copied
// rows added to its last row.
func (p *pass[T]) mergeCopies(block, copies []T) []T {
	p.merged = append(slices.Grow(p.merged[:0], len(block)), block...)
	if len(copies) > 0 && copies[len(copies)-1] == 0 { // A loss leaves them all zero.
		copies = copies[:kernel.BeforeRepeats(copies, 1)]
	}
	for i, v := range copies {
		p.merged[len(block)-p.out+i%p.out] += v
	}
	return p.merged
}
