package testfn_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/operator"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
)

func families() []testfn.Family {
	return []testfn.Family{
		testfn.Hats{}, testfn.Bumps{Count: 5}, testfn.Trigonometric{Degree: 1}, testfn.RaisedTrigonometric{Degree: 1},
		testfn.Legendre{Degree: 2}, testfn.Splines{Levels: 2}, testfn.NonnegativeMean{Family: testfn.Hats{}},
	}
}

func noise(rng *rand.Rand, n int) []kernel.Lanes {
	lanes := make([]kernel.Lanes, n)
	copy(kernel.Flat(lanes), testutil.Normal(rng, 4*n))
	return lanes
}

func buildOperator(t require.TestingT, family testfn.Family, request testfn.Request) *operator.Operator {
	op, err := family.Operator(request)
	require.NoError(t, err, "%#v", family)
	return opaque.Get(op)
}

// isCompatible states which rules each of the families accepts.
func isCompatible(family testfn.Family, rule quadrature.Rule, s *quadrature.Sample) bool {
	_, isTree := rule.(quadrature.Tree)
	isTensor := len(s.Lines) > 0
	switch family.(type) {
	case testfn.Bumps:
		return true
	case testfn.Hats, testfn.NonnegativeMean:
		return isTree || isTensor
	case testfn.Trigonometric, testfn.RaisedTrigonometric:
		return isTensor && !slices.ContainsFunc(s.Lines, func(line quadrature.Line) bool { return len(line.Nodes) < 4 })
	}
	return isTensor
}

func TestOperatorsAgreeWithTransposes(t *testing.T) {
	testutil.Check(t, func(t *rapid.T) {
		d, rng := testutil.Domain(t), testutil.Rand(1)
		rule := testutil.Rule(t, d)
		s, source := testutil.Sample(t, d, rule), rapid.Bool().Draw(t, "source")
		for _, family := range families() {
			request := testfn.Request{Sample: s, Rand: rng, Source: source}
			if !isCompatible(family, rule, s) {
				_, err := family.Operator(request)
				require.Error(t, err, "%#v on %#v", family, rule)
				require.Regexp(t, "need.* rule|cannot be resolved", err.Error())
				continue
			}
			op := buildOperator(t, family, request)
			tests := op.Len()
			capacity, err := family.Capacity(d, s.Distinct())
			require.NoError(t, err)
			require.LessOrEqual(t, tests, capacity)

			var fields, pulled [][]kernel.Lanes
			for channel := 0; channel < d.Axes() || source && channel == d.Axes(); channel++ {
				fields, pulled = append(fields, noise(rng, s.Len())), append(pulled, noise(rng, s.Len()))
			}
			residuals, dual := noise(rng, tests), noise(rng, tests)
			op.Matrix.Apply(residuals, fields)
			forward := floats.Dot(kernel.Flat(residuals), kernel.Flat(dual))
			op.Matrix.Transpose(pulled, dual)
			require.InDelta(t, forward, floats.Dot(kernel.Flat(slices.Concat(fields...)), kernel.Flat(slices.Concat(pulled...))), 1e-9)
		}
	})
}

// worst returns the largest residual, relative to its test's size, of some fields.
func worst(t require.TestingT, family testfn.Family, s *quadrature.Sample, field func(channel int, point []float64) float64) (largest float64) {
	op := buildOperator(t, family, testfn.Request{Sample: s, Rand: testutil.Rand(1), Source: true})
	fields := make([][]kernel.Lanes, s.Domain.Axes()+1)
	for channel := range fields {
		for p := range s.Len() {
			fields[channel] = append(fields[channel], kernel.Lanes{field(channel, s.Point(p))})
		}
	}
	residuals := make([]kernel.Lanes, len(op.Weights))
	op.Matrix.Apply(residuals, fields)
	for i, r := range residuals {
		if op.Weights[i] > 0 {
			largest = max(largest, math.Abs(r[0])/op.Sizes[i])
		}
	}
	return largest
}

