// Package upwind finds the flux through a boundary for any hyperbolic system.
//
// With the state U inside and G outside, and F the flux along the outward normal,
//
//	F* = F(U) + P·(F(G) − F(U)) + correction.
//
// P projects on the incoming waves of the Roe matrix of U and G, which gives Roe's
// flux. The correction makes it Godunov's, so that waves of any strength leave
// without a reflection. Both vary slowly, and are held fixed while U moves a little.
// All quantities are scaled so that states and speeds vary by about one.
package upwind

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/tape"
)

const (
	// A jump is weak below this size: Roe's flux is then as good as Godunov's.
	weak = 0.05
	// renewalDistance is how far a state may move before its coefficients are renewed.
	renewalDistance = 0.2
	// solutionBudget is the number of solutions after which points share them twice as readily.
	// That bounds the work where every point has another state.
	solutionBudget = 12
	// Points share the coefficients of a strong jump if their states are this close.
	sharingDistance = 0.005
)

// Riemann is the Riemann problem at a face, whose flux has coefficients.
type Riemann interface {
	// NewTable returns columns for n points, which start with the coefficients.
	NewTable(n int) [][]float64
	NewRenewer() Renewer
}

// Renewer computes coefficients. It is not safe for concurrent use.
type Renewer interface {
	// Set gives a parameter of the law a value.
	Set(name string, value float64)
	// Renew updates a table for the columns of U and then G, and reports whether it may have changed.
	Renew(table, states [][]float64) bool
}

// System is a law along one normal.
type System struct {
	// Godunov enables the correction. It is for an exterior state that does not depend on U.
	Godunov bool

	m                  int
	roe, flux, deficit *tape.Program
}

// NewSystem compiles the flux of m variables. A state is admissible if none of the
// values of positives is negative.
func NewSystem(m int, flux, positives func(u []expr.Expr) []expr.Expr) (*System, error) {
	// The mean of the Jacobian from a to b is a Roe matrix: A·(b − a) = F(b) − F(a).
	var nodes, weights [4]float64
	quad.Legendre{}.FixedLocations(nodes[:], weights[:], 0, 1)
	ends, mean := tape.Vars(2*m), make([]expr.Expr, m*m)
	for k, node := range nodes {
		u := make([]expr.Expr, m)
		for i := range u {
			u[i] = ends[i].Scale(1 - node).Add(ends[m+i].Scale(node))
		}
		for i, entry := range slices.Concat(expr.Jacobian(flux, u)...) {
			mean[i] = mean[i].Or(0).Add(entry.Scale(weights[k]))
		}
	}
	lowest := expr.Const(0)
	for _, value := range positives(ends[:m]) {
		lowest = lowest.Min(value)
	}
	var c tape.Compiler
	system := &System{m: m, roe: c.Program(ends, mean), flux: c.Program(ends[:m], flux(ends[:m])), deficit: c.Program(ends[:m], []expr.Expr{lowest})}
	return system, c.Err
}

// Coefficients returns the number of coefficients per point: P row by row, then
// the correction.
func Coefficients(m int) int { return m*m + m }

// Flux returns F* for the coefficients and the fluxes of the two states.
func Flux(coefficients, inside, outside []expr.Expr) []expr.Expr {
	m := len(inside)
	jump, star := make([]expr.Expr, m), make([]expr.Expr, m)
	for i := range jump {
		jump[i] = outside[i].Sub(inside[i])
	}
	for i := range star {
		star[i] = expr.Sum(inside[i], expr.Dot(coefficients[i*m:][:m], jump), coefficients[m*m+i])
	}
	return star
}

// Solver computes coefficients. It is not safe for concurrent use.
type Solver struct {
	m                  int
	isGodunov          bool
	roe, flux, deficit *tape.Machine
	work               []float64
}

// Solver returns a solver for the system.
func (s *System) Solver() *Solver {
	return &Solver{s.m, s.Godunov, s.roe.Machine(), s.flux.Machine(), s.deficit.Machine(), make([]float64, 64*s.m)}
}

// NewRenewer implements [Riemann].
func (s *System) NewRenewer() Renewer { return s.Solver() }

