package train_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/exact"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/score"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

type faces = map[weakloss.Face]weakloss.Boundary

// trained solves a problem with the default settings on a small budget.
func trained(t *testing.T, p weakloss.Problem) *train.Solution {
	t.Helper()
	if testing.Short() {
		t.Skip("trains a network")
	}
	return solve(t, p, &train.Plan{Seed: 1, Loss: weakloss.Settings{Rule: quadrature.Tree{Points: 6000}}, Run: train.Settings{Steps: 1200}})
}

func riemann(t *testing.T, law flux.Law, left, right state, domain quadrature.Box) (weakloss.Problem, weakloss.Data) {
	fan, err := exact.Riemann(law, left, right)
	require.NoError(t, err)
	jump := weakloss.Jump(domain.At(1, 0.5), left, right)
	return weakloss.Problem{Law: law, Domain: domain, Initial: jump, Boundary: weakloss.Given(jump)}, fan.From(domain[0][0], domain.At(1, 0.5))
}

// l1 returns the relative L1 error of the first variable, in percent.
func l1(t *testing.T, p weakloss.Problem, s *train.Solution, truth weakloss.Data) float64 {
	errors, err := score.Errors(p, s.Predict, p.Predictor(truth))
	require.NoError(t, err)
	t.Log(errors, s.Report)
	return 100 * errors[0].L1
}

func at(t *testing.T, s *train.Solution, point ...float64) state {
	values, err := s.Predict(point)
	require.NoError(t, err)
	return values
}

// jumpAt returns the position of the jump of the first variable at the final time.
func jumpAt(t *testing.T, p weakloss.Problem, s *train.Solution, from, to float64) float64 {
	shock, err := score.ShockIn(p, s.Predict, score.Window{Time: p.Domain[0][1], From: from, To: to})
	require.NoError(t, err)
	return shock.Position
}

func TestBurgers(t *testing.T) {
	for _, c := range []struct{ left, right, bound float64 }{{1, -1, 0.1}, {1, 0, 0.03}, {-1, 1, 0.13}} {
		p, truth := riemann(t, flux.Burgers{}, state{c.left}, state{c.right}, quadrature.Box{{0, 0.45}, {-1, 1}})
		s := trained(t, p)
		require.Less(t, l1(t, p, s, truth), c.bound)
		require.True(t, s.Report.Trustworthy(), s.Report)
		require.False(t, solve(t, p, &train.Plan{Run: train.Settings{Steps: 5}}).Report.Trustworthy())
	}
}

func TestDamInAnyUnits(t *testing.T) {
	var errors []float64
	var earlyStates []state
	for _, units := range [][2]float64{{1, 1}, {1000, 1.0 / 60}, {1e-6, 1e6}} {
		metre, second := units[0], units[1]
		law := flux.ShallowWater{Gravity: expr.Const(9.81 * metre / second / second)}
		p, truth := riemann(t, law, state{0.005 * metre, 0}, state{0.001 * metre, 0}, quadrature.Box{{0, 6 * second}, {0, 10 * metre}})
		s := trained(t, p)
		require.InEpsilonSlice(t, state{0.00253936 * metre, 0.127280 * metre / second}, at(t, s, 6*second, 5.6*metre), 0.01)
		require.InEpsilon(t, 6.25978*metre, jumpAt(t, p, s, 5.6*metre, 7*metre), 0.001)
		errors = append(errors, l1(t, p, s, truth))
		early := at(t, solve(t, p, tiny(train.Settings{Steps: 70, Solver: train.NewAdam(0.01)})), 3*second, 5.3*metre)
		earlyStates = append(earlyStates, state{early[0] / metre, early[1] * second / metre})
	}
	// Training amplifies differences in rounding, so only a short run repeats closely.
	for i := range errors {
		require.Less(t, errors[i], 0.06)
		require.InEpsilonSlice(t, earlyStates[0], earlyStates[i], 1e-5)
	}
}

func TestLargeOffsets(t *testing.T) {
	const offset = 1e6
	law := flux.Advection{Velocity: expr.Consts(-0.5)}
	p, _ := riemann(t, law, state{offset + 1}, state{offset}, quadrature.Box{{offset, offset + 1}, {offset - 1, offset + 1}})
	s := trained(t, p)
	require.InDelta(t, offset-0.5, jumpAt(t, p, s, offset-1, offset), 0.002)
	require.InDelta(t, offset+1, at(t, s, offset+1, offset-0.8)[0], 0.002)
}

