package mesh

import (
	"errors"
	"math"
	"slices"
)

// Indicator records how much a solution varies around each cell of a mesh, so that
// the next mesh can refine there. The zero Indicator gives a uniform mesh.
type Indicator struct {
	Layout Layout
	// Duration is the time span of its mesh. Zero means that of the mesh which follows it.
	Duration float64
	// Child holds [Cell.Child] for each cell.
	Child []int32
	// Oscillation holds, for each cell, the largest range of cell means around one
	// of its corners or those of its descendants, summed over the components.
	Oscillation []float32
}

// ComputeIndicator returns the indicator of a solution with the given components. Each
// is a column of values at the sample's points, scaled to vary by about one, with the
// initial data on the first face. The cells around each point on a face get at least that point's
// faceOscillation, if there is any. A sample that is not adaptive gives the zero Indicator.
func (t *Topology) ComputeIndicator(components [][]float64, faceOscillation []float32) Indicator {
	if t.LeafCount == 0 {
		return Indicator{}
	}
	m, n := &t.Mesh, len(t.Mesh.Box)
	total := make([]float32, len(m.Vertices))
	for _, values := range components {
		for vertex, r := range m.vertexRanges(values, t.LeafCount, t.InitialEnd) {
			total[vertex] += r[1] - r[0]
		}
	}
	for i, oscillation := range faceOscillation {
		for id := m.Sites[t.LeafCount+i].Cell; id >= 0 && oscillation > 0; id = m.Cells[id].Parent {
			for _, vertex := range m.Corners[id<<n:][:1<<n] {
				total[vertex] = larger(total[vertex], oscillation)
			}
		}
	}
	g := Indicator{m.Layout, m.Box[0][1] - m.Box[0][0], make([]int32, len(m.Cells)), make([]float32, len(m.Cells))}
	for id := range slices.Backward(m.Cells) {
		largest := g.Oscillation[id]
		for _, vertex := range m.Corners[id<<n:][:1<<n] {
			largest = larger(largest, total[vertex])
		}
		g.Child[id], g.Oscillation[id] = m.Cells[id].Child, largest
		if parent := m.Cells[id].Parent; parent >= 0 { // A wave of a cell's own length has equal means.
			g.Oscillation[parent] = larger(g.Oscillation[parent], largest)
		}
	}
	return g
}

// vertexRanges returns the lowest and highest cell mean around each vertex.
func (m *Mesh) vertexRanges(values []float64, leaves, initialEnd int) [][2]float32 {
	n := len(m.Box)
	m.means = append(m.means[:0], make([]float32, len(m.Cells))...)
	m.ranges = slices.Grow(m.ranges[:0], len(m.Vertices))[:len(m.Vertices)]
	ranges := m.ranges
	for i := range ranges {
		ranges[i] = [2]float32{math.MaxFloat32, -math.MaxFloat32}
	}
	see := func(vertex int32, value float32) {
		r := &ranges[vertex]
		r[0], r[1] = min(r[0], value), max(r[1], value)
	}
	for _, site := range m.Sites[:leaves] {
		m.means[site.Cell] = float32(values[site.Point])
	}
	for _, site := range m.Sites[leaves:initialEnd] {
		for corner := int32(0); corner < 1<<n; corner += 2 {
			see(m.Corners[site.Cell<<n+corner], float32(values[site.Point]))
		}
	}
	fraction := 1 / float32(int(1)<<n)
	for id := range slices.Backward(m.Cells) {
		mean := m.means[id]
		for _, vertex := range m.Corners[id<<n:][:1<<n] {
			see(vertex, mean)
		}
		if parent := m.Cells[id].Parent; parent >= 0 {
			m.means[parent] += fraction * mean
		}
	}
	return ranges
}

// at returns the oscillation of the indicator's cell that has the level of c and holds
// its centre, if there is one.
func (g *Indicator) at(box [][2]float64, c *Cell) (oscillation float32, ok bool) {
	if len(g.Child) == 0 {
		return 0, false
	}
	var index [MaxAxes]int32
	var id int32
	for axis, ends := range box {
		if axis == 0 && g.Duration > 0 {
			ends[1] = ends[0] + g.Duration
		}
		count := g.Layout.Roots[axis] << c.Level
		u := g.Layout.unplace(axis, (c.Lower[axis]+c.Size[axis]/2-ends[0])/(ends[1]-ends[0]))
		index[axis] = max(0, min(count-1, int32(u*float64(count))))
		id = id*g.Layout.Roots[axis] + index[axis]>>c.Level
	}
	for bit := uint(c.Level); bit > 0; {
		bit--
		if id = g.Child[id]; id == 0 {
			return 0, false
		}
		id += index[0]>>bit&1 | index[1]>>bit&1<<1 | index[2]>>bit&1<<2 | index[3]>>bit&1<<3
	}
	return g.Oscillation[id], true
}

// Validate makes sure that an indicator, which may come from a file, can be followed.
func (g *Indicator) Validate(axes int) error {
	cells := len(g.Child)
	if cells == 0 {
		return nil
	}
	roots := 1.0
	for _, count := range g.Layout.Roots[:axes] {
		roots *= float64(max(count, 0))
	}
	if len(g.Oscillation) != cells || roots < 1 || roots > float64(cells) || g.Layout.Base < 0 ||
		slices.Min(g.Child) < 0 || int(slices.Max(g.Child))+1<<axes > cells {
		return errors.New("quadrature: the refinement indicator does not describe a mesh of this domain; restore a snapshot of the same problem")
	}
	return nil
}
