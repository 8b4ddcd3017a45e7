package testfn

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Mean is a family with equal weights and unit sizes, so that a loss is the plain
// mean of its penalties.
type Mean struct{ Family Family }

// Capacity implements [Family].
func (m Mean) Capacity(d quadrature.Domain, points int) (int, error) {
	if m.Family == nil {
		return 0, errors.New("testfn: Mean.Family is nil; set the family to average over")
	}
	return m.Family.Capacity(d, points)
}

// Operator implements [Family].
func (m Mean) Operator(r Request) (Operator, error) {
	if err := r.validate(); err != nil {
		return nil, err
	}
	if _, err := m.Capacity(r.Sample.Domain, r.Sample.Len()); err != nil {
		return nil, err
	}
	inner, err := m.Family.Operator(r)
	if err != nil || inner == nil {
		return nil, err
	}
	op := *opaque.Get(inner)
	weights, count := make([]float64, op.Len()), 0.0
	for i, weight := range op.Weights {
		if weight != 0 {
			weights[i] = 1
			count++
		}
	}
	floats.Scale(1/count, weights)
	op.Weights, op.EntropyWeights, op.Sizes = weights, slices.Clone(weights), slices.Repeat([]float64{1}, len(weights))
	return opaque.New(op), nil
}

// NonnegativeMean is [Mean] for a nonnegative family.
type NonnegativeMean struct{ Family Nonnegative }

// Nonnegative implements [Nonnegative].
func (NonnegativeMean) Nonnegative() {}

// Capacity implements [Family].
func (m NonnegativeMean) Capacity(d quadrature.Domain, points int) (int, error) {
	return Mean{m.Family}.Capacity(d, points)
}

// Operator implements [Family].
func (m NonnegativeMean) Operator(r Request) (Operator, error) { return Mean{m.Family}.Operator(r) }
