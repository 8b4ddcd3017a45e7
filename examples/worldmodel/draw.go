package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/weakentropy/weakentropy/examples/internal/cli"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/reference"
	"github.com/weakentropy/weakentropy/weakloss/viz"
)

// draw draws one rollout of the model above those of the comparison with and without the regulariser.
func (m *model) draw(ctx context.Context, o options) error {
	const cellCount, stepCount = 128, 200
	states, end := m.sampleState(cellCount, 6, rand.New(rand.NewPCG(0, 1))), stepCount*m.stepRatio/cellCount
	p := weakloss.Problem{Law: m.law, Domain: quadrature.Box{{0, end}, {0, 1}}, Initial: lookUp(slices.Clone(states)), Boundary: weakloss.Periodic()}
	if err := m.rollOut(ctx, slices.Clone(states), 1.0/cellCount, end, func(_ float64, l level) error {
		states = append(states, l.primitive...)
		return nil
	}); err != nil {
		return err
	}
	solution, err := reference.Predictor(p, refinement*cellCount)
	if err != nil {
		return err
	}
	rollout, err := drawRollouts(p, viz.Solution{Name: "finite volumes", Predict: solution}, newSolution("no solution data", p, states, stepCount))
	if err != nil {
		return err
	}
	comparison, err := compareRegularizer(ctx, o.seed)
	if err != nil {
		return err
	}
	return cli.Save(append(rollout, comparison...), o.plot)
}

// newSolution returns the primitive variables of the nearest level of a rollout.
func newSolution(name string, p weakloss.Problem, states []float64, stepCount int) viz.Solution {
	size := len(states) / (stepCount + 1)
	return viz.Solution{Name: name, Predict: p.Predictor(func(dst, point []float64) {
		lookUp(states[int(math.Round(p.Domain.Fraction(0, point[0])*float64(stepCount)))*size:][:size])(dst, point)
	})}
}

func drawRollouts(p weakloss.Problem, solutions ...viz.Solution) (viz.Figure, error) {
	diagrams, err := viz.Diagrams(p, solutions[len(solutions)-2:]...)
	if err != nil {
		return nil, err
	}
	profiles, err := viz.Profiles(p, p.Domain[0][1], solutions...)
	return viz.Beside(diagrams, profiles), err
}

// fitResult is a model's trajectories from unseen data, and their error.
type fitResult struct {
	trajectories []trajectory
	l1           float64
}

// fitBoth trains on 16 trajectories with some noise, without and with the loss, and returns the results on 64 others.
func fitBoth(ctx context.Context, noise float64, stepCount int, seed uint64) (unseen []trajectory, results [2]fitResult, err error) {
	rng := rand.New(rand.NewPCG(seed, 1))
	all, err := sampleTrajectories(16+64, rng)
	if err != nil {
		return nil, results, err
	}
	data, unseen := addNoise(all[:16], noise, rng), all[16:]
	var group sync.WaitGroup
	var failures [2]error
	for weight := range results {
		group.Go(func() {
			var model *stepper
			if model, failures[weight] = fit(ctx, data, float32(weight), stepCount, seed); failures[weight] == nil {
				results[weight].trajectories, results[weight].l1, failures[weight] = model.rollOut(unseen)
			}
		})
	}
	group.Wait()
	return unseen, results, cmp.Or(failures[:]...)
}

// compareRegularizer prints the errors on clean and on noisy data, and draws rollouts for the latter.
func compareRegularizer(ctx context.Context, seed uint64) (viz.Figure, error) {
	const stepCount = 2000
	var unseen []trajectory
	var results [2]fitResult
	for _, noise := range []float64{0, 0.05} {
		var err error
		if unseen, results, err = fitBoth(ctx, noise, stepCount, seed); err != nil {
			return nil, err
		}
		fmt.Printf("fit to 16 trajectories with noise %g: held-out L1 error %.2f%% with the data alone, %.2f%% with the loss too\n", noise, 100*results[0].l1, 100*results[1].l1)
	}
	p := weakloss.Problem{Law: flux.Burgers{}, Domain: quadrature.Box{{0, trajectoryLength * timeStep}, {0, 1}}, Initial: lookUp(unseen[0][:gridSize]), Boundary: weakloss.Periodic()}
	return drawRollouts(p, newSolution("true averages", p, unseen[0], trajectoryLength),
		newSolution("noisy data alone", p, results[0].trajectories[0], trajectoryLength),
		newSolution("with the loss", p, results[1].trajectories[0], trajectoryLength))
}
