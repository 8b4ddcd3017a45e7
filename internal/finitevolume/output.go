package finitevolume

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/bed"
	"github.com/weakentropy/weakentropy/internal/finitevolume/grid"
	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/parallel"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// recorder turns the cell averages of a solver into frames of primitive states.
type recorder struct {
	solver *Solver
	// centres holds W at the centres of the cells, and primitive the primitive variables. Over
	// a bed, each has the surface too.
	centres, primitive     [][]float64
	toCentres, toPrimitive *grid.Pass
}

func (s *Solver) newRecorder() (*recorder, error) {
	stage, g, variables := s.stage, s.grid, s.problem.variables
	// The face values are not needed between steps.
	r := &recorder{solver: s, centres: stage.lower, primitive: stage.upper}
	var compiler tape.Compiler
	p := grid.NewPass(g.First, g.End)
	averages := p.Read(0, stage.averages...)
	centres := slices.Clone(averages)
	for _, stride := range g.Strides {
		for j, stencil := range p.ReadStencils(stride, averages, stage.averages) {
			centres[j] = centres[j].Add(stencil.CentreOffset())
		}
	}
	p.Write(r.centres, centres...)
	r.toCentres = p.Compile(&compiler, parallel.Workers())

	p = grid.NewPass(0, g.Size)
	w, m := p.Read(0, r.centres...), len(stage.conserved)
	primitive := variables.ToPrimitive(w[:m])
	for j, variable := range variables.Law.Primitive {
		if variable.Vector && variables.HasMass { // Nothing moves where it is dry.
			const dryFraction = 1e-6
			primitive[j] = primitive[j].Mul(expr.Const(dryFraction * variables.Magnitudes[0]).Less(w[0]))
		}
	}
	p.Write(r.primitive, append(primitive, w[m:]...)...)
	r.toPrimitive = p.Compile(&compiler, parallel.Workers())
	return r, compiler.Err
}

// newTable returns a table with no frames, of the first width columns of the recorder.
func (r *recorder) newTable[T kernel.Float](width int) *grid.Table[T] {
	p := r.solver.problem
	t := &grid.Table[T]{
		Box: r.solver.grid.Box, Cells: r.solver.grid.Counts, Offsets: make([]float64, width),
		Lower: slices.Repeat([]float64{math.Inf(-1)}, width), Upper: slices.Repeat([]float64{math.Inf(1)}, width),
	}
	copy(t.Offsets, p.Scales.PrimitiveMean)
	for j, variable := range p.Spec.Law.Primitive {
		if variable.Positive {
			t.Lower[j] = 0
		}
	}
	// Only a source or a prescribed flux can take a scalar out of the bounds of its data.
	isForced := len(p.Spec.Sources) > 0 || slices.ContainsFunc(p.Spec.Faces, func(f problem.Face) bool { return f.Traits.PrescribesFlux && f.Traits.ValueCount > 0 })
	if lo, hi := p.Spec.Law.Bounds(); !isForced {
		t.Lower[0], t.Upper[0] = max(t.Lower[0], lo), hi
	}
	return t
}

// record appends the solver's current state to a table, in the memory of buffer if that is not nil.
func (r *recorder) record[T kernel.Float](t *grid.Table[T], buffer []T) {
	stage, width := r.solver.stage, len(t.Offsets)
	stage.computeAverages()
	stage.work += r.toCentres.Run(0, 0)
	stage.fillGhosts(r.centres, stateColumns)
	stage.work += r.toPrimitive.Run(0, 0)
	if buffer == nil {
		buffer = make([]T, stage.grid.Size*width)
	}
	for j, offset := range t.Offsets {
		for cell, value := range r.primitive[j][:stage.grid.Size] {
			buffer[cell*width+j] = T(value - offset)
		}
	}
	t.Times, t.Frames = append(t.Times, r.solver.Time), append(t.Frames, buffer)
}

// Sample advances a new solver past the latest of the points, which must be in the domain, and
// returns the primitive states at them. It keeps four frames at a time.
func (s *Solver) Sample(ctx context.Context, points []float64) ([]float64, error) {
	r, err := s.newRecorder()
	if err != nil {
		return nil, err
	}
	n, m := len(s.grid.Box), len(s.start)
	order := make([]int, len(points)/n)
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(points[a*n], points[b*n]) })
	table, states := r.newTable[float64](len(r.primitive)), make([]float64, len(order)*m)
	var elevations *bed.Table
	if s.problem.bed != nil {
		elevations = s.problem.bed.Tabulate()
	}
	r.record(table, nil)
	state := make([]float64, len(table.Offsets))
	for _, i := range order {
		point := points[i*n:][:n]
		for !s.IsFinished() && (len(table.Times) < grid.StencilSize || point[0] > table.Times[grid.StencilSize-2]) {
			if err := s.Advance(ctx); err != nil {
				return nil, err
			}
			var buffer []float64
			if len(table.Times) == grid.StencilSize {
				buffer, table.Times, table.Frames = table.Frames[0], table.Times[1:], table.Frames[1:]
			}
			r.record(table, buffer)
		}
		table.Interpolate(state, point, s.grid)
		if elevations != nil { // The surface is smoother than the depth, except in a thin film.
			if depth := state[m] - elevations.GetElevation(point[1:]); math.Abs(depth-state[0]) < state[0]/2 {
				state[0] = depth
			}
		}
		copy(states[i*m:], state[:m])
	}
	return states, nil
}

// Tabulate advances a new solver to the end, and returns a table of about maxValueCount values at
// most. It omits steps as needed to keep to that.
func (s *Solver) Tabulate(ctx context.Context, maxValueCount int) (*grid.Table[float32], error) {
	r, err := s.newRecorder()
	if err != nil {
		return nil, err
	}
	table, box := r.newTable[float32](len(s.start)), s.grid.Box
	slotCount := float64(max(2*grid.StencilSize, maxValueCount/s.grid.Size/len(s.start)))
	getSlot := func(time float64) int { return int(box.Fraction(0, time) * slotCount) }
	for r.record(table, nil); !s.IsFinished(); {
		if err := s.Advance(ctx); err != nil {
			return nil, err
		}
		if getSlot(s.Time) > getSlot(table.Times[len(table.Times)-1]) || s.IsFinished() {
			r.record(table, nil)
		}
	}
	return table, nil
}
