package quadrature_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
)

func TestWeightsSumToMeasures(t *testing.T) {
	testutil.Check(t, func(t *rapid.T) {
		d := testutil.Domain(t)
		rule := testutil.Rule(t, d)
		s := testutil.Sample(t, d, rule)
		capacity, err := rule.Capacity(d)
		require.NoError(t, err)
		require.LessOrEqual(t, s.Distinct(), capacity)
		require.NoError(t, s.Validate())
		require.NoError(t, d.Check(s.Points))
		require.InEpsilon(t, d.Volume(), floats.Sum(s.Weights[:s.Interior]), 1e-12)
		for _, f := range s.Faces {
			require.InEpsilon(t, d.Volume()/d.Length(f.Axis), floats.Sum(s.Weights[f.Lo:f.Hi]), 1e-12)
			for p := f.Lo; p < f.Hi; p++ {
				require.InDelta(t, d.Box[f.Axis][f.Side], s.Point(p)[f.Axis], 0)
				if duplicates := opaque.Get(s).Duplicates; len(duplicates) > 0 {
					require.Equal(t, s.Point(p), s.Point(int(duplicates[p-s.Interior])))
				}
			}
		}
	})
}

// rmsError is the error of a rule for ∬ exp(t + 2x) on the unit square, over some draws.
func rmsError(t *testing.T, rule quadrature.Rule) float64 {
	const draws = 24
	var s quadrature.Sample
	request, sum := quadrature.Request{Domain: quadrature.Domain{Box: quadrature.Box{{0, 1}, {0, 1}}}, Rand: testutil.Rand(1)}, 0.0
	for range draws {
		require.NoError(t, rule.Draw(&s, request))
		gap := -(math.E - 1) * (math.E*math.E - 1) / 2
		for p, w := range s.Weights[:s.Interior] {
			gap += w * math.Exp(s.Point(p)[0]+2*s.Point(p)[1])
		}
		sum += gap * gap
	}
	return math.Sqrt(sum / draws)
}

func TestConvergenceOrders(t *testing.T) {
	for _, c := range []struct {
		rule         func(side int) quadrature.Rule
		side         int
		order, slack float64
	}{
		{func(n int) quadrature.Rule { return quadrature.Grid{Cells: []int{n, n}} }, 4, 2, 0.05},
		{func(n int) quadrature.Rule { return quadrature.Gauss{Cells: []int{n, n}, Order: 1} }, 4, 2, 0.05},
		{func(n int) quadrature.Rule { return quadrature.Gauss{Cells: []int{n, n}} }, 2, 4, 0.05},
		{func(n int) quadrature.Rule { return quadrature.Gauss{Cells: []int{n, n}, Order: 3} }, 2, 6, 0.05},
		{func(n int) quadrature.Rule { return quadrature.Tree{Points: n * n} }, 48, 2, 0.3},
		{func(n int) quadrature.Rule { return quadrature.MonteCarlo{Points: n * n} }, 16, 1, 0.25},
		{func(n int) quadrature.Rule { return quadrature.LowDiscrepancy{Points: n * n} }, 16, 1.8, 0.35},
	} {
		order := math.Log2(rmsError(t, c.rule(c.side))/rmsError(t, c.rule(8*c.side))) / 3
		require.InDelta(t, c.order, order, c.slack, "%#v", c.rule(c.side))
	}
}

func TestTreeFindsAJump(t *testing.T) {
	var s quadrature.Sample
	request := quadrature.Request{Domain: quadrature.Domain{Box: quadrature.Box{{0, 1}, {-1, 1}}}, Rand: testutil.Rand(1)}
	near := 0
	for range 5 {
		require.NoError(t, quadrature.Tree{Points: 4096}.Draw(&s, request))
		values := make([]float64, s.Len())
		near = 0
		for p := range values {
			gap := s.Point(p)[1] - 0.3*s.Point(p)[0]
			if values[p] = math.Copysign(0.5, gap); math.Abs(gap) < 0.02 {
				near++
			}
		}
		testutil.Refine(&request, &s, values)
	}
	require.Greater(t, near, 2400, "2%% of the area should hold most points")
	require.Greater(t, s.Len(), 4080)
}

// A wave whose length is that of a base cell has the same mean on all of them.
func TestTreeKeepsResolvingAShortWave(t *testing.T) {
	var s quadrature.Sample
	request := quadrature.Request{Domain: quadrature.Domain{Box: quadrature.Box{{0, 1}, {0, 1}}}, Rand: testutil.Rand(1)}
	for range 20 {
		require.NoError(t, quadrature.Tree{Points: 8192}.Draw(&s, request))
		require.Less(t, floats.Max(s.Weights[:s.Interior]), 2.3/(32*32), "a leaf of the base grid remains")
		values := make([]float64, s.Len())
		for p := range values {
			values[p] = math.Sin(32 * math.Pi * (s.Point(p)[1] - s.Point(p)[0]))
		}
		testutil.Refine(&request, &s, values)
	}
}

func TestBadRules(t *testing.T) {
	square := quadrature.Box{{0, 1}, {0, 1}}
	for _, c := range []struct {
		rule quadrature.Rule
		box  quadrature.Box
		want string
	}{
		{quadrature.Tree{}, nil, "0 axes"},
		{quadrature.Tree{}, quadrature.Box{{0, 1}, {1, 0}}, "1 to 0 in x"},
		{quadrature.Grid{}, quadrature.Box{{0, math.NaN()}, {0, 1}}, "NaN in t"},
		{quadrature.MonteCarlo{}, quadrature.Box{{0, 1}, {0, math.Inf(1)}}, "+Inf in x"},
		{quadrature.Tree{}, quadrature.Box{{0, 1e300}, {0, 1e-300}}, "differ too much"},
		{quadrature.Tree{}, quadrature.Box{{0, 100}, {0, 1}}, "use 9900 to"},
		{quadrature.Tree{Points: 5}, square, "Tree.Points is 5"},
		{quadrature.Tree{Points: math.MaxInt}, square, "Tree.Points"},
		{quadrature.LowDiscrepancy{Points: -1}, square, "Points is -1"},
		{quadrature.Grid{Cells: []int{4}}, square, "2 positive counts"},
		{quadrature.Gauss{Cells: []int{1 << 30, 1 << 30}}, square, "use fewer"},
		{quadrature.Gauss{Cells: []int{1, 1}, Order: -1}, square, "Order"},
	} {
		err := c.rule.Draw(&quadrature.Sample{}, quadrature.Request{Domain: quadrature.Domain{Box: c.box}, Rand: testutil.Rand(1)})
		require.ErrorContains(t, err, c.want)
	}
}

func ExampleGrid() {
	var s quadrature.Sample
	domain := quadrature.Domain{Box: quadrature.Box{{0, 1}, {0, 2}}}
	_ = quadrature.Grid{Cells: []int{1, 2}}.Draw(&s, quadrature.Request{Domain: domain, Rand: rand.New(rand.NewPCG(1, 1))})
	for p := range s.Distinct() {
		fmt.Println(s.Point(p), s.Weights[p])
	}
	// Output:
	// [0 0] 0.25
	// [0 1] 0.5
	// [0 2] 0.25
	// [1 0] 0.25
	// [1 1] 0.5
	// [1 2] 0.25
}
