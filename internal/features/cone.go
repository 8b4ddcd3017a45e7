package features

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/scaling"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// stencil gives the mean over an interval from a table of running sums, in which
// entry i is the sum of the cells before i, and cell 0 lies outside the domain.
type stencil struct {
	index  [6]int
	weight [6]float64
	count  int
}

// set makes the stencil for centre ± halfWidth, both as fractions of the axis.
func (s *stencil) set(cells int, centre, halfWidth float64, periodic bool) {
	n := float64(cells)
	radius := max(0.5, halfWidth*n)
	var wraps float64
	for k, sign := range [2]float64{-1, 1} {
		x, weight := centre*n+sign*radius, sign/(2*radius)
		if periodic {
			whole := math.Floor(x / n)
			x, wraps = x-whole*n, wraps+whole*weight
		}
		// Beyond the table the outermost cell extends to infinity.
		i := max(0, min(cells+1, int(max(-1, min(n, x))+1)))
		rest := x + 1 - float64(i)
		s.index[2*k], s.weight[2*k] = i, weight*(1-rest)
		s.index[2*k+1], s.weight[2*k+1] = i+1, weight*rest
	}
	if s.count = 4; wraps != 0 {
		s.index[4], s.weight[4], s.index[5], s.weight[5], s.count = 1, -wraps, cells+1, wraps, 6
	}
}

// contract applies one stencil per axis to a table in which the first axis varies fastest.
func contract(table []float64, side int, stencils []stencil) (sum float64) {
	last := len(stencils) - 1
	s, stride := &stencils[last], 1
	for range last {
		stride *= side
	}
	for k, i := range s.index[:s.count] {
		if last == 0 {
			sum += s.weight[k] * table[i]
		} else {
			sum += s.weight[k] * contract(table[i*stride:][:stride], side, stencils[:last])
		}
	}
	return sum
}

// tabulateInitialData sets the summed-area table of each initial variable, mapped to [−1, 1], and their
// jump fraction. It omits variables that are constant or an affine function of an earlier one.
func (e *Encoder) tabulateInitialData(spec *problem.Spec, statistics *scaling.Statistics, scales *scaling.Scales) error {
	fields, err := extendGrid(spec, statistics)
	if err != nil {
		return err
	}
	var independent [][]float64
	for j, field := range fields {
		lo, hi := slices.Min(field), slices.Max(field)
		if hi-lo < 1e-6*scales.PrimitiveRange[j] {
			continue
		}
		for i, v := range field {
			field[i] = 2*(v-lo)/(hi-lo) - 1
		}
		isCorrelated := func(other []float64) bool { return math.Abs(stat.Correlation(field, other, nil)) > 1-1e-6 }
		if !slices.ContainsFunc(independent, isCorrelated) {
			independent, e.SummedAreas = append(independent, field), append(e.SummedAreas, computeSummedArea(field, statistics.SideLength+2, spec.Dims()))
		}
	}
	e.JumpFraction = measureJumpFraction(independent, statistics.SideLength+2)
	return nil
}

// measureJumpFraction returns the fraction of the total variation of some grids that lies in jumps. A jump is a
// difference between neighbours that is ten times as large as those beside it together.
func measureJumpFraction(fields [][]float64, side int) float64 {
	var jumps, total float64
	for _, field := range fields {
		for stride := 1; stride < len(field); stride *= side {
			getDifference := func(i, offset int) float64 {
				if index := i/stride%side + offset; index < 0 || index >= side-1 {
					return 0
				}
				return math.Abs(field[i+(offset+1)*stride] - field[i+offset*stride])
			}
			for i := range field {
				difference := getDifference(i, 0)
				if total += difference; difference > 0 && difference > 10*(getDifference(i, -1)+getDifference(i, 1)) {
					jumps += difference
				}
			}
		}
	}
	return jumps / max(total, math.SmallestNonzeroFloat64)
}

// extendGrid returns each initial variable on the grid of the statistics with one more cell
// outside each face. That cell holds the exterior state, so that a jump between the initial
// and the boundary data is represented too.
func extendGrid(spec *problem.Spec, statistics *scaling.Statistics) (fields [][]float64, err error) {
	m, cells := spec.VariableCount(), statistics.SideLength
	readers := make([]problem.ExteriorReader, len(spec.Faces))
	for face := range readers {
		if readers[face], err = spec.NewExteriorReader(boundary.Face(face), nil); err != nil {
			return nil, err
		}
	}
	fields = tape.Columns(m, spec.CountCells(cells+2))
	point := make([]float64, spec.Domain.Axes())
	for i := range fields[0] {
		cell, face := 0, boundary.Face(-1)
		for axis, rest, stride := 1, i, 1; axis <= spec.Dims(); axis, rest, stride = axis+1, rest/(cells+2), stride*cells {
			index := rest%(cells+2) - 1
			if index < 0 || index == cells {
				face = boundary.NewFace(axis, max(0, min(1, index)))
			}
			cell += stride * max(0, min(cells-1, index))
		}
		state := statistics.States[cell*m:][:m]
		if face >= 0 {
			spec.SetCellCentre(point, cells, cell)
			point[face.Axis()] = spec.Domain.Box[face.Axis()][face.Side()]
			if state, _, err = readers[face](point, 0); err != nil {
				return nil, err
			}
		}
		for j, v := range state {
			fields[j][i] = v
		}
	}
	return fields, nil
}

// computeSummedArea returns the running sums of a grid with the given side. The table has
// one more entry per axis, and starts with zeros.
func computeSummedArea(field []float64, side, dims int) []float64 {
	table := make([]float64, int(math.Round(math.Pow(float64(side+1), float64(dims)))))
	for row := range len(field) / side {
		offset := 1
		for rest, stride := row, side+1; stride < len(table); rest, stride = rest/side, stride*(side+1) {
			offset += stride * (rest%side + 1)
		}
		copy(table[offset:], field[row*side:][:side])
	}
	for stride := 1; stride < len(table); stride *= side + 1 {
		for slab := range slices.Chunk(table, stride*(side+1)) {
			for i, previous := range slab[:len(slab)-stride] {
				slab[i+stride] += previous
			}
		}
	}
	return table
}
