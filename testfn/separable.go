package testfn

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/operator"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Basis is a list of functions on one axis, which is mapped to [0, 1].
type Basis struct {
	Count int
	// At returns the value and the derivative of function k at z.
	At func(k int, z float64) (value, slope float64)
}

// Separable returns the operator of tensor-product families. Each block has one
// basis per axis, and stands for all products of one function from each. It needs a
// tensor-product rule. The sums run one axis at a time, so no table of points ×
// tests is ever formed.
func Separable(r Request, blocks ...[]Basis) (_ Operator, err error) {
	defer guard.Recover(&err, "testfn: a basis function")
	if err := r.validate(); err != nil {
		return nil, err
	}
	sample, n := r.Sample, r.Sample.Domain.Axes()
	if len(sample.Lines) != n {
		return nil, errors.New("testfn: a tensor-product family needs a tensor-product rule, to sum one axis at a time; " +
			"use quadrature.Gauss or Grid, or use testfn.Hats or Bumps")
	}
	matrix := &operator.Separable{}
	op := r.newOperator(matrix)
	for _, block := range blocks {
		if len(block) != n {
			return nil, fmt.Errorf("testfn: a block has %d bases; give %d, one for each axis", len(block), n)
		}
		tables := make([]table, n)
		for axis, basis := range block {
			if tables[axis], err = tabulate(sample, axis, basis); err != nil {
				return nil, err
			}
		}
		addBlock(&op, matrix, r, tables)
	}
	return opaque.New(op), nil
}

// table holds a basis on the nodes of one axis, times the nodes' weights.
type table struct {
	values, slopes kernel.Matrix[float64] // Functions × nodes; slopes are negated.
	ends           [2]kernel.Matrix[float64]
	// For each function: ∫ φ², ∫ φ′², ∫ |φ| and ∫ |φ′|.
	integrals [][4]float64
}

func tabulate(sample *quadrature.Sample, axis int, basis Basis) (table, error) {
	line, d := sample.Lines[axis], sample.Domain
	count, nodes := basis.Count, len(line.Nodes)
	if count < 1 || count > 2*nodes || count > maxPairs/nodes {
		return table{}, fmt.Errorf("testfn: %d functions along %s cannot be resolved on %d points; "+
			"lower the degree or give the rule more cells", count, quadrature.AxisName(axis), nodes)
	}
	matrix := func(cols int) kernel.Matrix[float64] { return kernel.NewMatrix[float64](count, cols) }
	t := table{matrix(nodes), matrix(nodes), [2]kernel.Matrix[float64]{matrix(1), matrix(1)}, make([][4]float64, count)}
	for k := range count {
		for i, w := range line.Weights {
			value, slope := basis.At(k, d.Fraction(axis, line.Nodes[i]))
			slope /= d.Length(axis)
			t.values.Row(k)[i], t.slopes.Row(k)[i] = w*value, -w*slope
			for j, term := range [4]float64{value * value, slope * slope, math.Abs(value), math.Abs(slope)} {
				t.integrals[k][j] += w * term
			}
		}
		for side := range t.ends {
			value, _ := basis.At(k, float64(side))
			t.ends[side].Data[k] = quadrature.Face{Side: side}.Outward() * value
		}
		if !guard.Finite(t.integrals[k][:]...) {
			return table{}, fmt.Errorf("testfn: basis function %d is NaN or infinite at a node; define it on all of [0, 1]", k)
		}
	}
	return t, nil
}

// addBlock appends the products of the functions in one table for each axis.
func addBlock(op *operator.Operator, matrix *operator.Separable, r Request, tables []table) {
	n, first := len(tables), op.Len()
	add := func(channel, point, axis int, special kernel.Matrix[float64]) {
		factors := make([]kernel.Matrix[float64], n)
		for a, t := range tables {
			factors[a] = t.values
		}
		factors[axis] = special
		matrix.Products = append(matrix.Products, operator.Product{Channel: channel, FirstPoint: point, FirstFunction: first, Factors: factors})
	}
	for axis, t := range tables {
		add(axis, 0, axis, t.slopes)
	}
	for _, f := range r.Sample.Faces {
		add(f.Axis, f.Lo, f.Axis, tables[f.Axis].ends[f.Side])
	}
	if r.Source {
		negated := tables[0].values
		negated.Data = floats.ScaleTo(make([]float64, len(negated.Data)), -1, negated.Data)
		add(n, 0, 0, negated)
	}
	// The integrals of a product follow from its factors' by the product rule.
	var visit func(axis int, p [4]float64)
	visit = func(axis int, p [4]float64) {
		if axis == n {
			appendFunction(op, n, p[0]+p[1], p[2]+p[3])
			return
		}
		for _, q := range tables[axis].integrals {
			visit(axis+1, [4]float64{p[0] * q[0], p[1]*q[0] + p[0]*q[1], p[2] * q[2], p[3]*q[2] + p[2]*q[3]})
		}
	}
	visit(0, [4]float64{1, 0, 1, 0})
}
