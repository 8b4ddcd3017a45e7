package train_test

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

type state = []float64

// tube has a parameter, and waves that reach a boundary: all that a checkpoint must hold.
func tube() weakloss.Problem {
	jump := weakloss.Jump(0.8, state{1, 0, 1}, state{0.125, 0, 0.1})
	return weakloss.Problem{
		Law: flux.Euler{Gamma: expr.Param("gamma", 1.4)}, Domain: quadrature.Box{{0, 0.4}, {0, 1}}, Initial: jump, Boundary: weakloss.Given(jump),
	}
}

func tiny(run train.Settings) *train.Plan {
	run.SkipReport = true
	return &train.Plan{Width: 4, Layers: 2, Loss: weakloss.Settings{Rule: quadrature.Tree{Points: 1500}}, Run: run}
}

func solve(t require.TestingT, p weakloss.Problem, plan *train.Plan) *train.Solution {
	solution, err := train.Solve(context.Background(), p, plan)
	require.NoError(t, err)
	return solution
}

// The warm-up ends at step 800, and the points are resampled every 32 steps.
const longRun = 900

func TestResumedRunIsIdentical(t *testing.T) {
	expected := solve(t, tube(), tiny(train.Settings{Steps: longRun}))
	for _, stop := range []int{1, 32, 37, 850} {
		path := filepath.Join(t.TempDir(), "run")
		ctx, cancel := context.WithCancel(t.Context())
		partial, err := train.Solve(ctx, tube(), tiny(train.Settings{Steps: longRun, Checkpoint: path, Callback: func(steps int, _ weakloss.Values) error {
			if steps == stop {
				cancel()
			}
			return nil
		}}))
		require.ErrorIs(t, err, context.Canceled)
		require.Len(t, partial.History, stop)
		require.Equal(t, expected, solve(t, tube(), tiny(train.Settings{Steps: longRun, Resume: path})))

		other := tiny(train.Settings{Steps: longRun, Resume: path})
		other.Width++
		_, err = train.Solve(t.Context(), tube(), other)
		require.ErrorContains(t, err, "another model")
	}
}

func TestResultDoesNotDependOnCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	expected := solve(t, tube(), tiny(train.Settings{Steps: longRun}))
	for _, cores := range []int{2, 5} {
		runtime.GOMAXPROCS(cores)
		require.Equal(t, expected, solve(t, tube(), tiny(train.Settings{Steps: longRun})))
	}
}

func TestConcurrentGraphsAreIndependent(t *testing.T) {
	want := solve(t, tube(), tiny(train.Settings{Steps: 70}))
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			got, err := train.Solve(t.Context(), tube(), tiny(train.Settings{Steps: 70}))
			assert.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
	runs.Wait()
}

func TestDivergenceKeepsSoundWeights(t *testing.T) {
	scalar := weakloss.Problem{Law: flux.Burgers{}, Domain: tube().Domain, Initial: weakloss.Jump(0.5, state{1}, state{0}), Boundary: weakloss.Open()}
	for _, p := range []weakloss.Problem{scalar, tube()} {
		for _, rate := range []float64{300, 1e3, 1e60} {
			solution, err := train.Solve(t.Context(), p, tiny(train.Settings{Steps: 300, Solver: train.NewSOAP(rate)}))
			require.ErrorIs(t, err, train.ErrDiverged)
			require.ErrorContains(t, err, "lower the learning rate")
			require.NoError(t, solution.Network.Validate())
			_, err = solution.Predict(state{0.2, 0.5})
			require.NoError(t, err)
		}
	}
}

func TestCallbacksAndEarlyStopping(t *testing.T) {
	stopWith := func(cause error) *train.Plan {
		return tiny(train.Settings{Callback: func(steps int, _ weakloss.Values) error {
			if steps < 3 {
				return nil
			}
			return cause
		}})
	}
	require.Len(t, solve(t, tube(), stopWith(train.ErrStop)).History, 3)
	_, err := train.Solve(t.Context(), tube(), stopWith(errors.ErrUnsupported))
	require.ErrorIs(t, err, errors.ErrUnsupported)

	frozen := tiny(train.Settings{Patience: 10, Rate: func(_, _ int) float64 { return 0 }})
	frozen.Loss.NoWarmUp = true
	frozen.Loss.Rule = quadrature.Grid{Cells: []int{4, 8}}
	require.Len(t, solve(t, tube(), frozen).History, 20)
}

