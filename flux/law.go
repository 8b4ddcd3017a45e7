// Package flux defines conservation laws U_t + div F(U) = s, and ships common ones.
//
// A law states its mathematics once, as expressions. Values, Jacobians, wave
// speeds and gradients all follow from that. A scalar law needs only [Law]; the
// other interfaces add what systems need. The built-in laws use nothing else.
package flux

import (
	"fmt"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/guard"
)

// Law is a conservation law.
type Law interface {
	// Flux returns F(u) along a space axis (0 is x) for the conserved state u.
	Flux(u []expr.Expr, axis int) []expr.Expr
}

// Variable describes one component of a state.
type Variable struct {
	Name string
	// Positive says that a state is inadmissible if this variable is negative.
	Positive bool
	// Vector marks the components of a velocity or a momentum, in the order of the
	// axes. A wall reverses the normal one.
	Vector bool
}

// System is a law that names its conserved variables. Any other law is scalar,
// with the one variable u.
type System interface {
	Law
	// Variables lists the conserved variables in dims space dimensions.
	Variables(dims int) []Variable
}

// Convertible is a system whose primitive variables, in which data and results
// are given, differ from its conserved ones.
type Convertible interface {
	System
	// Primitives lists the primitive variables in dims space dimensions.
	Primitives(dims int) []Variable
	ToPrimitive(u []expr.Expr) []expr.Expr
	ToConserved(v []expr.Expr) []expr.Expr
}

// Bounded is a scalar law whose data must lie in an interval.
type Bounded interface {
	Law
	Bounds() (lo, hi float64)
}

// Validator is a law that can reject its own parameters.
type Validator interface {
	Validate(dims int) error
}

// ToPrimitive returns the primitive variables of the conserved state u.
func ToPrimitive(law Law, u []expr.Expr) []expr.Expr {
	if c, ok := law.(Convertible); ok {
		return c.ToPrimitive(u)
	}
	return u
}

// ToConserved returns the conserved variables of the primitive state v.
func ToConserved(law Law, v []expr.Expr) []expr.Expr {
	if c, ok := law.(Convertible); ok {
		return c.ToConserved(v)
	}
	return v
}

// vector names the components of a vector: u, v and w after the prefix.
func vector(prefix string, dims int) []Variable {
	var components []Variable
	for axis, name := range []string{"u", "v", "w"} {
		if axis < dims {
			components = append(components, Variable{Name: prefix + name, Vector: true})
		}
	}
	return components
}

// nonzero keeps a depth, density or pressure away from zero by far less than any
// physical amount, so that dry and vacuum states have finite fluxes.
func nonzero(x expr.Expr) expr.Expr { return x.Max(expr.Const(1e-60)) }

// times returns the vector with each component multiplied by factor.
func times(v []expr.Expr, factor expr.Expr) []expr.Expr {
	product := make([]expr.Expr, len(v))
	for i := range v {
		product[i] = v[i].Mul(factor)
	}
	return product
}

// velocity returns momentum/mass.
func velocity(momentum []expr.Expr, mass expr.Expr) []expr.Expr {
	return times(momentum, expr.Const(1).Div(nonzero(mass)))
}

func needPositive(field string, x expr.Expr) error {
	if !guard.Positive(x.Value()) {
		return fmt.Errorf("flux: %s is %v; make it positive and finite", field, x.Value())
	}
	return nil
}

// Source returns the right-hand side s of U_t + div F(U) = s, for the conserved
// state u at the point (t, x, y, z).
type Source func(u, point []expr.Expr) []expr.Expr

// Total returns the sum of some sources. Where one is nil or returns too few or too
// many values, the sum is unset.
func Total(sources ...Source) Source {
	return func(u, point []expr.Expr) []expr.Expr {
		sum := expr.Consts(make([]float64, len(u))...)
		for _, source := range sources {
			var terms []expr.Expr
			if source != nil {
				terms = source(u, point)
			}
			if len(terms) != len(u) {
				return make([]expr.Expr, len(u))
			}
			for i, term := range terms {
				sum[i] = sum[i].Add(term)
			}
		}
		return sum
	}
}
