package quadrature

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/internal/mesh"
	"github.com/weakentropy/weakentropy/internal/opaque"
)

const (
	baseShare = 0.04 // Of the points, in the uniform base grid.
	// fewestPerCrossing is the number of points for each further time that waves cross the domain.
	fewestPerCrossing = 100
)

// Tree is the default rule: an adaptive mesh with a point at the centre of each
// leaf, and one at the centre of each side of a leaf that lies on a face.
//
// It starts from a uniform base grid whose inner lines are shifted at random, and
// splits the leaf with the largest oscillation × size until the points are spent.
// The oscillation comes from the loss's last prediction.
type Tree struct {
	// Points is the most points in a sample. The default is 8192.
	Points int
	// Aspect is the ratio of a cell's duration, as the distance that the fastest wave travels, to its width. The default
	// is 1. A batch shares its points, which then cannot follow its shocks, so it gains from narrow cells: use about 5.
	Aspect float64
}

// Capacity implements [Rule].
func (t Tree) Capacity(d Domain) (int, error) {
	if err := d.Validate(); err != nil {
		return 0, err
	}
	if t.Aspect != 0 && !(t.Aspect >= 1.0/64 && t.Aspect <= 64) {
		return 0, fmt.Errorf("quadrature: Tree.Aspect = %v, expected a value in [1/64, 64]", t.Aspect)
	}
	points := cmp.Or(t.Points, 8192)
	counts, least := t.roots(d)
	least = max(least, fewestPerCrossing*float64(counts[0]-1))
	if least > MaxPoints {
		return 0, fmt.Errorf("quadrature: the sides of %v differ too much for any tree; shorten the longest", d.Box)
	}
	err := checkPoints("Tree.Points", points, int(least))
	if ratio := slices.Max(counts[1:]); err != nil && ratio > 4 && points < int(least) {
		err = fmt.Errorf("%w, as one side is %d times as long as another; or leave out a narrow axis along which nothing varies", err, ratio)
	}
	return points, err
}

// roots divides the box into cells of about the aspect ratio. It also returns the fewest
// points with which each can be split twice.
func (t Tree) roots(d Domain) (counts [MaxAxes]int32, points float64) {
	d.Box = slices.Clone(d.Box)
	d.Box[0] = [2]float64{0, d.Length(0) / cmp.Or(t.Aspect, 1)}
	shortest := math.Inf(1)
	for axis := range d.Box {
		shortest = min(shortest, d.Length(axis))
	}
	points = 1
	for axis := range d.Box {
		count := math.Round(d.Length(axis) / shortest)
		counts[axis] = int32(min(count, MaxPoints))
		points *= 4*count + 2
	}
	return counts, points
}

// Draw implements [Rule].
func (t Tree) Draw(dst *Sample, r Request) error {
	if err := r.validateRandom(t, dst); err != nil {
		return err
	}
	d, topology, indicator := r.Domain, opaque.Get(dst), opaque.Get(&r)
	if err := indicator.Validate(d.Axes()); err != nil {
		return err
	}
	points, _ := t.Capacity(d)
	counts, least := t.roots(d)
	layout, cells := mesh.Layout{Roots: counts}, 1.0
	for axis := range d.Box {
		layout.Shift[axis] = r.Rand.Float64() - 0.5
		cells *= float64(counts[axis])
	}
	budget := max(r.budget(points), int(least))
	layout.Base = int32(max(1, math.Round(math.Log2(baseShare*float64(budget)/cells)/float64(d.Axes()))))

	dst.Reset(d)
	topology.Mesh.Plant(layout)
	topology.Mesh.Refine(indicator, budget)
	topology.Mesh.DescribeVertices()
	dst.Points, dst.Weights = slices.Grow(dst.Points, budget*d.Axes()), slices.Grow(dst.Weights, budget)
	placeCentres(dst)
	topology.LeafCount, topology.InitialEnd = dst.Interior, dst.Faces[0].Hi
	return nil
}

// placeCentres adds the points of the leaves.
func placeCentres(s *Sample) {
	topology := opaque.Get(s)
	m, n := &topology.Mesh, s.Domain.Axes()
	centre := [MaxAxes]float64{0.5, 0.5, 0.5, 0.5}
	add := func(id int32, normal int) {
		c, node := &m.Cells[id], &m.Nodes[len(m.Nodes)-1]
		weight := 1.0
		for axis := range n {
			s.Points = append(s.Points, c.Lower[axis]+node[axis]*c.Size[axis])
			if axis != normal {
				weight *= c.Size[axis]
			}
		}
		m.Sites = append(m.Sites, mesh.Site{Point: int32(s.Len()), Cell: id, Node: int32(len(m.Nodes) - 1), Weight: weight})
		s.Weights = append(s.Weights, weight)
	}
	m.Nodes = append(m.Nodes, centre)
	var outer []int32 // The interior points of the leaves that lie on a face.
	for id := range m.Cells {
		c := &m.Cells[id]
		if c.Child != 0 {
			continue
		}
		if m.OuterSides(c) > 0 {
			outer = append(outer, int32(s.Len()))
		}
		add(int32(id), -1)
	}
	s.Interior = s.Len()
	for i, f := range s.Faces {
		node := centre
		node[f.Axis] = float64(f.Side)
		m.Nodes = append(m.Nodes, node)
		s.Faces[i].Lo = s.Len()
		for _, point := range outer {
			if id := m.Sites[point].Cell; m.Touches(&m.Cells[id], f.Axis, f.Side) {
				add(id, f.Axis)
				s.Point(s.Len() - 1)[f.Axis] = s.Domain.Box[f.Axis][f.Side]
				topology.Neighbors = append(topology.Neighbors, point)
			}
		}
		s.Faces[i].Hi = s.Len()
	}
}
