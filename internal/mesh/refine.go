package mesh

import (
	"math"
	"slices"
)

// maxDepth is the most levels below the base grid.
const maxDepth = 12

// Refine splits the leaf with the largest oscillation × size for as long as the
// leaves, and their sides on the faces of the box, are no more than the budget.
func (m *Mesh) Refine(indicator *Indicator, budget int) {
	m.reserve(budget)
	m.queue.reset()
	for known, used := 0, 0; ; {
		for ; known < len(m.Cells); known++ {
			c := &m.Cells[known]
			if c.Oscillation = 1e-6; c.Parent >= 0 {
				c.Oscillation = m.Cells[c.Parent].Oscillation / 2
			}
			if seen, ok := indicator.at(m.Box, c); ok {
				c.Oscillation = max(seen, c.Oscillation/2)
			}
			if c.Child == 0 {
				used += 1 + m.OuterSides(c)
			}
			if c.Child == 0 && c.Level < m.Layout.Base+maxDepth {
				m.queue.push(int32(known), c.Oscillation/float32(int32(1)<<c.Level))
			}
		}
		id, ok := m.queue.pop()
		if !ok {
			return
		}
		// Of the 2ⁿ children, half lie on each face that their parent lies on.
		before := 1 + m.OuterSides(&m.Cells[id])
		if used -= before; used+(before+1)<<(len(m.Box)-1) > budget {
			return
		}
		m.split(id)
	}
}

// reserve makes room for a usual mesh with that many leaves. Growing by appending would
// allocate five times as much.
func (m *Mesh) reserve(leaves int) {
	n := len(m.Box)
	cells := leaves + leaves/(1<<n-1)
	vertices := cells * (n + 1) / 2
	m.Cells, m.Corners, m.Sites = roomFor(m.Cells, cells), roomFor(m.Corners, cells<<n), roomFor(m.Sites, leaves)
	m.Vertices, m.finer, m.Links = roomFor(m.Vertices, vertices), roomFor(m.finer, vertices<<n), roomFor(m.Links, vertices*n)
}

func roomFor[T any](s []T, n int) []T { return slices.Grow(s, max(0, n-len(s))) }

// OuterSides counts the sides of a cell that lie on a face.
func (m *Mesh) OuterSides(c *Cell) (sides int) {
	for axis := range m.Box {
		for side := range 2 {
			if m.Touches(c, axis, side) && !m.Periodic[axis] {
				sides++
			}
		}
	}
	return sides
}

// splitQueue is a priority queue with constant-time operations. It tells
// priorities apart to within 1/16 of their size.
type splitQueue struct {
	heads []int32 // For each bucket, one more than its last cell.
	next  []int32
	top   int
}

const bucketShift = 19

func (q *splitQueue) reset() {
	q.heads = append(q.heads[:0], make([]int32, 1<<(32-bucketShift))...)
	q.next, q.top = q.next[:0], 0
}

func (q *splitQueue) push(cell int32, priority float32) {
	for len(q.next) <= int(cell) {
		q.next = append(q.next, 0)
	}
	bucket := int(math.Float32bits(priority) >> bucketShift)
	q.next[cell], q.heads[bucket] = q.heads[bucket], cell+1
	q.top = max(q.top, bucket)
}

func (q *splitQueue) pop() (cell int32, ok bool) {
	for q.top > 0 && q.heads[q.top] == 0 {
		q.top--
	}
	if cell = q.heads[q.top] - 1; cell >= 0 {
		q.heads[q.top] = q.next[cell]
	}
	return cell, cell >= 0
}
