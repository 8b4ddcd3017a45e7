package weakloss_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/exact"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
)

type state = []float64

// riemann returns a problem on x from −1 to 1, and its exact solution.
func riemann(t require.TestingT, law flux.Law, left, right state, time float64) (weakloss.Problem, weakloss.Data) {
	fan, err := exact.Riemann(law, left, right)
	require.NoError(t, err)
	jump := weakloss.Jump(0, left, right)
	return weakloss.Problem{Law: law, Domain: quadrature.Box{{0, time}, {-1, 1}}, Initial: jump, Boundary: weakloss.Given(jump)}, fan.From(0, 0)
}

// travelling returns a jump that moves at some speed, whether or not it should.
func travelling(left, right state, speed float64) weakloss.Data {
	jump := weakloss.Jump(0, left, right)
	return func(u, p []float64) { jump(u, []float64{0, p[1] - speed*p[0]}) }
}

func evaluate(t *testing.T, p weakloss.Problem, s *weakloss.Settings, solution weakloss.Data) *weakloss.Result {
	t.Helper()
	result, err := weakloss.Evaluate(p, s, p.Predictor(solution))
	require.NoError(t, err)
	return result
}

func tree(points int) *weakloss.Settings {
	return &weakloss.Settings{Rule: quadrature.Tree{Points: points}}
}

// squares makes the weak term the squared norm of the residual.
func squares(points int) *weakloss.Settings {
	s := tree(points)
	s.Penalty, s.EntropyPenalty = weakloss.Square{}, weakloss.Square{}
	return s
}
