package sampling

import (
	"math"
	"math/bits"

	"github.com/weakentropy/weakentropy/internal/mesh"
	"github.com/weakentropy/weakentropy/internal/opaque"
)

// lattice is count points in a box, over which data are averaged. Along each axis they take each of count
// equally spaced positions once, so they resolve a thin layer as well as count points on a line would.
type lattice struct {
	centre, size mesh.Point
	// count is a power of two.
	count int
}

// setPoint stores point k in dst. The points advance in order along the first axis that has a size.
func (l *lattice) setPoint(dst []float64, k int) {
	strideFractions := []float64{0, 0.382, 0.586, 0.268} // Far from simple ratios, which would put the points on few lines.
	for axis := range dst {
		if dst[axis] = l.centre[axis]; l.size[axis] > 0 {
			stride := int(strideFractions[0]*float64(l.count)) | 1
			dst[axis] += ((float64(k*stride&(l.count-1))+0.5)/float64(l.count) - 0.5) * l.size[axis]
			strideFractions = strideFractions[1:]
		}
	}
}

// getLattice returns the lattice of point p, in the problem's units. On a tree it fills the point's leaf or its side, with
// at least minCount points and about density for each unit of the point's weight. Other rules average initial data alone.
func (r reader) getLattice(p, minCount int, density float64) lattice {
	q, l := &r.sample.Quadrature, lattice{count: minCount}
	topology, n := opaque.Get(q), q.Domain.Axes()
	copy(l.centre[:], r.sample.GetPoint(p))
	if topology.LeafCount == 0 {
		if start := q.Faces[0]; start.Lo <= p && p < start.Hi && len(topology.InitialWidths) > 0 {
			for axis := 1; axis < n; axis++ {
				l.size[axis] = topology.InitialWidths[(p-start.Lo)*n+axis] * r.scales.Length
			}
		}
		return l
	}
	site := topology.Mesh.Sites[p]
	cell := &topology.Mesh.Cells[site.Cell]
	for axis := range n {
		if topology.Mesh.Nodes[site.Node][axis] == 0.5 {
			l.size[axis] = cell.Size[axis] * r.spec.Domain.Length(axis) / r.scaledDomain.Length(axis)
		}
	}
	if p >= q.Faces[1].Hi && r.form.Lake != nil { // The lake is balanced against the data at the point alone.
		clear(l.size[1:])
	}
	l.count = max(minCount, 1<<bits.Len(uint(math.Sqrt(0.5)*density*site.Weight)))
	return l
}
