package train

import (
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/weakloss"
)

// unknown is a parameter that is learned through a weight w without units: it is
// nominal·eʷ, or w itself if the nominal value is zero.
type unknown struct {
	param         expr.Expr
	array         array.Array
	weight, value *G.Node
}

func newUnknowns(g *G.ExprGraph, p weakloss.Problem) ([]unknown, error) {
	params, err := p.Params()
	unknowns := make([]unknown, len(params))
	for i := 0; err == nil && i < len(params); i++ {
		u := &unknowns[i]
		u.param, u.array = params[i], graph.NewArray(G.Float32, 1)
		u.weight = graph.Input(g, "train.unknown", u.array, 1)
		u.value, err = graph.Apply(u, graph.Spec{Name: u.param.Name(), Shape: u.weight.Shape(), Inputs: G.Nodes{u.weight}})
	}
	return unknowns, err
}

func (u *unknown) of(weight float64) float64 {
	if u.param.Value() == 0 {
		return weight
	}
	return u.param.Value() * math.Exp(weight)
}

func (u *unknown) Forward(output array.Array, inputs []array.Array) error {
	output.Set(0, u.of(inputs[0].At(0)))
	return nil
}

func (u *unknown) Backward(gradients []array.Array, outputGradient array.Array, inputs []array.Array) error {
	slope := 1.0
	if u.param.Value() != 0 {
		slope = u.of(inputs[0].At(0))
	}
	gradients[0].Set(0, slope*outputGradient.At(0))
	return nil
}
