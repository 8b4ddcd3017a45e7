package testfn

import (
	"cmp"
	"fmt"
	"math"

	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/quadrature"
)

// maxPairs limits the work and the memory of a pointwise operator.
const maxPairs = 1 << 27

// Function returns the value of a test function at a point and stores its gradient,
// which is zero on entry. It must be periodic along periodic axes.
type Function func(gradient, point []float64) float64

// Pointwise returns the operator of any list of functions. It works with every
// rule. It evaluates each function at each point, and keeps what is not zero.
func Pointwise(r Request, functions []Function) (_ Operator, err error) {
	defer guard.Recover(&err, "testfn: a test function")
	if err := r.validate(); err != nil {
		return nil, err
	}
	sample, n := r.Sample, r.Sample.Domain.Axes()
	if len(functions) == 0 || len(functions) > maxPairs/sample.Len() {
		return nil, fmt.Errorf("testfn: %d functions on %d points; use 1 to %d functions, or hats",
			len(functions), sample.Len(), maxPairs/sample.Len())
	}
	matrix, gradient := r.newSparse(), make([]float64, n)
	op, position := r.newOperator(matrix), make([]float64, n)
	copyPoint := func(point int) []float64 { return append(position[:0], sample.Point(point)...) } // A function may change it.
	for test, f := range functions {
		add := func(channel, point int, value float64) {
			if value != 0 {
				entry := kernel.Entry{To: int32(test), From: int32(point), Weight: sample.Weights[point] * value}
				matrix.Entries[channel] = append(matrix.Entries[channel], entry)
			}
		}
		var energy, variation float64
		for point, weight := range sample.Weights[:sample.Interior] {
			clear(gradient)
			value := f(gradient, copyPoint(point))
			energy += weight * value * value
			variation += weight * math.Abs(value)
			for axis, slope := range gradient {
				add(axis, point, -slope)
				energy += weight * slope * slope
				variation += weight * math.Abs(slope)
			}
			if r.Source {
				add(n, point, -value)
			}
		}
		if !guard.Finite(energy) {
			return nil, fmt.Errorf("testfn: function %d is NaN or infinite at a point; define it on the whole domain", test)
		}
		for _, face := range sample.Faces {
			for point := face.Lo; point < face.Hi; point++ {
				add(face.Axis, point, face.Outward()*f(gradient, copyPoint(point)))
			}
		}
		appendFunction(&op, n, energy, variation)
	}
	return opaque.New(op), nil
}

// Bumps are smooth functions of compact support, drawn anew for each sample:
//
//	φ = Πₐ (1 − zₐ²)³ for |zₐ| < 1,   zₐ = (xₐ − centreₐ)/radiusₐ.
//
// Centres are uniform in the box. The radius is between a tenth and a half of each
// side. Bumps work with every rule, and are much less accurate than [Hats].
type Bumps struct {
	// Count is the number of bumps. The default is 32.
	Count int
}

// Nonnegative implements [Nonnegative].
func (Bumps) Nonnegative() {}

// Capacity implements [Family].
func (b Bumps) Capacity(quadrature.Domain, int) (int, error) {
	count := cmp.Or(b.Count, 32)
	return checkCount("Bumps.Count", count, float64(count))
}

// Operator implements [Family].
func (b Bumps) Operator(r Request) (Operator, error) {
	count, err := b.Capacity(quadrature.Domain{}, 0)
	if err = cmp.Or(err, r.validate()); err != nil {
		return nil, err
	}
	d := r.Sample.Domain
	functions := make([]Function, count)
	for i := range functions {
		var centre [quadrature.MaxAxes]float64
		for axis := range d.Box {
			centre[axis] = d.At(axis, r.Rand.Float64())
		}
		functions[i] = bump(d, centre, 0.1*math.Pow(5, r.Rand.Float64()))
	}
	return Pointwise(r, functions)
}

func bump(d quadrature.Domain, centre [quadrature.MaxAxes]float64, share float64) Function {
	return func(gradient, point []float64) float64 {
		var logSlope [quadrature.MaxAxes]float64
		value := 1.0
		for axis, x := range point {
			offset := (x - centre[axis]) / d.Length(axis)
			if d.Periodic[axis] {
				offset -= math.Round(offset)
			}
			z := offset / share
			rest := 1 - z*z
			if rest <= 0 {
				return 0
			}
			value *= rest * rest * rest
			logSlope[axis] = -6 * z / (rest * share * d.Length(axis))
		}
		for axis := range gradient {
			gradient[axis] = value * logSlope[axis]
		}
		return value
	}
}
