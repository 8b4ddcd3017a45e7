// Package quadrature places weighted points in a space-time box and on its faces.
//
// Axis 0 is time, and axes 1 to 3 are x, y and z. A [Rule] draws a [Sample].
package quadrature

import (
	"errors"
	"fmt"
	"math"

	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/mesh"
)

const (
	// MaxAxes is time and three space dimensions.
	MaxAxes = mesh.MaxAxes
	// MaxPoints is the largest number of points in a sample.
	MaxPoints = 1 << 22
)

// Box holds the lower and the upper end of each axis, in the order t, x, y, z.
// Its measures are NaN along an axis that it lacks.
type Box [][2]float64

func (b Box) ends(axis int) (lo, hi float64) {
	if axis < 0 || axis >= len(b) {
		return math.NaN(), math.NaN()
	}
	return b[axis][0], b[axis][1]
}

// Length returns the extent of the box along an axis.
func (b Box) Length(axis int) float64 {
	lo, hi := b.ends(axis)
	return hi - lo
}

// At returns the coordinate at a fraction of the way along an axis.
func (b Box) At(axis int, fraction float64) float64 {
	lo, hi := b.ends(axis)
	return lo*(1-fraction) + hi*fraction
}

// Fraction is the inverse of [Box.At].
func (b Box) Fraction(axis int, x float64) float64 {
	lo, hi := b.ends(axis)
	return (x - lo) / (hi - lo)
}

// Volume returns the product of the lengths.
func (b Box) Volume() float64 {
	volume := 1.0
	for axis := range b {
		volume *= b.Length(axis)
	}
	return volume
}

// Validate returns an error unless the box has a time axis and one to three space
// axes, each of positive and finite length.
func (b Box) Validate() error {
	if len(b) < 2 || len(b) > MaxAxes {
		return fmt.Errorf("quadrature: the domain has %d axes; give time and one to three space axes, as in Box{{0, 1}, {-1, 1}}", len(b))
	}
	for axis, ends := range b {
		if !guard.Positive(b.Length(axis)) || ends[0]+b.Length(axis)*1e-6 == ends[0] {
			return fmt.Errorf("quadrature: the domain runs from %v to %v in %s; give finite ends, the lower first, "+
				"that differ within their first ten digits", ends[0], ends[1], AxisName(axis))
		}
	}
	return nil
}

// Check returns an error unless the points, whose coordinates follow each other, are
// in the box to within rounding.
func (b Box) Check(points []float64) error {
	if len(b) == 0 || len(points)%len(b) != 0 {
		return fmt.Errorf("quadrature: %d coordinates are not whole points; give %d for each, time first", len(points), len(b))
	}
	for axis, ends := range b {
		slack := 1e-6 * b.Length(axis)
		for i := axis; i < len(points); i += len(b) {
			if !(points[i] >= ends[0]-slack && points[i] <= ends[1]+slack) {
				return fmt.Errorf("quadrature: the point %v is not in the domain; keep %s from %v to %v",
					points[i-axis:][:len(b)], AxisName(axis), ends[0], ends[1])
			}
		}
	}
	return nil
}

// AxisName returns "t", "x", "y" or "z".
func AxisName(axis int) string {
	if axis < 0 || axis >= MaxAxes {
		return fmt.Sprint("axis ", axis)
	}
	return "txyz"[axis : axis+1]
}

// Domain is a box in which some space axes may wrap around.
type Domain struct {
	Box
	// Periodic marks the axes that wrap. They have no faces.
	Periodic [MaxAxes]bool
}

// Axes returns the number of axes, time included.
func (d Domain) Axes() int { return len(d.Box) }

// Validate returns an error unless the box is valid and time does not wrap.
func (d Domain) Validate() error {
	if d.Periodic[0] {
		return errors.New("quadrature: time is marked as periodic; mark space axes only, from Periodic[1] on")
	}
	return d.Box.Validate()
}

// faces lists the faces of the domain in the order of a sample.
func (d Domain) faces() []Face {
	var faces []Face
	for axis := range min(d.Axes(), MaxAxes) {
		if !d.Periodic[axis] {
			faces = append(faces, Face{Axis: axis}, Face{Axis: axis, Side: 1})
		}
	}
	return faces
}
