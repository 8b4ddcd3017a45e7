package entropy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/formula"
	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// ErrDegenerate is wrapped by the error of [Check] for a valid pair that cannot select a solution.
var ErrDegenerate = errors.New("the pair cannot tell a shock from an expansion shock")

// checkSelective tests that η is curved along each family of waves that has shocks. With the family's
// eigenvectors l and r, a weak jump produces entropy in proportion to
//
//	η″(r, r) · l·F″(r, r).
//
// The second factor is zero for a contact. If the first is zero too wherever the second is not, every
// jump of the family meets the entropy inequality.
func checkSelective(law *flux.Compiled, pair Pair, points [][]float64) error {
	m := len(law.Conserved)
	u := tape.Vars(m)
	// A kink selects without curvature, as in Kruzhkov's pairs, and curvature may vanish at one state, as that of u⁴.
	isDistinct := func(point []float64) bool { return !slices.Equal(point, points[0]) }
	if hasKink(pair.Entropy(u)) || !slices.ContainsFunc(points, isDistinct) {
		return nil
	}
	curvatures, err := evaluate(u, listHessians(func(u []expr.Expr) []expr.Expr { return []expr.Expr{pair.Entropy(u)} }, u), points)
	isStrictlyConvex := func(hessian []float64) bool { return findLeastEigenvalue(hessian, m) > tolerance }
	if err != nil || slices.ContainsFunc(curvatures, isStrictlyConvex) {
		return err
	}
	for axis := range law.Dims {
		getFlux := func(u []expr.Expr) []expr.Expr { return law.Law.Flux(u, axis) }
		derivatives, err := evaluate(u, append(slices.Concat(expr.Jacobian(getFlux, u)...), listHessians(getFlux, u)...), points)
		if err != nil {
			return err
		}
		flatStates, isCurved := make([][]float64, m), make([]bool, m)
		for i, point := range slices.Backward(points) {
			for k, wave := range listWaves(derivatives[i][:m*m], m) {
				if isNonzero(derivatives[i][m*m:], wave.left, wave.right) {
					flatStates[k], isCurved[k] = point, isCurved[k] || isNonzero(curvatures[i], []float64{1}, wave.right)
				}
			}
		}
		for k, state := range flatStates {
			if state != nil && !isCurved[k] {
				return fmt.Errorf("entropy: %w: η is linear along wave %d of %d, counted from the slowest on axis %d, at the conserved state %v; "+
					"use a strictly convex entropy", ErrDegenerate, k+1, m, axis, state)
			}
		}
	}
	return nil
}

func hasKink(e expr.Expr) bool {
	return slices.ContainsFunc(formula.Sorted([]expr.Expr{e}), func(n *formula.Node) bool {
		return n.Kind == formula.Operation && slices.Contains([]kernel.Op{kernel.Less, kernel.Step, kernel.Max, kernel.Min}, n.Op)
	})
}

// listHessians returns the Hessian of each component of f, one after the other.
func listHessians(f func(u []expr.Expr) []expr.Expr, u []expr.Expr) []expr.Expr {
	return slices.Concat(expr.Jacobian(func(u []expr.Expr) []expr.Expr { return slices.Concat(expr.Jacobian(f, u)...) }, u)...)
}

// isNonzero reports whether Σ weights[i]·hessians[i](r, r) is more than the rounding error of its terms.
func isNonzero(hessians, weights, r []float64) bool {
	var sum, size float64
	for index, entry := range hessians {
		term := weights[index/len(r)/len(r)] * entry * r[index/len(r)%len(r)] * r[index%len(r)]
		sum, size = sum+term, size+math.Abs(term)
	}
	return math.Abs(sum) > tolerance*size
}

type wave struct {
	speed       float64
	left, right []float64
}

// listWaves returns the real parts of the eigenvalues and eigenvectors of a Jacobian, the slowest first.
func listWaves(jacobian []float64, m int) (waves []wave) {
	var eigen mat.Eigen
	if !eigen.Factorize(mat.NewDense(m, m, jacobian), mat.EigenBoth) {
		return nil
	}
	var left, right mat.CDense
	eigen.LeftVectorsTo(&left)
	eigen.VectorsTo(&right)
	for k, value := range eigen.Values(nil) {
		w := wave{speed: real(value)}
		for i := range m {
			w.left, w.right = append(w.left, real(left.At(i, k))), append(w.right, real(right.At(i, k)))
		}
		waves = append(waves, w)
	}
	slices.SortFunc(waves, func(a, b wave) int { return cmp.Compare(a.speed, b.speed) })
	return waves
}
