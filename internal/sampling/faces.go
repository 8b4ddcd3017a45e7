package sampling

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/weakform"
)

// readFunc stores the values of some data at a point in dst.
type readFunc func(dst, point []float64) error

// visitCells reads count values at each point of the lattice of each cell, and passes them to visit, point after point.
func (r reader) visitCells(count, minPointCount int, read readFunc, visit func(i int, values []float64)) error {
	density, point := r.getDensity(faceReadCount/len(r.spec.Cases)), make([]float64, r.spec.Domain.Axes())
	var values []float64
	for i := range r.hi - r.lo {
		l := r.getLattice(r.lo+i, minPointCount, density)
		values = slices.Grow(values[:0], l.count*count)[:l.count*count]
		for k := range l.count {
			l.setPoint(point, k)
			if err := read(values[k*count:][:count:count], point); err != nil {
				return err
			}
		}
		visit(i, values)
	}
	return nil
}

// averageParts sets element i of the columns to the mean of each of count values over each part of a lattice, part by part.
func averageParts(means [][]float64, i, count int, values []float64) {
	partSize := len(values) / len(means)
	for k := range len(values) / count {
		for j, value := range values[k*count:][:count] { // A running mean keeps a constant exact.
			mean := &means[k/partSize*count+j][i]
			*mean += (value - *mean) / float64(k%partSize+1)
		}
	}
}

// findFarthest returns the values that are farthest from those at a centre, and their distance in the given units.
func findFarthest(centre, values, units []float64) (farthest []float64, greatest float64) {
	greatest = -1
	for candidate := range slices.Chunk(values, len(centre)) {
		var distance float64
		for j, value := range candidate {
			distance = max(distance, math.Abs(value-centre[j])/units[j])
		}
		if distance > greatest {
			farthest, greatest = candidate, distance
		}
	}
	return farthest, greatest
}

// recordOscillation raises the oscillation of point i to the variation of the data over its cell.
func (r reader) recordOscillation(i int, variation float64) {
	oscillation := &r.oscillation[r.lo+i-r.sample.Quadrature.Interior]
	*oscillation = max(*oscillation, float32(min(1, variation)))
}

// readStart sets the weight, and the mean of the initial data over each part of a cell.
func (r reader) readStart(columns [][]float64) error {
	copy(columns[0], r.sample.Quadrature.Weights[r.lo:])
	m, read := r.spec.VariableCount(), func(dst, point []float64) error { return r.spec.ReadInitial(dst, point, r.c) }
	return r.visitCells(m, weakform.SubsampleCount, read, func(i int, values []float64) {
		averageParts(columns[1:], i, m, values)
		_, variation := findFarthest(values[:m], values, r.scales.PrimitiveRange)
		r.recordOscillation(i, variation)
	})
}

// readDepths sets the depth of the lake at each point, and in any further columns its means like those of the initial data.
func (r reader) readDepths(columns [][]float64) error {
	for i := range columns[0] {
		columns[0][i] = r.form.Lake.GetDepth(r.sample.GetPoint(r.lo + i)[1:])
	}
	if len(columns) == 1 {
		return nil
	}
	read := func(dst, point []float64) error {
		dst[0] = r.form.Lake.GetDepth(point[1:])
		return nil
	}
	return r.visitCells(1, weakform.SubsampleCount, read, func(i int, depths []float64) { averageParts(columns[1:], i, 1, depths) })
}

// readFace sets the columns of a boundary. The flux of mean data would not be the mean flux. So a cell has the data at its
// centre, and those farthest from them with the weight that gives the right mean. That is exact for a jump or a pulse.
func (r reader) readFace(columns [][]float64, face boundary.Face) error {
	q, axis, count := &r.sample.Quadrature, face.Axis(), r.spec.Faces[face].Traits.ValueCount
	copy(columns[0], q.Weights[r.lo:])
	for p, neighbors := r.lo, opaque.Get(q).Neighbors; p < r.hi && len(neighbors) > 0; p++ {
		columns[1][p-r.lo] = 1 / math.Abs(q.Point(p)[axis]-q.Point(int(neighbors[p-q.Interior]))[axis])
	}
	if count == 0 {
		return nil
	}
	weights, centres, others := columns[2], columns[3:3+count], columns[3+count:]
	read := func(dst, point []float64) error { return r.spec.ReadBoundary(dst, point, r.c, face) }
	centre, point := make([]float64, count), make([]float64, q.Domain.Axes())
	for i := range weights {
		copy(point, r.sample.GetPoint(r.lo+i))
		if err := read(centre, point); err != nil {
			return err
		}
		for j, value := range centre {
			centres[j][i], others[j][i] = value, value
		}
	}
	if opaque.Get(q).LeafCount == 0 {
		return nil
	}
	units := r.chooseUnits(face, centres)
	return r.visitCells(count, 4, read, func(i int, values []float64) {
		for j := range centre {
			centre[j] = centres[j][i]
		}
		farthest, variation := findFarthest(centre, values, units)
		r.recordOscillation(i, variation)
		var projection, square float64
		for j, other := range farthest {
			direction := (other - centre[j]) / units[j]
			for k := j; k < len(values); k += count {
				projection, square = projection+direction*(values[k]-centre[j])/units[j], square+direction*direction
			}
			others[j][i] = other
		}
		if square > 0 {
			weights[i] = projection / square
		}
	})
}

// chooseUnits returns the size of a large change in each value of a face's data, which has the given columns.
func (r reader) chooseUnits(face boundary.Face, columns [][]float64) []float64 {
	if r.spec.Faces[face].Traits.PrescribesState {
		return r.scales.PrimitiveRange
	}
	units := make([]float64, len(columns))
	for j, column := range columns {
		units[j] = cmp.Or(max(floats.Max(column)-floats.Min(column), 0.01*floats.Norm(column, math.Inf(1))), 1)
	}
	return units
}
