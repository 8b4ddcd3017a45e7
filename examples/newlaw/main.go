// Command newlaw defines a system that the library does not ship, checks its entropy
// pair, and solves it beside a built-in system of the same size.
package main

import (
	"context"
	"fmt"

	"github.com/weakentropy/weakentropy/entropy"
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
		gas := Isothermal{C: expr.Const(1)}
		if err := entropy.Check(gas, gas, 1, []float64{3, 0}, []float64{1, 0.5}, []float64{0.2, -2}); err != nil {
			return err
		}
		fmt.Println("the entropy is convex, and q′ = η′·F′")
		jump := weakloss.Jump(0, []float64{3, 0}, []float64{1, 0})
		for _, law := range []flux.Law{gas, flux.ShallowWater{Gravity: expr.Const(0.5)}} {
			p := weakloss.Problem{Law: law, Domain: quadrature.Box{{0, 0.5}, {-1, 1}}, Initial: jump, Boundary: weakloss.Given(jump)}
			truth, err := reference.Predictor(p, 2000)
			if err != nil {
				return err
			}
			outcome, err := cli.Solve(ctx, p, plan, truth)
			if err != nil {
				return err
			}
			outcome.Print(fmt.Sprintf("%T against finite volumes", law))
		}
		return nil
	})
}
