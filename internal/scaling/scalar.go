package scaling

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/problem"
)

// A scalar solution leaves the range of its data only through a prescribed flux or a source. This file follows it there.

// fluxDemand is a flux that a face prescribes, as its difference from that of the conserved state inside.
type fluxDemand struct {
	face               boundary.Face
	inside, difference float64
}

// convertInterval returns the image of an interval under the map between a scalar law's variables.
func convertInterval(convert func([]float64) ([]float64, error), lo, hi float64) (newLo, newHi float64, err error) {
	first, firstErr := convert([]float64{lo})
	second, secondErr := convert([]float64{hi})
	if err := cmp.Or(firstErr, secondErr); err != nil {
		return 0, 0, err
	}
	return min(first[0], second[0]), max(first[0], second[0]), nil
}

// getConservedBounds returns the bounds of a scalar law's conserved variable.
func getConservedBounds(law *flux.Compiled) (lo, hi float64) {
	lo, hi = law.Bounds()
	if _, isConvertible := law.Law.(flux.Convertible); !isConvertible {
		return lo, hi
	}
	if lo, hi, err := convertInterval(law.ToConserved, lo, hi); err == nil {
		return lo, hi
	}
	return math.Inf(-1), math.Inf(1)
}

// widenScalarRange sets the conserved interval, and extends it, the bounds and the speeds to the
// states that a scalar solution reaches.
func (s *Scales) widenScalarRange(spec *problem.Spec, demands []fluxDemand) error {
	lo, hi, err := convertInterval(spec.Law.ToConserved, s.Min[0], s.Max[0])
	if s.ConservedInterval = [2]float64{lo, hi}; err != nil || len(demands) == 0 && len(spec.Sources) == 0 {
		return err
	}
	for _, demand := range demands {
		state := findBoundaryState(spec, demand)
		lo, hi = min(lo, state), max(hi, state)
	}
	var growth []float64
	if len(spec.Sources) > 0 {
		e, err := followCharacteristics(spec, lo, hi)
		if err != nil {
			return err
		}
		lo, hi, growth = e.lo, e.hi, e.computeGrowth()
	}
	least, greatest, err := convertInterval(spec.Law.ToPrimitive, lo, hi)
	if err != nil || s.measureSpeeds(spec, [][]float64{{least}, {greatest}}) != nil { // The law is not defined there.
		return s.measureSpeeds(spec, s.States)
	}
	if s.Min[0], s.Max[0], s.ConservedInterval = least, greatest, [2]float64{lo, hi}; least > 0 {
		s.Growth = growth
	}
	return nil
}

// findBoundaryState returns the nearest state that has nearly a prescribed flux. It lies above the state inside if the
// flux brings more in. If there is none, the result is the change that the flux makes in a sixteenth of the domain.
func findBoundaryState(spec *problem.Spec, d fluxDemand) float64 {
	const tolerance, stepCount = 1e-3, 1000
	axis, state := d.face.Axis(), d.inside
	lo, hi := getConservedBounds(spec.Law)
	limit := -d.face.Normal() * d.difference * 16 * spec.Domain.Length(0) / spec.Domain.Length(axis)
	inside, err := spec.Law.Flux([]float64{state}, axis-1)
	for _, fraction := range floats.LogSpan(make([]float64, stepCount), 1e-8, 1) {
		next := max(lo, min(hi, d.inside+fraction*limit))
		f, nextErr := spec.Law.Flux([]float64{next}, axis-1)
		if err != nil || nextErr != nil {
			break
		}
		if state = next; (f[0]-inside[0])/d.difference > 1-tolerance {
			break
		}
	}
	return state
}
