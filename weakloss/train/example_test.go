package train_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// brief is a small budget, which keeps these examples fast. A nil plan is more accurate.
func brief() *train.Plan {
	return &train.Plan{Loss: weakloss.Settings{Rule: quadrature.Tree{Points: 2000}}, Run: train.Settings{Steps: 1200}}
}

func ExampleSolve() {
	ctx, plan, folder := context.Background(), brief(), must(os.MkdirTemp("", "example"))
	defer func() { check(os.RemoveAll(folder)) }()
	path := filepath.Join(folder, "sod.model")

	tube := weakloss.Jump(0.5, []float64{1, 0, 1}, []float64{0.125, 0, 0.1}) // ρ, u, p
	solution := must(train.Solve(ctx, weakloss.Problem{
		Law: flux.Euler{}, Domain: quadrature.Box{{0, 0.2}, {0, 1}},
		Initial: tube, Boundary: weakloss.Given(tube),
	}, plan))
	check(solution.Save(path))

	model := must(train.Load(path))
	state := must(model.Predict([]float64{0.2, 0.6})) // t, x
	fmt.Printf("%.1f\n", state)
	// Output: [0.4 0.9 0.3]
}

func ExampleSolve_river() {
	water := flux.ShallowWater{}
	problem := weakloss.Problem{
		Law: water, Domain: quadrature.Box{{0, 60}, {0, 200}}, // seconds, metres
		Sources: []flux.Source{
			water.Bed(func(x []expr.Expr) expr.Expr { return x[0].Scale(-0.001) }),
			water.Manning(expr.Const(0.03)),
		},
		Initial: weakloss.Constant(1, 1.054), // h, u
		Faces: map[weakloss.Face]weakloss.Boundary{
			weakloss.XMin: weakloss.Partial(weakloss.Constant(1.054), "hu"),
			weakloss.XMax: weakloss.Partial(weakloss.Constant(1), "h"),
		},
	}
	solution := must(train.Solve(context.Background(), problem, brief()))
	fmt.Printf("%.2f\n", must(solution.Predict([]float64{60, 100})))
	// Output: [1.00 1.05]
}

func ExampleSolve_inverse() {
	ctx, plan := context.Background(), &train.Plan{Effort: train.Quick, Seed: 1}
	problem := weakloss.Problem{
		Law:      flux.Traffic{FreeSpeed: expr.Param("speed", 0.7)}, // a first guess
		Domain:   quadrature.Box{{0, 1}, {-1, 1}},
		Initial:  weakloss.Jump(0, []float64{1}, []float64{0}),
		Boundary: weakloss.Open(),
		Observations: []weakloss.Observation{
			{Point: []float64{1, 0.4}, Variable: "rho", Value: 0.3},
			{Point: []float64{0.5, -0.2}, Variable: "rho", Value: 0.7},
		},
	}
	solution := must(train.Solve(ctx, problem, plan))
	fmt.Printf("%.1f\n", solution.Params["speed"])
	// Output: 1.0
}
