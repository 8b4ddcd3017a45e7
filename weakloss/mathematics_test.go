package weakloss_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
	"github.com/weakentropy/weakentropy/weakloss"
)

func TestConstantsHaveNoLoss(t *testing.T) {
	for dims := 1; dims <= 3; dims++ {
		cells := slices.Repeat([]int{4}, 1+dims)
		for law, u := range map[flux.Law]state{
			flux.Burgers{}: {0}, flux.BuckleyLeverett{}: {0.3}, flux.Euler{}: append(state{2, 0.1, -0.2, 0.3}[:1+dims], 5),
		} {
			p := weakloss.Problem{
				Law: law, Domain: slices.Repeat(quadrature.Box{{1, 2}}, 1+dims), Initial: weakloss.Constant(u...),
				Boundary: weakloss.Periodic(), Faces: map[weakloss.Face]weakloss.Boundary{
					weakloss.XMin: weakloss.Given(weakloss.Constant(u...)), weakloss.XMax: weakloss.Given(weakloss.Constant(u...)),
				},
			}
			for _, s := range []*weakloss.Settings{
				nil, weakloss.Spectral(1, cells...), {Rule: quadrature.Gauss{Cells: cells}, Tests: testfn.Legendre{Degree: 3}},
				{Rule: quadrature.LowDiscrepancy{Points: 500}, Tests: testfn.Bumps{}},
			} {
				result := evaluate(t, p, s, p.Initial)
				require.Less(t, floats.Norm(result.R, math.Inf(1)), 1e-10, "%T in %dD, %+v", law, dims, s)
				require.Less(t, result.Total, 1e-10)
			}
		}
	}
}

// The residual of an exact solution is the error of the quadrature alone, so it
// falls as points are added.
func TestExactSolutionsHaveNoResidual(t *testing.T) {
	for _, c := range []struct {
		law         flux.Law
		left, right state
		bound       float64
	}{
		{flux.Burgers{}, state{1}, state{0}, 2e-5},
		{flux.Burgers{}, state{-1}, state{1}, 2e-5},
		{flux.BuckleyLeverett{}, state{1}, state{0}, 6e-5}, // Kruzhkov's entropies weigh more.
		{flux.ShallowWater{Gravity: expr.Const(1)}, state{1, 0}, state{0, 0}, 2e-5},
		{flux.Euler{}, state{1, 0, 1}, state{0.125, 0, 0.1}, 2e-5},
	} {
		p, solution := riemann(t, c.law, c.left, c.right, 0.4)
		coarse, fine := evaluate(t, p, squares(2048), solution), evaluate(t, p, squares(32768), solution)
		require.Less(t, fine.Weak, coarse.Weak/6, "%+v", c)
		require.Less(t, fine.Weak+fine.Entropy, c.bound, "%+v", c)
		require.Less(t, fine.Boundary, 1e-12, "%+v", c)
	}
}

func TestShockAtWrongSpeedHasResidual(t *testing.T) {
	p, solution := riemann(t, flux.Burgers{}, state{1}, state{0}, 0.45)
	right := evaluate(t, p, squares(65536), solution).Weak
	require.Greater(t, evaluate(t, p, squares(65536), travelling(state{1}, state{0}, 0.6)).Weak, 100*right)
}

// one is the family of the single function φ = 1.
type one struct{}

func (one) Nonnegative()                                 {}
func (one) Capacity(quadrature.Domain, int) (int, error) { return 1, nil }
func (one) Operator(r testfn.Request) (testfn.Operator, error) {
	return testfn.Pointwise(r, []testfn.Function{func(_, _ []float64) float64 { return 1 }})
}

// A standing jump of Burgers' equation from a to −a dissipates u²/2 at the rate 2a³/3.
// The scales are: length 2, speed 1, and 4 for the entropy.
func TestDissipationOfAStandingJump(t *testing.T) {
	for _, a := range []float64{1, -1} {
		p, _ := riemann(t, flux.Burgers{}, state{a}, state{-a}, 0.45)
		s := &weakloss.Settings{Rule: quadrature.Gauss{Cells: []int{2, 2}}, Tests: testfn.NonnegativeMean{Family: one{}}}
		require.InDelta(t, 2*a/3*0.45/2/4, evaluate(t, p, s, p.Initial).S[0], 1e-12)
	}
}

func TestEntropySign(t *testing.T) {
	for _, physical := range []bool{true, false} {
		left, right := state{1}, state{-1}
		if !physical {
			left, right = right, left
		}
		p, _ := riemann(t, flux.Burgers{}, left, right, 0.45)
		for _, sign := range []entropy.Sign{entropy.Physical, entropy.Reversed} {
			result := evaluate(t, p, &weakloss.Settings{Rule: quadrature.Gauss{Cells: []int{16, 64}}, Sign: sign}, p.Initial)
			require.Less(t, floats.Norm(result.R, math.Inf(1)), 1e-14)
			require.Equal(t, physical, floats.Max(result.S) > 0.01)
			require.Equal(t, physical, floats.Min(result.S) > -1e-14)
			if physical == (sign == entropy.Physical) {
				require.Less(t, result.Entropy, 1e-20)
			} else {
				require.Greater(t, result.Entropy, 5e-5)
			}
		}
	}
}

