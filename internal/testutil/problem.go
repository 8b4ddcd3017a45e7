package testutil

import (
	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/scaling"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Jump returns data that are left where x < 0, and right elsewhere.
func Jump(left, right []float64) boundary.Data {
	return func(dst, point []float64) {
		if copy(dst, right); point[1] < 0 {
			copy(dst, left)
		}
	}
}

// Riemann returns a Riemann problem for t from 0 to 1 and x from −1 to 1, with given boundary states.
func Riemann(law flux.Law, left, right []float64) problem.Definition {
	jump := Jump(left, right)
	return problem.Definition{Law: law, Domain: quadrature.Box{{0, 1}, {-1, 1}}, Initial: jump, Boundary: boundary.Wrap(boundary.Given{State: jump})}
}

// Scale validates a problem, and returns it with its statistics and scales.
func Scale(t require.TestingT, d problem.Definition) (*problem.Spec, *scaling.Statistics, *scaling.Scales) {
	spec, err := problem.Validate(d)
	require.NoError(t, err)
	statistics, err := scaling.CollectStatistics(spec)
	require.NoError(t, err)
	scales, err := scaling.Estimate(spec, statistics)
	require.NoError(t, err)
	return spec, statistics, scales
}