// Set gives a parameter of the law a value.
func (s *Solver) Set(name string, value float64) {
	for _, machine := range []*tape.Machine{s.roe, s.flux, s.deficit} {
		machine.Set(name, value)
	}
}

// NewTable returns columns for n points: the coefficients, and then the states U and G that
// they were computed for. All coefficients are due.
func (s *System) NewTable(n int) [][]float64 {
	t := tape.Columns(Coefficients(s.m)+2*s.m, n)
	for i := range n {
		t[len(t)-1][i] = math.MaxFloat64
	}
	return t
}

// Renew recomputes the coefficients at the points whose states have moved. The
// states are the columns of U and then G.
func (s *Solver) Renew(t, states [][]float64) (hasChanged bool) {
	m, anchors := s.m, t[Coefficients(s.m):]
	pair := make([]float64, 2*m)
	within := func(point int, distance float64) bool {
		for i, column := range anchors {
			if !(math.Abs(column[point]-pair[i]) <= distance) {
				return false
			}
		}
		return true
	}
	var solved []int
	for point := range anchors[0] {
		for i, column := range states {
			pair[i] = column[point]
		}
		size := max(1, floats.Distance(pair[:m], pair[m:], math.Inf(1))) // A state may leave the range of the data.
		if within(point, size*renewalDistance) || !guard.Finite(pair...) {
			continue
		}
		strong, distance := s.isGodunov && floats.Distance(pair[:m], pair[m:], math.Inf(1)) > weak, weak/2
		if strong {
			distance = sharingDistance
		}
		distance *= size * (1 + math.Pow(float64(len(solved))/solutionBudget, 3))
		if i := slices.IndexFunc(solved, func(other int) bool { return within(other, distance) }); i >= 0 {
			for _, column := range t[:Coefficients(m)] {
				column[point] = column[solved[i]]
			}
		} else {
			for i, value := range s.coefficients(pair[:m], pair[m:], strong) {
				t[i][point] = value
			}
			solved = append(solved, point)
		}
		for i, value := range pair {
			anchors[i][point] = value
		}
	}
	return len(solved) > 0
}

// FindBoundaryState returns the state that stays on the boundary when the two states meet. Where
// the jump is weak or the law undefined within it, that is Roe's or, if that is inadmissible, the outer state.
func (s *Solver) FindBoundaryState(inside, outside []float64) []float64 {
	w := s.waves(inside, outside)
	if floats.Distance(inside, outside, math.Inf(1)) > weak {
		if state, _, ok := s.solveRiemann(inside, outside, w); ok {
			return state
		}
	}
	incoming, jump := s.coefficients(inside, outside, false), floats.SubTo(make([]float64, s.m), outside, inside)
	state := slices.Clone(inside)
	for i := range state {
		state[i] += floats.Dot(incoming[i*s.m:][:s.m], jump)
	}
	if !guard.Finite(state...) || !s.admissible(state) {
		return outside
	}
	return state
}

func (s *Solver) coefficients(inside, outside []float64, strong bool) []float64 {
	m := s.m
	result := make([]float64, Coefficients(m))
	incoming, correction := result[:m*m], result[m*m:]
	w := s.waves(inside, outside)
	for _, f := range w.families() {
		// A family that hardly moves is shared equally between the two sides.
		fraction := min(1, max(0, 0.5-w.speed(f)/distinct))
		floats.AddScaled(incoming, fraction, w.projector(f))
	}
	if !strong {
		return result
	}
	_, star, ok := s.solveRiemann(inside, outside, w)
	if !ok { // The caller then reports a flux that is not finite.
		correction[0] = math.NaN()
		return result
	}
	here := s.fluxOf(inside)
	jump := floats.SubTo(make([]float64, m), s.fluxOf(outside), here)
	for i, value := range star {
		correction[i] = value - here[i] - floats.Dot(incoming[i*m:][:m], jump)
	}
	return result
}

func (s *Solver) fluxOf(u []float64) []float64 {
	f := make([]float64, s.m)
	s.flux.Eval(f, u)
	return f
}

func (s *Solver) admissible(u []float64) bool {
	var deficit [1]float64
	s.deficit.Eval(deficit[:], u)
	return deficit[0] >= 0
}
