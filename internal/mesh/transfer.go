package mesh

import "slices"

// Transfer rewrites functions Σᵥ cᵥ·φᵥ from the hats φᵥ of one mesh to those of m. Each column of src
// holds the coefficients of a function, and is overwritten. The function in the same column of dst,
// which must be zero, has the same values at the vertices of m, up to lastLevel. It is constant in time
// after the end of the first mesh.
func (m *Mesh) Transfer(dst [][]float64, from *Mesh, src [][]float64, lastLevel int32) {
	for _, values := range src {
		for _, link := range from.Links { // This takes coefficients to values.
			values[link.Fine] += link.Value * values[link.Coarse]
		}
	}
	n, isSet := len(m.Box), make([]bool, len(m.Vertices))
	for id := range m.Cells {
		c := &m.Cells[id]
		for corner, vertex := range m.Corners[id<<n:][:1<<n] {
			if c.Level > lastLevel || isSet[vertex] || m.Vertices[vertex].Missing > 0 {
				continue
			}
			point := c.Lower
			for axis := range n {
				point[axis] += float64(corner>>axis&1) * c.Size[axis]
			}
			isSet[vertex] = true
			from.interpolate(point, src, func(j int, value float64) { dst[j][vertex] = value })
		}
	}
	for _, values := range dst {
		for _, link := range m.Links {
			if !isSet[link.Fine] {
				values[link.Fine] += link.Value * values[link.Coarse]
			}
		}
		for _, link := range slices.Backward(m.Links) {
			values[link.Fine] -= link.Value * values[link.Coarse]
		}
	}
}

// interpolate calls set with the value at a point of each column of values at the vertices.
func (m *Mesh) interpolate(point Point, columns [][]float64, set func(j int, value float64)) {
	n, leaf := len(m.Box), m.FindLeaf(point)
	weights, c := [1 << MaxAxes]float64{1}, &m.Cells[leaf]
	for axis := range n {
		fraction := max(0, min(1, (m.wrap(axis, point[axis])-c.Lower[axis])/c.Size[axis]))
		for corner := range 1 << axis {
			weights[corner], weights[corner+1<<axis] = weights[corner]*(1-fraction), weights[corner]*fraction
		}
	}
	for j, values := range columns {
		var sum float64
		for corner, vertex := range m.Corners[leaf<<n:][:1<<n] {
			sum += weights[corner] * values[vertex]
		}
		set(j, sum)
	}
}
