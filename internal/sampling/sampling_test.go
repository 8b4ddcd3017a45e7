package sampling_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/sampling"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/internal/weakform"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
)

func newSampler(t *testing.T, rule quadrature.Rule) (*sampling.Sampler, *problem.Spec) {
	return newPrefetchingSampler(t, rule, false)
}

func newPrefetchingSampler(t *testing.T, rule quadrature.Rule, prefetch bool) (*sampling.Sampler, *problem.Spec) {
	spec, _, scales := testutil.Scale(t, testutil.Riemann(flux.BuckleyLeverett{}, []float64{1}, []float64{0}))
	form, err := weakform.New(spec, scales, weakform.Settings{})
	require.NoError(t, err)
	sampler, err := sampling.New(spec, scales, form, sampling.Settings{
		Rule: rule, Tests: testfn.Hats{}, Prefetch: prefetch,
		Schedule: sampling.Schedule{Interval: 100, WarmUp: true, Weights: [engine.TermCount]float64{1, 2, 3, 4, 5}},
	})
	require.NoError(t, err)
	return sampler, spec
}

func TestSampleDependsOnItsKeyAlone(t *testing.T) {
	sampler, _ := newSampler(t, quadrature.Tree{Points: 500})
	sample := func(index int) ([]float64, []engine.Uniform) {
		require.NoError(t, sampler.Resample(sampling.Key{Index: index}))
		return slices.Clone(sampler.Current().Points), sampler.Current().Input.Uniforms
	}
	points, uniforms := sample(3)
	otherPoints, _ := sample(4)
	require.NotEqual(t, points, otherPoints)
	samePoints, sameUniforms := sample(3)
	require.Equal(t, points, samePoints)
	require.Equal(t, uniforms, sameUniforms)
}

func TestPrefetchedSamplesAreThoseOfTheirKeys(t *testing.T) {
	rule, getUniform := quadrature.Tree{Points: 500}, func() sampling.Feedback { return sampling.Feedback{} }
	prefetching, _ := newPrefetchingSampler(t, rule, true)
	direct, _ := newSampler(t, rule)
	for _, fraction := range []float64{0.3, 1, 0.6} {
		prefetching.Enqueue(sampling.Request{Fraction: fraction}, getUniform, func(s *sampling.Sample) { s.Features = slices.Clone(s.Points) })
	}
	keys := prefetching.ListPendingKeys()
	require.Equal(t, sampling.Key{Index: 3, Fraction: 0.6, Horizon: 1}, keys[2])
	for _, key := range keys {
		require.NoError(t, prefetching.Advance())
		require.NoError(t, direct.Resample(key))
		require.Equal(t, direct.Current().Points, prefetching.Current().Features)
	}

	prefetching.Enqueue(sampling.Request{Fraction: 2}, getUniform, nil)
	prefetching.Enqueue(sampling.Request{Fraction: 1}, getUniform, nil)
	require.ErrorContains(t, prefetching.Advance(), "Share is 2")
	require.Zero(t, prefetching.CountPending())
	require.Equal(t, direct.Current().Points, prefetching.Current().Points)
}

func TestUnscaledWeightsSumToTheProblemsMeasures(t *testing.T) {
	sampler, spec := newSampler(t, quadrature.Gauss{Cells: []int{2, 3}})
	s := sampler.Current().Unscale(spec.Domain)
	measures := []float64{floats.Sum(s.Weights[:s.Interior])}
	for _, face := range s.Faces {
		measures = append(measures, floats.Sum(s.Weights[face.Lo:face.Hi]))
	}
	require.InDeltaSlice(t, []float64{2, 2, 2, 1, 1}, measures, 1e-12)
}
