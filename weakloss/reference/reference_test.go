package reference_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/exact"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/reference"
	"github.com/weakentropy/weakentropy/weakloss/score"
)

type state = []float64

func l1(t *testing.T, p weakloss.Problem, cells int, truth weakloss.Data) float64 {
	solver, err := reference.Predictor(p, cells)
	require.NoError(t, err)
	errors, err := score.Errors(p, solver, p.Predictor(truth))
	require.NoError(t, err)
	return errors[0].L1
}

func TestRiemannProblemsConverge(t *testing.T) {
	for law, states := range map[flux.Law][2]state{
		flux.BuckleyLeverett{}:                    {{1}, {0}},
		flux.Burgers{}:                            {{-1}, {3}},
		flux.ShallowWater{Gravity: expr.Const(1)}: {{1, 0}, {0, 0}},
		flux.Euler{}:                              {{1, 0, 1}, {0.125, 0, 0.1}},
	} {
		fan, err := exact.Riemann(law, states[0], states[1])
		require.NoError(t, err)
		jump := weakloss.Jump(0, states[0], states[1])
		p := weakloss.Problem{Law: law, Domain: quadrature.Box{{0, 0.45}, {-1, 1}}, Initial: jump, Boundary: weakloss.Given(jump)}
		fine := l1(t, p, 800, fan.From(0, 0))
		require.Less(t, fine, 0.003, "%T", law)
		require.Less(t, fine, l1(t, p, 200, fan.From(0, 0))/2.5, "%T", law)
	}
}

func TestBoundaries(t *testing.T) {
	type faces = map[weakloss.Face]weakloss.Boundary
	for _, c := range []struct {
		law           flux.Law
		initial, want state
		faces         faces
	}{
		{flux.Euler{}, state{1, 1, 1}, state{2.079156, 0, 2.926650}, faces{weakloss.XMax: weakloss.Wall()}},
		{flux.Traffic{}, state{0.7}, state{1}, faces{weakloss.XMax: weakloss.Wall()}},
		{flux.Burgers{}, state{0}, state{-2}, faces{weakloss.XMax: weakloss.Flux(weakloss.Constant(2))}},
		{flux.ShallowWater{Gravity: expr.Const(1)}, state{1, 0}, state{0.81, 0.2}, faces{weakloss.XMax: weakloss.Partial(weakloss.Constant(0.81), "h")}},
	} {
		solver, err := reference.Predictor(weakloss.Problem{
			Law: c.law, Domain: quadrature.Box{{0, 0.5}, {0, 1}}, Initial: weakloss.Constant(c.initial...), Boundary: weakloss.Open(), Faces: c.faces,
		}, 400)
		require.NoError(t, err)
		got, err := solver(state{0.5, 0.8})
		require.NoError(t, err)
		require.InDeltaSlice(t, c.want, got, 2e-3, "%T", c.law)
	}
}

func TestBadInput(t *testing.T) {
	p := weakloss.Problem{Law: flux.Burgers{}, Domain: quadrature.Box{{0, 1e12}, {0, 1}}, Initial: weakloss.Constant(1), Boundary: weakloss.Open()}
	_, err := reference.Predictor(p, 0)
	require.ErrorContains(t, err, "at least 4")
	solver, err := reference.Predictor(p, 100)
	require.NoError(t, err)
	_, err = solver(state{1, 2})
	require.ErrorContains(t, err, "not in the domain")
	_, err = solver(state{1, 0.5})
	require.ErrorContains(t, err, "shorter time")
}

func ExamplePredictor() {
	solver, _ := reference.Predictor(weakloss.Problem{
		Law: flux.Burgers{}, Domain: quadrature.Box{{0, 1}, {-2, 2}},
		Initial: weakloss.Jump(0, []float64{-1}, []float64{1}), Boundary: weakloss.Open(),
	}, 1000)
	u, _ := solver([]float64{1, -0.5, 1, 0.3})
	fmt.Printf("%.2f\n", u)
	// Output: [-0.50 0.30]
}
