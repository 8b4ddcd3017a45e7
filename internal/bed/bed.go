// Package bed recovers the elevation b(x) behind sources whose force on a fluid at rest is −P′(h)·∇b,
// where P is the pressure. It reads the formulas, so it serves a user's own law and source too.
package bed

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Bed is an elevation, up to a constant. It is not safe for concurrent use.
type Bed struct {
	// Force is the part of the sources that the bed exerts on a fluid at rest.
	Force flux.Source

	box quadrature.Box
	// gradient takes the space coordinates to ∇b.
	gradient *tape.Machine
	// origin is the point at which b is zero.
	origin []float64
	// scale is the largest slope times the size of the domain.
	scale         float64
	nodes, slopes [][]float64
	table         *Table
}

// Find returns the bed of a problem's sources, or nil. Magnitudes holds a typical size of each primitive variable.
func Find(spec *problem.Spec, magnitudes []float64) *Bed {
	law := spec.Law
	if !law.Conserved[0].Positive || law.Primitive[0] != law.Conserved[0] || boundary.FindComponent(law.Conserved, spec.Dims()-1) < 1 {
		return nil
	}
	sources := slices.DeleteFunc(slices.Clone(spec.Sources), func(source flux.Source) bool { return newBed(spec, source, magnitudes) == nil })
	if len(sources) == 0 {
		return nil
	}
	return newBed(spec, flux.Total(sources...), magnitudes)
}

// FindFixed is like [Find], and returns nil if the flux or the bed has a parameter.
func FindFixed(spec *problem.Spec, magnitudes []float64) *Bed {
	b, u := Find(spec, magnitudes), tape.Vars(spec.VariableCount())
	if b == nil || len(expr.Params(slices.Concat(spec.Law.Law.Flux(u, 0), b.Force(u, tape.Vars(spec.Domain.Axes())))...)) > 0 {
		return nil
	}
	return b
}

// setToRest returns a state with no vector components.
func setToRest(variables []flux.Variable, state []expr.Expr) []expr.Expr {
	state = slices.Clone(state)
	for j, variable := range variables {
		if variable.Vector {
			state[j] = expr.Const(0)
		}
	}
	return state
}

// computeSlopes returns −s/P′ for each component of the momentum, at rest in a primitive state.
func computeSlopes(law *flux.Compiled, source flux.Source, primitive, point []expr.Expr) (slopes []expr.Expr) {
	computeRestState := func(primitive []expr.Expr) []expr.Expr {
		return flux.ToConserved(law.Law, setToRest(law.Primitive, primitive))
	}
	s := source(computeRestState(primitive), point)
	for axis := range law.Dims {
		j := boundary.FindComponent(law.Conserved, axis)
		computePressure := func(primitive []expr.Expr) expr.Expr { return law.Law.Flux(computeRestState(primitive), axis)[j] }
		slopes = append(slopes, s[j].Div(expr.Gradient(computePressure, primitive)[0]).Neg())
	}
	return slopes
}

// restrictToForce returns the components of a source in the momentum, for a fluid at rest.
func restrictToForce(law *flux.Compiled, source flux.Source) flux.Source {
	return func(u, point []expr.Expr) []expr.Expr {
		atRest, force := source(setToRest(law.Conserved, u), point), expr.Consts(make([]float64, len(u))...)
		for axis := range law.Dims {
			j := boundary.FindComponent(law.Conserved, axis)
			force[j] = atRest[j]
		}
		return force
	}
}

