package train_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

// countSavedSteps returns the length of the history in a checkpoint of a problem.
func countSavedSteps(t *testing.T, p weakloss.Problem, path string) int {
	return len(solve(t, p, tiny(train.Settings{Steps: 1, Resume: path})).History)
}

func TestNewRunKeepsAnEarlierCheckpoint(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run")
	solve(t, tube(), tiny(train.Settings{Steps: 9, Checkpoint: path, CheckpointInterval: 2}))
	solve(t, tube(), tiny(train.Settings{Steps: 2, Checkpoint: path}))
	solve(t, tube(), tiny(train.Settings{Steps: 4, Checkpoint: path, Resume: path}))
	require.Equal(t, []int{4, 9}, []int{countSavedSteps(t, tube(), path), countSavedSteps(t, tube(), path+".1")})
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, entries, 2)
}

func TestDivergedWeightsAreNeverSaved(t *testing.T) {
	const interval = 10
	for _, steps := range []int{2 * interval, 3 * interval} { // The bad step is the last one, or precedes a checkpoint.
		path := filepath.Join(t.TempDir(), "run")
		rates := slices.Repeat([]float64{0.1}, steps)
		rates[2*interval-1] = 1e6
		_, err := train.Solve(t.Context(), tube(), tiny(train.Settings{
			Steps: steps, Checkpoint: path, CheckpointInterval: interval, Rate: func(step, _ int) float64 { return rates[step] },
		}))
		require.ErrorIs(t, err, train.ErrDiverged)
		require.Equal(t, interval, countSavedSteps(t, tube(), path))
	}
}

func TestRunThatFailsSavesItsSteps(t *testing.T) {
	path, p, isAvailable := filepath.Join(t.TempDir(), "run"), tube(), true
	p.Initial = func(v, point []float64) {
		if tube().Initial(v, point); !isAvailable {
			v[0] = math.NaN()
		}
	}
	_, err := train.Solve(t.Context(), p, tiny(train.Settings{Steps: 100, Checkpoint: path, Callback: func(steps int, _ weakloss.Values) error {
		isAvailable = steps < 40
		return nil
	}}))
	require.ErrorContains(t, err, "the initial data")
	require.Equal(t, 64, countSavedSteps(t, tube(), path))
}

func TestBadCheckpointPathIsReportedOnce(t *testing.T) {
	_, err := train.Solve(t.Context(), tube(), tiny(train.Settings{Checkpoint: filepath.Join(t.TempDir(), "absent", "run")}))
	require.ErrorIs(t, err, os.ErrNotExist)
	require.Equal(t, 1, strings.Count(err.Error(), "choose a directory"))
}

func TestSchedulesAreCalledForStepsOfTheRunAlone(t *testing.T) {
	var steps [2][]int
	record := func(i int) train.Schedule {
		return func(step, _ int) float64 {
			steps[i] = append(steps[i], step)
			return 0.5
		}
	}
	solve(t, tube(), tiny(train.Settings{Steps: 3, Rate: record(0), Share: record(1)}))
	require.Equal(t, [2][]int{{0, 1, 2}, {0, 1, 2}}, steps)
}

func TestCheckpointOfAnotherProblemIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run")
	solve(t, tube(), tiny(train.Settings{Steps: 2, Checkpoint: path}))
	for part, change := range map[string]func(*weakloss.Problem){
		"the initial data":      func(p *weakloss.Problem) { p.Initial = weakloss.Jump(0.79, state{1, 0, 1}, state{0.125, 0, 0.1}) },
		"the domain":            func(p *weakloss.Problem) { p.Domain[0][1] += 1e-6 },
		`the parameter "gamma"`: func(p *weakloss.Problem) { p.Law = flux.Euler{Gamma: expr.Param("gamma", 1.41)} },
		"the law":               func(p *weakloss.Problem) { p.Law = flux.Euler{Gamma: expr.Param("gamma", 1.4).Shift(1e-6)} },
		"the boundary at XMax":  func(p *weakloss.Problem) { p.Faces = faces{weakloss.XMax: weakloss.Wall()} },
		"the sources":           func(p *weakloss.Problem) { p.Sources = []flux.Source{func(u, _ []expr.Expr) []expr.Expr { return u }} },
		"the observations": func(p *weakloss.Problem) {
			p.Observations = []weakloss.Observation{{Point: state{0.1, 0.5}, Variable: "p", Value: 1}}
		},
	} {
		p := tube()
		change(&p)
		_, err := train.Solve(t.Context(), p, tiny(train.Settings{Resume: path}))
		require.ErrorContains(t, err, "differs in "+part)
	}
}
