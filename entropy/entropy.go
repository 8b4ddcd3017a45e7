// Package entropy defines the entropy pairs that single out the physical solution
// of a conservation law.
//
// A pair is a convex entropy η with a flux q such that q′ = η′·F′. The physical
// solution satisfies η_t + div q ≤ η′·s: shocks dissipate entropy.
package entropy

import (
	"cmp"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/gauss"
)

// Pair is a convex entropy and its flux. A law that implements Pair supplies its
// own default. [Check] tests a pair.
type Pair interface {
	// Entropy returns η(u) for the conserved state u.
	Entropy(u []expr.Expr) expr.Expr
	// EntropyFlux returns q(u) along a space axis.
	EntropyFlux(u []expr.Expr, axis int) expr.Expr
}

// Sign says which sign of the dissipation S is penalised.
type Sign int

const (
	// Physical penalises S < 0, the production of entropy.
	Physical Sign = iota
	// Reversed penalises S > 0. It punishes physical shocks and spares expansion
	// shocks, and serves to show that the sign matters.
	Reversed
)

// Square is the pair of a scalar law with η = (u − c)²/2 and
//
//	q = (u − c)·f(u) − ∫ f, from c to u.
//
// It singles out the physical solution if f is convex or concave.
type Square struct {
	Law flux.Law
	// Center is c. The integral is most accurate with c amid the data.
	Center float64
	// Nodes is the number of Gauss nodes for the integral, which is exact for a
	// polynomial flux of degree 2·Nodes − 1. The default is 16. Above 256, or
	// with no Law, the flux is unset.
	Nodes int
}

// Entropy implements [Pair].
func (p Square) Entropy(u []expr.Expr) expr.Expr { return u[0].Shift(-p.Center).Sq().Scale(0.5) }

// EntropyFlux implements [Pair].
func (p Square) EntropyFlux(u []expr.Expr, axis int) expr.Expr {
	n := cmp.Or(p.Nodes, 16)
	if n < 1 || n > 256 || p.Law == nil {
		return expr.Expr{}
	}
	nodes, weights := gauss.ComputeRule(n)
	offset, excess := u[0].Shift(-p.Center), p.Law.Flux(u, axis)[0]
	for i, node := range nodes {
		between := []expr.Expr{offset.Scale(node).Shift(p.Center)}
		excess = excess.Sub(p.Law.Flux(between, axis)[0].Scale(weights[i]))
	}
	return offset.Mul(excess)
}

// Kruzhkov is the pair of a scalar law with
//
//	η = |u − c|,   q = sign(u − c)·(f(u) − f(c)).
//
// Together, the pairs of all levels c single out the physical solution for any flux.
type Kruzhkov struct {
	Law   flux.Law
	Level expr.Expr
}

// Entropy implements [Pair].
func (p Kruzhkov) Entropy(u []expr.Expr) expr.Expr { return u[0].Sub(p.Level).Abs() }

// EntropyFlux implements [Pair].
func (p Kruzhkov) EntropyFlux(u []expr.Expr, axis int) expr.Expr {
	difference := p.Law.Flux(u, axis)[0].Sub(p.Law.Flux([]expr.Expr{p.Level}, axis)[0])
	return u[0].Sub(p.Level).Sign().Mul(difference)
}
