// Command learnedflux learns the flux of a road, as a network, from synthetic density data.
//
// Densities fix a flux only up to a constant, so the flow at the entrance is given too.
// A network has no entropy pair, so the entropy term is zero. The data take its place:
// they show the physical solution.
package main

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/examples/internal/cli"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
	"github.com/weakentropy/weakentropy/weakloss/reference"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

const light, dense = 0.1, 0.8 // The range of the densities.

// drake is the true law, with the flux ρ·exp(−4ρ²). Training does not see it.
type drake struct{}

func (drake) Flux(u []expr.Expr, _ int) []expr.Expr {
	return []expr.Expr{u[0].Sq().Scale(-4).Exp().Mul(u[0])}
}

func trueFlux(rho float64) float64 { return drake{}.Flux([]expr.Expr{expr.Const(rho)}, 0)[0].Value() }

func main() { cli.Main(run) }

// measured returns a problem with a jam, observations of it, and a rough guess of the law.
func measured() (weakloss.Problem, error) {
	p := weakloss.Problem{
		Law:      drake{},
		Domain:   quadrature.Box{{0, 1}, {-1, 1}},
		Initial:  func(rho, point []float64) { rho[0] = light + (dense-light)*math.Exp(-16*point[1]*point[1]) },
		Boundary: weakloss.Open(),
	}
	truth, err := reference.Predictor(p, 2000)
	if err != nil {
		return p, err
	}
	var points []float64
	for i, sequence := 0, quadrature.Kronecker(2); i < 2000; i++ {
		points = append(points, sequence(i, 0), 2*sequence(i, 1)-1)
	}
	densities, err := truth(points)
	for i, rho := range densities {
		p.Observations = append(p.Observations, weakloss.Observation{Point: points[2*i:][:2], Value: rho})
	}
	p.Law, p.Faces = flux.Traffic{}, map[weakloss.Face]weakloss.Boundary{
		weakloss.XMin: weakloss.Flux(weakloss.Constant(trueFlux(light))),
		weakloss.XMax: weakloss.Unknown(),
	}
	return p, err
}

func run(ctx context.Context) error {
	p, err := measured()
	if err != nil {
		return err
	}
	g := G.NewGraph()
	loss, err := weakloss.New(g, G.Float32, p, nil)
	if err != nil {
		return err
	}
	field, err := nn.NewMLP(g, G.Float32, nn.Config{Inputs: loss.InputMap().Len(), Outputs: 1, Seed: 1})
	if err != nil {
		return err
	}
	law, err := nn.NewMLP(g, G.Float32, nn.Config{Inputs: 1, Outputs: 1, Layers: 2, Seed: 2})
	if err != nil {
		return err
	}
	density := G.Must(loss.Conserved(G.Must(field.Forward(loss.Inputs()))))
	terms, err := loss.Apply(density, weakloss.LearnedFlux(G.Must(law.Forward(density))))
	if err != nil {
		return err
	}
	if _, err := train.Run(ctx, train.Job{Loss: loss, Terms: terms, Params: append(field.Params(), law.Params()...)}, nil); err != nil {
		return err
	}
	return report(law)
}

func report(law *nn.MLP) error {
	weights, err := law.Weights()
	if err != nil {
		return err
	}
	densities := floats.Span(make([]float64, 200), light, dense)
	learned, err := weights.Predict(densities)
	if err != nil {
		return err
	}
	truth := make([]float64, len(densities))
	for i, rho := range densities {
		truth[i] = trueFlux(rho)
	}
	fmt.Printf("flux on densities %g to %g: L2 error %.2f%%, largest error %.2f%% of the peak\n", light, dense,
		100*floats.Distance(learned, truth, 2)/floats.Norm(truth, 2), 100*floats.Distance(learned, truth, math.Inf(1))/floats.Max(truth))
	return nil
}