func TestHatsKeepConstantsExact(t *testing.T) {
	testutil.Check(t, func(t *rapid.T) {
		d := testutil.Domain(t)
		s := testutil.Sample(t, d, testutil.Rule(t, d))
		if len(opaque.Get(s).Mesh.Cells) == 0 {
			t.Skip("hats need cells")
		}
		require.Less(t, worst(t, testfn.Hats{}, s, func(channel int, _ []float64) float64 { return float64(d.Axes() - channel) }), 1e-10)
	})
}

// The field (t²·sin 2πx, t·cos 2πx) has the divergence (2 − 2π)·t·sin 2πx. With that
// as the source every residual vanishes, and without it they do not.
func TestIntegrationByParts(t *testing.T) {
	for _, periodic := range []bool{false, true} {
		d, s := quadrature.Domain{Box: quadrature.Box{{0, 0.7}, {0.1, 1.1}}, Periodic: [4]bool{1: periodic}}, &quadrature.Sample{}
		require.NoError(t, quadrature.Gauss{Cells: []int{32, 32}, Order: 5}.Draw(s, quadrature.Request{Domain: d}))
		for _, family := range append(families(), testfn.Splines{Degree: 4}, testfn.Legendre{}, testfn.Trigonometric{Degree: 8}) {
			residual := func(source float64) float64 {
				return worst(t, family, s, func(channel int, p []float64) float64 {
					sin, cos := math.Sincos(2 * math.Pi * p[1])
					return []float64{p[0] * p[0] * sin, p[0] * cos, source * p[0] * sin}[channel]
				})
			}
			require.Less(t, residual(2-2*math.Pi), 1e-3*residual(0), "%#v, periodic %v", family, periodic)
		}
	}
}

func TestNonnegativeFamiliesAreNonnegative(t *testing.T) {
	d, s := quadrature.Domain{Box: quadrature.Box{{0, 1}, {0, 1}}, Periodic: [4]bool{1: true}}, &quadrature.Sample{}
	require.NoError(t, quadrature.Gauss{Cells: []int{4, 4}}.Draw(s, quadrature.Request{Domain: d}))
	for _, family := range families() {
		op := buildOperator(t, family, testfn.Request{Sample: s, Rand: testutil.Rand(1), Source: true})
		highest, residuals := math.Inf(-1), make([]kernel.Lanes, op.Len())
		for p := range s.Interior { // A unit source at one point gives −weight·φ there.
			zeros, source := make([]kernel.Lanes, s.Len()), make([]kernel.Lanes, s.Len())
			source[p][0] = 1
			op.Matrix.Apply(residuals, [][]kernel.Lanes{zeros, zeros, source})
			highest = max(highest, floats.Max(kernel.Flat(residuals)))
		}
		_, declared := family.(testfn.Nonnegative)
		require.Equal(t, declared, highest < 1e-15, "%#v", family)
	}
}

func TestBadFamilies(t *testing.T) {
	d, s := quadrature.Domain{Box: quadrature.Box{{0, 1}, {0, 1}}}, &quadrature.Sample{}
	require.NoError(t, quadrature.Grid{Cells: []int{4, 4}}.Draw(s, quadrature.Request{Domain: d}))
	for want, family := range map[string]testfn.Family{
		"Bumps.Count":        testfn.Bumps{Count: -1},
		"cannot be resolved": testfn.Trigonometric{},
		"Legendre.Degree":    testfn.Legendre{Degree: math.MaxInt},
		"Splines.Levels":     testfn.Splines{Levels: 1000},
		"Splines.Degree":     testfn.Splines{Degree: 1},
		"Family is nil":      testfn.Mean{},
	} {
		_, err := family.Operator(testfn.Request{Sample: s, Rand: testutil.Rand(1)})
		require.ErrorContains(t, err, want)
	}
}
