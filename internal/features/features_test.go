package features_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/features"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
)

func newEncoder(t *testing.T, d problem.Definition) features.Encoder {
	encoder, err := features.NewEncoder(testutil.Scale(t, d))
	require.NoError(t, err)
	return encoder
}

func encode(e features.Encoder, point ...float64) []float64 {
	inputs := make([]float64, e.Len())
	e.Encode(inputs, point)
	return inputs
}

// Water of depth 1 under a gravity of 4 has waves at its velocity ± 2.
func TestInputsFollowWaves(t *testing.T) {
	for _, c := range []struct {
		condition                                 boundary.Condition
		velocity, duration, frameVelocity, period float64
	}{
		{boundary.Periodic{}, 0.5, 9, 0.5, 1.5},
		{boundary.Periodic{}, -1, 0.2, -1, 0},
		{boundary.Wall{}, 0, 9, 0, 3},
		{boundary.Open{}, 0.5, 9, 0, 0},
	} {
		e := newEncoder(t, problem.Definition{
			Law: flux.ShallowWater{Gravity: expr.Const(4)}, Domain: quadrature.Box{{0, c.duration}, {0, 3}},
			Initial: testutil.Jump(nil, []float64{1, c.velocity}), Boundary: boundary.Wrap(c.condition),
		})
		require.InDeltaSlice(t, []float64{c.frameVelocity, c.period}, []float64{e.FrameVelocity[1], e.Period}, 1e-12)
		if c.period > 0 { // One period later, a point of the moving frame differs in its time alone.
			require.InDeltaSlice(t, encode(e, 0.1, 1)[1:], encode(e, 0.1+c.period, 1+c.frameVelocity*c.period)[1:], 1e-12)
		}
	}
}

func TestConeMeans(t *testing.T) {
	wave := func(x, y float64) float64 { return math.Sin(2*math.Pi*x) * math.Cos(2*math.Pi*y) }
	e := newEncoder(t, problem.Definition{
		Law: flux.Advection{Velocity: expr.Consts(0.5, 0)}, Domain: quadrature.Box{{0, 2}, {0, 1}, {0, 1}},
		Initial: func(u, p []float64) { u[0] = wave(p[1], p[2]) }, Boundary: boundary.Wrap(boundary.Periodic{}),
	})
	for _, p := range [][]float64{{1e-9, 0.3, 0.1}, {0.2, 0.95, 0}, {1.3, 0.2, 0.6}} {
		angle := 2 * math.Pi * e.ConeSpeed * p[0]
		require.InDelta(t, wave(p[1]-0.5*p[0], p[2])*math.Pow(math.Sin(angle)/angle, 2), encode(e, p...)[5], 1e-4)
	}
}

func TestJumpFractionIsThatOfTheTotalVariation(t *testing.T) {
	for _, dims := range []int{1, 2} {
		for slope, expected := range map[float64]float64{0: 1, 0.5: 0.5, 4.5: 0.1} {
			data := func(u, point []float64) { u[0] = slope*point[dims] + math.Copysign(0.5, point[dims]) }
			encoder := newEncoder(t, problem.Definition{
				Law: flux.Burgers{}, Domain: quadrature.Box{{0, 1}, {-1, 1}, {-1, 1}}[:1+dims], Initial: data, Boundary: boundary.Wrap(boundary.Open{}),
			})
			require.InDelta(t, expected, encoder.JumpFraction, 0.01)
		}
	}
}
