package cellgrid

import (
	"slices"

	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/mesh"
	"github.com/weakentropy/weakentropy/quadrature"
)

const (
	// A fixed number of levels keeps the size of the loss independent of that of the grid.
	hatLevelCount = 5
	// The finest level measures residuals in half ranges, as a mean squared error of data from −1 to 1 does. Each
	// further level weighs 4 times more, as in the H⁻¹ norm: an error that is coherent over more cells lasts longer.
	baseWeight, levelFactor = 4.0, 4.0
)

// Hats is the test functions of one step. The first are the indicators of the cells. Each further
// level has hats that are twice as wide, and that sum to one.
type Hats struct {
	// Restriction adds residuals to those of coarser hats, in order.
	Restriction []kernel.Entry
	// Weights makes Σ weight·R² over all steps a sum over the levels of the mean square of R per cell of a hat.
	Weights []float64
}

// ListHats returns the test functions of a step.
func (g *Grid) ListHats() Hats {
	var counts []int32
	for _, count := range g.Counts[1:] {
		counts = append(counts, int32(count))
	}
	var h Hats
	// volumes holds the integral of each function, in cells.
	volumes, first, factor := slices.Repeat([]float64{1}, g.CountCells()), 0, baseWeight
	for level := 1; ; level++ {
		for _, volume := range volumes[first:] {
			h.Weights = append(h.Weights, factor/volume/float64(Multiply(g.Counts)))
		}
		if level == hatLevelCount || slices.Max(counts) <= 2 {
			return h
		}
		entries, coarseCounts, size := g.restrict(counts)
		coarse := len(volumes)
		volumes = append(volumes, make([]float64, size)...)
		for _, e := range entries {
			e.To, e.From = e.To+int32(coarse), e.From+int32(first)
			h.Restriction = append(h.Restriction, e)
			volumes[e.To] += e.Weight * volumes[e.From]
		}
		counts, first, factor = coarseCounts, coarse, factor*levelFactor
	}
}

// restrict returns the weights from a level to the next, whose hats are centred on every other function.
func (g *Grid) restrict(counts []int32) (entries []kernel.Entry, coarseCounts []int32, size int) {
	size = 1
	for axis, count := range counts {
		if g.Domain.Periodic[axis+1] {
			count--
		}
		coarseCounts, size = append(coarseCounts, count/2+1), size*int(count/2+1)
	}
	parentCounts := make([]int32, len(counts))
	mesh.EachIndex(counts, func(index [quadrature.MaxAxes]int32) {
		weight := 1.0
		for axis := range counts {
			parentCounts[axis] = 1 + index[axis]%2
			weight /= float64(parentCounts[axis])
		}
		mesh.EachIndex(parentCounts, func(parent [quadrature.MaxAxes]int32) {
			for axis := range counts {
				parent[axis] += index[axis] / 2
			}
			entries = append(entries, kernel.Entry{To: mesh.Offset(coarseCounts, parent), From: mesh.Offset(counts, index), Weight: weight})
		})
	})
	return entries, coarseCounts, size
}
