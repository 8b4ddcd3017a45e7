package quadrature

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/weakentropy/weakentropy/internal/gauss"
	"github.com/weakentropy/weakentropy/internal/mesh"
	"github.com/weakentropy/weakentropy/internal/opaque"
)

// Gauss is the tensor product of composite Gauss–Legendre rules. It is exact for
// polynomials of degree 2·Order − 1 on each cell, and the same in every draw.
type Gauss struct {
	// Cells is the number of equal cells along each axis.
	Cells []int
	// Order is the number of nodes per cell and axis, up to 64. The default is 2.
	Order int
}

// Capacity implements [Rule].
func (g Gauss) Capacity(d Domain) (int, error) {
	order := cmp.Or(g.Order, 2)
	if order < 1 || order > 64 {
		return 0, fmt.Errorf("quadrature: Gauss.Order is %d; use 1 to 64", order)
	}
	return tensorCapacity(d, g.Cells, order, false)
}

// Draw implements [Rule].
func (g Gauss) Draw(dst *Sample, r Request) error {
	if err := r.validate(g, dst); err != nil {
		return err
	}
	nodes, weights := gauss.ComputeRule(cmp.Or(g.Order, 2))
	drawTensor(dst, r.Domain, g.Cells, Line{nodes, weights}, false)
	return nil
}

// Grid is the trapezoid rule on a uniform grid, the same in every draw.
//
// It suits models that output point values on a whole grid, the initial state included. With
// the default test functions the loss treats each point like a cell of [CellAverages], as the trapezoid rule
// alone is a central scheme, whose solution oscillates. An axis has Cells+1 points, both ends included, or Cells points without
// the upper end if it is periodic. The order is row-major: time is slowest and the
// last space axis fastest.
type Grid struct {
	// Cells is the number of equal cells along each axis.
	Cells []int
}

// Capacity implements [Rule].
func (g Grid) Capacity(d Domain) (int, error) { return tensorCapacity(d, g.Cells, 1, true) }

// Draw implements [Rule].
func (g Grid) Draw(dst *Sample, r Request) error {
	if err := r.validate(g, dst); err != nil {
		return err
	}
	drawTensor(dst, r.Domain, g.Cells, Line{[]float64{0, 1}, []float64{0.5, 0.5}}, true)
	return nil
}

func checkCells(d Domain, cells []int) error {
	if err := d.Validate(); err != nil {
		return err
	}
	if len(cells) != d.Axes() || slices.Min(cells) < 1 {
		return fmt.Errorf("quadrature: Cells is %v; give %d positive counts, one for each axis, time first", cells, d.Axes())
	}
	return nil
}

// tensorCapacity counts the points of a rule with perCell points per cell and
// axis. A closed rule has points on the cells' ends, which neighbours share.
func tensorCapacity(d Domain, cells []int, perCell int, closed bool) (int, error) {
	if err := checkCells(d, cells); err != nil {
		return 0, err
	}
	interior, onFaces := 1.0, 0.0
	for axis, count := range cells {
		points := float64(count) * float64(perCell)
		switch {
		case d.Periodic[axis]:
		case closed:
			points++
		default:
			onFaces += 2 / points
		}
		interior *= points
	}
	total := interior*(1+onFaces) + 0.5
	if total > MaxPoints {
		return 0, fmt.Errorf("quadrature: Cells %v makes %.3g points; use fewer, for at most %d", cells, total, MaxPoints)
	}
	return int(total), nil
}

// tensor builds the sample of a composite tensor-product rule.
type tensor struct {
	sample    *Sample
	topology  *mesh.Topology
	cells     []int
	reference Line
	closed    bool
	stride    int32   // Points per cell and axis.
	counts    []int32 // Points per axis.
}

func drawTensor(s *Sample, d Domain, cells []int, reference Line, closed bool) {
	s.Reset(d)
	t := tensor{s, opaque.Get(s), cells, reference, closed, int32(len(reference.Nodes)), nil}
	if closed {
		t.stride--
	}
	for axis := range cells {
		s.Lines = append(s.Lines, t.line(axis))
		t.counts = append(t.counts, int32(len(s.Lines[axis].Nodes)))
	}
	t.buildMesh()
	s.addPatches(t.addPatch)
}

