// Command euler2d trains on a Riemann problem with four quadrants of gas, which sends
// out four shocks (configuration 4 of Lax and Liu), and scores the model against the
// finite-volume reference.
package main

import (
	"context"
	"errors"

	"github.com/weakentropy/weakentropy/examples/internal/cli"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/reference"
	"github.com/weakentropy/weakentropy/weakloss/train"
	"github.com/weakentropy/weakentropy/weakloss/viz"
)

const finalTime, picture = 0.25, "euler2d.png"

func main() {
	plan := cli.PlanFlags(train.Quick)
	cli.Main(func(ctx context.Context) error { return run(ctx, plan) })
}

// quadrants gives (ρ, u, v, p).
func quadrants(state, point []float64) {
	const speed = 0.8939
	left, below := point[1] < 0.5, point[2] < 0.5
	if state[0], state[3] = 1.1, 1.1; left != below {
		state[0], state[3] = 0.5065, 0.35
	}
	if left {
		state[1] = speed
	}
	if below {
		state[2] = speed
	}
}

func run(ctx context.Context, plan *train.Plan) error {
	p := weakloss.Problem{
		Law: flux.Euler{}, Domain: quadrature.Box{{0, finalTime}, {0, 1}, {0, 1}}, Initial: quadrants, Boundary: weakloss.Open(),
	}
	truth, err := reference.Predictor(p, 128)
	if err = errors.Join(err, cli.CheckWritable(picture)); err != nil {
		return err
	}
	outcome, err := cli.Solve(ctx, p, plan, truth)
	if err != nil {
		return err
	}
	outcome.Print("four quadrants against finite volumes on 128 × 128 cells")
	figure, err := viz.Fields(p, finalTime, viz.Solution{Name: "reference", Predict: truth}, viz.Solution{Name: "model", Predict: outcome.Predict})
	if err != nil {
		return err
	}
	return cli.Save(figure, picture)
}
