package train_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

// twoLanes is two uncoupled copies of the traffic law, with no entropy pair.
type twoLanes struct{}

func (twoLanes) Variables(int) []flux.Variable {
	return []flux.Variable{{Name: "slow"}, {Name: "fast"}}
}

func (twoLanes) Flux(u []expr.Expr, _ int) []expr.Expr {
	return []expr.Expr{u[0].Sub(u[0].Sq()), u[1].Sub(u[1].Sq()).Scale(2)}
}

// The initial jump is a weak solution as it stands.
func newQueue() weakloss.Problem {
	jump := weakloss.Jump(0, state{0.8, 0.1}, state{0.2, 0.1})
	return weakloss.Problem{Law: twoLanes{}, Domain: quadrature.Box{{0, 0.5}, {-0.5, 0.5}}, Initial: jump, Boundary: weakloss.Given(jump)}
}

func TestSystemWithoutAPairGetsItsFan(t *testing.T) {
	s := trained(t, newQueue())
	for _, x := range []float64{-0.2, -0.02, 0.02, 0.2} {
		require.InDeltaSlice(t, state{0.5 - x, 0.1}, at(t, s, 0.5, x), 0.01)
	}
	require.True(t, s.Report.Trustworthy(), s.Report)
}

func TestReportTestsLaxsConditionWithoutAPair(t *testing.T) {
	p := newQueue()
	p.Boundary = weakloss.Unknown() // The report then has no estimate of the error.
	p.Observations = []weakloss.Observation{{Point: state{0.5, 0.45}, Variable: "slow", Value: 0.2}}
	fan := func(u, point []float64) { u[0], u[1] = max(0.2, min(0.8, 0.5-point[1]/2/max(point[0], 1e-300))), 0.1 }
	report, err := weakloss.Diagnose(p, nil, 8000, p.Predictor(fan))
	require.NoError(t, err)
	require.True(t, report.Trustworthy(), report)
	require.Zero(t, report.EntropyViolation)

	report, err = weakloss.Diagnose(p, nil, 8000, p.Predictor(p.Initial))
	require.NoError(t, err)
	require.Contains(t, report.Failure, "Lax's condition")
}

func TestWeakFanOpensBesideAShock(t *testing.T) {
	skipIfShort(t)
	const strength = 0.1
	data := func(u, point []float64) {
		if u[0] = math.Copysign(strength, point[1]-0.6); point[1] < 0.2 {
			u[0] = 1
		}
	}
	p := weakloss.Problem{Law: flux.Burgers{}, Domain: quadrature.Box{{0, 0.5}, {0, 1}}, Initial: data, Boundary: weakloss.Given(data)}
	s := solve(t, p, &train.Plan{Effort: train.Quick, Seed: 1})
	require.InDelta(t, 0.04, at(t, s, 0.5, 0.61)[0]-at(t, s, 0.5, 0.59)[0], 0.02)
}
