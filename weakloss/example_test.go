package weakloss_test

import (
	"fmt"
	"log"

	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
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

func Example() {
	g, jump := G.NewGraph(), weakloss.Jump(0, []float64{1}, []float64{0})
	loss := must(weakloss.New(g, G.Float32, weakloss.Problem{
		Law: flux.Burgers{}, Domain: quadrature.Box{{0, 1}, {-1, 1}}, // t, x
		Initial: jump, Boundary: weakloss.Given(jump),
	}, nil))
	model := must(nn.NewMLP(g, G.Float32, nn.Config{Inputs: loss.InputMap().Len(), Outputs: 1})) // or yours
	terms := must(loss.Apply(must(model.Forward(loss.Inputs()))))
	must(G.Grad(terms.Total(), model.Params()...))
	machine, solver := G.NewTapeMachine(g, G.BindDualValues(model.Params()...)), train.NewSOAP(0.005)
	for range 500 {
		machine.Reset()
		check(machine.RunAll())
		check(solver.Step(G.NodesToValueGrads(model.Params())))
		check(loss.Resample())
	}

	// At t = 1 the shock is at x = ½.
	u := must(terms.Predictor(0)([]float64{1, 0.45, 1, 0.55}))
	fmt.Println(u[0] > 0.9, u[1] < 0.1)
	// Output: true true
}

// A jump from −1 to 1 that stands still is a weak solution, but it produces entropy.
func ExampleEvaluate() {
	jump := weakloss.Jump(0, []float64{-1}, []float64{1})
	p := weakloss.Problem{Law: flux.Burgers{}, Domain: quadrature.Box{{0, 1}, {-1, 1}}, Initial: jump, Boundary: weakloss.Open()}
	settings := &weakloss.Settings{Rule: quadrature.Gauss{Cells: []int{16, 32}}}
	result := must(weakloss.Evaluate(p, settings, p.Predictor(jump)))
	fmt.Println(result.Weak < 1e-20, result.Entropy > 1e-4)
	// Output: true true
}
