package testutil

import (
	"math"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Domain draws a box with one to three space axes, some of them periodic.
func Domain(t *rapid.T) (d quadrature.Domain) {
	for axis := range rapid.IntRange(2, quadrature.MaxAxes).Draw(t, "axes") {
		start := rapid.Float64Range(-2, 2).Draw(t, "start")
		d.Box = append(d.Box, [2]float64{start, start + rapid.Float64Range(1, 2).Draw(t, "length")})
		d.Periodic[axis] = axis > 0 && rapid.Bool().Draw(t, "periodic")
	}
	return d
}

// Rule draws a small rule. It is a tree twice as often as any other.
func Rule(t *rapid.T, d quadrature.Domain) quadrature.Rule {
	cells := rapid.SliceOfN(rapid.SampledFrom([]int{2, 3, 4}), d.Axes(), d.Axes()).Draw(t, "cells")
	points := rapid.IntRange(1, 3).Draw(t, "points") * 6 * int(math.Pow(10, float64(d.Axes()-1)))
	return rapid.SampledFrom([]quadrature.Rule{
		quadrature.Tree{Points: max(points, 100)}, quadrature.Tree{Points: points + 100}, quadrature.Grid{Cells: cells}, quadrature.Gauss{Cells: cells},
		quadrature.MonteCarlo{Points: 300}, quadrature.LowDiscrepancy{Points: 300},
	}).Draw(t, "rule")
}

// Sample draws from a rule three times, guided by noise, and returns the last draw.
func Sample(t *rapid.T, d quadrature.Domain, rule quadrature.Rule) *quadrature.Sample {
	s, request := &quadrature.Sample{}, quadrature.Request{Domain: d, Rand: Rand(rapid.Uint64().Draw(t, "seed"))}
	for range 3 {
		request.Share = min(1, 2*request.Rand.Float64())
		require.NoError(t, rule.Draw(s, request))
		noise := Normal(request.Rand, s.Len())
		for i, v := range noise {
			noise[i] = math.Pow(v, 9)
		}
		Refine(&request, s, noise)
	}
	return s
}

// Refine makes a request refine where the values at a sample's points vary.
func Refine(request *quadrature.Request, s *quadrature.Sample, values []float64) {
	*opaque.Get(request) = opaque.Get(s).ComputeIndicator([][]float64{values}, nil)
}
