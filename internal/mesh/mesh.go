// Package mesh builds the forest of cells on which rules place points and hats are defined.
package mesh

import (
	"math"
	"math/bits"
	"slices"
)

// MaxAxes is time and three space dimensions.
const MaxAxes = 4

// Mesh is a forest of cells, each of which is a leaf or is halved along every
// axis. Each level has its own vertices. Parents come before their children.
type Mesh struct {
	// Box holds the ends of each axis, and Periodic marks the axes that wrap.
	Box      [][2]float64
	Periodic [MaxAxes]bool
	Layout   Layout

	Cells    []Cell
	Vertices []Vertex
	// Corners holds the 2ⁿ vertices of each cell, for n axes. Bit a of a corner's
	// number is its side along axis a.
	Corners []int32
	// Links express the multilinear hat of each vertex by those of the next level.
	Links []Link
	// Sites tie the sample's points to the leaves.
	Sites []Site
	// Nodes are the positions of sites within a leaf, from 0 to 1 along each axis.
	Nodes [][MaxAxes]float64

	finer  []int32 // For each vertex, the 2ⁿ vertices of the next level at and above it.
	queue  splitQueue
	ranges [][2]float32
	means  []float32
}

// Cell is a box of the mesh.
type Cell struct {
	Level int32
	// Parent is −1 for a root. Child is the first of 2ⁿ children, and 0 for a leaf.
	Parent, Child int32
	// Oscillation is how much the solution is expected to vary around the cell.
	Oscillation float32
	// Index is the cell's position in the full grid of its level.
	Index [MaxAxes]int32
	// Lower is its lowest corner, and Size its extent.
	Lower, Size [MaxAxes]float64
}

// Vertex is a corner of the cells of one level.
type Vertex struct {
	// Time is the vertex's position along axis 0, from 0 to 1.
	Time float32
	// Oscillation is the largest of the leaves under its hat.
	Oscillation float32
	Level       uint8
	// Missing counts the cells around the vertex that its level lacks.
	Missing uint8
	// Finest says that a leaf of its level touches it.
	Finest bool
}

// Link is the value of the hat of a coarse vertex at a vertex of the next level.
type Link struct {
	Coarse, Fine int32
	Value        float64
}

// Site is the share of a point in the integral over a leaf, or over a face of it.
type Site struct {
	Point, Cell, Node int32
	Weight            float64
}

// Layout places the grid lines of a mesh.
type Layout struct {
	// Roots is the number of cells along each axis at level 0.
	Roots [MaxAxes]int32
	// The inner lines of level Base are moved by Shift cells.
	Base  int32
	Shift [MaxAxes]float64
}

// place maps a position from 0 to 1 in the unshifted grid to the shifted one.
func (l *Layout) place(axis int, u float64) float64 {
	m, s := float64(l.Roots[axis]<<l.Base), l.Shift[axis]
	return u + s*min(u, 1-u, 1/m)
}

// unplace is the inverse of place.
func (l *Layout) unplace(axis int, x float64) float64 {
	m, s := float64(l.Roots[axis]<<l.Base), l.Shift[axis]
	switch {
	case x*m < 1+s:
		return x / (1 + s)
	case x*m > m-1+s:
		return (x - s) / (1 - s)
	}
	return x - s/m
}

// Emptied returns a mesh of a box that has no cells, in the memory of m.
func (m *Mesh) Emptied(box [][2]float64, periodic [MaxAxes]bool) Mesh {
	return Mesh{
		Box: box, Periodic: periodic,
		Cells: m.Cells[:0], Vertices: m.Vertices[:0], Corners: m.Corners[:0], Links: m.Links[:0],
		Sites: m.Sites[:0], Nodes: m.Nodes[:0], finer: m.finer[:0], queue: m.queue, ranges: m.ranges, means: m.means,
	}
}

// EachIndex visits the indices below counts in row-major order.
func EachIndex(counts []int32, visit func(index [MaxAxes]int32)) {
	var index [MaxAxes]int32
	for axis := 0; axis >= 0; {
		visit(index)
		for axis = len(counts) - 1; axis >= 0; axis-- {
			if index[axis]++; index[axis] < counts[axis] {
				break
			}
			index[axis] = 0
		}
	}
}

// Offset returns the row-major position of an index, wrapping it around.
func Offset(counts []int32, index [MaxAxes]int32) int32 {
	var position int32
	for axis, count := range counts {
		position = position*count + index[axis]%count
	}
	return position
}

// Plant creates the root cells, in row-major order, and splits them down to the base level.
func (m *Mesh) Plant(layout Layout) {
	n := len(m.Box)
	m.Layout = layout
	lines := layout.Roots
	for axis := range n {
		if !m.Periodic[axis] {
			lines[axis]++
		}
	}
	EachIndex(lines[:n], func(index [MaxAxes]int32) { m.addVertex(0, &index) })
	EachIndex(layout.Roots[:n], func(index [MaxAxes]int32) {
		cell := Cell{Parent: -1, Index: index}
		for axis := range n {
			cell.Lower[axis] = m.line(axis, 0, index[axis])
			cell.Size[axis] = m.line(axis, 0, index[axis]+1) - cell.Lower[axis]
		}
		m.Cells = append(m.Cells, cell)
		for corner := range int32(1) << n {
			at := index
			for axis := range n {
				at[axis] += corner >> axis & 1
			}
			m.addCorner(Offset(lines[:n], at))
		}
	})
	for id := int32(0); m.Cells[id].Level < layout.Base; id++ {
		m.split(id)
	}
}

