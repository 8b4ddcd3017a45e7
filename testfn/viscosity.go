package testfn

import (
	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/mesh"
	"github.com/weakentropy/weakentropy/internal/operator"
)

// addViscosity adds ∬ ν·∇F₀·∇φ to the residuals of the hats of a tree. The gradient of F₀ in a leaf is the
// difference between its neighbours, so a model is still not differentiated.
func addViscosity(s *operator.Sparse, topology *mesh.Topology, viscosities []float64) {
	m, n, points := &topology.Mesh, len(topology.Mesh.Box), topology.ListLeafPoints()
	s.SortedByPoint = false
	for _, leaf := range m.Sites[:topology.LeafCount] {
		c, viscosity := &m.Cells[leaf.Cell], viscosities[leaf.Cell]
		for axis := 1; axis < n && viscosity > 0; axis++ {
			lower, lowerDistance := m.FindNeighbor(leaf.Cell, axis, 0)
			upper, upperDistance := m.FindNeighbor(leaf.Cell, axis, 1)
			slope := 2 / float64(int(1)<<n) / c.Size[axis]
			for corner, vertex := range m.Corners[leaf.Cell<<n:][:1<<n] {
				weight := viscosity * leaf.Weight * slope * float64(2*(corner>>axis&1)-1) / (lowerDistance + upperDistance)
				s.Entries[0] = append(s.Entries[0], kernel.Entry{To: vertex, From: points[upper], Weight: weight}, kernel.Entry{To: vertex, From: points[lower], Weight: -weight})
			}
		}
	}
}
