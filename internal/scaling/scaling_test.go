package scaling_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/scaling"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
)

func TestScalarScalesAreThoseOfTheData(t *testing.T) {
	spec, _, s := testutil.Scale(t, testutil.Riemann(flux.Burgers{}, []float64{3}, []float64{-1}))
	require.InDeltaSlice(t, []float64{2, 3, 1, 4}, []float64{s.Length, s.Speed, s.Mean[0], s.Range[0]}, 1e-12)
	require.Equal(t, quadrature.Box{{0, 1.5}, {0, 1}}, s.ScaleDomain(spec.Domain).Box)
}

// A low wave of height δh in water of depth h has the velocity δh·√(g/h).
func TestConstantVariableGetsTheRangeOfItsWave(t *testing.T) {
	_, _, s := testutil.Scale(t, testutil.Riemann(flux.ShallowWater{Gravity: expr.Const(16)}, []float64{4.0001, 0}, []float64{4, 0}))
	require.InEpsilonSlice(t, []float64{1e-4, 2e-4}, s.PrimitiveRange, 1e-4)
	var product mat.Dense
	product.Mul(s.Transform, s.InverseTransform)
	require.InDeltaSlice(t, []float64{1, 0, 0, 1}, product.RawMatrix().Data, 1e-12)
}

func TestOutputMapZeroesDryVelocities(t *testing.T) {
	_, _, s := testutil.Scale(t, testutil.Riemann(flux.ShallowWater{}, []float64{1, 0}, []float64{0, 0}))
	states, err := s.Output.Decode([]float64{0, 1, -50, 1})
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{0.01, s.Output.Width[1], 0, 0}, states, 1e-12)
	require.Positive(t, states[2])
}

func TestOutputMapStaysWithinBounds(t *testing.T) {
	_, _, scales := testutil.Scale(t, testutil.Riemann(flux.BuckleyLeverett{}, []float64{1}, []float64{0}))
	outputs := []float64{-1e12, -100, -1, -0.5, 0, 0.25, 0.5, 1, 100, 1e12}
	states, err := scales.Output.Decode(outputs)
	require.NoError(t, err)
	require.IsNonDecreasing(t, states)
	require.Positive(t, states[0])
	require.Less(t, states[len(states)-1], 1.0)
	require.InDeltaSlice(t, []float64{0, 0, 0.0008, 0.0244, 0.5, 0.7483, 0.9756, 0.9992, 1, 1}, states, 1e-4)
}

type positiveTraffic struct{ flux.Traffic }

func (positiveTraffic) Variables(int) []flux.Variable {
	return []flux.Variable{{Name: "rho", Positive: true}}
}

func TestBoundedPositiveVariableReachesZero(t *testing.T) {
	_, _, scales := testutil.Scale(t, testutil.Riemann(positiveTraffic{}, []float64{1}, []float64{0}))
	states, err := scales.Output.Decode([]float64{-20, 12})
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{0, 1}, states, 1e-4)
	require.Positive(t, states[0])
}

func TestScalesCoverStatesBeyondTheData(t *testing.T) {
	logistic := func(u, _ []expr.Expr) []expr.Expr { return []expr.Expr{u[0].Mul(u[0].Neg().Shift(1)).Scale(15)} }
	growth := testutil.Riemann(flux.Burgers{}, []float64{0.001}, []float64{0.002})
	growth.Sources, growth.Boundary = []flux.Source{logistic}, boundary.Wrap(boundary.Periodic{})
	_, _, scales := testutil.Scale(t, growth)
	require.InDeltaSlice(t, []float64{0.001, 1, 1}, []float64{scales.Min[0], scales.Max[0], scales.Speed}, 0.001)

	flood := testutil.Riemann(flux.Burgers{}, []float64{0}, []float64{0})
	flood.Faces = map[boundary.Face]boundary.Handle{boundary.NewFace(1, 0): boundary.Wrap(boundary.PrescribedFlux{Values: testutil.Jump([]float64{8}, nil)})}
	_, _, scales = testutil.Scale(t, flood)
	require.InDeltaSlice(t, []float64{0, 4, 4}, []float64{scales.Min[0], scales.Max[0], scales.Speed}, 0.08)

	// Behind the shocks the density is 6, and the pressure 1.2.
	_, _, scales = testutil.Scale(t, testutil.Riemann(flux.Euler{}, []float64{1, 1, 1e-6}, []float64{1, -1, 1e-6}))
	require.InDeltaSlice(t, []float64{math.Log(5), math.Log(1.2)}, []float64{math.Log(scales.PrimitiveRange[0]), math.Log(scales.PrimitiveRange[2])}, math.Log(3.5))
}

func TestAmplitudeFollowsOnlyASourceThatMultiplies(t *testing.T) {
	estimate := func(source flux.Source) *scaling.Scales {
		d := testutil.Riemann(flux.Burgers{}, []float64{1e-5}, []float64{2e-5})
		d.Sources, d.Boundary = []flux.Source{source}, boundary.Wrap(boundary.Periodic{})
		_, _, scales := testutil.Scale(t, d)
		return scales
	}
	multiplied := estimate(func(u, _ []expr.Expr) []expr.Expr { return []expr.Expr{u[0].Scale(7)} })
	added := estimate(func(_, _ []expr.Expr) []expr.Expr { return expr.Consts(1) })
	for _, fraction := range []float64{0, 0.3, 1} {
		require.InEpsilon(t, math.Exp(7*(fraction-1)), multiplied.GetAmplitude(fraction), 0.015)
		require.InDelta(t, 1, added.GetAmplitude(fraction), 0)
	}
	scale := func(u float64) float64 { return (u - multiplied.Mean[0]) / multiplied.Range[0] }
	compressed := multiplied.CompressGrowth([][]float64{{scale(2e-4), scale(2e-3), scale(2e-2)}})[0]
	require.InEpsilon(t, compressed[1]-compressed[0], compressed[2]-compressed[1], 0.002)
	require.True(t, multiplied.Output.Variables[0].Positive)
	require.False(t, added.Output.Variables[0].Positive)
}
