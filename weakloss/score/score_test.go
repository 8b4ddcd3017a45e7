package score_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/score"
)

func jump(left, right float64) weakloss.Problem {
	data := weakloss.Jump(0, []float64{left}, []float64{right})
	return weakloss.Problem{Law: flux.Burgers{}, Domain: quadrature.Box{{0, 1}, {-1, 1}}, Initial: data, Boundary: weakloss.Given(data)}
}

func TestShockOfATanhProfile(t *testing.T) {
	p := jump(1, -1)
	model := p.Predictor(func(u, x []float64) { u[0] = -math.Tanh((x[1] - 0.3*x[0]) / 0.01) })
	shock, err := score.ShockIn(p, model, score.Window{Time: 1, From: 0, To: 1})
	require.NoError(t, err)
	require.InDelta(t, 0.3, shock.Position, 2e-5)
	require.InDelta(t, 0.02*math.Atanh(0.8), shock.Width, 4e-5)
	_, err = score.ShockIn(p, model, score.Window{Time: 1, From: 0.9, To: 1})
	require.ErrorContains(t, err, "put a jump")
}

func TestConservationAndViolations(t *testing.T) {
	held := func(p weakloss.Problem) (conservation, violations float64) {
		conservation, violations, err := score.Conservation(p, p.Predictor(p.Initial))
		require.NoError(t, err)
		return conservation, violations
	}
	conservation, violations := held(jump(1, -1))
	require.Less(t, conservation, 1e-3)
	require.Zero(t, violations)

	_, violations = held(jump(-1, 1))
	require.Greater(t, violations, 0.05)

	conservation, _ = held(jump(1, 0)) // A mass of ½ flows in and is lost, on a length of 2.
	require.InDelta(t, 0.25, conservation, 1e-3)
}

func TestBadPredictors(t *testing.T) {
	p := jump(1, 0)
	for want, model := range map[string]weakloss.Predictor{
		"is nil":            nil,
		"not finite at t =": p.Predictor(func(u, _ []float64) { u[0] = math.NaN() }),
		"returned 0 values": func([]float64) ([]float64, error) { return nil, nil },
		"panicked":          p.Predictor(nil),
	} {
		_, err := score.Errors(p, model, p.Predictor(p.Initial))
		require.ErrorContains(t, err, want)
	}
}

// The model is wrong by 1 on a quarter of the area where the truth is 1.
func ExampleErrors() {
	p := jump(1, 0)
	model := weakloss.Jump(0.25, []float64{1}, []float64{0})
	errors, _ := score.Errors(p, p.Predictor(model), p.Predictor(p.Initial))
	fmt.Printf("L1 %.3f, L2 %.3f\n", errors[0].L1, errors[0].L2)
	// Output: L1 0.250, L2 0.500
}