// line returns the coordinate of a grid line.
func (m *Mesh) line(axis int, level, index int32) float64 {
	fraction := m.Layout.place(axis, float64(index)/float64(m.Layout.Roots[axis]<<level))
	return m.Box[axis][0]*(1-fraction) + m.Box[axis][1]*fraction
}

func (m *Mesh) addVertex(level int32, index *[MaxAxes]int32) int32 {
	n := len(m.Box)
	around := uint8(1) << n
	for axis := range n {
		if !m.Periodic[axis] && (index[axis] == 0 || index[axis] == m.Layout.Roots[axis]<<level) {
			around /= 2
		}
	}
	time := float32(index[0]) / float32(m.Layout.Roots[0]<<level)
	m.Vertices = append(m.Vertices, Vertex{Time: time, Level: uint8(level), Missing: around})
	m.finer = append(m.finer, make([]int32, 1<<n)...)
	return int32(len(m.Vertices) - 1)
}

func (m *Mesh) addCorner(vertex int32) {
	m.Corners = append(m.Corners, vertex)
	m.Vertices[vertex].Missing--
}

// split gives a leaf its children. A finer vertex belongs to the coarse vertex at
// or just below it, so neighbours find their common vertices without a search.
func (m *Mesh) split(id int32) {
	n := len(m.Box)
	count := int32(1) << n
	m.Cells[id].Child = int32(len(m.Cells))
	parent := m.Cells[id]
	coarse := m.Corners[id<<n:][:count]
	var middle [MaxAxes]float64
	for axis := range n {
		middle[axis] = m.line(axis, parent.Level+1, 2*parent.Index[axis]+1)
	}
	for child := range count {
		m.Cells = append(m.Cells, parent)
		cell := &m.Cells[len(m.Cells)-1]
		cell.Level, cell.Parent, cell.Child = parent.Level+1, id, 0
		for axis := range n {
			side := child >> axis & 1
			cell.Index[axis], cell.Size[axis] = 2*parent.Index[axis]+side, middle[axis]-parent.Lower[axis]
			if side == 1 {
				cell.Lower[axis], cell.Size[axis] = middle[axis], parent.Size[axis]-cell.Size[axis]
			}
		}
		for corner := range count {
			owner, halfway := child&corner, child^corner
			slot := coarse[owner]<<n + halfway
			if m.finer[slot] == 0 {
				index := cell.Index
				for axis := range n {
					index[axis] += corner >> axis & 1
				}
				vertex := m.addVertex(cell.Level, &index)
				m.finer[slot] = vertex
				m.link(vertex, coarse, owner, halfway)
			}
			m.addCorner(m.finer[slot])
		}
	}
}

// link ties a new vertex to the corners that it lies between: the owner, moved
// along any subset of the axes on which the vertex is halfway.
func (m *Mesh) link(vertex int32, coarse []int32, owner, halfway int32) {
	value := 1 / float64(int(1)<<bits.OnesCount32(uint32(halfway)))
	for subset := halfway; ; subset = (subset - 1) & halfway {
		m.Links = append(m.Links, Link{coarse[owner|subset], vertex, value})
		if subset == 0 {
			return
		}
	}
}

// DescribeVertices passes what the leaves know to the vertices whose hats cover them.
func (m *Mesh) DescribeVertices() {
	axes := len(m.Box)
	for id := range m.Cells {
		if c := &m.Cells[id]; c.Child == 0 {
			for _, vertex := range m.Corners[id<<axes:][:1<<axes] {
				v := &m.Vertices[vertex]
				v.Finest, v.Oscillation = true, larger(v.Oscillation, c.Oscillation)
			}
		}
	}
	for _, link := range slices.Backward(m.Links) {
		coarse := &m.Vertices[link.Coarse]
		coarse.Oscillation = larger(coarse.Oscillation, m.Vertices[link.Fine].Oscillation)
	}
}

// larger is a fast max for floats that are not negative, which are ordered as their bits.
func larger(a, b float32) float32 {
	return math.Float32frombits(max(math.Float32bits(a), math.Float32bits(b)))
}

// Touches reports whether a cell lies on the lower (side 0) or upper face of an axis.
func (m *Mesh) Touches(c *Cell, axis, side int) bool {
	return c.Index[axis] == int32(side)*(m.Layout.Roots[axis]<<c.Level-1)
}

// ComputeRootWidth returns the side of a cube with the mean volume of a root.
func (m *Mesh) ComputeRootWidth() float64 {
	volume := 1.0
	for axis, ends := range m.Box {
		volume *= (ends[1] - ends[0]) / float64(m.Layout.Roots[axis])
	}
	return math.Pow(volume, 1/float64(len(m.Box)))
}
