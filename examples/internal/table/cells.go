package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Cells is a state on equal cells.
type Cells struct {
	// Centres holds x in increasing order, and States the variables of each cell in turn.
	Centres, States []float64
	Width           float64
}

// ReadCells reads the centres x and the variables of two or more equal cells, in any order. Each variable must be within its range.
func ReadCells(path string, names []string, ranges [][2]float64) (*Cells, error) {
	t, err := Read(path, append([]string{"x"}, names...))
	if err != nil {
		return nil, err
	}
	x, order := t.Columns["x"], make([]int, len(t.Lines))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(x[a], x[b]) })
	c := &Cells{Width: (x[order[len(x)-1]] - x[order[0]]) / float64(len(x)-1)}
	if !(c.Width > 0) || math.IsInf(c.Width, 0) {
		return nil, fmt.Errorf("%s has no two cells with different x, from which their width follows; add some", path)
	}
	for i, row := range order {
		const rounding = 0.02 // Of a width.
		if distance := x[row] - x[order[max(0, i-1)]]; i > 0 && math.Abs(distance-c.Width) > rounding*c.Width {
			return nil, fmt.Errorf("%s: line %d: the cells are unequal: x = %g is %g from the centre before, and the mean width is %g; use equal cells",
				path, t.Lines[row], x[row], distance, c.Width)
		}
		c.Centres = append(c.Centres, x[row])
		for j, name := range names {
			value := t.Columns[name][row]
			if margin := 1e-6 * (ranges[j][1] - ranges[j][0]); value < ranges[j][0]-margin || value > ranges[j][1]+margin {
				return nil, fmt.Errorf("%s: line %d: %s = %g is outside the training range [%g, %g]; rescale the columns %s",
					path, t.Lines[row], name, value, ranges[j][0], ranges[j][1], strings.Join(names, ", "))
			}
			c.States = append(c.States, max(ranges[j][0], min(ranges[j][1], value)))
		}
	}
	return c, nil
}

// GetExtent returns the outer faces of the first and the last cell.
func (c *Cells) GetExtent() [2]float64 {
	return [2]float64{c.Centres[0] - c.Width/2, c.Centres[len(c.Centres)-1] + c.Width/2}
}
