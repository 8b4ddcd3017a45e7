package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/examples/internal/cli"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
	"github.com/weakentropy/weakentropy/weakloss/score"
	"github.com/weakentropy/weakentropy/weakloss/train"
	"github.com/weakentropy/weakentropy/weakloss/viz"
)

// Every method gets the same network and inputs, solver, schedule and steps.
const (
	steps         = 3000
	width, layers = 16, 8
	rate          = 0.02
)

type method struct {
	name  string
	train func(ctx context.Context, e experiment, seed uint64) (weakloss.Predictor, error)
}

func weak(settings weakloss.Settings) func(context.Context, experiment, uint64) (weakloss.Predictor, error) {
	return func(ctx context.Context, e experiment, seed uint64) (weakloss.Predictor, error) {
		solution, err := train.Solve(ctx, e.Problem, &train.Plan{Seed: seed, Width: width, Layers: layers, Loss: settings, Run: runSettings()})
		if err != nil {
			return nil, err
		}
		return solution.Predict, nil
	}
}

func runSettings() train.Settings {
	return train.Settings{Steps: steps, Solver: train.NewSOAP(rate), SkipReport: true}
}

// bestOf tries each baseline and keeps the one closest to the exact solution, an
// advantage that the other methods do not get.
func bestOf(candidates ...pinn) func(context.Context, experiment, uint64) (weakloss.Predictor, error) {
	return func(ctx context.Context, e experiment, seed uint64) (best weakloss.Predictor, _ error) {
		least := math.Inf(1)
		for _, candidate := range candidates {
			model, err := candidate.train(ctx, e.Problem, seed)
			if err != nil {
				return nil, err
			}
			errors, err := score.Errors(e.Problem, model, e.Truth())
			if err != nil {
				return nil, err
			}
			if errors[0].L1 < least {
				best, least = model, errors[0].L1
			}
		}
		return best, nil
	}
}

func withoutEntropy() weakloss.Settings {
	weights := weakloss.DefaultWeights()
	weights.Entropy = 0
	return weakloss.Settings{Weights: weights}
}

// methods compares what the entropy term does alone, so none has a viscosity at expansion shocks.
func methods() []method {
	return []method{
		{"strong PINN", bestOf(pinn{0, 1}, pinn{0, 10}, pinn{0, 100})},
		{"viscous PINN", bestOf(pinn{0.03, 10}, pinn{0.01, 10}, pinn{0.003, 10})},
		{"weak-entropy", weak(weakloss.Settings{NoViscosity: true})},
		{"opposite sign", weak(weakloss.Settings{Sign: entropy.Reversed})},
		{"no entropy", weak(withoutEntropy())},
		{"32 bumps", weak(weakloss.Settings{
			Rule: quadrature.MonteCarlo{}, Tests: testfn.Mean{Family: testfn.Bumps{}},
			EntropyTests: testfn.NonnegativeMean{Family: testfn.Bumps{}}, Penalty: weakloss.Square{}, DataPenalty: weakloss.Square{},
		})},
	}
}

func compare(ctx context.Context, all []experiment, seed uint64) error {
	if err := cli.CheckWritable("burgers-profiles.png"); err != nil {
		return err
	}
	var profiles, diagrams viz.Figure
	fmt.Printf("| Case | Method | %s\n|---|---%s\n", scoreHeader, scoreRule)
	for _, e := range all {
		var models []viz.Solution
		var column viz.Figure
		for _, m := range methods() {
			model, err := m.train(ctx, e, seed)
			if err == nil {
				err = e.printRow(m.name, model)
			}
			if err != nil {
				return err
			}
			models = append(models, viz.Solution{Name: m.name, Predict: model})
			profile, err := e.profile(models[len(models)-1])
			if err != nil {
				return err
			}
			column = append(column, profile...)
		}
		row, err := viz.Diagrams(e.Problem, e.withExact(models...)...)
		if err != nil {
			return err
		}
		profiles, diagrams = viz.Beside(profiles, column), append(diagrams, row...)
	}
	for i, settings := range []weakloss.Settings{{NoViscosity: true}, withoutEntropy()} {
		rarefaction := all[len(all)-1]
		model, err := fromExpansionShock(ctx, rarefaction.Problem, settings, seed)
		if err == nil {
			err = rarefaction.printRow([]string{"weak-entropy", "no entropy"}[i]+", from the jump", model)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(cli.Save(profiles, "burgers-profiles.png"), cli.Save(diagrams, "burgers-diagrams.png"))
}

func (e experiment) printRow(method string, model weakloss.Predictor) error {
	scores, err := e.scores(model)
	if err == nil {
		fmt.Printf("| %s | %s | %s\n", e.name, method, scores)
	}
	return err
}

// fromExpansionShock first trains a network to hold the initial jump still, which is
// a weak solution but not the physical one, and then trains on from there.
func fromExpansionShock(ctx context.Context, p weakloss.Problem, settings weakloss.Settings, seed uint64) (weakloss.Predictor, error) {
	held, fitting := p, withoutEntropy()
	sequence := quadrature.Kronecker(2)
	for i := range 2000 {
		point, state := []float64{p.Domain.At(0, sequence(i, 0)), math.Pow(2*sequence(i, 1)-1, 3)}, []float64{0}
		p.Initial(state, point)
		held.Observations = append(held.Observations, weakloss.Observation{Point: point, Value: state[0]})
	}
	fitting.Weights.Data, fitting.Seed, settings.Seed = 100, seed, seed
	_, fitted, err := trainFrom(ctx, held, fitting, nil)
	if err != nil {
		return nil, err
	}
	model, _, err := trainFrom(ctx, p, settings, fitted)
	return model, err
}

// trainFrom trains a network that starts from the given parameters, if there are any.
func trainFrom(ctx context.Context, p weakloss.Problem, settings weakloss.Settings, start G.Nodes) (weakloss.Predictor, G.Nodes, error) {
	g := G.NewGraph()
	loss, net, err := newNetwork(g, G.Float32, p, &settings)
	if err != nil {
		return nil, nil, err
	}
	for i, param := range start {
		if err := G.Let(net.Params()[i], param.Value()); err != nil {
			return nil, nil, err
		}
	}
	terms, err := loss.Apply(G.Must(net.Forward(loss.Inputs())), weakloss.Raw())
	if err != nil {
		return nil, nil, err
	}
	run := runSettings()
	_, err = train.Run(ctx, train.Job{Loss: loss, Terms: terms, Params: net.Params()}, &run)
	return terms.Predictor(0), net.Params(), err
}

func newNetwork(g *G.ExprGraph, dt tensor.Dtype, p weakloss.Problem, s *weakloss.Settings) (*weakloss.Loss, *nn.MLP, error) {
	loss, err := weakloss.New(g, dt, p, s)
	if err != nil {
		return nil, nil, err
	}
	net, err := nn.NewMLP(g, dt, nn.Config{Inputs: loss.InputMap().Len(), Outputs: 1, Width: width, Layers: layers, Seed: s.Seed})
	return loss, net, err
}
