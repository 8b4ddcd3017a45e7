package grid

import (
	"errors"
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/parallel"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Table is a solution at the centres of a grid at some times, as plain data. It is interpolated
// by limited cubics, which are of fourth order where it is smooth and linear across a jump.
type Table[T kernel.Float] struct {
	Box quadrature.Box
	// Cells holds the number of cells along each space axis.
	Cells []int
	// Times increases, and has at least four entries.
	Times []float64
	// Frames holds, for each time, the state of each cell minus Offsets. The cells include three
	// layers of ghosts, and x varies fastest.
	Frames  [][]T
	Offsets []float64
	// Lower and Upper bound each variable.
	Lower, Upper []float64
}

// Validate returns an error unless a table, which may come from a file, is consistent.
func (t *Table[T]) Validate() error {
	if err := t.Box.Validate(); err != nil {
		return err
	}
	m, size := len(t.Offsets), float64(len(t.Offsets))
	for _, count := range t.Cells {
		size *= float64(count) + 2*GhostCount
	}
	isValid := m > 0 && len(t.Lower) == m && len(t.Upper) == m && len(t.Cells) == len(t.Box)-1 && slices.Min(t.Cells) > 0 &&
		len(t.Times) >= StencilSize && len(t.Frames) == len(t.Times) && guard.Finite(t.Times...) && guard.Finite(t.Offsets...)
	for i := 0; isValid && i < len(t.Times); i++ {
		isValid = float64(len(t.Frames[i])) == size && (i == 0 || t.Times[i] > t.Times[i-1])
	}
	if !isValid {
		return errors.New("reference: the table of a finite-volume solution is inconsistent; use another copy")
	}
	return nil
}

// StencilSize is the number of values along each axis from which a table interpolates.
const StencilSize = 4

// Minmod returns the argument nearer to zero if both have one sign, and otherwise zero.
func Minmod(a, b float64) float64 { return max(min(a, b), min(max(a, b), 0)) }

// weights interpolates four values at one position, in Newton's form about the interval that holds it.
type weights struct {
	interval int
	// fraction is the position in the interval, and bubble the product of the distances to its ends.
	fraction, bubble float64
	// blend is the weight of the later of the two second divided differences in the cubic's.
	blend         float64
	inverseWidths [3]float64
	inverseSpans  [2]float64
}

func newWeights(nodes []float64, interval int, x float64) weights {
	w := weights{
		interval: interval, fraction: (x - nodes[interval]) / (nodes[interval+1] - nodes[interval]),
		bubble:       (x - nodes[interval]) * (x - nodes[interval+1]),
		inverseSpans: [2]float64{1 / (nodes[2] - nodes[0]), 1 / (nodes[3] - nodes[1])},
	}
	for i := range w.inverseWidths {
		w.inverseWidths[i] = 1 / (nodes[i+1] - nodes[i])
	}
	span := nodes[3] - nodes[0]
	w.blend = [3]float64{(x - nodes[2]) / span, (x - nodes[0]) / span, 1 + (x-nodes[1])/span}[interval]
	return w
}

func (w *weights) interpolate(v []float64) float64 {
	d0, d1, d2 := (v[1]-v[0])*w.inverseWidths[0], (v[2]-v[1])*w.inverseWidths[1], (v[3]-v[2])*w.inverseWidths[2]
	early, late := (d1-d0)*w.inverseSpans[0], (d2-d1)*w.inverseSpans[1]
	curvature := Minmod(early+w.blend*(late-early), 2*Minmod(early, late))
	return v[w.interval] + w.fraction*(v[w.interval+1]-v[w.interval]) + w.bubble*curvature
}

// Interpolate stores the state at a point in dst. The grid is that of the table.
func (t *Table[T]) Interpolate(dst, point []float64, g *Grid) {
	var axes [quadrature.MaxAxes]weights
	var corner int
	offsets := append(make([]int, 0, StencilSize*StencilSize*StencilSize), 0)
	for axis, count := range g.Counts {
		x := g.Box.Fraction(axis+1, point[axis+1])*float64(count) - 0.5
		index := max(-1, min(count-1, int(math.Floor(x))))
		axes[axis], corner = newWeights([]float64{-1, 0, 1, 2}, 1, x-float64(index)), corner+(GhostCount+index-1)*g.Strides[axis]
		for k, lineCount := 1, len(offsets); k < StencilSize; k++ {
			for _, offset := range offsets[:lineCount] {
				offsets = append(offsets, offset+k*g.Strides[axis])
			}
		}
	}
	next, _ := slices.BinarySearch(t.Times, point[0])
	interval := max(0, min(len(t.Times)-2, next-1))
	first := max(0, min(len(t.Times)-StencilSize, interval-1))
	axes[len(g.Counts)] = newWeights(t.Times[first:], interval-first, point[0])

	var buffer [StencilSize * StencilSize * StencilSize * StencilSize]float64
	for j := range dst {
		values := buffer[:0]
		for _, frame := range t.Frames[first:][:StencilSize] {
			for _, offset := range offsets {
				values = append(values, float64(frame[(corner+offset)*len(dst)+j]))
			}
		}
		for axis := 0; len(values) > 1; axis++ {
			for i := range len(values) / StencilSize {
				values[i] = axes[axis].interpolate(values[i*StencilSize:])
			}
			values = values[:len(values)/StencilSize]
		}
		dst[j] = max(t.Lower[j], min(t.Upper[j], values[0]+t.Offsets[j]))
	}
}

// Predict returns the states at points in the box. It is safe for concurrent use.
func (t *Table[T]) Predict(points []float64) []float64 {
	g, n, m := New(t.Box, t.Cells), len(t.Box), len(t.Offsets)
	count := len(points) / n
	states := make([]float64, count*m)
	parallel.For(parallel.Workers(), parallel.Blocks(count, BlockSize), func(_, block int) {
		lo, hi := parallel.Block(count, BlockSize, block)
		for i := lo; i < hi; i++ {
			t.Interpolate(states[i*m:][:m], points[i*n:][:n], g)
		}
	})
	return states
}

// Thin returns a table with every second frame and the last, or nil if too few would remain.
func (t *Table[T]) Thin() *Table[T] {
	if len(t.Times) < 2*StencilSize {
		return nil
	}
	thinned := *t
	thinned.Times, thinned.Frames = nil, nil
	for i, time := range t.Times {
		if i%2 == 0 || i == len(t.Times)-1 {
			thinned.Times, thinned.Frames = append(thinned.Times, time), append(thinned.Frames, t.Frames[i])
		}
	}
	return &thinned
}
