package finitevolume

import (
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/boundary/upwind"
	"github.com/weakentropy/weakentropy/internal/finitevolume/grid"
)

// riemannCorrection replaces the state outside a face by the state that Godunov's method puts on
// it. The HLL flux alone would reflect a part of each wave that leaves, on any grid.
//
// The shift from the one state to the other varies slowly and is expensive, so it is cached for
// pairs of states that agree to within a resolution.
type riemannCorrection struct {
	solver     *upwind.Solver
	ranges     []float64
	resolution float64
	cache      map[string][]float64
	// shifts holds the current shift of each cell, or nil.
	shifts [][]float64
	key    []byte
}

func newRiemannCorrection(p *Problem, g *grid.Grid, id boundary.Face, cellCount int) (*riemannCorrection, error) {
	system, err := boundary.NewUpwindSystem(p.Spec.Law, id, p.Scales.BoundaryUnits())
	if err != nil {
		return nil, err
	}
	// The error is a small multiple of the resolution squared, or of its product with the wave's strength.
	resolution := max(0.002, 2/float64(slices.Max(g.Counts)))
	if len(g.Counts) > 1 {
		resolution = max(0.02, resolution)
	}
	return &riemannCorrection{
		solver: system.Solver(), ranges: p.Scales.Range, resolution: resolution, cache: map[string][]float64{}, shifts: make([][]float64, cellCount),
	}, nil
}

// correct shifts the conserved state outside cell i, and returns the approximate number of operations.
func (r *riemannCorrection) correct(i int, outside, inside []float64, renews bool) (work float64) {
	if renews {
		r.shifts[i], work = r.findShift(floats.DivTo(make([]float64, len(inside)), outside, r.ranges), floats.DivTo(make([]float64, len(inside)), inside, r.ranges))
	}
	if r.shifts[i] != nil {
		floats.Add(outside, r.shifts[i])
	}
	return work
}

func (r *riemannCorrection) findShift(outside, inside []float64) (shift []float64, work float64) {
	if !(floats.Distance(outside, inside, math.Inf(1)) > r.resolution) {
		return nil, 0
	}
	r.key = r.key[:0]
	for _, value := range slices.Concat(outside, inside) {
		r.key = binary.AppendVarint(r.key, int64(math.Round(value/r.resolution)))
	}
	if shift, ok := r.cache[string(r.key)]; ok {
		return shift, 0
	}
	shift = floats.SubTo(make([]float64, len(outside)), r.solver.FindBoundaryState(inside, outside), outside)
	floats.Mul(shift, r.ranges)
	const maxCacheSize, workPerSolution = 1 << 16, 2e6
	if len(r.cache) == maxCacheSize {
		clear(r.cache)
	}
	r.cache[string(r.key)] = shift
	return shift, workPerSolution
}
