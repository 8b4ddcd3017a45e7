package main

import (
	"context"
	"math/rand/v2"

	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

// The operator is trained up to the time duration on a period of 2, for data up to maxValue in magnitude.
const duration, maxValue = 0.6, 1.7

// newProblem returns a problem of the family, without its initial data.
func newProblem(domain quadrature.Box) weakloss.Problem {
	return weakloss.Problem{Law: flux.Burgers{}, Domain: domain, Boundary: weakloss.Periodic(), Typical: [][]float64{{-maxValue}, {maxValue}}}
}

// trainOperator trains one network on ever new initial data of some kinds.
func trainOperator(ctx context.Context, kinds []string, stepCount int, seed uint64) (nn.Weights, error) {
	const batchSize, stepsPerBatch = 3, 4
	g, rng, p := G.NewGraph(), rand.New(rand.NewPCG(seed, 0)), newProblem(quadrature.Box{{0, duration}, {-1, 1}})
	sampleBatch := func() (batch []weakloss.Case) {
		for c := range batchSize {
			batch = append(batch, weakloss.Case{Initial: sampleProfile(kinds[c%len(kinds)], rng).setInitial})
		}
		return batch
	}
	p.Batch = sampleBatch()
	loss, err := weakloss.New(g, G.Float32, p, &weakloss.Settings{Rule: quadrature.Tree{Points: 2048, Aspect: 5}, Interval: 2, Seed: seed})
	if err != nil {
		return nn.Weights{}, err
	}
	inputs := G.Must(loss.Cones())
	network, err := nn.NewMLP(g, G.Float32, nn.Config{Inputs: inputs.Shape()[1], Outputs: 1, Width: 32, Layers: 6, Seed: seed})
	if err != nil {
		return nn.Weights{}, err
	}
	terms, err := loss.Apply(G.Must(loss.FromCones(G.Must(network.Forward(inputs)))))
	if err != nil {
		return nn.Weights{}, err
	}
	renewBatch := func(step int, _ weakloss.Values) error {
		if step%stepsPerBatch != 0 {
			return nil
		}
		return loss.SetBatch(sampleBatch())
	}
	if _, err := train.Run(ctx, train.Job{Loss: loss, Terms: terms, Params: network.Params()},
		&train.Settings{Steps: stepCount, Solver: train.NewSOAP(0.01), Share: train.Constant, Callback: renewBatch, SkipReport: true}); err != nil {
		return nn.Weights{}, err
	}
	return network.Weights()
}
