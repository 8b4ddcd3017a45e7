package weakloss_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/score"
)

func diagnose(t *testing.T, p weakloss.Problem, solution weakloss.Data) weakloss.Report {
	t.Helper()
	report, err := weakloss.Diagnose(p, nil, 1<<13, p.Predictor(solution))
	require.NoError(t, err)
	return report
}

func ExampleDiagnose() {
	jump := weakloss.Jump(0, []float64{-1}, []float64{1})
	p := weakloss.Problem{Law: flux.Burgers{}, Domain: quadrature.Box{{0, 1}, {-2, 2}}, Initial: jump, Boundary: weakloss.Given(jump)}
	fan := func(u, point []float64) { u[0] = max(-1, min(1, point[1]/max(point[0], 1e-300))) }
	for _, solution := range []weakloss.Data{fan, jump} {
		report := must(weakloss.Diagnose(p, nil, 1<<14, p.Predictor(solution)))
		fmt.Printf("%.2f %v\n", report.Error, report.Trustworthy())
	}
	// Output:
	// 0.00 true
	// 0.14 false
}

func TestZeroReportDoesNotPass(t *testing.T) {
	require.False(t, weakloss.Report{}.Trustworthy())
	require.Equal(t, "not checked", weakloss.Report{}.String())
}

func TestExactSolutionsPass(t *testing.T) {
	for _, c := range []struct {
		law         flux.Law
		left, right state
	}{
		{flux.Burgers{}, state{1}, state{-1}},
		{flux.Burgers{}, state{3}, state{3}},
		{flux.BuckleyLeverett{}, state{1}, state{0}},
		{flux.ShallowWater{Gravity: expr.Const(1)}, state{1, 0}, state{0, 0}},
		{flux.Euler{}, state{1, 0.5, 1}, state{0.1, 0.5, 1}},
		{flux.Euler{}, state{1, 0, 1}, state{0.1, 0, 1}},
		{flux.Euler{Gamma: expr.Const(5.0 / 3)}, state{1, 1, 1e-6}, state{1, -1, 1e-6}},
	} {
		p, solution := riemann(t, c.law, c.left, c.right, 0.4)
		report := diagnose(t, p, solution)
		require.True(t, report.HasEstimate && report.Trustworthy(), "%+v: %v", c, report)
	}
}

// Whatever the error of a shock's speed or height, the report brackets it and judges it rightly.
func TestEstimateBracketsTheError(t *testing.T) {
	p, solution := riemann(t, flux.Burgers{}, state{1}, state{0}, 1)
	rng := testutil.Rand(1)
	for range 12 {
		size := math.Pow(10, -2.3+2*rng.Float64())
		wrong := travelling(state{1 + size*rng.NormFloat64()/3}, state{0}, 0.5+size*rng.NormFloat64())
		scores, err := score.Errors(p, p.Predictor(wrong), p.Predictor(solution))
		require.NoError(t, err)
		report, expected := diagnose(t, p, wrong), scores[0].Centered
		require.InDelta(t, expected, report.Error, 1.2*report.Uncertainty+0.03*expected, report)
		if expected > 0.021 || expected < 0.016 {
			require.Equal(t, expected < 0.02, report.Trustworthy(), "%g: %v", expected, report)
		}
	}
}

// Each of these has small residuals, or agrees with coarse finite-volume solutions.
func TestLostWavesFail(t *testing.T) {
	wind, water, box := flux.Advection{Velocity: expr.Consts(1)}, flux.ShallowWater{}, quadrature.Box{{0, 1}, {0, 1}}
	newWave := func(ripple float64) weakloss.Data {
		return func(u, p []float64) {
			u[0] = math.Sin(2*math.Pi*(p[1]-p[0])) + ripple*math.Sin(300*math.Pi*(p[1]-p[0]))
		}
	}
	newLake := func(height float64) weakloss.Data {
		return func(v, p []float64) { v[0] = 100 - 90*p[1]*p[1] + height*math.Cos(math.Pi*p[1]) }
	}
	for name, c := range map[string]struct {
		problem  weakloss.Problem
		solution weakloss.Data
	}{
		"ripples in the initial data": {weakloss.Problem{Law: wind, Domain: box, Initial: newWave(0.04), Boundary: weakloss.Periodic()}, newWave(0)},
		"ripples in the inflow":       {weakloss.Problem{Law: wind, Domain: box, Initial: newWave(0), Boundary: weakloss.Given(newWave(0.07))}, newWave(0)},
		"a low wave over a high bed": {weakloss.Problem{
			Law: water, Domain: quadrature.Box{{0, 0.05}, {0, 1}}, Initial: newLake(0.01), Boundary: weakloss.Wall(),
			Sources: []flux.Source{water.Bed(func(x []expr.Expr) expr.Expr { return x[0].Sq().Scale(90) })},
		}, newLake(0)},
	} {
		report := diagnose(t, c.problem, c.solution)
		require.True(t, report.HasEstimate && !report.Trustworthy(), "%s: %v", name, report)
	}
}

