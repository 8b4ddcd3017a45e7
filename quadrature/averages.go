package quadrature

import (
	"fmt"
	"slices"

	"github.com/weakentropy/weakentropy/internal/mesh"
	"github.com/weakentropy/weakentropy/internal/opaque"
)

// CellAverages is the rule for a model that outputs the average of the conserved variables over each
// cell of a uniform grid, after each time step. The loss reconstructs a limited piecewise-linear field from
// the averages, and integrates that, with an upwind flux where it jumps.
//
// There is one point at the centre of each cell at the end of each step, and none at the start. The
// order is row-major: time is slowest and the last space axis fastest. Waves may cross at most one cell
// in a step.
type CellAverages struct {
	// Cells is the number of time steps, followed by the number of equal cells along each space axis.
	Cells []int
}

// Capacity implements [Rule].
func (a CellAverages) Capacity(d Domain) (int, error) {
	if err := checkCells(d, a.Cells); err != nil {
		return 0, err
	}
	total := 1.0
	for _, count := range a.Cells {
		total *= float64(count)
	}
	if total > MaxPoints {
		return 0, fmt.Errorf("quadrature: Cells %v makes %.3g points; use fewer, for at most %d", a.Cells, total, MaxPoints)
	}
	return int(total), nil
}

// Draw implements [Rule].
func (a CellAverages) Draw(dst *Sample, r Request) error {
	if err := r.validate(a, dst); err != nil {
		return err
	}
	dst.Reset(r.Domain)
	dst.addPatches(func(f Face) { a.addPatch(dst, f) })
	return nil
}

// addPatch adds the points of a face, each of which takes the value of its cell, or of the interior for axis −1.
func (a CellAverages) addPatch(s *Sample, f Face) {
	counts := make([]int32, len(a.Cells))
	for axis, count := range a.Cells {
		counts[axis] = int32(count)
	}
	patchCounts, point, topology := slices.Clone(counts), make([]float64, len(counts)), opaque.Get(s)
	if f.Axis >= 0 {
		patchCounts[f.Axis] = 1
	}
	mesh.EachIndex(patchCounts, func(index [MaxAxes]int32) {
		weight := 1.0
		for axis, count := range a.Cells {
			position := float64(index[axis]) + 0.5
			if axis == 0 {
				position += 0.5
			}
			if point[axis] = s.Domain.At(axis, position/float64(count)); axis != f.Axis {
				weight *= s.Domain.Length(axis) / float64(count)
			}
		}
		if f.Axis >= 0 {
			point[f.Axis], index[f.Axis] = s.Domain.Box[f.Axis][f.Side], int32(f.Side)*(counts[f.Axis]-1)
			topology.Duplicates = append(topology.Duplicates, mesh.Offset(counts, index))
		}
		s.Add(point, weight)
	})
}
