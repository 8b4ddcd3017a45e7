package lax_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/lax"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
)

// findInBurgers returns the expansion shocks of a function under Burgers' flux along each of dims axes.
func findInBurgers(t *testing.T, dims int, f func(point []float64) float64) []lax.Shock {
	return findInPowerLaw(t, dims, 2, f)
}

// findInPowerLaw is like findInBurgers for the flux uᵖ/p, where p is the power.
func findInPowerLaw(t *testing.T, dims, power int, f func(point []float64) float64) []lax.Shock {
	variables := tape.Vars(1 + dims)
	speed := expr.Sum(variables[1:]...)
	for range power - 1 {
		speed = speed.Mul(variables[0])
	}
	program, err := tape.Compile(variables, []expr.Expr{speed.Mul(variables[0]).Scale(1 / float64(power)), speed})
	require.NoError(t, err)
	var s quadrature.Sample
	var values []float64
	request := quadrature.Request{Domain: quadrature.Domain{Box: quadrature.Box{{0, 1}, {0, 1}, {0, 1}}[:1+dims]}, Rand: testutil.Rand(1)}
	for range 4 {
		require.NoError(t, quadrature.Tree{Points: 4000 * dims * dims * dims}.Draw(&s, request))
		values = make([]float64, s.Len())
		for p := range values {
			values[p] = f(s.Point(p))
		}
		testutil.Refine(&request, &s, values)
	}
	solution := lax.Solution{Topology: opaque.Get(&s), Columns: [][]float64{values}, Oscillation: opaque.Get(&request).Oscillation, Law: program.Machine()}
	return solution.Find(500, 0.5)
}

func TestExpansionShocksAreFoundWithTheirSpeedAndViolation(t *testing.T) {
	for _, c := range []struct{ speed, violation float64 }{{0, 0.5}, {0.3, 0.2}, {-0.2, 0.01}} {
		shocks := findInBurgers(t, 1, func(p []float64) float64 { return c.speed + math.Copysign(c.violation, p[1]-0.5-c.speed*p[0]) })
		require.Greater(t, len(shocks), 100)
		for _, shock := range shocks {
			require.InDelta(t, c.speed, shock.Velocity[1], 1e-12)
			require.InDelta(t, c.violation, shock.Violation, 1e-12)
			require.InDelta(t, 0.5+c.speed*shock.Point[0], shock.Point[1], 0.02)
		}
	}
}

func TestAdmissibleSolutionsHaveNoExpansionShock(t *testing.T) {
	for name, f := range map[string]func(p []float64) float64{
		"shock": func(p []float64) float64 { return 0.2 - math.Copysign(0.5, p[1]-0.5-0.2*p[0]) },
		"fan":   func(p []float64) float64 { return max(-0.5, min(0.5, (p[1]-0.5)/p[0])) },
		"late fan": func(p []float64) float64 {
			if p[0] <= 0.5 {
				return 0
			}
			return max(-0.3, min(0.3, (p[1]-0.5)/(p[0]-0.5)))
		},
	} {
		require.Empty(t, findInBurgers(t, 1, f), name)
	}
}

// Across the front with the normal (−1, 3), the jump that is admissible rises along x.
func TestObliqueFrontsAreJudgedAlongTheirNormal(t *testing.T) {
	front := func(sign float64) func(p []float64) float64 {
		return func(p []float64) float64 { return sign * math.Copysign(0.5, 3*p[2]-p[1]-1) }
	}
	require.Empty(t, findInBurgers(t, 2, front(-1)))
	require.Greater(t, len(findInBurgers(t, 2, front(1))), 20)
}

// Under the flux u³/3 a shock from 1 is admissible down to −1/2, where a fan attaches to it.
func TestSmallErrorOfAnAttachedShockIsNoViolation(t *testing.T) {
	jumpTo := func(u float64) func(p []float64) float64 {
		return func(p []float64) float64 {
			return (1+u)/2 - math.Copysign((1-u)/2, p[1]-0.3-p[0]*(1+u+u*u)/3)
		}
	}
	require.Empty(t, findInPowerLaw(t, 1, 3, jumpTo(-0.6)))
	require.Greater(t, len(findInPowerLaw(t, 1, 3, jumpTo(-0.9))), 100)
}
