// Package grid holds values on a uniform grid: the numbering of its cells, passes that evaluate formulas
// on all of them, and tables that interpolate them.
package grid

import (
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/quadrature"
)

// GhostCount is the number of layers of cells outside each face.
const GhostCount = 3

// Grid numbers the cells of a box, ghosts included, with x varying fastest. A variable is one
// column over all cells, and its neighbour along an axis is the same column, shifted by a stride.
type Grid struct {
	Box quadrature.Box
	// Counts holds the number of interior cells along each space axis.
	Counts, Strides []int
	// Size is the number of cells, ghosts included.
	Size int
	// All interior cells lie from First up to End.
	First, End int
}

// New returns the grid with the given interior cells along each space axis of a box.
func New(box quadrature.Box, counts []int) *Grid {
	g := &Grid{Box: box, Counts: counts, Size: 1}
	for _, count := range counts {
		g.Strides, g.First = append(g.Strides, g.Size), g.First+GhostCount*g.Size
		g.Size *= count + 2*GhostCount
	}
	g.End = g.Size - g.First
	return g
}

// NewColumns returns columns of zeros, padded so that a pass may round its range up to whole vectors.
func (g *Grid) NewColumns(count int) [][]float64 { return tape.Columns(count, g.Size+vectorLength) }

// GetWidth returns the width of a cell along a space axis.
func (g *Grid) GetWidth(axis int) float64 { return g.Box.Length(axis+1) / float64(g.Counts[axis]) }

// GetIndex returns the position of a cell along a space axis, which is negative for a lower ghost.
func (g *Grid) GetIndex(cell, axis int) int {
	return cell/g.Strides[axis]%(g.Counts[axis]+2*GhostCount) - GhostCount
}

// GetCoordinate returns the coordinate at an offset from the centre of cell index, in cell widths.
func (g *Grid) GetCoordinate(axis, index int, offset float64) float64 {
	return g.Box.At(axis+1, (float64(index)+0.5+offset)/float64(g.Counts[axis]))
}

// ListLines returns the first interior cell of each line along an axis. The lines pass through
// the interior, and through the ghosts of the axes below ghostAxisCount.
func (g *Grid) ListLines(axis, ghostAxisCount int) []int {
	cells := []int{GhostCount * g.Strides[axis]}
	for other, stride := range g.Strides {
		if other == axis {
			continue
		}
		lo, hi := GhostCount, GhostCount+g.Counts[other]
		if other < ghostAxisCount {
			lo, hi = 0, hi+GhostCount
		}
		var extended []int
		for index := lo; index < hi; index++ {
			for _, cell := range cells {
				extended = append(extended, cell+index*stride)
			}
		}
		cells = extended
	}
	return cells
}
