package train

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/checkpoint"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
)

// The files in testdata were written by releases. Every later release must open them,
// so they are never to be written again.
func getFixturePath(name string) string { return filepath.Join("testdata", name) }

// solveFixture has a parameter, upwind coefficients and a refinement indicator.
func solveFixture(run Settings) (*Solution, error) {
	run.Steps, run.SkipReport = cmp.Or(run.Steps, 24), true
	return Solve(context.Background(), weakloss.Problem{
		Law: flux.ShallowWater{Gravity: expr.Param("g", 9.81)}, Domain: quadrature.Box{{0, 0.2}, {0, 1}},
		Initial: weakloss.Jump(0.5, []float64{2, 0}, []float64{1, 0}), Boundary: weakloss.Given(weakloss.Constant(1.5, 0)),
	}, &Plan{Width: 3, Layers: 1, Loss: weakloss.Settings{Rule: quadrature.Tree{Points: 200}, Interval: 8}, Run: run})
}

func TestVersion2CheckpointOpens(t *testing.T) {
	stored, err := checkpoint.Read[checkpoint.Run](getFixturePath("version2-dam.checkpoint"))
	require.NoError(t, err)
	require.Equal(t, []int{19, 19, 2, 3}, []int{stored.SolverSteps, len(stored.History), stored.Sampler.SampleIndex, stored.Sampler.StepCount})
	require.NotEmpty(t, stored.Sampler.Indicator.Oscillation)

	// The release that wrote the file had these values.
	opened, err := solveFixture(Settings{Steps: 19, Resume: getFixturePath("version2-dam.checkpoint")})
	require.NoError(t, err)
	require.InDelta(t, 9.237545596377679, opened.Params["g"], 1e-12)
	require.InDelta(t, 0.03270991577379788, opened.History[18].Weak, 0)
	state, err := opened.Predict([]float64{0.1, 0.3})
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{1.5936861128253217, 0.058335659885677064}, state, 1e-6)

	resumed, err := solveFixture(Settings{Resume: getFixturePath("version2-dam.checkpoint")})
	require.NoError(t, err)
	require.Len(t, resumed.History, 24)
	require.Equal(t, opened.History, resumed.History[:19])
	require.InEpsilon(t, stored.History[18].Initial, resumed.History[19].Initial, 0.1)
}

// solveRing has skip connections, a frame velocity and a period.
func solveRing(run Settings) (*Solution, error) {
	run.SkipReport = true
	return Solve(context.Background(), weakloss.Problem{
		Law: flux.ShallowWater{}, Domain: quadrature.Box{{0, 0.4}, {0, 1}}, Boundary: weakloss.Periodic(),
		Initial: func(v, p []float64) { v[0], v[1] = 1+math.Sin(2*math.Pi*p[1])/4, 0.5 },
	}, &Plan{Width: 3, Layers: 2, Loss: weakloss.Settings{Rule: quadrature.Tree{Points: 200}}, Run: run})
}

// The file holds 12 steps, after which the code that wrote it predicted this state.
func TestVersion2RingCheckpointOpens(t *testing.T) {
	run := Settings{Steps: 12, Resume: getFixturePath("version2-ring.checkpoint"), Solver: NewSOAP(0.02)}
	opened, err := solveRing(run)
	require.NoError(t, err)
	actual, err := opened.Predict([]float64{0.3, 0.6})
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{0.9871426921095722, 0.5702162303847819}, actual, 1e-6)
	for _, m := range run.Solver.params {
		basis := mat.NewDense(m.first.Rows, m.first.Rows, m.sides[0].basis.Data)
		require.InDelta(t, 1, math.Abs(mat.Det(basis)), 1e-12)
	}
	resumed, err := solveRing(Settings{Steps: 100, Resume: run.Resume})
	require.NoError(t, err)
	require.Less(t, resumed.History[99].Initial, 0.7*resumed.History[11].Initial)
}

// This model has a coarser table of initial data, to keep the file small.
func TestVersion2ModelOpens(t *testing.T) {
	model, err := Load(getFixturePath("version2-ring.model"))
	require.NoError(t, err)
	got, err := model.Predict([]float64{0.3, 0.6})
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{0.970509446115145, 0.5548325349933134}, got, 1e-6)
}

func TestSavedModelPredictsTheSame(t *testing.T) {
	solution, err := solveFixture(Settings{})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "model")
	require.NoError(t, solution.Save(path))
	loaded, err := Load(path)
	require.NoError(t, err)
	for _, count := range []int{0, 1, 40_001} {
		var points []float64
		for i, sequence := 0, quadrature.Kronecker(2); i < count; i++ {
			points = append(points, 0.2*sequence(i, 0), sequence(i, 1))
		}
		want, err := solution.Predict(points)
		require.NoError(t, err)
		got, err := loaded.Predict(points)
		require.NoError(t, err)
		require.Len(t, got, 2*count)
		require.Equal(t, want, got)
	}
	_, err = loaded.Predict([]float64{0.3, 0.5})
	require.ErrorContains(t, err, "keep t from 0 to 0.2")
	_, err = (&Model{}).Predict(nil)
	require.Error(t, err)
}
