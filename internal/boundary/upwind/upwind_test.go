package upwind_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/exact"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary/upwind"
	"github.com/weakentropy/weakentropy/internal/testutil"
)

// measureFluxError returns the distance from Godunov's exact flux, for two primitive states of a gas.
func measureFluxError(t *testing.T, inside, outside []float64) float64 {
	gas := flux.Euler{}
	law, err := flux.Compile(gas, 1)
	require.NoError(t, err)
	must := func(values []float64, err error) []float64 { require.NoError(t, err); return values }
	system, err := upwind.NewSystem(3, func(u []expr.Expr) []expr.Expr { return gas.Flux(u, 0) },
		func(u []expr.Expr) []expr.Expr { return []expr.Expr{u[0], gas.ToPrimitive(u)[2]} })
	require.NoError(t, err)
	u, g, table := must(law.ToConserved(inside)), must(law.ToConserved(outside)), system.NewTable(1)
	system.Godunov = true
	system.Solver().Renew(table, slices.Collect(slices.Chunk(slices.Concat(u, g), 1)))

	fan, err := exact.Riemann(gas, inside, outside)
	require.NoError(t, err)
	var got []float64
	for _, f := range upwind.Flux(expr.Consts(slices.Concat(table...)...), gas.Flux(expr.Consts(u...), 0), gas.Flux(expr.Consts(g...), 0)) {
		got = append(got, f.Value())
	}
	return floats.Distance(got, must(law.Flux(must(law.ToConserved(fan.At(0))), 0)), math.Inf(1))
}

// Inside is each state that the boundary sees while the waves of a Riemann problem pass it.
func TestLeavingWavesAreExact(t *testing.T) {
	rng := testutil.Rand(1)
	draw := func() []float64 {
		return []float64{math.Exp(-2 * rng.Float64()), rng.Float64() - 0.5, math.Exp(-5 * rng.Float64())}
	}
	for range 100 {
		left, right := draw(), draw()
		fan, err := exact.Riemann(flux.Euler{}, left, right)
		require.NoError(t, err)
		for xi := 0.05; xi < 1.5; xi += 0.2 {
			require.Less(t, measureFluxError(t, fan.At(xi), right), 5e-3, "%v | %v at %v", left, right, xi)
		}
	}
}

func TestEnteringWavesAreImposed(t *testing.T) {
	require.Less(t, measureFluxError(t, []float64{0.125, 0, 0.1}, []float64{1, 0, 1}), 5e-3)
	require.Less(t, measureFluxError(t, []float64{1, 1, 1}, []float64{1, -0.5, 1}), 5e-3)
}

func TestStrongCollisionsAndVacuaGetGodunovsFlux(t *testing.T) {
	for _, c := range []struct {
		inside, outside []float64
		tolerance       float64
	}{
		{[]float64{1, 0, 1}, []float64{1, 8, 1}, 0.02},
		{[]float64{1, 0, 1}, []float64{1, 20, 1}, 0.02},
		{[]float64{0.311, 2.43, 0.168}, []float64{0.285, -2.19, 0.271}, 0.01},
		{[]float64{0.1, 2.5, 0.07}, []float64{10, 0.2, 0.01}, 0.05},
	} {
		require.Less(t, measureFluxError(t, c.inside, c.outside), c.tolerance, "%v", c)
	}
}
