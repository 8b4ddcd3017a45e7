package reference_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/exact"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/reference"
)

// channel is shallow water as a user would write it, in conserved variables alone.
type channel struct{}

func (channel) Variables(int) []flux.Variable {
	return []flux.Variable{{Name: "h", Positive: true}, {Name: "q", Vector: true}}
}

func (channel) Flux(u []expr.Expr, _ int) []expr.Expr {
	return []expr.Expr{u[1], u[1].Sq().Div(u[0].Max(expr.Const(1e-40))).Add(u[0].Sq().Scale(5))}
}

// hill has a kink at its foot and at its top, which is at the height 1.
func hill(x []expr.Expr) expr.Expr {
	distance := expr.Const(0)
	for _, coordinate := range x {
		distance = distance.Add(coordinate.Shift(-0.137).Abs())
	}
	return distance.Scale(-2).Shift(1).Max(expr.Const(0))
}

func TestLakeStaysAtRest(t *testing.T) {
	water := flux.ShallowWater{}
	ownBed := func(u, p []expr.Expr) []expr.Expr { // The slope of the hill, with no elevation to differentiate.
		offset := p[1].Shift(-0.137)
		return []expr.Expr{expr.Const(0), offset.Sign().Mul(offset.Abs().Less(expr.Const(0.5))).Mul(u[0]).Scale(20)}
	}
	for name, c := range map[string]struct {
		law      flux.Law
		sources  []flux.Source
		dims     int
		surface  float64
		boundary weakloss.Boundary
	}{
		"submerged":     {water, []flux.Source{water.Bed(hill)}, 1, 1.5, weakloss.Open()},
		"island":        {water, []flux.Source{water.Bed(hill), water.Manning(expr.Const(0.03))}, 1, 0.6, weakloss.Periodic()},
		"own law":       {channel{}, []flux.Source{ownBed}, 1, 0.6, weakloss.Given(weakloss.Constant(0.6, 0))},
		"island in 2D":  {water, []flux.Source{water.Bed(hill)}, 2, 0.6, weakloss.Wall()},
		"submerged, 2D": {water, []flux.Source{water.Bed(hill)}, 2, 1.5, weakloss.Partial(weakloss.Constant(1.5), "h")},
	} {
		t.Run(name, func(t *testing.T) {
			depth := func(x []float64) float64 {
				var distance float64
				for _, coordinate := range x {
					distance += math.Abs(coordinate - 0.137)
				}
				return max(0, c.surface-max(0, 1-2*distance))
			}
			states, points := solveAt(t, weakloss.Problem{
				Law: c.law, Sources: c.sources, Domain: quadrature.Box{{0, 2}, {-1, 1}, {-1, 1}}[:1+c.dims], Boundary: c.boundary,
				Initial: func(v, p []float64) { v[0] = depth(p[1:]) },
			}, 37, 1000)
			for i, v := range slices.Collect(slices.Chunk(states, 1+c.dims)) {
				require.Less(t, floats.Norm(v[1:], 2), 1e-12)
				if expected := depth(points[i*(1+c.dims)+1:][:c.dims]); expected > 0.45 {
					require.InDelta(t, expected, v[0], 1e-12)
				}
			}
		})
	}
}

// Where friction balances the pressure, water spreads by h_t = (h^(5/3)·√|h_x|/n)_x. Its front then
// moves as t^(3/8) for a fixed volume.
func TestDryFrontWithFriction(t *testing.T) {
	const count, length = 4000, 12
	water := flux.ShallowWater{}
	solver, err := reference.Predictor(weakloss.Problem{
		Law: water, Sources: []flux.Source{water.Manning(expr.Const(0.3))}, Domain: quadrature.Box{{0, 160}, {0, length}},
		Initial: weakloss.Jump(0.3, state{1, 0}, state{0, 0}), Boundary: weakloss.Wall(),
	}, 300)
	require.NoError(t, err)
	var points, centroids []float64
	for _, time := range []float64{40, 160} {
		for i := range count {
			points = append(points, time, (float64(i)+0.5)*length/count)
		}
	}
	states, err := solver(points)
	require.NoError(t, err)
	for profile := range slices.Chunk(states, 2*count) {
		var volume, moment float64
		for i, v := range slices.Collect(slices.Chunk(profile, 2)) {
			require.GreaterOrEqual(t, v[0], 0.0)
			require.Less(t, math.Abs(v[1]), 0.1)
			volume, moment = volume+v[0]*length/count, moment+v[0]*points[2*i+1]*length/count
		}
		require.InEpsilon(t, 0.3, volume, 1e-3)
		centroids = append(centroids, moment/volume)
	}
	require.InDelta(t, 3.0/8, math.Log(centroids[1]/centroids[0])/math.Log(4), 0.005)
}

// Thacker's plane surface oscillates in a parabolic bowl, with two moving shores.
func TestMovingShores(t *testing.T) {
	water := flux.ShallowWater{Gravity: expr.Const(0.5)}
	truth := func(v, p []float64) { v[0] = max(0, 1-math.Pow(p[1]-0.5*math.Cos(p[0]), 2)) }
	p := weakloss.Problem{
		Law: water, Sources: []flux.Source{water.Bed(func(x []expr.Expr) expr.Expr { return x[0].Sq() })},
		Domain: quadrature.Box{{0, 4 * math.Pi}, {-2, 2}}, Initial: truth, Boundary: weakloss.Wall(),
	}
	require.Less(t, l1(t, p, 400, truth), 1.5e-3)
}

// relaxation is the system of Jin and Xin, u_t + v_x = 0 and v_t + 4·u_x = rate·(u²/2 − v).
type relaxation struct{}