// newBed returns the bed of a source. It returns nil unless −s/P′ is a gradient that is not zero,
// and depends on neither the state nor the time.
func newBed(spec *problem.Spec, source flux.Source, magnitudes []float64) *Bed {
	box, dims := spec.Domain.Box, spec.Dims()
	w, point := tape.Vars(len(magnitudes)), tape.Vars(1+dims)
	var compiler tape.Compiler
	general := compiler.Machine(slices.Concat(point, w), computeSlopes(spec.Law, source, w, point))
	b := &Bed{
		Force: restrictToForce(spec.Law, source), box: box, nodes: tape.Columns(dims, 8), slopes: tape.Columns(dims, 8),
		gradient: compiler.Machine(point[1:], computeSlopes(spec.Law, source, expr.Consts(magnitudes...), slices.Concat(expr.Consts(box[0][0]), point[1:]))),
	}
	if compiler.Err != nil {
		return nil
	}
	const sampleCount = 4096
	rng, sequence := rand.New(rand.NewPCG(1, 1)), quadrature.Kronecker(1+dims)
	arguments, expected, actual := make([]float64, 1+dims+len(w)), make([]float64, dims), make([]float64, dims)
	var positions [][]float64
	for i := 1; i <= sampleCount; i++ {
		for axis := range box {
			arguments[axis] = box.At(axis, sequence(i, axis))
		}
		for j, magnitude := range magnitudes {
			arguments[1+dims+j] = magnitude * (0.1 + rng.Float64())
		}
		positions = append(positions, slices.Clone(arguments[1:1+dims]))
		b.gradient.Eval(expected, arguments[1:1+dims])
		general.Eval(actual, arguments)
		size := floats.Norm(expected, 2)
		if !guard.Finite(expected...) || !guard.Finite(actual...) || floats.Distance(expected, actual, 2) > 1e-9*size+1e-200 {
			return nil
		}
		b.scale = max(b.scale, size*box.Length(1))
	}
	b.origin = positions[0]
	if b.scale == 0 || !b.isGradient(spec.Domain, positions[:16]) {
		return nil
	}
	return b
}

// isGradient reports whether the slopes integrate to zero around triangles, and to the same
// rise along each line of a periodic axis.
func (b *Bed) isGradient(d quadrature.Domain, positions [][]float64) bool {
	for i := 1; i < len(positions); i++ {
		residual := math.Abs(b.integrate(b.origin, positions[i-1]) + b.integrate(positions[i-1], positions[i]) + b.integrate(positions[i], b.origin))
		for axis := range b.origin {
			if d.Periodic[axis+1] {
				residual += math.Abs(b.measureRiseAt(axis, positions[i]) - b.measureRiseAt(axis, b.origin))
			}
		}
		if !(residual <= 1e-7*b.scale) {
			return false
		}
	}
	return true
}

// MeasureRise returns the rise of the bed across the box along a periodic space axis.
func (b *Bed) MeasureRise(axis int) float64 { return b.measureRiseAt(axis, b.origin) }

// measureRiseAt returns the rise along the line through a position.
func (b *Bed) measureRiseAt(axis int, position []float64) float64 {
	from, to := slices.Clone(position), slices.Clone(position)
	from[axis], to[axis] = b.box[axis+1][0], b.box[axis+1][1]
	return b.integrate(from, to)
}

// integrate returns b(to) − b(from) for distant positions.
func (b *Bed) integrate(from, to []float64) (rise float64) {
	const pieceCount = 512
	for k := range pieceCount {
		rise += b.integratePiece(from, to, float64(k)/pieceCount, float64(k+1)/pieceCount)
	}
	return rise
}

// integratePiece integrates the slope over the part from lo to hi of a segment, to rounding. It is
// adaptive, with the rules of Gander and Gautschi (BIT 40, 2000). Their nodes include the ends, so
// no kink of the bed is missed.
func (b *Bed) integratePiece(from, to []float64, lo, hi float64) float64 {
	inner, outer := 1/math.Sqrt(5), math.Sqrt(2.0/3)
	nodes := [7]float64{-1, -outer, -inner, 0, inner, outer, 1}
	kronrod, lobatto := [7]float64{77, 432, 625, 672, 625, 432, 77}, [7]float64{245, 0, 1225, 0, 1225, 0, 245}
	// Two kinks can cancel in the difference of those rules. This odd rule, which vanishes on quartics, detects them.
	odd := [7]float64{-7, 12 / outer, -5 / inner, 0, 5 / inner, -12 / outer, 7}
	middle, radius := (lo+hi)/2, (hi-lo)/2
	for axis, column := range b.nodes {
		for k := range column {
			column[k] = from[axis] + (middle+radius*nodes[k%7])*(to[axis]-from[axis])
		}
	}
	b.gradient.Run(len(b.nodes[0]), b.slopes, b.nodes)
	var fine, coarse, asymmetry float64
	for axis, column := range b.slopes {
		for k := range nodes {
			if term := column[k] * (to[axis] - from[axis]) * radius / 1470; guard.Finite(term) { // The apex of a cone has no slope.
				fine, coarse, asymmetry = fine+kronrod[k]*term, coarse+lobatto[k]*term, asymmetry+odd[k]*term
			}
		}
	}
	if math.Abs(fine-coarse)+math.Abs(asymmetry) <= 1e-16*b.scale+1e-11*math.Abs(fine) || radius < 1e-15 {
		return fine
	}
	return b.integratePiece(from, to, lo, middle) + b.integratePiece(from, to, middle, hi)
}
