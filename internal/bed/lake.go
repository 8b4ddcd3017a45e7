package bed

import (
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Lake is a fluid at rest with a level surface. It solves the law exactly with the source Force.
type Lake struct {
	Force flux.Source

	table           *Table
	level, minDepth float64
}

// FindLake returns the lake that the initial data of the first case are close to over most of the domain, or nil. The
// variables must be a depth and a velocity, and neither the flux nor the bed may have a parameter.
func FindLake(spec *problem.Spec, magnitudes []float64) (_ *Lake, err error) {
	defer guard.Recover(&err, "weakloss: the law, a source or a data function")
	if spec.UnknownInitial || spec.VariableCount() != 1+spec.Dims() {
		return nil, nil
	}
	b := FindFixed(spec, magnitudes)
	if b == nil {
		return nil, nil
	}
	const sampleCount = 1024
	lake := &Lake{Force: b.Force, table: b.Tabulate(), minDepth: 1e-30 * magnitudes[0]}
	sequence, point, state := quadrature.Kronecker(spec.Dims()), make([]float64, spec.Domain.Axes()), make([]float64, spec.VariableCount())
	var surfaces []float64
	for i := range sampleCount {
		point[0] = spec.Domain.Box[0][0]
		for axis := range spec.Dims() {
			point[1+axis] = spec.Domain.At(1+axis, sequence(i, axis))
		}
		if err := spec.ReadInitial(state, point, 0); err != nil {
			return nil, err
		}
		if state[0] > 0 {
			surfaces = append(surfaces, state[0]+lake.table.GetElevation(point[1:]))
		}
	}
	if len(surfaces) == 0 {
		return nil, nil
	}
	slices.Sort(surfaces)
	lake.level = surfaces[len(surfaces)/2]
	wetCount := len(surfaces)
	isOffLevel := func(surface float64) bool { return math.Abs(surface-lake.level) > 0.01*magnitudes[0] }
	if len(slices.DeleteFunc(surfaces, isOffLevel)) < wetCount/2 {
		return nil, nil
	}
	return lake, nil
}

// GetDepth returns the depth at a position. It is barely positive on dry land, where a flux may divide by it.
func (l *Lake) GetDepth(position []float64) float64 {
	return max(l.minDepth, l.level-l.table.GetElevation(position))
}
