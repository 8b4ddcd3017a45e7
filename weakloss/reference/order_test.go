package reference_test

import (
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/reference"
)

// solveAt returns the solution at low-discrepancy points, and the points.
func solveAt(t require.TestingT, p weakloss.Problem, cells, pointCount int) (states, points []float64) {
	sequence := quadrature.Kronecker(len(p.Domain))
	for i := range pointCount {
		for axis := range p.Domain {
			points = append(points, p.Domain.At(axis, sequence(i, axis)))
		}
	}
	solver, err := reference.Predictor(p, cells)
	require.NoError(t, err)
	states, err = solver(points)
	require.NoError(t, err)
	return states, points
}

// measureError returns the mean absolute error over all variables.
func measureError(t require.TestingT, p weakloss.Problem, cells int, truth weakloss.Data) float64 {
	actual, points := solveAt(t, p, cells, 4000)
	expected, err := p.Predictor(truth)(points)
	require.NoError(t, err)
	return floats.Distance(actual, expected, 1) / float64(len(actual))
}

// manufacture returns the periodic problem whose source makes a primitive state its solution.
func manufacture(law flux.Law, domain quadrature.Box, solution func(point []expr.Expr) []expr.Expr, sources ...flux.Source) (weakloss.Problem, weakloss.Data) {
	truth := func(v, point []float64) {
		for j, value := range solution(expr.Consts(point...)) {
			v[j] = value.Value()
		}
	}
	conserved := func(point []expr.Expr) []expr.Expr { return flux.ToConserved(law, solution(point)) }
	forcing := func(_, point []expr.Expr) []expr.Expr {
		s := flux.Total(sources...)(conserved(point), point)
		for j, row := range expr.Jacobian(conserved, point) {
			s[j] = row[0].Sub(s[j])
		}
		for axis := 1; axis < len(point); axis++ {
			for j, row := range expr.Jacobian(func(p []expr.Expr) []expr.Expr { return law.Flux(conserved(p), axis-1) }, point) {
				s[j] = s[j].Add(row[axis])
			}
		}
		return s
	}
	return weakloss.Problem{Law: law, Domain: domain, Initial: truth, Boundary: weakloss.Periodic(), Sources: append(sources, forcing)}, truth
}

// newWaves returns m positive waves with different phases and directions.
func newWaves(m int) func(point []expr.Expr) []expr.Expr {
	return func(point []expr.Expr) (v []expr.Expr) {
		for j := range m {
			phase := expr.Dot(point, expr.Consts(1, 1, float64(1-j%2*2))[:len(point)]).Scale(2 * math.Pi).Shift(float64(j))
			v = append(v, phase.Sin().Scale(0.15).Shift(1))
		}
		return v
	}
}

func TestConvergenceOrders(t *testing.T) {
	line, square, water := quadrature.Box{{0, 0.3}, {0, 1}}, quadrature.Box{{0, 0.1}, {0, 1}, {0, 1}}, flux.ShallowWater{Gravity: expr.Const(2)}
	bed := water.Bed(func(x []expr.Expr) expr.Expr { return x[0].Scale(2 * math.Pi).Cos().Scale(0.2).Sub(x[0].Scale(0.1)) })
	for name, c := range map[string]struct {
		law        flux.Law
		m          int
		domain     quadrature.Box
		sources    []flux.Source
		isGiven    bool
		cells      int
		order, max float64
	}{
		"scalar":              {flux.Burgers{}, 1, line, nil, false, 64, 3.8, 1.5e-7},
		"gas":                 {flux.Euler{}, 3, line, nil, false, 64, 3.8, 1.5e-7},
		"gas with boundaries": {flux.Euler{}, 3, line, nil, true, 64, 3, 2e-6},
		"bed and friction":    {water, 2, line, []flux.Source{bed, water.Manning(expr.Const(0.5))}, false, 64, 3.8, 1.5e-7},
		"gas in 2D":           {flux.Euler{}, 4, square, nil, false, 24, 3.7, 1e-5},
	} {
		t.Run(name, func(t *testing.T) {
			p, truth := manufacture(c.law, c.domain, newWaves(c.m), c.sources...)
			if c.isGiven {
				p.Boundary = weakloss.Given(truth)
			}
			coarse, fine := measureError(t, p, c.cells, truth), measureError(t, p, 2*c.cells, truth)
			require.Greater(t, math.Log2(coarse/fine), c.order)
			require.Less(t, fine, c.max)
		})
	}
}

func TestAdvectionInThreeDimensions(t *testing.T) {
	truth := func(u, p []float64) { u[0] = math.Sin(2 * math.Pi * (p[1] + p[2] - p[3] - p[0])) }
	p := weakloss.Problem{
		Law: flux.Advection{Velocity: expr.Consts(1, -0.5, -0.5)}, Domain: quadrature.Box{{0, 0.3}, {0, 1}, {0, 1}, {0, 1}},
		Initial: truth, Boundary: weakloss.Periodic(),
	}
	coarse, fine := measureError(t, p, 12, truth), measureError(t, p, 24, truth)
	require.Greater(t, math.Log2(coarse/fine), 3.7)
}

func TestResultDoesNotDependOnCores(t *testing.T) {
	water := flux.ShallowWater{}
	p := weakloss.Problem{
		Law: water, Sources: []flux.Source{water.Manning(expr.Const(0.2))}, Domain: quadrature.Box{{0, 0.3}, {-1, 1}, {-1, 1}},
		Initial: weakloss.Jump(0, state{1, 0, 0.3}, state{0, 0, 0}), Boundary: weakloss.Wall(),
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	expected, _ := solveAt(t, p, 24, 500)
	runtime.GOMAXPROCS(3)
	actual, _ := solveAt(t, p, 24, 500)
	require.Equal(t, expected, actual)
}
