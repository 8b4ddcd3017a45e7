package testfn

import (
	"cmp"
	"fmt"
	"math"

	"github.com/weakentropy/weakentropy/quadrature"
)

// product is a family made of one tensor product of bases.
type product interface {
	Family
	basis(d quadrature.Domain, axis int) Basis
}

func productCapacity(p product, field string, degree int, d quadrature.Domain) (int, error) {
	if err := d.Validate(); err != nil {
		return 0, err
	}
	tests := 1.0
	for axis := range d.Box {
		tests *= float64(p.basis(d, axis).Count)
	}
	return checkCount(field, degree, max(tests, float64(degree)))
}

func productOperator(p product, r Request) (Operator, error) {
	if err := r.validate(); err != nil {
		return nil, err
	}
	d := r.Sample.Domain
	if _, err := p.Capacity(d, 0); err != nil {
		return nil, err
	}
	bases := make([]Basis, d.Axes())
	for axis := range bases {
		bases[axis] = p.basis(d, axis)
	}
	return Separable(r, bases)
}

// resolved returns an error unless a tensor-product rule has four points for each
// period of a degree. On fewer, the error of the quadrature ruins a solution.
func resolved(r Request, degree int) error {
	if err := r.validate(); err != nil {
		return err
	}
	for axis, line := range r.Sample.Lines {
		if len(line.Nodes)/4 < degree {
			return fmt.Errorf("testfn: degree %d cannot be resolved on %d points along %s; lower it to %d, or give the rule more cells",
				degree, len(line.Nodes), quadrature.AxisName(axis), len(line.Nodes)/4)
		}
	}
	return nil
}

// fourier returns 1, sin 2πz, cos 2πz, sin 4πz, … up to a degree.
func fourier(degree int) Basis {
	return Basis{2*degree + 1, func(k int, z float64) (value, slope float64) {
		frequency := 2 * math.Pi * float64((k+1)/2)
		sin, cos := math.Sincos(frequency * z)
		if k%2 == 1 {
			return sin, frequency * cos
		}
		return cos, -frequency * sin
	}}
}

// fading multiplies a basis of the time axis by 1 − z, and leaves others as they are.
func fading(b Basis, axis int) Basis {
	if axis > 0 {
		return b
	}
	return Basis{b.Count, func(k int, z float64) (float64, float64) {
		value, slope := b.At(k, z)
		return value * (1 - z), slope*(1-z) - value
	}}
}

// Trigonometric is the family of products of 1, sin 2πkz and cos 2πkz along each
// axis, with z from 0 to 1, times a window that falls linearly to zero at the final
// time. It needs a tensor-product rule with at least 4·Degree points along each axis.
type Trigonometric struct {
	// Degree is the largest k. The default is 16.
	Degree int
}

func (t Trigonometric) basis(_ quadrature.Domain, axis int) Basis {
	return fading(fourier(cmp.Or(t.Degree, 16)), axis)
}

// Capacity implements [Family].
func (t Trigonometric) Capacity(d quadrature.Domain, _ int) (int, error) {
	return productCapacity(t, "Trigonometric.Degree", cmp.Or(t.Degree, 16), d)
}

// Operator implements [Family].
func (t Trigonometric) Operator(r Request) (Operator, error) {
	if err := resolved(r, cmp.Or(t.Degree, 16)); err != nil {
		return nil, err
	}
	return productOperator(t, r)
}

// RaisedTrigonometric is the nonnegative companion of [Trigonometric], with the
// factors 1, 1 ± sin 2πkz and 1 ± cos 2πkz.
type RaisedTrigonometric struct {
	// Degree is the largest k. The default is 16.
	Degree int
}

// Nonnegative implements [Nonnegative].
func (RaisedTrigonometric) Nonnegative() {}

func (t RaisedTrigonometric) basis(_ quadrature.Domain, axis int) Basis {
	waves := fourier(cmp.Or(t.Degree, 16))
	return fading(Basis{2*waves.Count - 1, func(k int, z float64) (float64, float64) {
		if k == 0 {
			return 1, 0
		}
		sign := float64(1 - 2*(k%2))
		value, slope := waves.At((k+1)/2, z)
		return 1 + sign*value, sign * slope
	}}, axis)
}

// Capacity implements [Family].
func (t RaisedTrigonometric) Capacity(d quadrature.Domain, _ int) (int, error) {
	return productCapacity(t, "RaisedTrigonometric.Degree", cmp.Or(t.Degree, 16), d)
}

// Operator implements [Family].
func (t RaisedTrigonometric) Operator(r Request) (Operator, error) {
	if err := resolved(r, cmp.Or(t.Degree, 16)); err != nil {
		return nil, err
	}
	return productOperator(t, r)
}

// Legendre is the family of products of Legendre polynomials. Polynomials do not
// wrap around, so a periodic axis gets as many sines and cosines. It needs a
// tensor-product rule.
type Legendre struct {
	// Degree is the highest degree along each axis. The default is 16.
	Degree int
}

func (l Legendre) basis(d quadrature.Domain, axis int) Basis {
	degree := cmp.Or(l.Degree, 16)
	if d.Periodic[axis] {
		return fourier((degree + 1) / 2)
	}
	return Basis{degree + 1, func(k int, z float64) (value, slope float64) {
		x, previous := 2*z-1, 0.0
		value = 1
		for j := range k {
			n := float64(j)
			previous, value, slope = value, ((2*n+1)*x*value-n*previous)/(n+1), (n+1)*value+x*slope
		}
		return value, 2 * slope
	}}
}

// Capacity implements [Family].
func (l Legendre) Capacity(d quadrature.Domain, _ int) (int, error) {
	return productCapacity(l, "Legendre.Degree", cmp.Or(l.Degree, 16), d)
}

// Operator implements [Family].
func (l Legendre) Operator(r Request) (Operator, error) { return productOperator(l, r) }
