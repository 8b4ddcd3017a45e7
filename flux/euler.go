package flux

import (
	"slices"

	"github.com/weakentropy/weakentropy/flux/expr"
)

// Euler is the compressible flow of an ideal gas, in any number of dimensions:
//
//	ρ_t + div(ρ·v) = 0
//	(ρ·v)_t + div(ρ·v⊗v) + ∇p = 0
//	E_t + div((E + p)·v) = 0,   p = (γ − 1)(E − ρ·|v|²/2)
//
// The conserved variables are (rho, rhou, rhov, …, E) and the primitive ones
// (rho, u, v, …, p), with ρ ≥ 0 and p ≥ 0. The entropy is −ρ·ln(p/ρ^γ).
type Euler struct {
	// Gamma is the ratio γ of the specific heats. It is 1.4 if unset.
	Gamma expr.Expr
}

// Ratio returns the γ in use.
func (l Euler) Ratio() expr.Expr { return l.Gamma.Or(1.4) }

// split returns the three parts of a conserved or a primitive state.
func split(u []expr.Expr) (first expr.Expr, middle []expr.Expr, last expr.Expr) {
	return u[0], u[1 : len(u)-1], u[len(u)-1]
}

func join(first expr.Expr, middle []expr.Expr, last expr.Expr) []expr.Expr {
	return slices.Concat([]expr.Expr{first}, middle, []expr.Expr{last})
}

// Flux implements [Law].
func (l Euler) Flux(u []expr.Expr, axis int) []expr.Expr {
	_, momentum, energy := split(u)
	_, v, p := split(l.ToPrimitive(u))
	stress := times(momentum, v[axis])
	stress[axis] = stress[axis].Add(p)
	return join(momentum[axis], stress, energy.Add(p).Mul(v[axis]))
}

// specificEntropy returns −ln(p/ρ^γ).
func (l Euler) specificEntropy(u []expr.Expr) expr.Expr {
	rho, _, p := split(l.ToPrimitive(u))
	return nonzero(rho).Log().Mul(l.Ratio()).Sub(nonzero(p).Log())
}

// Entropy returns −ρ·ln(p/ρ^γ).
func (l Euler) Entropy(u []expr.Expr) expr.Expr { return l.specificEntropy(u).Mul(u[0]) }

// EntropyFlux returns the entropy times the velocity.
func (l Euler) EntropyFlux(u []expr.Expr, axis int) expr.Expr {
	return l.specificEntropy(u).Mul(u[1+axis])
}

// Variables implements [System].
func (Euler) Variables(dims int) []Variable {
	return slices.Concat([]Variable{{Name: "rho", Positive: true}}, vector("rho", dims), []Variable{{Name: "E", Positive: true}})
}

// Primitives implements [Convertible].
func (Euler) Primitives(dims int) []Variable {
	return slices.Concat([]Variable{{Name: "rho", Positive: true}}, vector("", dims), []Variable{{Name: "p", Positive: true}})
}

// ToPrimitive implements [Convertible].
func (l Euler) ToPrimitive(u []expr.Expr) []expr.Expr {
	rho, momentum, energy := split(u)
	v := velocity(momentum, rho)
	return join(rho, v, energy.Sub(expr.Dot(momentum, v).Scale(0.5)).Mul(l.Ratio().Shift(-1)))
}

// ToConserved implements [Convertible].
func (l Euler) ToConserved(primitive []expr.Expr) []expr.Expr {
	rho, v, p := split(primitive)
	momentum := times(v, rho)
	return join(rho, momentum, p.Div(l.Ratio().Shift(-1)).Add(expr.Dot(momentum, v).Scale(0.5)))
}

// Validate implements [Validator].
func (l Euler) Validate(int) error { return needPositive("Euler.Gamma − 1", l.Ratio().Shift(-1)) }