func TestBadSettings(t *testing.T) {
	for want, run := range map[string]train.Settings{
		"out of range":       {Steps: -1},
		"rate is NaN":        {Solver: train.NewAdam(math.NaN())},
		"NewSOAP or NewAdam": {Solver: &train.Solver{Rate: 1}},
		"share is 2":         {Share: func(_, _ int) float64 { return 2 }},
		"schedule panicked":  {Rate: func(_, _ int) float64 { panic("no") }},
		"callback panicked":  {Callback: func(int, weakloss.Values) error { panic("no") }},
		"choose a directory": {Checkpoint: filepath.Join(t.TempDir(), "absent", "run")},
		"reading":            {Resume: filepath.Join(t.TempDir(), "absent")},
	} {
		_, err := train.Solve(t.Context(), tube(), tiny(run))
		require.ErrorContains(t, err, want)
	}
	twice := tiny(train.Settings{Steps: 1, Solver: train.NewAdam(0.01)})
	solve(t, tube(), twice)
	_, err := train.Solve(t.Context(), tube(), twice)
	require.ErrorContains(t, err, "another run")
	_, err = train.Solve(t.Context(), tube(), &train.Plan{Effort: "slow"})
	require.ErrorContains(t, err, "effort")
	_, err = train.Run(t.Context(), train.Job{}, nil)
	require.ErrorContains(t, err, "incomplete")
}

// leastSquares returns the cost |A·W·B − C|² after some steps, with badly conditioned A and B.
func leastSquares(t *testing.T, solver *train.Solver) float64 {
	const steps = 400
	g, rng := G.NewGraph(), testutil.Rand(1)
	matrix := func(deviation float64) *G.Node { return testutil.Input(g, G.Float64, rng, deviation, 6, 6) }
	a, b, w := matrix(1), matrix(1), matrix(0)
	cost := G.Must(G.Sum(G.Must(G.Square(G.Must(G.Mul(G.Must(G.Mul(a, G.Must(G.Sub(w, matrix(1))))), b))))))
	var value G.Value
	G.Read(cost, &value)
	_, err := G.Grad(cost, w)
	require.NoError(t, err)
	machine := G.NewTapeMachine(g, G.BindDualValues(w))
	for step := range steps {
		solver.Rate = 0.1 * train.Cosine(step, steps)
		machine.Reset()
		require.NoError(t, machine.RunAll())
		require.NoError(t, solver.Step([]G.ValueGrad{w}))
	}
	return testutil.Floats(t, value)[0]
}

func TestSOAPUndoesBadConditioning(t *testing.T) {
	adam := leastSquares(t, train.NewAdam(1))
	require.Less(t, adam, 1.0)
	require.Less(t, leastSquares(t, train.NewSOAP(1)), adam/100)
}

func TestNamingTheRuleOfTheEffortChangesNothing(t *testing.T) {
	implicit, explicit := tiny(train.Settings{Steps: 40}), tiny(train.Settings{Steps: 40})
	implicit.Loss.Rule, explicit.Loss.Rule = nil, quadrature.Tree{Points: 16384}
	require.Equal(t, solve(t, tube(), implicit).History, solve(t, tube(), explicit).History)
}

func TestSetUpStopsWhenTheContextEnds(t *testing.T) {
	for _, effort := range []train.Effort{train.Auto, train.Full} {
		ctx, cancel := context.WithCancel(t.Context())
		p, callCount := tube(), 0
		p.Law, p.Initial = flux.Euler{}, func(v, point []float64) {
			callCount++
			cancel()
			tube().Initial(v, point)
		}
		_, err := train.Solve(ctx, p, &train.Plan{Effort: effort})
		require.ErrorIs(t, err, context.Canceled)
		require.Equal(t, 1, callCount)
	}
}
