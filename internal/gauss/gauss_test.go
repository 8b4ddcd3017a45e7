package gauss_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/internal/gauss"
)

func TestRulesAreExactForPolynomials(t *testing.T) {
	for nodeCount := 1; nodeCount <= 64; nodeCount++ {
		nodes, weights := gauss.ComputeRule(nodeCount)
		require.IsIncreasing(t, nodes)
		for degree := range 2 * nodeCount {
			var integral float64
			for i, node := range nodes {
				integral += weights[i] * math.Pow(node, float64(degree))
			}
			require.InEpsilon(t, 1/float64(degree+1), integral, 1e-12, "%d nodes, degree %d", nodeCount, degree)
		}
	}
}
