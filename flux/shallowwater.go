package flux

import (
	"slices"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/formula"
)

// ShallowWater is the Saint-Venant system, in any number of dimensions:
//
//	h_t + div(h·v) = 0
//	(h·v)_t + div(h·v⊗v) + ∇(g·h²/2) = 0
//
// The conserved variables are (h, hu, hv, …) and the primitive ones (h, u, v, …),
// with h ≥ 0. The entropy is the energy h·|v|²/2 + g·h²/2.
type ShallowWater struct {
	// Gravity is g. It is 9.81 if unset.
	Gravity expr.Expr
}

// G returns the gravity in use.
func (l ShallowWater) G() expr.Expr { return l.Gravity.Or(9.81) }

func (l ShallowWater) pressure(u []expr.Expr) expr.Expr { return u[0].Sq().Mul(l.G().Scale(0.5)) }

// Flux implements [Law].
func (l ShallowWater) Flux(u []expr.Expr, axis int) []expr.Expr {
	momentum := times(u[1:], velocity(u[1:], u[0])[axis])
	momentum[axis] = momentum[axis].Add(l.pressure(u))
	return slices.Insert(momentum, 0, u[1+axis])
}

// Entropy returns the energy.
func (l ShallowWater) Entropy(u []expr.Expr) expr.Expr {
	return expr.Dot(u[1:], velocity(u[1:], u[0])).Scale(0.5).Add(l.pressure(u))
}

// EntropyFlux returns the flux of energy.
func (l ShallowWater) EntropyFlux(u []expr.Expr, axis int) expr.Expr {
	return l.Entropy(u).Add(l.pressure(u)).Mul(velocity(u[1:], u[0])[axis])
}

// Variables implements [System].
func (ShallowWater) Variables(dims int) []Variable {
	return slices.Insert(vector("h", dims), 0, Variable{Name: "h", Positive: true})
}

// Primitives implements [Convertible].
func (ShallowWater) Primitives(dims int) []Variable {
	return slices.Insert(vector("", dims), 0, Variable{Name: "h", Positive: true})
}

// ToPrimitive implements [Convertible].
func (ShallowWater) ToPrimitive(u []expr.Expr) []expr.Expr {
	return slices.Insert(velocity(u[1:], u[0]), 0, u[0])
}

// ToConserved implements [Convertible].
func (ShallowWater) ToConserved(v []expr.Expr) []expr.Expr {
	return slices.Insert(times(v[1:], v[0]), 0, v[0])
}

// Validate implements [Validator].
func (l ShallowWater) Validate(int) error { return needPositive("ShallowWater.Gravity", l.G()) }

// Bed returns the source −g·h·∇b of a bed with the continuous elevation b(x),
// where x holds the space coordinates. A problem whose bed has a step is refused.
func (l ShallowWater) Bed(elevation func(x []expr.Expr) expr.Expr) Source {
	return func(u, point []expr.Expr) []expr.Expr {
		slopes := expr.Gradient(elevation, point[1:])
		if elevation != nil {
			slopes[0] = slopes[0].Add(formula.RequireContinuity(elevation(point[1:])))
		}
		return slices.Insert(times(slopes, u[0].Mul(l.G().Neg())), 0, expr.Const(0))
	}
}

// Manning returns the friction −g·n²·|v|·v / h^⅓ of a bed with the roughness n.
func (l ShallowWater) Manning(n expr.Expr) Source {
	return func(u, _ []expr.Expr) []expr.Expr {
		v := velocity(u[1:], u[0])
		drag := nonzero(expr.Dot(v, v)).Sqrt().Mul(nonzero(u[0]).Pow(expr.Const(-1.0 / 3)))
		return slices.Insert(times(v, drag.Mul(l.G().Mul(n.Sq()).Neg())), 0, expr.Const(0))
	}
}
