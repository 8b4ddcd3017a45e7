package flux_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
)

func TestFluxesAndSpeeds(t *testing.T) {
	type v = []float64
	sound, wave := math.Sqrt(1.4*3/2), math.Sqrt(9.81*2)
	for _, c := range []struct {
		law                     flux.Law
		dims, axis              int
		primitive, flux, speeds v
	}{
		{flux.Burgers{}, 3, 2, v{3}, v{4.5}, v{3}},
		{flux.Advection{Velocity: []expr.Expr{expr.Const(1), expr.Const(-2)}}, 2, 1, v{3}, v{-6}, v{-2}},
		{flux.Traffic{FreeSpeed: expr.Const(100), JamDensity: expr.Const(160)}, 1, 0, v{40}, v{3000}, v{50}},
		{flux.BuckleyLeverett{}, 1, 0, v{0.5}, v{2.0 / 3}, v{16.0 / 9}},
		{flux.ShallowWater{}, 2, 1, v{2, 3, 5}, v{10, 30, 50 + 2*9.81}, v{5 - wave, 5, 5 + wave}},
		{flux.Euler{}, 1, 0, v{2, 1, 3}, v{2, 5, 11.5}, v{1 - sound, 1, 1 + sound}},
		{flux.Euler{}, 3, 2, v{2, 1, 2, -1, 3}, v{-2, -2, -4, 5, -16.5}, v{-1 - sound, -1, -1, -1, -1 + sound}},
		{flux.ShallowWater{}, 1, 0, v{0, 0}, v{0, 0}, v{0, 0}},
	} {
		law, err := flux.Compile(c.law, c.dims)
		require.NoError(t, err)
		must := func(values []float64, err error) []float64 { require.NoError(t, err); return values }
		u := must(law.ToConserved(c.primitive))
		require.InDeltaSlice(t, c.primitive, must(law.ToPrimitive(u)), 1e-12, "%T", c.law)
		require.InDeltaSlice(t, c.flux, must(law.Flux(u, c.axis)), 1e-12, "%T", c.law)
		require.InDeltaSlice(t, c.speeds, must(law.Speeds(u, c.axis)), 1e-9, "%T", c.law)
	}
}

func TestSources(t *testing.T) {
	water, c := flux.ShallowWater{Gravity: expr.Const(10)}, expr.Const
	u, point := []expr.Expr{c(8), c(24), c(-32)}, []expr.Expr{c(0), c(2), c(3)}
	bed := water.Bed(func(x []expr.Expr) expr.Expr { return x[0].Mul(x[1]) })(u, point)
	friction := water.Manning(c(0.1))(u, point)
	for j, want := range [][2]float64{{0, 0}, {-240, -0.75}, {-160, 1}} {
		require.InDelta(t, want[0], bed[j].Value(), 1e-12)
		require.InDelta(t, want[1], friction[j].Value(), 1e-12)
	}
}

type lawFunc func(u []expr.Expr) []expr.Expr

func (f lawFunc) Flux(u []expr.Expr, _ int) []expr.Expr { return f(u) }

func TestBadLaws(t *testing.T) {
	for want, law := range map[string]flux.Law{
		"is nil":           nil,
		"Gamma":            flux.Euler{Gamma: expr.Const(1)},
		"Gravity":          flux.ShallowWater{Gravity: expr.Const(math.NaN())},
		"JamDensity":       flux.Traffic{JamDensity: expr.Const(0)},
		"Mobility":         flux.BuckleyLeverett{Mobility: expr.Const(-1)},
		"Velocity":         flux.Advection{},
		"unset":            flux.Advection{Velocity: make([]expr.Expr, 1)},
		"panicked":         lawFunc(func(u []expr.Expr) []expr.Expr { return u[:2] }),
		"returns 2 values": lawFunc(func(u []expr.Expr) []expr.Expr { return append(u, u...) }),
	} {
		_, err := flux.Compile(law, 1)
		require.ErrorContains(t, err, want)
	}
	_, err := flux.Compile(flux.Burgers{}, 4)
	require.ErrorContains(t, err, "space dimensions")

	gas, err := flux.Compile(flux.Euler{}, 1)
	require.NoError(t, err)
	require.ErrorContains(t, gas.Check([]float64{1, 0, -1}), "p is -1")
	_, err = gas.Flux([]float64{1}, 0)
	require.ErrorContains(t, err, "give 3")
	_, err = gas.Flux([]float64{1, 0, 1}, 1)
	require.ErrorContains(t, err, "no axis 1")
	_, err = gas.Speeds([]float64{1, 0, -1}, 0)
	require.ErrorContains(t, err, "hyperbolic")
}

func Example() {
	gas, _ := flux.Compile(flux.Euler{}, 1)
	u, _ := gas.ToConserved([]float64{1.4, 2, 1}) // ρ, u, p
	speeds, _ := gas.Speeds(u, 0)
	fmt.Printf("%.3f\n", speeds)
	// Output: [1.000 2.000 3.000]
}