func TestLakeAtRestPasses(t *testing.T) {
	water := flux.ShallowWater{}
	lake := func(v, p []float64) { v[0] = max(0, 0.5-p[1]*p[1]) }
	report := diagnose(t, weakloss.Problem{
		Law: water, Sources: []flux.Source{water.Bed(func(x []expr.Expr) expr.Expr { return x[0].Sq() })},
		Domain: quadrature.Box{{0, 2}, {-1, 1}}, Initial: lake, Boundary: weakloss.Wall(),
	}, lake)
	require.True(t, report.Trustworthy(), report)
}

func TestBatchGetsItsWorstCase(t *testing.T) {
	p, solution := riemann(t, flux.Burgers{}, state{1}, state{0}, 1)
	p.Batch = []weakloss.Case{{}, {Initial: weakloss.Constant(0), Boundary: weakloss.Constant(0)}}
	for value, isExact := range map[float64]bool{0: true, 0.1: false} {
		report, err := weakloss.Diagnose(p, nil, 4096, p.Predictor(solution), p.Predictor(weakloss.Constant(value)))
		require.NoError(t, err)
		require.Equal(t, isExact, report.Trustworthy(), report)
	}
}

func TestInverseProblemIsJudgedByResidualsAndObservations(t *testing.T) {
	p, solution := riemann(t, flux.Burgers{}, state{1}, state{0}, 1)
	p.Initial, p.UnknownInitial = nil, true
	p.Observations = []weakloss.Observation{{Point: state{0.5, -0.9}, Value: 1}, {Point: state{0.5, 0.9}, Value: 0}}
	report := diagnose(t, p, solution)
	require.True(t, report.Trustworthy() && !report.HasEstimate, report)
	require.Contains(t, report.String(), "no error estimate")
	require.Contains(t, diagnose(t, p, travelling(state{1}, state{0}, 0.6)).Failure, "the law is not met")

	p.Observations[1].Value = 0.5
	report = diagnose(t, p, solution)
	require.InDelta(t, 0.25, report.Misfit, 1e-12)
	require.Contains(t, report.Failure, "contradicts the observations")
}

// In three dimensions the quadrature's noise at an exact shock is above the limit of the residual.
func TestNoiseOfTheQuadratureIsDiscounted(t *testing.T) {
	newPlane := func(speed float64) weakloss.Data {
		return func(u, p []float64) { weakloss.Jump(1+speed*p[0], state{1}, state{0})(u, state{0, p[1] + p[2] + p[3]}) }
	}
	p := weakloss.Problem{
		Law: flux.Burgers{}, Domain: quadrature.Box{{0, 0.5}, {0, 1}, {0, 1}, {0, 1}}, UnknownInitial: true, Boundary: weakloss.Given(newPlane(1.5)),
		Observations: []weakloss.Observation{{Point: state{0, 0, 0, 0}, Value: 1}},
	}
	for speed, isExact := range map[float64]bool{1.5: true, 2: false} {
		report, err := weakloss.Diagnose(p, nil, 100_000, p.Predictor(newPlane(speed)))
		require.NoError(t, err)
		require.Greater(t, report.Residual, 0.001)
		require.Equal(t, isExact, report.Trustworthy(), report)
	}
}

func TestReportStopsWithItsContext(t *testing.T) {
	p, solution := riemann(t, flux.Burgers{}, state{1}, state{0}, 1)
	// The calls are for the residuals, and last for the points of the comparison.
	for cancellingCall := 1; cancellingCall <= 7; cancellingCall++ {
		ctx, cancel := context.WithCancel(t.Context())
		callCount := 0
		_, err := weakloss.DiagnoseContext(ctx, p, nil, 1000, func(points []float64) ([]float64, error) {
			if callCount++; callCount == cancellingCall {
				cancel()
			}
			return p.Predictor(solution)(points)
		})
		cancel()
		require.ErrorIs(t, err, context.Canceled)
		require.Equal(t, cancellingCall, callCount)
	}
}

func TestNonFiniteModelDoesNotPass(t *testing.T) {
	p, _ := riemann(t, flux.Burgers{}, state{1}, state{0}, 1)
	loss := newLoss(t, G.NewGraph(), G.Float64, p, tree(200))
	report, err := apply(t, loss, G.Must(G.Sqrt(G.Must(G.Slice(loss.Points(), nil, G.S(1)))))).Diagnose()
	require.ErrorIs(t, err, weakloss.ErrNotFinite)
	require.False(t, report.Trustworthy())
}