func TestShockTubes(t *testing.T) {
	for _, c := range []struct {
		left, right                 state
		time, contact, shock, bound float64
	}{
		{state{1, 0, 1}, state{0.125, 0, 0.1}, 0.2, 0.68549, 0.85043, 0.5},
		{state{1, 0, 1000}, state{1, 0, 0.01}, 0.012, 0.73517, 0.78221, 6},
		{state{0.445, 0.698, 3.528}, state{0.5, 0, 0.571}, 0.13, 0.69873, 0.82231, 2},
	} {
		p, truth := riemann(t, flux.Euler{}, c.left, c.right, quadrature.Box{{0, c.time}, {0, 1}})
		s, between := trained(t, p), (c.contact+c.shock)/2
		require.Less(t, l1(t, p, s, truth), c.bound)
		require.InDelta(t, c.contact, jumpAt(t, p, s, 0.6, between), 0.01)
		require.InDelta(t, c.shock, jumpAt(t, p, s, between, 0.95), 0.003)
	}
}

func TestWavesLeave(t *testing.T) {
	p, truth := riemann(t, flux.Euler{}, state{1, 0, 1}, state{0.125, 0, 0.1}, quadrature.Box{{0, 0.8}, {0, 1}})
	for _, boundary := range []weakloss.Boundary{p.Boundary, weakloss.Open()} {
		p.Boundary = boundary
		require.Less(t, l1(t, p, trained(t, p), truth), 1.5)
	}
}

// A network that cannot follow a wave settles for none, with an error of 100%.
func TestWavesSurviveThreeRounds(t *testing.T) {
	ring := quadrature.Box{{0, 3}, {0, 1}}
	travelling := func(u, p []float64) { u[0] = math.Sin(2 * math.Pi * (p[1] - p[0])) }
	p := weakloss.Problem{Law: flux.Advection{Velocity: expr.Consts(1)}, Domain: ring, Initial: travelling, Boundary: weakloss.Periodic()}
	require.Less(t, l1(t, p, trained(t, p), travelling), 2.0)

	const height = 1e-3 // So low a wave is linear.
	p.Law, p.Initial = flux.ShallowWater{Gravity: expr.Const(1)}, func(v, p []float64) { v[0] = 1 + height*math.Sin(2*math.Pi*p[1]) }
	s := trained(t, p)
	require.InDelta(t, 1-height, at(t, s, 2.5, 0.25)[0], height/5)
	require.InDelta(t, 1+height, at(t, s, 3, 0.25)[0], height/5)
}

func TestRiverWithFriction(t *testing.T) {
	const steady, time = 1.054093, 200
	water := flux.ShallowWater{}
	sources := []flux.Source{water.Bed(func(x []expr.Expr) expr.Expr { return x[0].Scale(-0.001) }), water.Manning(expr.Const(0.03))}
	for start, want := range map[float64]float64{steady: steady, 0.4183: steady * math.Tanh(0.00981*time/steady+math.Atanh(0.4183/steady))} {
		s := trained(t, weakloss.Problem{
			Law: water, Sources: sources, Domain: quadrature.Box{{0, time}, {0, 100}}, Initial: weakloss.Constant(1, start), Boundary: weakloss.Periodic(),
		})
		require.InEpsilonSlice(t, state{1, want}, at(t, s, time, 30), 0.002)
	}
}

func TestFlowOverABump(t *testing.T) {
	water := flux.ShallowWater{}
	bed := func(x []expr.Expr) expr.Expr { return x[0].Sq().Neg().Exp().Scale(0.2) }
	flow := func(discharge float64) weakloss.Data {
		return func(v, p []float64) {
			v[0] = 2 - bed(expr.Consts(p[1])).Value()
			v[1] = discharge / v[0]
		}
	}
	p := weakloss.Problem{
		Law: water, Sources: []flux.Source{water.Bed(bed)}, Domain: quadrature.Box{{0, 3}, {-4, 4}}, Initial: flow(0), Boundary: weakloss.Wall(),
	}
	require.InDeltaSlice(t, state{1.8, 0}, at(t, trained(t, p), 3, 0), 0.002, "a lake at rest")

	p.Domain[0][1], p.Initial = 15, flow(4.42)
	p.Faces = faces{weakloss.XMin: weakloss.Partial(weakloss.Constant(4.42), "hu"), weakloss.XMax: weakloss.Partial(weakloss.Constant(2), "h")}
	require.InEpsilon(t, 1.707347, at(t, solve(t, p, &train.Plan{Effort: train.Quick}), 15, 0)[0], 0.01)
}