func (t *tensor) line(axis int) Line {
	count := t.cells[axis] * int(t.stride)
	if t.closed && !t.sample.Domain.Periodic[axis] {
		count++
	}
	line, cells := Line{make([]float64, count), make([]float64, count)}, float64(t.cells[axis])
	for cell := range t.cells[axis] {
		for k, node := range t.reference.Nodes {
			i := cell*int(t.stride) + k
			line.Weights[i%count] += t.reference.Weights[k] * t.sample.Domain.Length(axis) / cells
			if i < count {
				line.Nodes[i] = t.sample.Domain.At(axis, (float64(cell)+node)/cells)
			}
		}
	}
	return line
}

// buildMesh makes the cells the leaves of a mesh with as many levels as their
// counts have factors of two in common.
func (t *tensor) buildMesh() {
	var layout mesh.Layout
	combined := 0
	for _, count := range t.cells {
		combined |= count
	}
	layout.Base = int32(bits.TrailingZeros(uint(combined)))
	for axis, count := range t.cells {
		layout.Roots[axis] = int32(count >> layout.Base)
	}
	t.topology.Mesh.Plant(layout)
	t.topology.Mesh.DescribeVertices()
}

// addPatch adds the points and sites of a face, or of the interior for axis −1.
func (t *tensor) addPatch(f Face) {
	n, first := t.sample.Domain.Axes(), int32(t.sample.Len())
	counts := slices.Clone(t.counts)
	if f.Axis >= 0 {
		counts[f.Axis] = 1
	}
	mesh.EachIndex(counts, func(index [MaxAxes]int32) {
		var point [MaxAxes]float64
		weight := 1.0
		for axis, line := range t.sample.Lines {
			if axis == f.Axis {
				point[axis] = t.sample.Domain.Box[axis][f.Side]
				continue
			}
			point[axis] = line.Nodes[index[axis]]
			weight *= line.Weights[index[axis]]
		}
		t.sample.Add(point[:n], weight)
		if f.Axis >= 0 {
			t.relate(f, index)
		}
	})
	t.addSites(f, first, counts)
}

// relate records the interior points that go with a face point.
func (t *tensor) relate(f Face, index [MaxAxes]int32) {
	if f == t.sample.Faces[0] {
		for axis, line := range t.sample.Lines {
			span, x := 0.0, line.Nodes[index[axis]]
			if t.stride == 1 && x > t.sample.Domain.Box[axis][0] && x < t.sample.Domain.Box[axis][1] {
				span = line.Weights[index[axis]]
			}
			t.topology.InitialWidths = append(t.topology.InitialWidths, span)
		}
	}
	index[f.Axis] = int32(f.Side) * (t.counts[f.Axis] - 1)
	if t.closed {
		t.topology.Duplicates = append(t.topology.Duplicates, mesh.Offset(t.counts, index))
		index[f.Axis] -= int32(f.Outward())
	}
	t.topology.Neighbors = append(t.topology.Neighbors, mesh.Offset(t.counts, index))
}

// addSites ties the patch that starts at point first to the leaves.
func (t *tensor) addSites(f Face, first int32, counts []int32) {
	m, n := &t.topology.Mesh, t.sample.Domain.Axes()
	nodeCounts := slices.Repeat([]int32{int32(len(t.reference.Nodes))}, n)
	if f.Axis >= 0 {
		nodeCounts[f.Axis] = 1
	}
	firstNode := len(m.Nodes)
	var indices [][MaxAxes]int32
	var weights []float64
	mesh.EachIndex(nodeCounts, func(index [MaxAxes]int32) {
		var node [MaxAxes]float64
		weight := 1.0
		for axis := range n {
			if node[axis] = float64(f.Side); axis != f.Axis {
				node[axis] = t.reference.Nodes[index[axis]]
				weight *= t.reference.Weights[index[axis]] * t.sample.Domain.Length(axis) / float64(t.cells[axis])
			}
		}
		m.Nodes, indices, weights = append(m.Nodes, node), append(indices, index), append(weights, weight)
	})
	for id := range m.Cells {
		c := &m.Cells[id]
		if c.Child != 0 || f.Axis >= 0 && !m.Touches(c, f.Axis, f.Side) {
			continue
		}
		for k, index := range indices {
			for axis := range n {
				index[axis] += c.Index[axis] * t.stride
			}
			m.Sites = append(m.Sites, mesh.Site{Point: first + mesh.Offset(counts, index), Cell: int32(id), Node: int32(firstNode + k), Weight: weights[k]})
		}
	}
}
