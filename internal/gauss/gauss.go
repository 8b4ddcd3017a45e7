// Package gauss gives the Gauss–Legendre rules.
package gauss

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// ComputeRule returns the increasing nodes and the weights of the rule with a positive number of nodes on [0, 1],
// by the method of Golub and Welsch. Gonum's own table for 26 nodes is wrong, as of v0.18.
func ComputeRule(nodeCount int) (nodes, weights []float64) {
	jacobi := mat.NewSymDense(nodeCount, nil)
	for i := 1; i < nodeCount; i++ {
		jacobi.SetSym(i-1, i, float64(i)/math.Sqrt(float64(4*i*i-1)))
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(jacobi, true)
	eigen.VectorsTo(&vectors)
	roots, first := eigen.Values(nil), vectors.RawRowView(0)
	for i, root := range roots {
		mirror := nodeCount - 1 - i // Means keep the rule symmetric.
		nodes, weights = append(nodes, 0.5+(root-roots[mirror])/4), append(weights, (first[i]*first[i]+first[mirror]*first[mirror])/2)
	}
	return nodes, weights
}

// ListOffsets returns the offsets from the centre of a unit cell of the two-point rule on each of its
// subcells. They have equal weights.
func ListOffsets(subcellCount int) (offsets []float64) {
	for subcell := range subcellCount {
		for _, node := range []float64{0.5 - 0.5/math.Sqrt(3), 0.5 + 0.5/math.Sqrt(3)} {
			offsets = append(offsets, (float64(subcell)+node)/float64(subcellCount)-0.5)
		}
	}
	return offsets
}
