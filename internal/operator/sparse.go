package operator

import (
	"sort"

	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/parallel"
)

// transposeBlockSize is the number of points in one task of [Sparse.Transpose].
const transposeBlockSize = 512

// Sparse is the sum of a stencil and a sparse matrix, followed by a restriction.
type Sparse struct {
	// Stencil maps the axis fields of the first points, if it is not empty.
	Stencil kernel.Cells
	// Entries holds, for each field, the other weights from points to test functions.
	Entries [][]kernel.Entry
	// SortedByPoint says that the entries are in the order of the points, which lets
	// the transpose run in parallel.
	SortedByPoint bool
	// Restriction adds residuals to each other, in order.
	Restriction []kernel.Entry
}

// NewSparse returns an empty matrix, in the memory of buffer if that is of the same kind.
func NewSparse(channelCount int, buffer Matrix) *Sparse {
	s, ok := buffer.(*Sparse)
	if !ok || len(s.Entries) != channelCount {
		return &Sparse{Entries: make([][]kernel.Entry, channelCount)}
	}
	for i := range s.Entries {
		s.Entries[i] = s.Entries[i][:0]
	}
	s.Stencil = kernel.Cells{Corners: s.Stencil.Corners[:0], Weights: s.Stencil.Weights[:0]}
	s.SortedByPoint, s.Restriction = false, s.Restriction[:0]
	return s
}

// Apply implements [Matrix].
func (s *Sparse) Apply(residuals []kernel.Lanes, fields [][]kernel.Lanes) {
	clear(residuals)
	s.Stencil.Spread(residuals, fields)
	for i, entries := range s.Entries {
		kernel.Scatter(residuals, fields[i], entries)
	}
	kernel.Scatter(residuals, residuals, s.Restriction)
}

// Transpose implements [Matrix].
func (s *Sparse) Transpose(fields [][]kernel.Lanes, residuals []kernel.Lanes) {
	kernel.ScatterTransposed(residuals, residuals, s.Restriction)
	pointCount, blockSize := len(fields[0]), len(fields[0])
	if s.SortedByPoint {
		blockSize = transposeBlockSize
	}
	parallel.For(parallel.Workers(), parallel.Blocks(pointCount, blockSize), func(_, block int) {
		lo, hi := parallel.Block(pointCount, blockSize, block)
		stencilEnd := min(hi, max(lo, s.Stencil.Len()))
		s.Stencil.Collect(fields, residuals, lo, stencilEnd)
		for i, entries := range s.Entries {
			if s.SortedByPoint {
				entries = entries[findFirstEntry(entries, lo):findFirstEntry(entries, hi)]
			}
			if i < s.Stencil.Axes {
				clear(fields[i][stencilEnd:hi])
			} else {
				clear(fields[i][lo:hi])
			}
			kernel.ScatterTransposed(fields[i], residuals, entries)
		}
	})
}

// findFirstEntry returns the index of the first entry at or after a point.
func findFirstEntry(entries []kernel.Entry, point int) int {
	return sort.Search(len(entries), func(i int) bool { return int(entries[i].From) >= point })
}