// The square entropy lets the one big shock of Buckley–Leverett pass. The default must not.
func TestNonConvexFluxNeedsKruzhkov(t *testing.T) {
	law := flux.BuckleyLeverett{}
	p, solution := riemann(t, law, state{0.75}, state{0}, 0.5)
	wrong := travelling(state{0.75}, state{0}, 0.75/(0.75*0.75+0.5*0.25*0.25))
	ratio := func(pairs ...entropy.Pair) (worst float64) {
		for seed := range uint64(4) {
			s := squares(32768)
			s.Entropies, s.Seed = pairs, seed
			worst = max(worst, evaluate(t, p, s, wrong).Entropy/evaluate(t, p, s, solution).Entropy)
		}
		return worst
	}
	require.Greater(t, ratio(), 3.0)
	require.Less(t, ratio(entropy.Square{Law: law, Center: 0.4}), 1.5)
}

// For u = −tanh(x/ε) the strong residual u·u_x grows as ε^(−½), and the weak one vanishes.
func TestStrongResidualGrowsAndWeakOneFalls(t *testing.T) {
	p, _ := riemann(t, flux.Burgers{}, state{1}, state{-1}, 0.45)
	var strong, weak []float64
	for _, width := range []float64{0.04, 0.01} {
		profile := func(x []expr.Expr) expr.Expr {
			return expr.Const(2).Div(x[0].Scale(2 / width).Exp().Shift(1)).Shift(-1)
		}
		strong = append(strong, math.Sqrt(quad.Fixed(func(x float64) float64 {
			at := []expr.Expr{expr.Const(x)}
			return profile(at).Mul(expr.Gradient(profile, at)[0]).Sq().Value()
		}, -1, 1, 2000, nil, 0)))
		weak = append(weak, evaluate(t, p, squares(8192), func(u, x []float64) { u[0] = -math.Tanh(x[1] / width) }).Weak)
	}
	require.InDelta(t, 2, strong[1]/strong[0], 1e-6)
	require.Less(t, weak[1], weak[0]/2)
}

// Waves that have left, whatever their strength, must not make the boundary push back.
func TestOutflowIsNotForced(t *testing.T) {
	for _, c := range []struct {
		law         flux.Law
		left, right state
	}{
		{flux.Burgers{}, state{2}, state{-1}},
		{flux.BuckleyLeverett{}, state{1}, state{0}},
		{flux.ShallowWater{Gravity: expr.Const(1)}, state{2, 0}, state{0.5, 0}},
		{flux.Euler{}, state{1, 0, 1}, state{0.125, 0, 0.1}},
		{flux.Euler{}, state{0.445, 0.698, 3.528}, state{0.5, 0, 0.571}},
		{flux.Euler{}, state{1, -1, 0.4}, state{1, 0.5, 0.4}},
		{flux.Euler{}, state{1, 0, 1000}, state{1, 0, 0.01}},
	} {
		p, solution := riemann(t, c.law, c.left, c.right, 3/math.Sqrt(max(1, c.left[len(c.left)-1])))
		s := tree(4096)
		s.DataPenalty = weakloss.Absolute{}
		require.Less(t, evaluate(t, p, s, solution).Boundary, 5e-3, "%+v", c)
	}
	p, _ := riemann(t, flux.Burgers{}, state{1}, state{0}, 1)
	require.Greater(t, evaluate(t, p, nil, weakloss.Constant(0.5)).Boundary, 1e-3, "inflow must be imposed")
}

func TestSourceEntersBothResiduals(t *testing.T) {
	// u = x·e^(−t)/(2 − e^(−t)) solves u_t + u·u_x = −u.
	solution := func(u, p []float64) { u[0] = p[1] / (2*math.Exp(p[0]) - 1) }
	p := weakloss.Problem{Law: flux.Burgers{}, Domain: quadrature.Box{{0, 1}, {-1, 2}}, Initial: solution, Boundary: weakloss.Given(solution)}
	s := &weakloss.Settings{Rule: quadrature.Gauss{Cells: []int{8, 8}, Order: 6}}
	require.Greater(t, evaluate(t, p, s, solution).Weak, 1e-4)
	p.Sources = []flux.Source{func(u, _ []expr.Expr) []expr.Expr { return []expr.Expr{u[0].Neg()} }}
	result := evaluate(t, p, s, solution)
	require.Less(t, floats.Norm(append(result.R, result.S...), math.Inf(1)), 1e-9)
}

func TestLossHasNoUnits(t *testing.T) {
	loss := func(length, time, mass float64) weakloss.Values {
		speed := length / time
		scaled := func(f weakloss.Data) weakloss.Data {
			return func(v, p []float64) {
				f(v, []float64{p[0] / time, p[1] / length})
				floats.Mul(v, state{mass, speed, mass * speed * speed})
			}
		}
		initial := scaled(weakloss.Jump(0.4, state{1, 0, 1}, state{1, 0, 0.1}))
		p := weakloss.Problem{Law: flux.Euler{}, Domain: quadrature.Box{{0, 0.2 * time}, {0, length}}, Initial: initial, Boundary: weakloss.Given(initial)}
		guess := scaled(func(v, p []float64) { copy(v, state{1 + p[0]*p[1], math.Sin(p[1]) / 2, 1 - p[1]/2}) })
		return evaluate(t, p, &weakloss.Settings{Rule: quadrature.Gauss{Cells: []int{8, 32}}}, guess).Values
	}
	want := loss(1, 1, 1)
	for _, units := range []state{{1e6, 1, 1}, {1, 1e-6, 1}, {1, 1, 1e6}, {1e-6, 1e6, 1e-6}} {
		got := loss(units[0], units[1], units[2])
		require.InEpsilonSlice(t, state{want.Weak, want.Entropy, want.Initial, want.Boundary}, state{got.Weak, got.Entropy, got.Initial, got.Boundary}, 1e-6, "%v", units)
	}
}
