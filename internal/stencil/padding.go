package stencil

import (
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/cellgrid"
	"github.com/weakentropy/weakentropy/internal/parallel"
)

const (
	// ghostCount is the number of layers of cells outside each face.
	ghostCount = 2
	// vectorLength divides the size of a level, so that a tape runs on whole vectors.
	vectorLength = 4
)

// padding numbers the cells of one level, ghosts included.
type padding struct {
	grid *cellgrid.Grid
	size int
	// strides holds the stride of each space axis, where x is 1.
	strides []int
	// lines holds the first cell of each line along the last axis, which has lineLength cells.
	lines      []line
	lineLength int
	// faceCells holds the index of each cell at each face.
	faceCells [][]int
}

// line is a cell's number in the grid, and its index in the padded level.
type line struct{ cell, index int }

// CountPaddedCells returns the size of a level with its ghosts.
func CountPaddedCells(g *cellgrid.Grid) int {
	size := 1
	for _, count := range g.Counts[1:] {
		size *= count + 2*ghostCount
	}
	return parallel.Blocks(size, vectorLength) * vectorLength
}

func newPadding(g *cellgrid.Grid) *padding {
	last := len(g.Counts) - 1
	p := &padding{grid: g, size: CountPaddedCells(g), strides: make([]int, last+1), lineLength: g.Counts[last]}
	for axis, stride := last, 1; axis > 0; axis-- {
		p.strides[axis], stride = stride, stride*(g.Counts[axis]+2*ghostCount)
	}
	for _, cell := range g.ListFaceCells(last, 0) {
		p.lines = append(p.lines, line{cell, p.getIndex(cell)})
	}
	for face := range boundary.Face(2 * last) {
		cells := g.ListFaceCells(face.Axis(), face.Side())
		for i, cell := range cells {
			cells[i] = p.getIndex(cell)
		}
		p.faceCells = append(p.faceCells, cells)
	}
	return p
}

// getIndex returns the index of a cell in the padded level.
func (p *padding) getIndex(cell int) (index int) {
	for axis := 1; axis < len(p.strides); axis++ {
		index += (p.grid.GetIndex(cell, axis) + ghostCount) * p.strides[axis]
	}
	return index
}

// locateLine returns the index of a line's first cell in a view, from that of the level's first cell.
func (p *padding) locateLine(l line, view cellgrid.View) (offset int) {
	for axis := 1; axis < len(p.strides)-1; axis++ {
		offset += p.grid.GetIndex(l.cell, axis) * view.GetStride(axis)
	}
	return offset
}

// visitGhosts visits each ghost of a face in count levels, with the cell that it copies.
func (p *padding) visitGhosts(g *Ghosts, count int, visit func(ghost, source int)) {
	outward, cellCount := int(g.Face.Normal())*p.strides[g.Face.Axis()], p.grid.Counts[g.Face.Axis()]
	for layer := 1; layer <= ghostCount; layer++ {
		depth := 0 // The distance of the source from the cell at the face.
		if g.Traits.Periodic {
			depth = cellCount - 1 - (layer-1)%cellCount
		} else if g.Traits.Reflecting {
			depth = min(layer, cellCount) - 1
		}
		for level := range count {
			for _, cell := range p.faceCells[g.Face] {
				visit(level*p.size+cell+layer*outward, level*p.size+cell-depth*outward)
			}
		}
	}
}
