// Package cellgrid is the geometry of cell averages on a uniform grid: the cells and their test functions, and
// the position of each value in a model's arrays.
package cellgrid

import (
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/quadrature"
)

// Grid is some time steps on a uniform grid. A level is the state of all cells at the start or after a step.
// Cells are numbered in row-major order, and row = level·[Grid.CountCells] + cell.
type Grid struct {
	Domain quadrature.Domain
	// Counts holds the number of steps, and then that of the cells along each space axis.
	Counts []int
	// IsNodal says that the cells are centred on the points of a [quadrature.Grid]. Those at the faces are
	// then halves, and the first level is predicted too.
	IsNodal bool

	// intervals holds the number of steps or full cells into which each axis is divided.
	intervals []int
}

// New returns the grid of a rule, or nil for a rule that is no uniform grid. The rule must fit the domain.
func New(rule quadrature.Rule, domain quadrature.Domain) *Grid {
	g := &Grid{Domain: domain}
	switch r := rule.(type) {
	case quadrature.CellAverages:
		g.intervals = r.Cells
	case *quadrature.CellAverages:
		g.intervals = r.Cells
	case quadrature.Grid:
		g.intervals, g.IsNodal = r.Cells, true
	case *quadrature.Grid:
		g.intervals, g.IsNodal = r.Cells, true
	default:
		return nil
	}
	g.intervals, g.Counts = slices.Clone(g.intervals), slices.Clone(g.intervals)
	for axis := 1; axis < min(len(g.Counts), quadrature.MaxAxes); axis++ {
		if g.IsNodal && !domain.Periodic[axis] {
			g.Counts[axis]++
		}
	}
	return g
}

// CountSteps returns the number of time steps.
func (g *Grid) CountSteps() int { return g.Counts[0] }

// CountCells returns the number of cells in a level.
func (g *Grid) CountCells() int { return Multiply(g.Counts[1:]) }

// GetFirstPredicted returns the first level that a model predicts.
func (g *Grid) GetFirstPredicted() int {
	if g.IsNodal {
		return 0
	}
	return 1
}

// Multiply returns the product of some counts.
func Multiply(counts []int) int {
	product := 1
	for _, count := range counts {
		product *= count
	}
	return product
}

// GetWidth returns the length of a step, or of a full cell along an axis.
func (g *Grid) GetWidth(axis int) float64 { return g.Domain.Length(axis) / float64(g.intervals[axis]) }

// getOrigin returns the lower end of the first step or full cell, in widths from the lower end of the axis.
func (g *Grid) getOrigin(axis int) float64 {
	if g.IsNodal && axis > 0 {
		return -0.5
	}
	return 0
}

// GetBounds returns the ends of a step or a cell along an axis. On a periodic axis it may reach beyond the domain.
func (g *Grid) GetBounds(axis, index int) [2]float64 {
	var bounds [2]float64
	for side := range bounds {
		fraction := (float64(index+side) + g.getOrigin(axis)) / float64(g.intervals[axis])
		if !g.Domain.Periodic[axis] {
			fraction = max(0, min(1, fraction))
		}
		bounds[side] = g.Domain.Box[axis][0] + fraction*g.Domain.Length(axis)
	}
	return bounds
}

// GetFraction returns the fraction of the full width that a cell has along a space axis.
func (g *Grid) GetFraction(axis, index int) float64 {
	if g.IsNodal && !g.Domain.Periodic[axis] && (index == 0 || index == g.Counts[axis]-1) {
		return 0.5
	}
	return 1
}

// GetIndex returns the position of a cell along a space axis, where x is 1.
func (g *Grid) GetIndex(cell, axis int) int {
	return cell / Multiply(g.Counts[axis+1:]) % g.Counts[axis]
}

// GetNeighbor returns the cell before (direction −1) or after (direction 1) one along a space axis. At a face that
// is not periodic it returns the cell itself.
func (g *Grid) GetNeighbor(cell, axis, direction int) int {
	index, count := g.GetIndex(cell, axis), g.Counts[axis]
	next := max(0, min(count-1, index+direction))
	if g.Domain.Periodic[axis] {
		next = (index + direction + count) % count
	}
	return cell + (next-index)*Multiply(g.Counts[axis+1:])
}

// ListFaceCells returns the cells at the lower (side 0) or the upper (side 1) end of a space axis.
func (g *Grid) ListFaceCells(axis, side int) (cells []int) {
	stride := Multiply(g.Counts[axis+1:])
	for first := side * (g.Counts[axis] - 1) * stride; first < g.CountCells(); first += g.Counts[axis] * stride {
		for cell := first; cell < first+stride; cell++ {
			cells = append(cells, cell)
		}
	}
	return cells
}

// Interpolate appends the 2^axes rows and weights that interpolate multilinearly between the levels and the centres
// of the cells, at a point of the domain. The first row is of the level at which the point's step starts.
func (g *Grid) Interpolate(rows []int32, weights, point []float64) ([]int32, []float64) {
	first := len(rows)
	rows, weights = append(rows, 0), append(weights, 1)
	for axis, count := range g.Counts {
		position := g.Domain.Fraction(axis, point[axis]) * float64(g.intervals[axis])
		if axis == 0 {
			count++
		} else if position -= g.getOrigin(axis) + 0.5; !g.Domain.Periodic[axis] {
			position = max(0, min(float64(count-1), position))
		}
		lower := int(math.Floor(position))
		if axis == 0 {
			lower = max(0, min(lower, count-2)) // A point may be outside the domain by rounding.
		}
		for k, end := first, len(rows); k < end; k++ {
			fraction, row, weight := position-float64(lower), rows[k]*int32(count), weights[k]
			rows, weights = append(rows, row+int32((lower+1)%count)), append(weights, weight*fraction)
			rows[k], weights[k] = row+int32((lower+count)%count), weight*(1-fraction)
		}
	}
	return rows, weights
}
