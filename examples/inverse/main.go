// Command inverse recovers the parameters of three laws from measurements, and then a
// field whose initial data are unknown. The measurements are synthetic.
package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/weakentropy/weakentropy/examples/internal/cases"
	"github.com/weakentropy/weakentropy/examples/internal/cli"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/reference"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

func main() {
	plan := cli.PlanFlags(train.Quick)
	cli.Main(func(ctx context.Context) error {
		for _, part := range []func(context.Context, *train.Plan) error{coefficient, heatRatio, traffic, unknownStart} {
			if err := part(ctx, plan); err != nil {
				return err
			}
		}
		return nil
	})
}

// scaledBurgers has the flux λ·u²/2.
type scaledBurgers struct{ lambda expr.Expr }

func (l scaledBurgers) Flux(u []expr.Expr, _ int) []expr.Expr {
	return []expr.Expr{u[0].Sq().Mul(l.lambda).Scale(0.5)}
}

func coefficient(ctx context.Context, plan *train.Plan) error {
	c, err := cases.Named("moving")
	if err != nil {
		return err
	}
	p := c.Problem
	if p.Observations, err = measure(c.Truth(), scattered(p.Domain, 4000), "u", 0); err != nil {
		return err
	}
	p.Law = scaledBurgers{expr.Param("lambda", 0.3)}
	return recoverParams(ctx, p, plan, map[string]float64{"lambda": 1})
}

func heatRatio(ctx context.Context, plan *train.Plan) error {
	c, err := cases.Named("sod")
	if err != nil {
		return err
	}
	p := c.Problem
	if p.Observations, err = measure(c.Truth(), scattered(p.Domain, 500), "rho", 0); err != nil {
		return err
	}
	p.Law = flux.Euler{Gamma: expr.Param("gamma", 1.8)}
	return recoverParams(ctx, p, plan, map[string]float64{"gamma": 1.4})
}

// traffic has a queue that dissolves, in kilometres, hours and cars per kilometre.
func traffic(ctx context.Context, plan *train.Plan) error {
	p := weakloss.Problem{
		Law:    flux.Traffic{FreeSpeed: expr.Const(100), JamDensity: expr.Const(160)},
		Domain: quadrature.Box{{0, 0.03}, {0, 6}},
		Initial: func(rho, point []float64) {
			if rho[0] = 30; point[1] > 2 && point[1] < 3.5 {
				rho[0] = 140
			}
		},
		Boundary: weakloss.Given(weakloss.Constant(30)),
	}
	truth, err := reference.Predictor(p, 2000)
	if err != nil {
		return err
	}
	var points []float64
	for _, detector := range []float64{1.8, 2.5, 3.2, 3.9, 4.6} {
		for reading := range 100 {
			points = append(points, p.Domain.At(0, float64(reading+1)/100), detector)
		}
	}
	if p.Observations, err = measure(truth, points, "rho", 0.05); err != nil {
		return err
	}
	p.Law = flux.Traffic{FreeSpeed: expr.Param("free speed", 70), JamDensity: expr.Param("jam density", 220)}
	return recoverParams(ctx, p, plan, map[string]float64{"free speed": 100, "jam density": 160})
}

func unknownStart(ctx context.Context, plan *train.Plan) error {
	c, err := cases.Named("sine")
	if err != nil {
		return err
	}
	p := c.Problem
	p.Initial, p.UnknownInitial = nil, true
	if p.Observations, err = measure(c.Truth(), scattered(p.Domain, 400), "u", 0); err != nil {
		return err
	}
	outcome, err := cli.Solve(ctx, p, plan, c.Truth())
	if err == nil {
		outcome.Print("a breaking sine from 400 samples, with no initial data")
	}
	return err
}

func recoverParams(ctx context.Context, p weakloss.Problem, plan *train.Plan, truth map[string]float64) error {
	solution, err := train.Solve(ctx, p, plan)
	if err != nil {
		return err
	}
	params, err := p.Params()
	for _, param := range params {
		got, want := solution.Params[param.Name()], truth[param.Name()]
		fmt.Printf("%s: from %g to %.5g; true %g, error %.2f%%\n", param.Name(), param.Value(), got, want, 100*math.Abs(got/want-1))
	}
	return err
}

func scattered(box quadrature.Box, count int) (points []float64) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range count {
		points = append(points, box.At(0, rng.Float64()), box.At(1, rng.Float64()))
	}
	return points
}

// measure samples the first variable, with Gaussian noise relative to its value.
func measure(truth weakloss.Predictor, points []float64, variable string, noise float64) ([]weakloss.Observation, error) {
	states, err := truth(points)
	if err != nil {
		return nil, err
	}
	rng, observations := rand.New(rand.NewPCG(2, 0)), make([]weakloss.Observation, len(points)/2)
	for i := range observations {
		value := states[i*len(states)/len(observations)] * (1 + noise*rng.NormFloat64())
		observations[i] = weakloss.Observation{Point: points[2*i:][:2], Variable: variable, Value: value}
	}
	return observations, nil
}
