package upwind_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary/upwind"
	"github.com/weakentropy/weakentropy/internal/testutil"
)

func TestScalarFluxIsTheExtremumBetweenTheStates(t *testing.T) {
	for name, c := range map[string]struct {
		flux func(u expr.Expr) expr.Expr
		// The extrema lie at the multiples of spacing.
		spacing float64
	}{
		"convex":      {expr.Expr.Sq, 100},
		"kink":        {expr.Expr.Abs, 100},
		"oscillating": {func(u expr.Expr) expr.Expr { return u.Scale(3).Cos() }, math.Pi / 3},
	} {
		scalar, err := upwind.NewScalar(c.flux)
		require.NoError(t, err)
		const count = 200
		rng, table := testutil.Rand(1), scalar.NewTable(count)
		states := [][]float64{testutil.Normal(rng, count), testutil.Normal(rng, count)}
		scalar.NewRenewer().Renew(table, states)
		for i, inside := range states[0] {
			outside := states[1][i]
			candidates := []float64{c.flux(expr.Const(inside)).Value(), c.flux(expr.Const(outside)).Value()}
			for k := math.Ceil(min(inside, outside) / c.spacing); k*c.spacing < max(inside, outside); k++ {
				candidates = append(candidates, c.flux(expr.Const(k*c.spacing)).Value())
			}
			expected := floats.Max(candidates)
			if inside < outside {
				expected = floats.Min(candidates)
			}
			actual := upwind.ComputeScalarFlux(c.flux, expr.Const(inside), expr.Const(outside), expr.Const(table[0][i]))
			require.InDelta(t, expected, actual.Value(), 1e-14, "%s from %v to %v", name, inside, outside)
		}
	}
}
