package expr_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/internal/testutil"
)

type function = func(expr.Expr) expr.Expr

// evaluateWithSlope returns f and f′ at x, from the vector kernels.
func evaluateWithSlope(t require.TestingT, f function, x float64) (value, slope float64) {
	const pointCount = 8
	u := tape.Vars(1)
	program, err := tape.Compile(u, []expr.Expr{f(u[0]), expr.Gradient(func(u []expr.Expr) expr.Expr { return f(u[0]) }, u)[0]})
	require.NoError(t, err)
	outputs := tape.Columns(2, pointCount)
	program.Machine().Run(pointCount, outputs, [][]float64{slices.Repeat([]float64{x}, pointCount)})
	return outputs[0][0], outputs[1][0]
}

// listSingularFunctions returns functions with a bounded slope whose parts have a kink, a pole or an overflow.
func listSingularFunctions() []function {
	type e = expr.Expr
	zero, one := expr.Const(0), expr.Const(1)
	return []function{
		func(x e) e { return one.Div(x.Neg().Exp().Shift(1)) },
		func(x e) e { return one.Sub(expr.Const(2).Div(x.Scale(2).Exp().Shift(1))) },
		func(x e) e { return one.Div(x.Sq()).Neg().Exp() },
		func(x e) e { return x.Max(zero).Add(x.Min(zero)) },
		func(x e) e { return zero.Max(x).Add(x.Min(zero)) },
		func(x e) e { return x.Sin().Max(zero).Sqrt().Mul(x.Sin().Sq()) },
		func(x e) e { return x.Sin().Max(zero).Pow(expr.Const(2.5)) },
		func(x e) e { return x.Sin().Abs().Pow(expr.Param("p", 2)) },
		func(x e) e { return x.Sin().Pow(expr.Const(3)) },
		func(x e) e { return x.Sin().Sq().Sq().Sqrt() },
		func(x e) e { return x.Exp().Min(expr.Const(3)).Min(one.Div(x.Abs()).Shift(5)) },
		func(x e) e { return x.Sq().Neg().Exp() },
		func(x e) e { return x.Shift(-1) },
		func(x e) e { return x.Scale(1e-3).Neg() },
	}
}

func TestDerivativesAreFiniteAtKinksZerosAndExtremes(t *testing.T) {
	testutil.Check(t, func(t *rapid.T) {
		stages := rapid.SliceOfN(rapid.SampledFrom(listSingularFunctions()), 1, 3).Draw(t, "functions")
		f := func(x expr.Expr) expr.Expr {
			for _, stage := range stages {
				x = stage(x)
			}
			return x
		}
		const step = 1e-7
		for _, x := range []float64{0, 1, -1, 1e-200, -1e-200, 0.3, 40, -40, 400, -400, 800, -800} {
			_, slope := evaluateWithSlope(t, f, x)
			expected := (f(expr.Const(x+step)).Value() - f(expr.Const(x-step)).Value()) / (2 * step)
			require.InDelta(t, expected, slope, 1e-4, "x = %g", x)
		}
	})
}

// A float32 model does give exactly zero now and then.
func TestClampedRootHasAFiniteSlopeAtItsKink(t *testing.T) {
	for x, expected := range map[float64]float64{-1: 0, 0: 0, 4: 0.25} {
		_, slope := evaluateWithSlope(t, func(x expr.Expr) expr.Expr { return x.Max(expr.Const(0)).Sqrt() }, x)
		require.InDelta(t, expected, slope, 0)
	}
}

func TestPowersHaveTheirValuesAndSlopes(t *testing.T) {
	for _, c := range []struct{ x, p, value, slope float64 }{
		{0, 0, 1, 0}, {0, 1, 0, 1}, {0, 1.5, 0, 0}, {0, 2, 0, 0}, {4, 0.5, 2, 0.25}, {2, 1, 2, 1}, {-2, 3, -8, 12}, {-2, -2, 0.25, 0.25},
	} {
		exponents := []expr.Expr{expr.Const(c.p), expr.Param("p", c.p)}
		if c.x < 0 {
			exponents = exponents[:1]
		}
		for _, p := range exponents {
			value, slope := evaluateWithSlope(t, func(x expr.Expr) expr.Expr { return x.Pow(p) }, c.x)
			require.InDeltaSlice(t, []float64{c.value, c.slope}, []float64{value, slope}, 1e-14, "%+v", c)
		}
	}
	require.True(t, math.IsNaN(expr.Const(-2).Pow(expr.Const(0.5)).Value()))
}
