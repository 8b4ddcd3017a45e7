package train_test

import (
	"context"
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/score"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

// newTinyAuto returns a plan of the automatic effort whose networks are too small to cost much.
func newTinyAuto(run train.Settings) *train.Plan {
	return &train.Plan{Seed: 1, Width: 4, Layers: 2, Run: run}
}

// newWaves returns a problem with the given number of waves, which leave and are replaced, and its solution.
func newWaves(count, duration float64) (weakloss.Problem, weakloss.Data) {
	wave := func(u, p []float64) { u[0] = math.Sin(2 * math.Pi * count * (p[1] - p[0])) }
	return weakloss.Problem{
		Law: flux.Advection{Velocity: expr.Consts(1)}, Domain: quadrature.Box{{0, duration}, {0, 1}}, Initial: wave, Boundary: weakloss.Given(wave),
	}, wave
}

func requireAccurate(t *testing.T, p weakloss.Problem, s *train.Solution, truth weakloss.Data) {
	t.Helper()
	scores, err := score.Errors(p, s.Predict, p.Predictor(truth))
	require.NoError(t, err)
	require.True(t, s.Report.Trustworthy(), s.Report)
	require.Less(t, scores[0].Centered, s.Report.Tolerance)

	path := filepath.Join(t.TempDir(), "model")
	require.NoError(t, s.Save(path))
	loaded, err := train.Load(path)
	require.NoError(t, err)
	require.Equal(t, s.Method, loaded.Method)
	points := score.Points(p.Domain)[:2000]
	require.Equal(t, must(s.Predict(points)), must(loaded.Predict(points)))
	_, err = loaded.Predict(state{2 * p.Domain[0][1], 0.5})
	require.ErrorContains(t, err, "not in the domain")
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("trains several networks")
	}
}

func TestAutoStopsAtAnAccurateNetwork(t *testing.T) {
	skipIfShort(t)
	p, truth := riemann(t, flux.Burgers{}, state{1}, state{0}, quadrature.Box{{0, 0.45}, {-1, 1}})
	auto, quick := solve(t, p, newTinyAuto(train.Settings{})), newTinyAuto(train.Settings{})
	quick.Effort = train.Quick
	require.Equal(t, solve(t, p, quick), auto)
	require.Equal(t, train.OneNetwork, auto.Method)
	requireAccurate(t, p, auto, truth)
}

func TestAutoEndsOnABaseSolutionAndSaysSo(t *testing.T) {
	skipIfShort(t)
	p, truth := newWaves(9, 1)
	plan := newTinyAuto(train.Settings{})
	plan.Tolerance = 0.005
	s := solve(t, p, plan)
	require.Equal(t, train.FiniteVolumeBase, s.Method)
	require.Contains(t, s.Report.String(), "finite-volume base solution")
	requireAccurate(t, p, s, truth)

	plan.Effort = train.Quick
	s = solve(t, p, plan)
	require.Equal(t, train.OneNetwork, s.Method)
	require.False(t, s.Report.Trustworthy() || s.Report.FiniteVolumeBase)
}

func TestTimeWindowsResumeBitForBit(t *testing.T) {
	skipIfShort(t)
	p, truth := newWaves(2, 2.5)
	newPlan := func(run train.Settings) *train.Plan {
		plan := newTinyAuto(run)
		plan.Width, plan.Layers, plan.Tolerance = 8, 3, 0.05
		return plan
	}
	expected := solve(t, p, newPlan(train.Settings{}))
	require.Equal(t, train.TimeWindows, expected.Method)
	requireAccurate(t, p, expected, truth)

	path, stop := filepath.Join(t.TempDir(), "run"), len(expected.History)-3000
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	partial, err := train.Solve(ctx, p, newPlan(train.Settings{Checkpoint: path, Callback: func(steps int, _ weakloss.Values) error {
		if steps == stop {
			cancel()
		}
		return nil
	}}))
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, train.OneNetwork, partial.Method, "the best whole solution so far")
	require.Len(t, partial.History, stop)
	require.Equal(t, expected, solve(t, p, newPlan(train.Settings{Resume: path})))

	_, err = train.Solve(t.Context(), p, &train.Plan{Effort: train.Quick, Run: train.Settings{Resume: path}})
	require.ErrorContains(t, err, "of the automatic effort")
}

func TestAutoSolvesASpanTooLongForAnyTree(t *testing.T) {
	p, truth := newWaves(0.02, 200)
	s := solve(t, p, nil)
	require.Empty(t, s.History)
	requireAccurate(t, p, s, truth)
}

// With the source u³ the solution blows up at t = 1/8.
func TestUnverifiedSolutionComesWithErrInaccurate(t *testing.T) {
	skipIfShort(t)
	p := weakloss.Problem{
		Law: flux.Burgers{}, Domain: quadrature.Box{{0, 1}, {0, 1}}, Initial: weakloss.Jump(0.5, state{2}, state{1}), Boundary: weakloss.Periodic(),
		Sources: []flux.Source{func(u, _ []expr.Expr) []expr.Expr { return []expr.Expr{u[0].Sq().Mul(u[0])} }},
	}
	s, err := train.Solve(t.Context(), p, newTinyAuto(train.Settings{}))
	require.ErrorIs(t, err, train.ErrInaccurate)
	require.False(t, s.Report.Trustworthy())
	require.Len(t, at(t, s, 0.5, 0.5), 1)
}

func TestStopEndsTheSearch(t *testing.T) {
	p, _ := newWaves(9, 1)
	s := solve(t, p, newTinyAuto(train.Settings{Callback: func(int, weakloss.Values) error { return train.ErrStop }}))
	require.Len(t, s.History, 1)
	require.False(t, s.Report.Trustworthy())
}

func TestFullEffortResumesItsTimeWindows(t *testing.T) {
	skipIfShort(t)
	const windowSteps = 1440
	p, _ := newWaves(1, 5)
	path := filepath.Join(t.TempDir(), "run")
	solveUntil := func(stop int, run train.Settings) *train.Solution {
		run.Callback = func(steps int, _ weakloss.Values) error {
			if steps == stop {
				return train.ErrStop
			}
			return nil
		}
		return solve(t, p, &train.Plan{Effort: train.Full, Width: 4, Layers: 2, Run: run})
	}
	expected := solveUntil(windowSteps+100, train.Settings{})
	require.Equal(t, train.TimeWindows, expected.Method)
	require.Nil(t, expected.Report)
	require.InDelta(t, -1, at(t, expected, 0.25, 0)[0], 0.05)
	_, err := expected.Predict(state{0.6, 0})
	require.ErrorContains(t, err, "keep t from 0 to 0.5")

	solveUntil(windowSteps+50, train.Settings{Checkpoint: path})
	require.Equal(t, expected, solveUntil(windowSteps+100, train.Settings{Resume: path}))
	_, err = train.Solve(t.Context(), p, &train.Plan{Run: train.Settings{Resume: path}})
	require.ErrorContains(t, err, "of the full effort")
}