type quadratic struct{ a, b expr.Expr }

func (q quadratic) Flux(u []expr.Expr, _ int) []expr.Expr {
	return []expr.Expr{u[0].Sq().Mul(q.a).Add(u[0].Mul(q.b))}
}

func TestOwnFluxConserves(t *testing.T) {
	p, _ := riemann(t, quadratic{expr.Const(0.375), expr.Const(0.1)}, state{1}, state{0}, quadrature.Box{{0, 2}, {-4, 4}})
	p.Faces = faces{weakloss.XMin: weakloss.Flux(weakloss.Constant(0.475))}
	s, mass := trained(t, p), 0.0
	for i := range 4000 {
		mass += at(t, s, 2, -4+(float64(i)+0.5)/500)[0] / 500
	}
	require.InDelta(t, 0.95, jumpAt(t, p, s, -4, 4), 0.004)
	require.InDelta(t, 4.95, mass, 0.004)
}

func TestWallReflects(t *testing.T) {
	inflow := weakloss.Constant(1, 1, 1)
	p := weakloss.Problem{
		Law: flux.Euler{}, Domain: quadrature.Box{{0, 0.5}, {0, 1}}, Initial: inflow,
		Faces: faces{weakloss.XMin: weakloss.Given(inflow), weakloss.XMax: weakloss.Wall()},
	}
	s := trained(t, p)
	require.InDeltaSlice(t, state{2.079156, 0, 2.926650}, at(t, s, 0.5, 0.8), 0.01)
	require.InDelta(t, 1-0.5*0.926650, jumpAt(t, p, s, 0.1, 0.8), 0.002)
}

func TestFrontsInTwoAndThreeDimensions(t *testing.T) {
	for dims, bound := range map[int]float64{2: 3, 3: 7.5} {
		front := func(u, p []float64) {
			if floats.Sum(p[1:]) < float64(dims)*(0.25+p[0]/2) {
				u[0] = 1
			}
		}
		p := weakloss.Problem{
			Law: flux.Burgers{}, Domain: quadrature.Box{{0, 0.5}, {0, 1}, {0, 1}, {0, 1}}[:1+dims], Initial: front, Boundary: weakloss.Given(front),
		}
		s := trained(t, p)
		require.Less(t, l1(t, p, s, front), bound)
		require.True(t, s.Report.Trustworthy(), s.Report)
		require.False(t, solve(t, p, &train.Plan{Run: train.Settings{Steps: 20}}).Report.Trustworthy())
	}
}

func TestRecoversACoefficient(t *testing.T) {
	p, truth := riemann(t, flux.Burgers{}, state{1}, state{0}, quadrature.Box{{0, 1}, {-1, 1}})
	p.Law = quadratic{expr.Param("lambda", 0.3).Scale(0.5), expr.Const(0)}
	for i, sequence := 0, quadrature.Kronecker(2); i < 1000; i++ {
		point, u := state{sequence(i, 0), 2*sequence(i, 1) - 1}, state{0}
		truth(u, point)
		p.Observations = append(p.Observations, weakloss.Observation{Point: point, Value: u[0]})
	}
	s := trained(t, p)
	require.InDelta(t, 1, s.Params["lambda"], 0.01)
	require.True(t, s.Report.Trustworthy(), "the check must use the learned value: %v", s.Report)
}

// In units of the final range the data are nearly zero, which is a solution too.
func TestLogisticGrowthFromSmallData(t *testing.T) {
	growth := func(u, p []float64) { u[0] = 1 / (1 + 500*math.Exp(math.Cos(2*math.Pi*(p[1]-p[0]))-12*p[0])) }
	p := weakloss.Problem{
		Law: flux.Advection{Velocity: expr.Consts(1)}, Domain: quadrature.Box{{0, 1}, {0, 1}}, Initial: growth, Boundary: weakloss.Periodic(),
		Sources: []flux.Source{func(u, _ []expr.Expr) []expr.Expr { return []expr.Expr{u[0].Sub(u[0].Sq()).Scale(12)} }},
	}
	require.Less(t, l1(t, p, trained(t, p), growth), 0.3)
}
