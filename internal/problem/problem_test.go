package problem_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
)

func TestSpecIsACopy(t *testing.T) {
	d := testutil.Riemann(flux.ShallowWater{}, []float64{2, 0}, []float64{1, 0})
	d.Observations = []problem.Observation{{Point: []float64{0.5, 0}, Variable: "hu", Value: 3}}
	spec, err := problem.Validate(d)
	require.NoError(t, err)
	d.Domain[0][1], d.Observations[0].Point[0] = 9, 9
	require.Equal(t, quadrature.Box{{0, 1}, {-1, 1}}, spec.Domain.Box)
	require.Equal(t, []problem.Measurement{{Point: []float64{0.5, 0}, Variable: 3, Value: 3}}, spec.Measurements)
}

func TestParametersAreListedOnce(t *testing.T) {
	water := flux.ShallowWater{Gravity: expr.Param("g", 9)}
	d := testutil.Riemann(water, []float64{2, 0}, []float64{1, 0})
	d.Sources = []flux.Source{water.Manning(expr.Param("n", 0.1))}
	spec, err := problem.Validate(d)
	require.NoError(t, err)
	require.Len(t, spec.Params, 2)
	require.ElementsMatch(t, []string{"g", "n"}, []string{spec.Params[0].Name(), spec.Params[1].Name()})
}

func TestCasesInheritData(t *testing.T) {
	d, seven := testutil.Riemann(flux.Burgers{}, []float64{1}, []float64{2}), testutil.Jump([]float64{7}, []float64{7})
	d.Batch = []problem.Case{{Initial: seven}, {Boundary: seven}}
	spec, err := problem.Validate(d)
	require.NoError(t, err)
	initial, err := spec.AppendInitialGrid(nil, 2)
	require.NoError(t, err)
	require.Equal(t, []float64{7, 7, 1, 2}, initial)
	for c, expected := range []float64{2, 7} {
		values := []float64{0}
		require.NoError(t, spec.SelectCase(c).ReadBoundary(values, []float64{0, 1}, 0, boundary.NewFace(1, 1)))
		require.Equal(t, []float64{expected}, values)
	}
}

// Checkpoints store fingerprints, so a change here would refuse them.
func TestFingerprintIsStable(t *testing.T) {
	d := testutil.Riemann(flux.ShallowWater{}, []float64{2, 0}, []float64{1, 0.5})
	spec, err := problem.Validate(d)
	require.NoError(t, err)
	fingerprint, err := spec.ComputeFingerprint()
	require.NoError(t, err)
	var sum float64
	for _, digest := range fingerprint {
		sum += digest.Projection + float64(len(digest.Name))
	}
	require.InEpsilon(t, 39440.265084624865, sum, 1e-12)
}

func TestStepInABedIsRefused(t *testing.T) {
	validate := func(dims int, elevation func(x []expr.Expr) expr.Expr) error {
		d := testutil.Riemann(flux.ShallowWater{}, nil, nil)
		d.Domain, d.Sources = quadrature.Box{{0, 1}, {-1, 1}, {-1, 1}}[:1+dims], []flux.Source{flux.ShallowWater{}.Bed(elevation)}
		_, err := problem.Validate(d)
		return err
	}
	for dims := 1; dims <= 2; dims++ {
		step := func(x []expr.Expr) expr.Expr { return x[dims-1].Less(expr.Const(0.3)) }
		require.ErrorContains(t, validate(dims, func(x []expr.Expr) expr.Expr { return step(x).Scale(0.02).Add(x[0].Sin()) }), "a step of 0.02")
		require.NoError(t, validate(dims, func(x []expr.Expr) expr.Expr { return step(x).Mul(x[dims-1].Shift(-0.3)) }))
		require.NoError(t, validate(dims, func(x []expr.Expr) expr.Expr { return x[0].Scale(1e6).Max(expr.Const(0)).Min(expr.Const(1)) }))
	}
}
