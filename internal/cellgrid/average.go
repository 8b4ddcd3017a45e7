package cellgrid

import (
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/internal/gauss"
	"github.com/weakentropy/weakentropy/internal/mesh"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Section is the steps and cells of a grid, or their intersection with one face of the space-time domain.
type Section struct {
	// Axis is that of the face, or [Interior].
	Axis, Side int
}

// Two axes stand for the sections without a side.
const (
	// Interior is the axis of all steps and cells.
	Interior = -1
	// Start is that of the cells at the start time.
	Start = 0
)

// SplitIndex returns the index along each axis for a row-major position.
func SplitIndex(counts []int, position int) (index [quadrature.MaxAxes]int32) {
	for axis, count := range slices.Backward(counts) {
		index[axis], position = int32(position%count), position/count
	}
	return index
}

// VisitNodes visits the tensor product of offsets from the centre, in widths, in one step and cell of a section. It reuses the point.
func (g *Grid) VisitNodes(s Section, index [quadrature.MaxAxes]int32, nodes []float64, visit func(point []float64)) {
	var counts [quadrature.MaxAxes]int32
	var bounds [quadrature.MaxAxes][2]float64
	point := make([]float64, len(g.Counts))
	for axis := range point {
		if counts[axis], bounds[axis] = int32(len(nodes)), g.GetBounds(axis, int(index[axis])); axis == s.Axis {
			counts[axis], bounds[axis] = 1, [2]float64{g.Domain.Box[axis][s.Side], g.Domain.Box[axis][s.Side]}
		}
	}
	mesh.EachIndex(counts[:len(point)], func(node [quadrature.MaxAxes]int32) {
		for axis, ends := range bounds[:len(point)] {
			if point[axis] = ends[0] + (0.5+nodes[node[axis]])*(ends[1]-ends[0]); point[axis] < g.Domain.Box[axis][0] {
				point[axis] += g.Domain.Length(axis)
			}
		}
		visit(point)
	})
}

// Average returns a column for each of valueCount values, with their mean over each step and cell of a section
// in row-major order. However coarse the grid, it reads about readCount points or more.
func (g *Grid) Average(s Section, valueCount, readCount int, read func(dst, point []float64) error) (means [][]float64, err error) {
	counts, dims := slices.Clone(g.Counts), float64(len(g.Counts))
	if s.Axis >= 0 {
		counts[s.Axis], dims = 1, dims-1
	}
	nodes := gauss.ListOffsets(int(math.Ceil(math.Pow(float64(readCount)/float64(Multiply(counts)), 1/dims) / 2)))
	means, values, weight := tape.Columns(valueCount, Multiply(counts)), make([]float64, valueCount), math.Pow(float64(len(nodes)), -dims)
	for i := 0; valueCount > 0 && err == nil && i < Multiply(counts); i++ {
		g.VisitNodes(s, SplitIndex(counts, i), nodes, func(point []float64) {
			if err == nil {
				err = read(values, point)
			}
			for j, value := range values {
				means[j][i] += weight * value
			}
		})
	}
	return means, err
}
