// Package exact gives exact entropy solutions, to score models against.
//
// All states are in primitive variables, and parameters have their nominal values. A
// solution that is called with a state or a point of the wrong length gives NaN.
package exact

import (
	"fmt"
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/flux"
)

// Kind tells waves apart.
type Kind string

// The kinds of wave.
const (
	Shock       Kind = "shock"
	Contact     Kind = "contact"
	Rarefaction Kind = "rarefaction"
)

// Wave is one wave of a Riemann problem. Its edges move at the speeds From and To,
// which are equal unless it is a rarefaction.
type Wave struct {
	Kind     Kind
	From, To float64
}

// Fan is the solution of a Riemann problem, a function of ξ = x/t.
type Fan struct {
	// Waves lists the waves from left to right.
	Waves       []Wave
	left, right []float64
	sample      func(state []float64, xi float64)
}

// Riemann solves the one-dimensional problem with the given states on either side
// of a jump. It knows every scalar law, convex or not, [flux.ShallowWater] and
// [flux.Euler], dry and vacuum states included.
func Riemann(law flux.Law, left, right []float64) (*Fan, error) {
	compiled, err := flux.Compile(law, 1)
	if err != nil {
		return nil, err
	}
	for side, state := range [][]float64{left, right} {
		if err := compiled.Check(state); err != nil {
			return nil, fmt.Errorf("exact: the %s state: %w", [...]string{"left", "right"}[side], err)
		}
	}
	f := &Fan{left: slices.Clone(left), right: slices.Clone(right)}
	switch l := law.(type) {
	case flux.ShallowWater:
		return f, f.solveFluid(water{l.G().Value()})
	case flux.Euler:
		return f, f.solveFluid(gas{l.Ratio().Value()})
	}
	if len(left) > 1 {
		return nil, fmt.Errorf("exact: no exact solution is known for the system %T; use package reference", law)
	}
	return f, f.solveScalar(compiled)
}

// At returns the state at ξ = x/t. It is empty for a fan that [Riemann] did not make.
func (f *Fan) At(xi float64) []float64 {
	if f == nil || f.sample == nil {
		return nil
	}
	state := make([]float64, len(f.left))
	f.sample(state, xi)
	return state
}

// From returns the solution at points (t, x) for a jump at the given time and place.
func (f *Fan) From(start, position float64) func(state, point []float64) {
	return func(state, point []float64) {
		if f == nil || f.sample == nil || len(state) != len(f.left) || len(point) < 2 {
			undefined(state)
			return
		}
		switch t, x := point[0]-start, point[1]-position; {
		case t > 0:
			f.sample(state, x/t)
		case x < 0:
			copy(state, f.left)
		default:
			copy(state, f.right)
		}
	}
}

// undefined is the answer to a call with the wrong lengths. Whatever scores or trains
// refuses it, and names the point.
func undefined(state []float64) {
	for j := range state {
		state[j] = math.NaN()
	}
}

// bisect returns the point from lo to hi at which an increasing function is zero.
func bisect(f func(float64) float64, lo, hi float64) float64 {
	for {
		middle := lo + (hi-lo)/2
		if !(middle > lo && middle < hi) {
			return middle
		}
		if f(middle) < 0 {
			lo = middle
		} else {
			hi = middle
		}
	}
}
