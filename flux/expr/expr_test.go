package expr_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/diff/fd"
	"pgregory.net/rapid"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/internal/testutil"
)

// formula is one function, as an expression and as plain Go.
type formula struct {
	expr  expr.Expr
	plain func(x []float64) float64
}

// operation keeps its values moderate. The primitives with a kink are combined so
// that they cancel it, as differences cannot measure a slope there.
type operation struct {
	expr  func(a, b expr.Expr) expr.Expr
	plain func(a, b float64) float64
}

func operations() []operation {
	type e = expr.Expr
	return []operation{
		{e.Add, func(a, b float64) float64 { return a + b }},
		{e.Sub, func(a, b float64) float64 { return a - b }},
		{func(a, b e) e { return a.Mul(b.Sin()) }, func(a, b float64) float64 { return a * math.Sin(b) }},
		{func(a, b e) e { return a.Div(b.Sq().Shift(1)) }, func(a, b float64) float64 { return a / (b*b + 1) }},
		{func(a, b e) e { return a.Max(b).Add(a.Min(b)) }, func(a, b float64) float64 { return a + b }},
		{func(a, b e) e { return a.Cos().Max(b.Sq().Shift(2)) }, func(_, b float64) float64 { return b*b + 2 }},
		{func(a, _ e) e { return a.Sq().Shift(1).Sqrt().Neg() }, func(a, _ float64) float64 { return -math.Hypot(a, 1) }},
		{func(a, _ e) e { return a.Cos().Shift(-2).Abs().Log() }, func(a, _ float64) float64 { return math.Log(2 - math.Cos(a)) }},
		{func(a, b e) e { return a.Cos().Exp().Pow(b.Sin()) }, func(a, b float64) float64 { return math.Exp(math.Cos(a) * math.Sin(b)) }},
	}
}

func TestRandomExpressions(t *testing.T) {
	testutil.Check(t, func(t *rapid.T) {
		wrt := append(tape.Vars(2), expr.Param("p", 0))
		pool := []formula{{expr.Const(0), func([]float64) float64 { return 0 }}, {expr.Const(1), func([]float64) float64 { return 1 }}}
		for i, x := range wrt {
			pool = append(pool, formula{x, func(x []float64) float64 { return x[i] }})
		}
		for range rapid.IntRange(0, 8).Draw(t, "operations") {
			op, a, b := rapid.SampledFrom(operations()).Draw(t, "op"), rapid.SampledFrom(pool).Draw(t, "a"), rapid.SampledFrom(pool).Draw(t, "b")
			pool = append(pool, formula{op.expr(a.expr, b.expr), func(x []float64) float64 { return op.plain(a.plain(x), b.plain(x)) }})
		}
		f := pool[len(pool)-1]
		outputs := append(expr.Pullback([]expr.Expr{f.expr}, []expr.Expr{expr.Const(1)}, wrt), f.expr, f.expr)
		program, err := tape.Compile(wrt[:2], outputs)
		require.NoError(t, err)

		const n = 131 // One block and a tail.
		rng := testutil.Rand(rapid.Uint64().Draw(t, "seed"))
		machine, p := program.Machine(), rng.Float64()
		inputs, got, one := [][]float64{testutil.Normal(rng, n), testutil.Normal(rng, n)}, tape.Columns(5, n), make([]float64, 5)
		machine.Set("p", p)
		machine.Run(n, got, inputs)
		for _, i := range []int{0, 77, n - 1} {
			x := []float64{inputs[0][i], inputs[1][i], p}
			want := append(fd.Gradient(nil, f.plain, x, &fd.Settings{Formula: fd.Central}), f.plain(x), f.plain(x))
			machine.Eval(one, x[:2])
			require.InDeltaSlice(t, want, one, 1e-5)
			for k := range one {
				require.InDelta(t, one[k], got[k][i], 1e-11)
			}
		}
	})
}

func TestSecondDerivative(t *testing.T) {
	cube := func(u []expr.Expr) expr.Expr { return u[0].Sq().Mul(u[0]) }
	slope := func(u []expr.Expr) []expr.Expr { return expr.Gradient(cube, u) }
	require.InDelta(t, 12, expr.Jacobian(slope, []expr.Expr{expr.Const(2)})[0][0].Value(), 1e-15)
}

func TestCompileErrors(t *testing.T) {
	x := tape.Vars(2)
	for want, formula := range map[string]expr.Expr{
		"unset":        x[0].Add(expr.Expr{}).Sq(),
		"not an input": x[1],
		"no name":      expr.Param("", 1),
		"finite":       x[0].Scale(math.NaN()),
	} {
		_, err := tape.Compile(x[:1], []expr.Expr{formula})
		require.ErrorContains(t, err, want)
	}
}

func TestValueOfADeepFormula(t *testing.T) {
	x := expr.Param("x", 1)
	for range 200 { // As a tree this has 2²⁰⁰ leaves.
		x = x.Sq()
	}
	require.InDelta(t, 1, x.Value(), 0)
}

func Example() {
	f := func(u []expr.Expr) expr.Expr { return u[0].Sq().Mul(expr.Param("k", 0.5)) }
	u := expr.Consts(3)
	fmt.Println(f(u).Value(), expr.Gradient(f, u)[0].Value())
	// Output: 4.5 3
}
