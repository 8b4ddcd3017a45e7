package kernel

import "github.com/weakentropy/weakentropy/internal/parallel"

// MulAddParallel sets c = a·b, or adds a·b to c if accumulate is set, on all cores
// and in blocks that fit the cache. The rows of b and c must be contiguous.
func MulAddParallel[T Float](c, a, b Matrix[T], accumulate bool) {
	const depth = 128
	rows := 96
	if a.Rows < 2*rows {
		rows = 18
	}
	parallel.For(parallel.Workers(), parallel.Blocks(a.Rows, rows), func(_, block int) {
		lo, hi := parallel.Block(a.Rows, rows, block)
		sum, left := c.RowRange(lo, hi), a.RowRange(lo, hi)
		var start Matrix[T]
		if accumulate {
			start = sum
		}
		for k := 0; k < a.Cols; k += depth {
			end := min(a.Cols, k+depth)
			MulAdd(sum, left.ColRange(k, end), b.RowRange(k, end), start)
			start = sum
		}
	})
}
