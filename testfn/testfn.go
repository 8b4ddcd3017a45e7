// Package testfn provides families of test functions φ. On a quadrature sample, a
// family is the linear operator that takes fields F₀, F₁, … and a source s to
//
//	R_φ = −∬ (Σₐ Fₐ·∂ₐφ + s·φ) + ∮ (F·n)·φ,
//
// where the boundary integral covers all faces of the space-time box. With F₀ = U,
// R_φ is the weak residual of U_t + div F = s. With an entropy pair it is −S_φ.
package testfn

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/operator"
	"github.com/weakentropy/weakentropy/quadrature"
)

// MaxTests is the largest number of functions in a family that has a fixed number.
const MaxTests = 1 << 22

// Family is a set of test functions. A family holds no state. To add one, return
// the result of [Pointwise] or [Separable] from its Operator method.
type Family interface {
	// Capacity bounds the number of tests on a sample with at most that many points.
	Capacity(d quadrature.Domain, points int) (int, error)
	// Operator returns the operator on a sample, or the reason why the family does
	// not work with the sample's rule.
	Operator(r Request) (Operator, error)
}

// Nonnegative is a family whose functions are nowhere negative. Only these can
// test the entropy inequality.
type Nonnegative interface {
	Family
	// Nonnegative does nothing but declare the property.
	Nonnegative()
}

// Request is what a family may take into account.
type Request struct {
	Sample *quadrature.Sample
	Rand   *rand.Rand
	// Source says that the fields will include a source.
	Source bool

	context //nolint:unused // It is read through opaque.Get.
}

type context = opaque.Field[operator.Context] //nolint:unused // It is read through opaque.Get.

func (r Request) validate() error {
	if r.Sample == nil || r.Rand == nil {
		return errors.New("testfn: the request has a nil field; set Sample and Rand")
	}
	return r.Sample.Validate()
}

// Operator is a family on one sample. Make one with [Pointwise] or [Separable].
type Operator opaque.Holder[operator.Operator]

func (r Request) countChannels() int {
	if r.Source {
		return r.Sample.Domain.Axes() + 1
	}
	return r.Sample.Domain.Axes()
}

// newOperator returns an operator with no test functions, in the memory of the buffer.
func (r Request) newOperator(matrix operator.Matrix) operator.Operator {
	buffer := opaque.Get(&r).Buffer
	return operator.Operator{
		Matrix: matrix, ChannelCount: r.countChannels(), PointCount: r.Sample.Len(),
		Weights: buffer.Weights[:0], EntropyWeights: buffer.EntropyWeights[:0], Sizes: buffer.Sizes[:0],
	}
}

// newSparse returns an empty matrix, in the memory of the buffer.
func (r Request) newSparse() *operator.Sparse {
	return operator.NewSparse(r.countChannels(), opaque.Get(&r).Buffer.Matrix)
}

// appendFunction appends a function of n variables with the given ∫ (φ² + |∇φ|²) and
// Σₐ ∫ |∂ₐφ|. The first gives weights for which Σ weight·R² is close to the
// squared H⁻¹ norm. The constants make the formulas agree with those of [Hats].
func appendFunction(op *operator.Operator, n int, energy, variation float64) {
	weight, size := 0.0, 1.0
	if variation > 1e-100 {
		weight, size = 2*float64(n)*math.Pow(2.0/3, float64(n-1))/energy, variation/float64(2*n)
	}
	op.Weights, op.EntropyWeights, op.Sizes = append(op.Weights, weight), append(op.EntropyWeights, weight), append(op.Sizes, size)
}

// checkCount returns a number of tests if it is within the limits.
func checkCount(field string, value int, tests float64) (int, error) {
	if value < 1 || tests > MaxTests {
		return 0, fmt.Errorf("testfn: %s is %d; use a positive value that makes at most %d tests", field, value, MaxTests)
	}
	return int(tests), nil
}
