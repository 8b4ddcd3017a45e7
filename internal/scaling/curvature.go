package scaling

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// HasDefiniteCurvature reports whether a scalar flux is convex or concave in every
// direction over the data. A flux with parameters may cease to be, and so does not count.
func (s *Scales) HasDefiniteCurvature(law *flux.Compiled) bool {
	const tolerance = 1e-9
	states := SpanStates(s.ConservedInterval[0], s.ConservedInterval[1], 257)
	var curvature []float64 // Along the last axis that has any.
	for axis := range law.Dims {
		if len(expr.Params(law.Law.Flux(tape.Vars(1), axis)...)) > 0 {
			return false
		}
		speeds := make([]float64, len(states))
		for i, state := range states {
			speed, err := law.Speeds(state, axis)
			if err != nil {
				return false
			}
			speeds[i] = speed[0] / s.Speed
		}
		increments := floats.SubTo(make([]float64, len(speeds)-1), speeds[1:], speeds[:len(speeds)-1])
		if slices.Min(increments) < -tolerance && slices.Max(increments) > tolerance {
			return false
		}
		if norm := floats.Norm(increments, 2); norm > tolerance {
			floats.Scale(1/norm, increments)
			if curvature != nil && math.Abs(floats.Dot(curvature, increments)) < 1-1e-6 {
				return false
			}
			curvature = increments
		}
	}
	return true
}
