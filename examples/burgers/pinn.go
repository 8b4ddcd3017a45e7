package main

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

// pinn is the usual physics-informed loss: the mean square of u_t + u·u_x − ν·u_xx at
// random points, plus a weight times the mean square misfit to initial and boundary data.
//
// Gorgonia cannot differentiate a gradient, so the derivatives are central differences
// in float64. Their step is far below the width of any layer that these runs form.
type pinn struct{ viscosity, dataWeight float64 }

const (
	collocation, known = 2048, 512
	step               = 1e-5
)

func (b pinn) train(ctx context.Context, p weakloss.Problem, seed uint64) (weakloss.Predictor, error) {
	g := G.NewGraph()
	loss, net, err := newNetwork(g, G.Float64, p, &weakloss.Settings{Seed: seed}) // The loss lends its input and output maps.
	if err != nil {
		return nil, err
	}
	input := func(name string, rows, cols int) *G.Node {
		return G.NewMatrix(g, G.Float64, G.WithName(name), G.WithShape(rows, cols), G.WithInit(G.Zeroes()))
	}
	var inputs, u G.Nodes // At the centre, later, earlier, right, left, and where u is known.
	for i, name := range []string{"centre", "later", "earlier", "right", "left", "known"} {
		inputs = append(inputs, input(name, []int{collocation, known}[i/5], loss.InputMap().Len()))
		u = append(u, G.Must(loss.Primitive(G.Must(net.Forward(inputs[i])))))
	}
	target := input("target", known, 1)
	if _, err := G.Grad(b.cost(u, target), net.Params()...); err != nil {
		return nil, err
	}
	machine, solver, rng := G.NewTapeMachine(g, G.BindDualValues(net.Params()...)), train.NewSOAP(rate), rand.New(rand.NewPCG(seed, 0))
	for i := 0; i < steps && err == nil; i++ {
		if i%8 == 0 {
			err = draw(p, loss.InputMap(), inputs, target, rng)
		}
		solver.Rate = rate * train.WarmHoldDecay(i, steps)
		machine.Reset()
		err = cmp.Or(err, ctx.Err(), machine.RunAll(), solver.Step(G.NodesToValueGrads(net.Params())))
	}
	if err != nil {
		return nil, err
	}
	model, err := train.NewModel(loss, net)
	return model.Predict, err
}

func (b pinn) cost(u G.Nodes, target *G.Node) *G.Node {
	add := func(x, y *G.Node) *G.Node { return G.Must(G.Add(x, y)) }
	sub := func(x, y *G.Node) *G.Node { return G.Must(G.Sub(x, y)) }
	mul := func(x, y *G.Node) *G.Node { return G.Must(G.HadamardProd(x, y)) }
	meanSquare := func(x *G.Node) *G.Node { return G.Must(G.Mean(G.Must(G.Square(x)))) }
	residual := mul(add(sub(u[1], u[2]), mul(u[0], sub(u[3], u[4]))), G.NewConstant(0.5/step))
	if b.viscosity > 0 {
		residual = sub(residual, mul(sub(sub(u[3], u[0]), sub(u[0], u[4])), G.NewConstant(b.viscosity/step/step)))
	}
	return add(meanSquare(residual), mul(meanSquare(sub(u[5], target)), G.NewConstant(b.dataWeight)))
}

// draw fills the inputs with new random points.
func draw(p weakloss.Problem, encoding *weakloss.InputMap, inputs G.Nodes, target *G.Node, rng *rand.Rand) error {
	random := func(axis int) float64 { return p.Domain.At(axis, 1e-4+(1-2e-4)*rng.Float64()) }
	points, values := make([][]float64, len(inputs)), make([]float64, known)
	for range collocation {
		t, x := random(0), random(1)
		for i, offset := range [][2]float64{{0, 0}, {step, 0}, {-step, 0}, {0, step}, {0, -step}} {
			points[i] = append(points[i], t+offset[0], x+offset[1])
		}
	}
	for i := range values { // No wave reaches the boundary, so it keeps its initial state.
		point := []float64{0, random(1)}
		if i%4 == 0 {
			point = []float64{random(0), p.Domain[1][i/4%2]}
		}
		p.Initial(values[i:i+1], point)
		points[5] = append(points[5], point...)
	}
	let := func(node *G.Node, data []float64) error {
		return G.Let(node, tensor.New(tensor.WithShape(slices.Clone(node.Shape())...), tensor.WithBacking(data)))
	}
	for i, node := range inputs {
		encoded, err := encoding.Encode(points[i])
		if err == nil {
			err = let(node, encoded)
		}
		if err != nil {
			return err
		}
	}
	return let(target, values)
}