func (relaxation) Variables(int) []flux.Variable { return []flux.Variable{{Name: "u"}, {Name: "v"}} }

func (relaxation) Flux(u []expr.Expr, _ int) []expr.Expr { return []expr.Expr{u[1], u[0].Scale(4)} }

func TestStiffRelaxationReachesItsLimit(t *testing.T) {
	for _, rate := range []float64{1e4, 1e12} {
		p := weakloss.Problem{
			Law: relaxation{}, Domain: quadrature.Box{{0, 1}, {-1, 1}}, Initial: weakloss.Jump(0, state{1, 0}, state{0, 0}), Boundary: weakloss.Open(),
			Sources: []flux.Source{func(u, _ []expr.Expr) []expr.Expr {
				return []expr.Expr{expr.Const(0), u[0].Sq().Scale(0.5).Sub(u[1]).Scale(rate)}
			}},
		}
		shock := func(u, x []float64) { weakloss.Jump(x[0]/2, state{1, 0.5}, state{0, 0})(u, x) }
		require.Less(t, l1(t, p, 400, shock), 0.006, "rate %g", rate)
	}
}

func TestNarrowSourceAndBriefInflowKeepTheirMass(t *testing.T) {
	const width = 1e-4
	p := weakloss.Problem{
		Law: flux.Advection{Velocity: expr.Consts(1)}, Domain: quadrature.Box{{0, 0.4}, {0, 1}}, Initial: weakloss.Constant(0),
		Boundary: weakloss.Given(func(u, p []float64) {
			if p[0] > 0.1 && p[0] < 0.101 {
				u[0] = 50
			}
		}),
		Sources: []flux.Source{func(_, p []expr.Expr) []expr.Expr {
			return []expr.Expr{p[1].Shift(-0.503).Scale(1 / width).Sq().Neg().Exp().Scale(1 / (width * math.SqrtPi))}
		}},
	}
	solver, err := reference.Predictor(p, 100)
	require.NoError(t, err)
	var points []float64
	for i := range 1000 {
		points = append(points, 0.4, (float64(i)+0.5)/1000)
	}
	u, err := solver(points)
	require.NoError(t, err)
	require.InEpsilon(t, 0.05, floats.Sum(u[:450])/1000, 0.03)
	require.InEpsilon(t, 0.4, floats.Sum(u[450:])/1000, 0.002)
}

func TestStrongWavesLeaveWithoutReflection(t *testing.T) {
	for _, states := range [][2]state{{{1, 0, 1}, {0.125, 0, 0.1}}, {{0.445, 0.698, 3.528}, {0.5, 0, 0.571}}, {{1, 1, 1}, {1, -0.8, 1}}} {
		fan, err := exact.Riemann(flux.Euler{}, states[0], states[1])
		require.NoError(t, err)
		jump := weakloss.Jump(0, states[0], states[1])
		solver, err := reference.Predictor(weakloss.Problem{Law: flux.Euler{}, Domain: quadrature.Box{{0, 4}, {-1, 1}}, Initial: jump, Boundary: weakloss.Given(jump)}, 300)
		require.NoError(t, err)
		point, expected := state{4, 0.8}, make(state, 3)
		fan.From(0, 0)(expected, point)
		actual, err := solver(point)
		require.NoError(t, err)
		require.InDeltaSlice(t, expected[1:], actual[1:], 0.003, "%v", states)
	}
}

// Any Riemann problem of a gas, near vacuum or at a high Mach number, stays positive and bounded.
func TestRandomRiemannProblems(t *testing.T) {
	testutil.Check(t, func(t *rapid.T) {
		drawState := func() state {
			exponent := rapid.IntRange(-3, 2)
			return state{math.Pow10(exponent.Draw(t, "rho")), float64(rapid.IntRange(-6, 6).Draw(t, "u")), math.Pow10(exponent.Draw(t, "p"))}
		}
		left, right := drawState(), drawState()
		speed := max(math.Abs(left[1]), math.Abs(right[1])) + math.Sqrt(1.4*max(left[2], right[2])/min(left[0], right[0]))
		states, _ := solveAt(t, weakloss.Problem{
			Law: flux.Euler{}, Domain: quadrature.Box{{0, 1 / speed}, {-1, 1}}, Initial: weakloss.Jump(0, left, right), Boundary: weakloss.Wall(),
		}, 50, 200)
		for v := range slices.Chunk(states, 3) {
			require.True(t, guard.Finite(v...) && v[0] >= 0 && v[2] >= 0, v)
			require.Less(t, math.Abs(v[1]), 6*speed)
		}
	})
}

// Flow that turns supercritical over a crest keeps its discharge and its head, and sheds no noise.
func TestTranscriticalFlowStaysSteady(t *testing.T) {
	// With g = 1 and h·u = 1, the depth 1 − x/2 has the head h + b + 1/(2h²) = 0 on this bed.
	water := flux.ShallowWater{Gravity: expr.Const(1)}
	bed := func(x []expr.Expr) expr.Expr {
		depth := x[0].Scale(-0.5).Shift(1)
		return depth.Add(expr.Const(0.5).Div(depth.Sq())).Neg()
	}
	steady := func(v, p []float64) { v[0], v[1] = 1-p[1]/2, 1/(1-p[1]/2) }
	p := weakloss.Problem{
		Law: water, Sources: []flux.Source{water.Bed(bed)}, Domain: quadrature.Box{{0, 3}, {-0.3, 1.2}}, Initial: steady, Boundary: weakloss.Given(steady),
	}
	require.Less(t, measureError(t, p, 400, steady), 1e-7)
}
