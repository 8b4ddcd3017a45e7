// Package cone computes the inputs of a local solution operator in one space dimension: means of the initial data across a
// point's domain of dependence, and the scaling of the operator's outputs.
//
// A state is split into the amplitudes of its characteristic families, at the centre of the typical states. Each family has a
// cone of its own, which is narrowed to the speeds that the family has within it. Inputs and outputs are measured from the middle
// of the amplitudes in the cone, in units of half their range, so that waves of all strengths look alike.
package cone

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// Map holds all that the inputs of a family of problems share. Stored networks depend on every formula and constant of this package.
type Map struct {
	spec *problem.Spec
	m    int
	// The coordinates of a state are z = (v − centre)/halfRange for each primitive variable v, or for its logarithm if it is
	// a positive variable of a system. That is at least the logarithm of floor.
	centre, halfRange, floor []float64
	// right holds the right eigenvectors in z as columns, and left is its inverse.
	right, left mat.Dense
	// characteristics takes z to the amplitudes and then the speeds of the families, and coordinates takes a primitive state to z.
	characteristics, coordinates *tape.Program
	// speed is the largest speed at the centre.
	speed float64
	// A cone from −1 to 1 is divided into parts with these upper ends and inverse widths.
	ends, inverseWidths [meanCount]float64
}

// NewMap returns the map of a problem. It depends on the law, the typical states and the kinds of boundary, and not on the data.
func NewMap(spec *problem.Spec) (c *Map, err error) {
	defer guard.Recover(&err, "weakloss: the law")
	if spec.Dims() != 1 {
		return nil, fmt.Errorf("weakloss: the problem has %d space dimensions, and cones need one; use quadrature.CellAverages with a grid model", spec.Dims())
	}
	c = &Map{spec: spec, m: spec.VariableCount()}
	for i, previous := 0, -1.0; i < meanCount; i++ { // The parts are finer near the centre.
		s := 2*float64(i+1)/meanCount - 1
		c.ends[i] = s * (0.4 + 0.6*s*s)
		c.inverseWidths[i], previous = 1/(c.ends[i]-previous), c.ends[i]
	}
	if err := c.setCoordinates(); err != nil {
		return nil, err
	}
	z := tape.Vars(c.m)
	jacobian := c.computeJacobian(z)
	if err := c.setEigenvectors(); err != nil {
		return nil, err
	}
	outputs := make([]expr.Expr, 2*c.m)
	for k := range c.m { // The Rayleigh quotient is exact at the centre, and everywhere for a scalar law.
		left, right := expr.Consts(c.left.RawRowView(k)...), expr.Consts(mat.Col(nil, k, &c.right)...)
		outputs[k], outputs[c.m+k] = expr.Dot(left, z), expr.Dot(left, multiply(jacobian, right))
	}
	var compiler tape.Compiler
	c.characteristics, c.coordinates = compiler.Program(z, outputs), compiler.Program(z, c.computeCoordinates(z))
	return c, compiler.Err
}

func (c *Map) isLogarithmic(j int) bool { return c.m > 1 && c.spec.Law.Primitive[j].Positive }

func (c *Map) setCoordinates() error {
	for j, variable := range c.spec.Law.Primitive {
		lo, hi := math.Inf(1), math.Inf(-1)
		for _, state := range c.spec.Typical {
			lo, hi = min(lo, state[j]), max(hi, state[j])
		}
		if !(lo < hi) {
			return fmt.Errorf("weakloss: cones need the range of %s over all cases; list states with its least and greatest value in Problem.Typical", variable.Name)
		}
		if c.floor = append(c.floor, 1e-3*cmp.Or(lo, hi)); c.isLogarithmic(j) {
			lo, hi = math.Log(max(lo, c.floor[j])), math.Log(hi)
		}
		c.centre, c.halfRange = append(c.centre, (lo+hi)/2), append(c.halfRange, (hi-lo)/2)
	}
	return nil
}

func (c *Map) computeCoordinates(primitive []expr.Expr) (z []expr.Expr) {
	for j, v := range primitive {
		if c.isLogarithmic(j) {
			v = v.Max(expr.Const(c.floor[j])).Log()
		}
		z = append(z, v.Shift(-c.centre[j]).Scale(1/c.halfRange[j]))
	}
	return z
}

// ComputePrimitive returns the admissible primitive state with the coordinates z.
func (c *Map) ComputePrimitive(z []expr.Expr) []expr.Expr {
	primitive := c.computeUnbounded(z)
	if lo, hi := c.spec.Law.Bounds(); c.m == 1 {
		if c.spec.Law.Primitive[0].Positive {
			lo = max(lo, 0)
		}
		primitive[0] = primitive[0].Max(expr.Const(max(lo, -math.MaxFloat64))).Min(expr.Const(min(hi, math.MaxFloat64)))
	}
	return primitive
}

func (c *Map) computeUnbounded(z []expr.Expr) (primitive []expr.Expr) {
	for j := range z {
		v := z[j].Scale(c.halfRange[j]).Shift(c.centre[j])
		if c.isLogarithmic(j) {
			v = v.Exp()
		}
		primitive = append(primitive, v)
	}
	return primitive
}

// computeJacobian returns the matrix A of z_t + A·z_x = 0.
func (c *Map) computeJacobian(z []expr.Expr) (rows [][]expr.Expr) {
	law := c.spec.Law.Law
	toConserved := func(z []expr.Expr) []expr.Expr { return flux.ToConserved(law, c.computeUnbounded(z)) }
	fromConserved := expr.Jacobian(func(u []expr.Expr) []expr.Expr { return c.computeCoordinates(flux.ToPrimitive(law, u)) }, toConserved(z))
	for _, weights := range fromConserved {
		rows = append(rows, expr.Gradient(func(z []expr.Expr) expr.Expr { return expr.Dot(weights, law.Flux(toConserved(z), 0)) }, z))
	}
	return rows
}

func multiply(matrix [][]expr.Expr, vector []expr.Expr) (product []expr.Expr) {
	for _, row := range matrix {
		product = append(product, expr.Dot(row, vector))
	}
	return product
}

// setEigenvectors sorts the eigenvectors at the centre by their speed, and gives each a positive first entry.
func (c *Map) setEigenvectors() error {
	var entries []float64
	for _, entry := range slices.Concat(c.computeJacobian(expr.Consts(make([]float64, c.m)...))...) {
		entries = append(entries, entry.Value())
	}
	var eigen mat.Eigen
	var vectors mat.CDense
	errDefective := errors.New("weakloss: the law has no full set of waves in the middle of Problem.Typical; list other states")
	if !guard.Finite(entries...) || !eigen.Factorize(mat.NewDense(c.m, c.m, entries), mat.EigenRight) {
		return errDefective
	}
	eigen.VectorsTo(&vectors)
	speeds, order := make([]float64, c.m), make([]int, c.m)
	for k, value := range eigen.Values(nil) {
		speeds[k] = real(value)
	}
	floats.ArgsortStable(speeds, order)
	c.right.ReuseAs(c.m, c.m)
	for k, index := range order {
		sign := 0.0
		for j := range c.m {
			entry := real(vectors.At(j, index))
			if sign == 0 && math.Abs(entry) > 1e-9 {
				sign = math.Copysign(1, entry)
			}
			c.right.Set(j, k, sign*entry)
		}
	}
	if c.speed = max(-speeds[0], speeds[c.m-1]); c.left.Inverse(&c.right) != nil {
		return errDefective
	}
	return nil
}
