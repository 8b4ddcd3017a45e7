package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func random[T Float](rng *rand.Rand, n int, spread float64) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = T(spread * rng.NormFloat64())
	}
	return x
}

func TestMulAddMatchesPlain(t *testing.T) {
	t.Run("float32", func(t *testing.T) { testMulAdd[float32](t, 1e-4) })
	t.Run("float64", func(t *testing.T) { testMulAdd[float64](t, 1e-13) })
}

func testMulAdd[T Float](t *testing.T, tolerance float64) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 300 {
		m, k, n := 1+rng.IntN(21), 1+rng.IntN(19), 1+rng.IntN(41)
		a, b := Dense(random[T](rng, m*k, 1), m, k), Dense(random[T](rng, k*n, 1), k, n)
		if trial%2 == 0 {
			a = Dense(a.Data, k, m).T()
		}
		// The spare columns must stay as they are.
		got := Dense(random[T](rng, m*(n+3), 1), m, n+3).ColRange(0, n)
		want := got
		want.Data = slices.Clone(got.Data)
		start := []Matrix[T]{{}, Repeat(random[T](rng, n, 1), m), got}[trial%3]
		mulAddPlain(want, a, b, start)
		MulAdd(got, a, b, start)
		require.InDeltaSlice(t, want.Data, got.Data, tolerance, "%d×%d×%d", m, k, n)
	}
}

func TestTanh(t *testing.T) {
	t.Run("float32", func(t *testing.T) { testTanh[float32](t, 4e-7) })
	t.Run("float64", func(t *testing.T) { testTanh[float64](t, 1e-15) })
}

func testTanh[T Float](t *testing.T, tolerance float64) {
	rng := rand.New(rand.NewPCG(1, 2))
	x := random[T](rng, 4099, 4)
	copy(x, []T{0, 1e30, -1e30, T(math.Inf(1))})
	got, plain := slices.Clone(x), slices.Clone(x)
	Tanh(got)
	tanhPlain(plain)
	for i, v := range x {
		require.InDelta(t, math.Tanh(float64(v)), got[i], tolerance)
		require.InDelta(t, math.Tanh(float64(v)), plain[i], tolerance)
	}
	for width := 1; width < 40; width++ {
		const rows, stride = 7, 41
		d, sums := random[T](rng, rows*stride, 1), random[T](rng, width, 1)
		want, wantSums := slices.Clone(d), slices.Clone(sums)
		TanhGradient(sums, d, got, stride)
		tanhGradientPlain(wantSums, want, got, stride)
		require.InDeltaSlice(t, append(want, wantSums...), append(d, sums...), 8*tolerance)
	}

	x[0] = T(math.NaN())
	Tanh(x)
	require.True(t, math.IsNaN(float64(x[0])))
}

func TestOpsMatchPlain(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 3))
	specials := []float64{1, 0, -1, 800, -800, 1e-310, math.Inf(1), math.Inf(-1), math.NaN()}
	for op := Times; op <= Cos; op++ {
		for _, special := range specials {
			a, b := random[float64](rng, 103, 30), random[float64](rng, 103, 30)
			if op == Log {
				Run([]Instruction{{Op: Exp, A: 1, B: 1}}, [][]float64{a, b}, len(a))
			}
			a[5], b[6] = special, special
			a[7], b[7], a[8], b[8] = 0, special, special, 0
			got := make([]float64, len(a))
			// Through other instructions and uniform columns, got is (1·a) op (b·1).
			Run([]Instruction{
				{Op: Times, Dst: 4, A: 3, B: 1, UniformA: true}, {Op: Times, Dst: 5, A: 2, B: 3, UniformB: true}, {Op: op, A: 4, B: 5},
			}, [][]float64{got, a, b, slices.Repeat([]float64{1}, len(a)), slices.Clone(got), slices.Clone(got)}, len(a))
			for i, v := range got {
				want := op.Of(a[i], b[i])
				same := v == want || math.IsNaN(v) && math.IsNaN(want) || math.Abs(v/want-1) < 1e-15
				require.True(t, same, "op %d of %v, %v: got %v, want %v", op, a[i], b[i], v, want)
			}
		}
	}
}

func TestLanesMatchPlain(t *testing.T) {
	const n = 37
	rng := rand.New(rand.NewPCG(1, 4))
	var columns, back [4][]float64
	for k := range columns {
		columns[k], back[k] = random[float64](rng, n, 1), make([]float64, n)
	}
	lanes := make([]Lanes, n)
	Interleave(lanes, columns)
	for i, v := range lanes {
		require.Equal(t, Lanes{columns[0][i], columns[1][i], columns[2][i], columns[3][i]}, v)
	}
	Deinterleave(back, lanes)
	require.Equal(t, columns, back)

	entries := make([]Entry, 91)
	for i := range entries {
		entries[i] = Entry{rng.Int32N(n), rng.Int32N(n), rng.Float64()}
	}
	for i, scatter := range []func(_, _ []Lanes, _ []Entry){Scatter, ScatterTransposed} {
		got, want := slices.Clone(lanes), slices.Clone(lanes)
		scatter(got, got, entries)
		scatterPlain(want, want, entries, i == 1)
		for j := range got {
			require.InDeltaSlice(t, want[j][:], got[j][:], 1e-12)
		}
	}
}

func TestCellsMatchPlain(t *testing.T) {
	const boxes, places = 23, 11
	rng := rand.New(rand.NewPCG(1, 5))
	for trial := range 6 {
		c, transposed := Cells{Axes: 2 + trial/2}, trial%2 == 1
		c.Weights = random[float64](rng, boxes*c.Axes, 1)
		for range boxes << c.Axes {
			c.Corners = append(c.Corners, rng.Int32N(places))
		}
		got := make([]Lanes, places+4*boxes)
		copy(Flat(got), random[float64](rng, 4*len(got), 1))
		want := slices.Clone(got)
		c.run(got, slices.Collect(slices.Chunk(got[places:], boxes)), 2, boxes-1, transposed)
		c.runPlain(want, slices.Collect(slices.Chunk(want[places:], boxes)), 2, boxes-1, transposed)
		require.InDeltaSlice(t, Flat(want), Flat(got), 1e-12)
	}
}

func TestBeforeRepeats(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 6))
	for _, copies := range []int{0, 1, 21, 5000} {
		x := random[float32](rng, 30, 1)
		require.Equal(t, 30, BeforeRepeats(append(x, slices.Repeat(x[27:], copies)...), 3))
		require.Equal(t, min(1, copies), BeforeRepeats(make([]float64, copies), 1))
	}
}

// BenchmarkPeak measures a product that stays in the first-level cache: the
// most that one core can do.
func BenchmarkPeak(b *testing.B) {
	const m, k, n = 48, 96, 16
	c, x, y := NewMatrix[float32](m, n), NewMatrix[float32](m, k), NewMatrix[float32](k, n)
	for b.Loop() {
		Mul(c, x, y)
	}
	b.ReportMetric(2*m*k*n*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
}
