// Package direct computes weak residuals as direct sums, one point at a time. It shares no
// summation with package engine, and so is the test oracle of that.
package direct

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
)

const culprit = "weakloss: a test function"

// Fields is a balance law U_t + div F = s at the points of a sample. Each function returns
// one value for each equation at point p.
type Fields struct {
	// Flux returns U for axis 0, and F along any other axis.
	Flux   func(p, axis int) []float64
	Source func(p int) []float64
	// Initial returns U₀ on the first face, and BoundaryFlux F* along the axis of a face in space.
	Initial      func(p int) []float64
	BoundaryFlux func(p int, face boundary.Face) []float64
}

// Integrate returns
//
//	R_φ = −∬ (U·φ_t + F·∇φ + s·φ) − ∫ U₀·φ(0) + ∫ U(T)·φ(T) + ∮ (F*·n)·φ.
func Integrate(s *quadrature.Sample, f Fields, testFunction testfn.Function) (r []float64, err error) {
	defer guard.Recover(&err, culprit)
	gradient := make([]float64, s.Domain.Axes())
	phi := func(p int) float64 {
		clear(gradient)
		return testFunction(gradient, slices.Clone(s.Point(p)))
	}
	r = make([]float64, len(f.Flux(0, 0)))
	w, start, end, faces := s.Weights, s.Faces[0], s.Faces[1], s.Faces[2:]

	for p := range s.Interior {
		floats.AddScaled(r, -w[p]*phi(p), f.Source(p))
		for axis, derivative := range gradient {
			floats.AddScaled(r, -w[p]*derivative, f.Flux(p, axis))
		}
	}
	for p := start.Lo; p < start.Hi; p++ {
		floats.AddScaled(r, -w[p]*phi(p), f.Initial(p))
	}
	for p := end.Lo; p < end.Hi; p++ {
		floats.AddScaled(r, w[p]*phi(p), f.Flux(p, 0))
	}
	for _, face := range faces {
		for p := face.Lo; p < face.Hi; p++ {
			floats.AddScaled(r, w[p]*face.Outward()*phi(p), f.BoundaryFlux(p, boundary.NewFace(face.Axis, face.Side)))
		}
	}

	if !guard.Finite(r...) {
		return nil, fmt.Errorf("weakloss: the integral is %w; define the test function, the flux and the source on the whole domain", guard.ErrNotFinite)
	}
	return r, nil
}

// CheckNonNegative returns an error if a test function is negative at a point of a sample.
func CheckNonNegative(s *quadrature.Sample, psi testfn.Function) (err error) {
	defer guard.Recover(&err, culprit)
	gradient := make([]float64, s.Domain.Axes())
	var lowest, highest float64
	var lowestPoint []float64
	for p := range s.Len() {
		clear(gradient)
		value := psi(gradient, slices.Clone(s.Point(p)))
		if highest = max(highest, value); value < lowest {
			lowest, lowestPoint = value, s.Point(p)
		}
	}
	if lowest < -1e-12*highest { // Rounding may leave a zero of ψ slightly negative.
		return fmt.Errorf("weakloss: the test function is %g at %s; the entropy inequality needs one that is nowhere negative",
			lowest, problem.FormatPoint(lowestPoint))
	}
	return nil
}

// CheckPeriodic returns an error if a test function differs between two faces that are joined.
func CheckPeriodic(d quadrature.Domain, phi testfn.Function) (err error) {
	defer guard.Recover(&err, culprit)
	if phi == nil {
		return errors.New("weakloss: a test function is nil; pass a testfn.Function")
	}
	const sampleCount, tolerance = 256, 1e-9
	sequence, point := quadrature.Kronecker(d.Axes()), make([]float64, d.Axes())
	evaluate := func() float64 { return phi(make([]float64, d.Axes()), slices.Clone(point)) }
	for axis := range d.Axes() {
		var magnitude, difference float64
		for i := 0; d.Periodic[axis] && i < sampleCount; i++ {
			for a := range point {
				point[a] = d.At(a, sequence(i, a))
			}
			magnitude = max(magnitude, math.Abs(evaluate()))
			point[axis] = d.Box[axis][0]
			lower := evaluate()
			point[axis] = d.Box[axis][1]
			difference = max(difference, math.Abs(evaluate()-lower))
		}
		if difference > tolerance*magnitude {
			return fmt.Errorf("weakloss: the test function differs by %g between the ends of the periodic axis %s; make it periodic",
				difference, quadrature.AxisName(axis))
		}
	}
	return nil
}
