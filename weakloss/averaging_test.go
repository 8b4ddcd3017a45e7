package weakloss_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
)

// For the prediction zero and φ = 1, −R is all the mass that the data and the source bring.
func TestNarrowDataAndSourcesKeepTheirMass(t *testing.T) {
	const width = 0.002
	pulse := func(axis int) weakloss.Data {
		return func(u, point []float64) {
			if math.Abs(point[axis]-0.3137) < width/2 {
				u[0] = 1
			}
		}
	}
	bell := func(z expr.Expr) expr.Expr { return z.Shift(-0.3137).Scale(math.SqrtPi / width).Sq().Neg().Exp() }
	for name, c := range map[string]struct {
		change   func(p *weakloss.Problem)
		expected float64
	}{
		"initial data": {func(p *weakloss.Problem) { p.Initial = pulse(1) }, width},
		"inflow":       {func(p *weakloss.Problem) { p.Boundary = weakloss.Given(pulse(0)) }, width},
		"nonlinear inflow": {func(p *weakloss.Problem) {
			p.Law, p.Boundary = flux.Burgers{}, weakloss.Given(pulse(0))
		}, width / 2},
		"fixed source": {func(p *weakloss.Problem) {
			p.Sources = []flux.Source{func(u, point []expr.Expr) []expr.Expr { return []expr.Expr{bell(point[1]).Mul(u[0].Shift(1))} }}
		}, width},
		"moving source": {func(p *weakloss.Problem) {
			p.Sources = []flux.Source{func(_, point []expr.Expr) []expr.Expr { return []expr.Expr{bell(point[1].Sub(point[0].Scale(0.3)))} }}
		}, width},
	} {
		zero := weakloss.Constant(0)
		p := weakloss.Problem{Law: flux.Advection{Velocity: expr.Consts(1)}, Domain: quadrature.Box{{0, 1}, {0, 1}}, Initial: zero, Boundary: weakloss.Given(zero)}
		c.change(&p)
		loss := newLoss(t, G.NewGraph(), G.Float64, p, &weakloss.Settings{Rule: quadrature.Tree{Points: 1000}, Interval: 1, NoWarmUp: true})
		terms := apply(t, loss, G.Must(G.Mul(G.Must(G.Slice(loss.Points(), nil, G.S(0))), G.NewConstant(0.0))))
		residual := G.Must(terms.WeakResidual(func(_, _ []float64) float64 { return 1 }))
		var masses []float64
		for range 16 {
			masses = append(masses, -testutil.Run(t, residual)[0][0])
			require.NoError(t, loss.Resample())
		}
		masses = masses[6:] // The tree has found the data by then.
		require.InEpsilonSlice(t, slices.Repeat([]float64{c.expected}, len(masses)), masses, 0.3, name)
		require.InEpsilon(t, c.expected, floats.Sum(masses)/float64(len(masses)), 0.04, name)
	}
}

func TestStillWaterHasNoResidual(t *testing.T) {
	water := flux.ShallowWater{}
	bump := func(x []expr.Expr) expr.Expr { return expr.Dot(x, x).Scale(-8).Exp() }
	for name, c := range map[string]struct {
		dims     int
		level    float64
		bed      func(x []expr.Expr) expr.Expr
		settings *weakloss.Settings
	}{
		"reef":   {1, 1.05, bump, tree(1000)},
		"island": {1, 0.6, func(x []expr.Expr) expr.Expr { return x[0].Abs().Scale(-3).Shift(1).Max(expr.Const(0)) }, tree(1000)},
		"grid":   {1, 1.05, bump, &weakloss.Settings{Rule: quadrature.Gauss{Cells: []int{4, 8}}}},
		"plane":  {2, 0.6, bump, tree(4000)},
	} {
		still := func(v, point []float64) { v[0] = max(0, c.level-c.bed(expr.Consts(point[1:]...)).Value()) }
		for _, boundary := range []weakloss.Boundary{weakloss.Wall(), weakloss.Given(still)} {
			p := weakloss.Problem{
				Law: water, Sources: []flux.Source{water.Bed(c.bed), water.Manning(expr.Const(0.03))},
				Domain: quadrature.Box{{0, 0.5}, {-1, 1}, {-1, 1}}[:1+c.dims], Initial: still, Boundary: boundary,
			}
			result, err := weakloss.Evaluate(p, c.settings, p.Predictor(still))
			require.NoError(t, err)
			require.Less(t, floats.Norm(slices.Concat(result.R, result.S), math.Inf(1)), 1e-12, name)
			require.Less(t, result.Total, 1e-20, name)
		}
	}
}
