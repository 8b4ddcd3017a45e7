// Command ownmodel adds the loss to a model of stock Gorgonia ops, beside a data loss,
// and trains it in its own loop with the stock Adam solver. Copy this folder to start.
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/score"
)

func main() {
	l1, err := run(3000)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("moving shock: L1 error %.3f%%\n", 100*l1)
}

func run(steps int) (l1 float64, err error) {
	g, model := G.NewGraph(), &network{}
	shock := weakloss.Jump(0, []float64{1}, []float64{0})
	problem := weakloss.Problem{
		Law:      flux.Burgers{},
		Domain:   quadrature.Box{{0, 0.45}, {-1, 1}}, // t, x
		Initial:  shock,
		Boundary: weakloss.Given(shock),
	}
	loss, err := weakloss.New(g, G.Float32, problem, &weakloss.Settings{Rule: quadrature.Tree{Points: 1024}})
	if err != nil {
		return 0, err
	}
	terms, err := loss.Apply(model.forward(loss.Points()))
	if err != nil {
		return 0, err
	}
	cost := G.Must(G.Add(dataLoss(g, model), terms.Total()))

	if _, err := G.Grad(cost, model.params...); err != nil {
		return 0, err
	}
	machine, solver := G.NewTapeMachine(g, G.BindDualValues(model.params...)), G.NewAdamSolver()
	for step := range steps {
		G.WithLearnRate(0.01 * (1 - float64(step)/float64(steps)))(solver)
		machine.Reset()
		if err := machine.RunAll(); err != nil {
			return 0, err
		}
		if err := solver.Step(G.NodesToValueGrads(model.params)); err != nil {
			return 0, err
		}
		if err := loss.Resample(); err != nil {
			return 0, err
		}
	}

	exact := func(u, point []float64) { shock(u, []float64{0, point[1] - point[0]/2}) }
	errors, err := score.Errors(problem, terms.Predictor(0), problem.Predictor(exact))
	if err != nil {
		return 0, err
	}
	return errors[0].L1, nil
}

// dataLoss is the misfit to two measurements far from the shock. Its weight matches
// the size of the other terms, which end near 0.0001.
func dataLoss(g *G.ExprGraph, model *network) *G.Node {
	points, values := matrix(g, "measured at", 2, 2, []float32{0.3, -0.6, 0.3, 0.8}), matrix(g, "measured", 2, 1, []float32{1, 0})
	misfit := G.Must(G.Mean(G.Must(G.Square(G.Must(G.Sub(model.forward(points), values))))))
	return G.Must(G.Mul(misfit, G.NewConstant(float32(0.01))))
}

// matrix returns an input node. Gorgonia needs the names to differ.
func matrix(g *G.ExprGraph, name string, rows, cols int, data []float32) *G.Node {
	return G.NewMatrix(g, G.Float32, G.WithName(name), G.WithShape(rows, cols),
		G.WithValue(tensor.New(tensor.WithShape(rows, cols), tensor.WithBacking(data))))
}

// network is a tanh perceptron, whose weights are made on first use.
type network struct{ params G.Nodes }

func (n *network) forward(x *G.Node) *G.Node {
	sizes, rng := []int{2, 16, 16, 16, 1}, rand.New(rand.NewPCG(1, 1))
	for l, out := range sizes[1:] {
		if in := sizes[l]; len(n.params) == 2*l {
			weights := make([]float32, in*out)
			for i := range weights {
				weights[i] = float32(rng.NormFloat64() / math.Sqrt(float64(in)))
			}
			n.params = append(n.params, matrix(x.Graph(), fmt.Sprint("w", l), in, out, weights),
				matrix(x.Graph(), fmt.Sprint("b", l), 1, out, make([]float32, out)))
		}
		x = G.Must(G.BroadcastAdd(G.Must(G.Mul(x, n.params[2*l])), n.params[2*l+1], nil, []byte{0}))
		if l < len(sizes)-2 {
			x = G.Must(G.Tanh(x))
		}
	}
	return x
}
