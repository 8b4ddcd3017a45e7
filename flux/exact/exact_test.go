package exact_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/exact"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/testutil"
)

type state = []float64

func solve(t require.TestingT, law flux.Law, left, right state) *exact.Fan {
	fan, err := exact.Riemann(law, left, right)
	require.NoError(t, err)
	return fan
}

// The star states are those of Toro's five tests (chapter 4 of his book).
func TestToro(t *testing.T) {
	for _, c := range [][3]state{
		{{1, 0, 1}, {0.125, 0, 0.1}, {0.30313, 0.92745, 0.42632, 0.26557}},
		{{1, -2, 0.4}, {1, 2, 0.4}, {0.00189, 0, 0.02185, 0.02185}},
		{{1, 0, 1000}, {1, 0, 0.01}, {460.894, 19.5975, 0.57506, 5.99924}},
		{{1, 0, 0.01}, {1, 0, 100}, {46.0950, -6.19633, 5.99242, 0.57511}},
		{{5.99924, 19.5975, 460.894}, {5.99242, -6.19633, 46.0950}, {1691.64, 8.68975, 14.2823, 31.0426}},
	} {
		fan := solve(t, flux.Euler{}, c[0], c[1])
		left, right := fan.At(c[2][1]-0.01), fan.At(c[2][1]+0.01)
		for i, got := range (state{left[2], right[1], left[0], right[0]}) {
			require.InDelta(t, c[2][i], got, max(5e-6, 1e-5*math.Abs(c[2][i])), "%v", c)
		}
	}
}

func TestWaves(t *testing.T) {
	c, tangent := math.Sqrt(9.81), math.Sqrt(1.0/3)
	welge := tangent / (tangent*tangent + 0.5*(1-tangent)*(1-tangent))
	fan := func(from, to float64) exact.Wave { return exact.Wave{Kind: exact.Rarefaction, From: from, To: to} }
	jump := func(kind exact.Kind, speed float64) exact.Wave { return exact.Wave{Kind: kind, From: speed, To: speed} }
	for _, test := range []struct {
		law         flux.Law
		left, right state
		want        []exact.Wave
	}{
		{flux.Burgers{}, state{1}, state{0}, []exact.Wave{jump(exact.Shock, 0.5)}},
		{flux.Burgers{}, state{-1}, state{1}, []exact.Wave{fan(-1, 1)}},
		{flux.Burgers{}, state{2}, state{2}, nil},
		{flux.Advection{Velocity: []expr.Expr{expr.Const(-3)}}, state{1e6}, state{1e6 + 1}, []exact.Wave{jump(exact.Contact, -3)}},
		{flux.BuckleyLeverett{}, state{1}, state{0}, []exact.Wave{fan(0, welge), jump(exact.Shock, welge)}},
		{flux.ShallowWater{}, state{1, 0}, state{0, 0}, []exact.Wave{fan(-c, 2*c)}},
		{flux.ShallowWater{}, state{0, 0}, state{1, 0}, []exact.Wave{fan(-2*c, c)}},
		{flux.ShallowWater{}, state{0.005, 0}, state{0.001, 0}, []exact.Wave{fan(-0.221472, -0.030553), jump(exact.Shock, 1.25978/6)}},
		{flux.Euler{}, state{1.4, -6, 1}, state{1.4, 6, 1}, []exact.Wave{fan(-7, -1), fan(1, 7)}},
		{flux.Euler{}, state{1, 0, 1}, state{0.125, 0, 0.1}, []exact.Wave{
			fan(-0.23664/0.2, -0.01405/0.2), jump(exact.Contact, 0.18549/0.2), jump(exact.Shock, 0.35043/0.2),
		}},
	} {
		got := solve(t, test.law, test.left, test.right).Waves
		require.Len(t, got, len(test.want), "%+v", test)
		for i, want := range test.want {
			require.Equal(t, want.Kind, got[i].Kind, "%+v", test)
			require.InDeltaSlice(t, state{want.From, want.To}, state{got[i].From, got[i].To}, 1e-4, "%+v", test)
		}
	}
}

// Over a span that holds all waves, the integral of U grows by the difference of the fluxes.
func TestSolutionsConserve(t *testing.T) {
	testutil.Check(t, func(t *rapid.T) {
		law := rapid.SampledFrom([]flux.Law{flux.Euler{}, flux.ShallowWater{}, flux.Euler{Gamma: expr.Const(3)}, flux.BuckleyLeverett{}}).Draw(t, "law")
		compiled, err := flux.Compile(law, 1)
		require.NoError(t, err)
		rng, m := testutil.Rand(rapid.Uint64().Draw(t, "seed")), len(compiled.Primitive)
		draw := func() state {
			if rng.IntN(6) == 0 {
				return make(state, m)
			}
			return state{0.1 + 0.9*rng.Float64(), 12*rng.Float64() - 6, 0.1 + rng.Float64()}[:m]
		}
		const reach, cells = 32, 1 << 14
		fan, gain := solve(t, law, draw(), draw()), make(state, m)
		for i := range cells {
			u, _ := compiled.ToConserved(fan.At(reach * ((2*float64(i)+1)/cells - 1)))
			floats.AddScaled(gain, 2.0*reach/cells, u)
		}
		for _, side := range []float64{-1, 1} {
			u, _ := compiled.ToConserved(fan.At(side * reach))
			f, _ := compiled.Flux(u, 0)
			floats.AddScaled(gain, -reach, u)
			floats.AddScaled(gain, side, f)
		}
		require.InDeltaSlice(t, make(state, m), gain, 0.02*math.Pow(3, float64(m-1)))
	})
}

func TestSineFollowsCharacteristics(t *testing.T) {
	u, rng := state{0}, testutil.Rand(1)
	for range 1000 {
		time, x := 2*rng.Float64(), 2*rng.Float64()-1
		exact.Sine()(u, state{time, x + 4})
		foot := x - u[0]*time
		require.InDelta(t, -math.Sin(math.Pi*foot), u[0], 1e-10)
		require.Positive(t, foot*x, "a characteristic crossed the shock")
	}
}

func TestBadStates(t *testing.T) {
	_, err := exact.Riemann(flux.Euler{}, state{1, 0, 1}, state{1, 0})
	require.ErrorContains(t, err, "right state")
	_, err = exact.Riemann(flux.Euler{}, state{1, 0, 0}, state{1, 0, 1})
	require.ErrorContains(t, err, "both zero")
}

func ExampleRiemann() {
	fan, _ := exact.Riemann(flux.Euler{}, []float64{1, 0, 1}, []float64{0.125, 0, 0.1})
	for _, wave := range fan.Waves {
		fmt.Printf("%s from %.3f to %.3f\n", wave.Kind, wave.From, wave.To)
	}
	// Output:
	// rarefaction from -1.183 to -0.070
	// contact from 0.927 to 0.927
	// shock from 1.752 to 1.752
}
