package mesh

import "math"

// Point is a position in the box of a mesh.
type Point = [MaxAxes]float64

// GetCentre returns the centre of a cell.
func (c *Cell) GetCentre() (centre Point) {
	for axis := range centre {
		centre[axis] = c.Lower[axis] + c.Size[axis]/2
	}
	return centre
}

// FindLeaf returns the leaf that holds a point. A point outside the box wraps around on a periodic
// axis, and otherwise gets the nearest leaf.
func (m *Mesh) FindLeaf(point Point) int32 {
	var id int32
	for axis, ends := range m.Box {
		point[axis] = m.wrap(axis, point[axis])
		count, fraction := m.Layout.Roots[axis], max(0, min(1, (point[axis]-ends[0])/(ends[1]-ends[0])))
		id = id*count + min(count-1, int32(m.Layout.unplace(axis, fraction)*float64(count)))
	}
	for n := len(m.Box); m.Cells[id].Child != 0; {
		id = m.Cells[id].Child
		for axis, middle := range m.Cells[id+1<<n-1].Lower[:n] {
			if point[axis] >= middle {
				id += 1 << axis
			}
		}
	}
	return id
}

// wrap moves a coordinate of a periodic axis into the box.
func (m *Mesh) wrap(axis int, x float64) float64 {
	if ends := m.Box[axis]; m.Periodic[axis] {
		return x - (ends[1]-ends[0])*math.Floor((x-ends[0])/(ends[1]-ends[0]))
	}
	return x
}

// FindNeighbor returns a leaf across the lower (side 0) or upper side of a leaf, and the distance between
// their centres along the axis. On a face of the box that is the leaf itself.
func (m *Mesh) FindNeighbor(leaf int32, axis, side int) (neighbor int32, distance float64) {
	c := &m.Cells[leaf]
	point := c.GetCentre()
	point[axis] += float64(2*side-1) * 0.501 * c.Size[axis]
	if neighbor = m.FindLeaf(point); neighbor == leaf {
		return leaf, 0
	}
	return neighbor, (c.Size[axis] + m.Cells[neighbor].Size[axis]) / 2
}

// MeasureDistance returns the shortest distance between two points, across periodic faces too.
func (m *Mesh) MeasureDistance(a, b Point) float64 {
	var square float64
	for axis, ends := range m.Box {
		difference := a[axis] - b[axis]
		if m.Periodic[axis] {
			difference = math.Remainder(difference, ends[1]-ends[0])
		}
		square += difference * difference
	}
	return math.Sqrt(square)
}
