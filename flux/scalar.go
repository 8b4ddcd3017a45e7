package flux

import (
	"errors"
	"fmt"
	"math"

	"github.com/weakentropy/weakentropy/flux/expr"
)

// Burgers is the inviscid Burgers equation, with the flux u²/2 along every axis.
type Burgers struct{}

// Flux implements [Law].
func (Burgers) Flux(u []expr.Expr, _ int) []expr.Expr { return []expr.Expr{u[0].Sq().Scale(0.5)} }

// Advection is transport at a constant velocity a: u_t + div(a·u) = 0.
type Advection struct {
	// Velocity has one component for each space axis.
	Velocity []expr.Expr
}

// Flux implements [Law].
func (l Advection) Flux(u []expr.Expr, axis int) []expr.Expr {
	return []expr.Expr{u[0].Mul(l.Velocity[axis])}
}

// Validate implements [Validator].
func (l Advection) Validate(dims int) error {
	if len(l.Velocity) != dims {
		return fmt.Errorf("flux: Advection.Velocity has %d components; give %d, one for each space axis", len(l.Velocity), dims)
	}
	return nil
}

// Traffic is the model of Lighthill, Whitham and Richards for the density
// 0 ≤ ρ ≤ JamDensity of cars on a road, with the flux
//
//	f(ρ) = FreeSpeed · ρ · (1 − ρ/JamDensity).
//
// Both parameters are 1 if unset.
type Traffic struct{ FreeSpeed, JamDensity expr.Expr }

// Flux implements [Law].
func (l Traffic) Flux(u []expr.Expr, _ int) []expr.Expr {
	room := expr.Const(1).Sub(u[0].Div(l.JamDensity.Or(1)))
	return []expr.Expr{l.FreeSpeed.Or(1).Mul(u[0]).Mul(room)}
}

// Variables implements [System].
func (Traffic) Variables(int) []Variable { return []Variable{{Name: "rho"}} }

// Bounds implements [Bounded]. A jam density that is yet to be learned is no bound.
func (l Traffic) Bounds() (lo, hi float64) {
	if len(expr.Params(l.JamDensity)) > 0 {
		return 0, math.Inf(1)
	}
	return 0, l.JamDensity.Or(1).Value()
}

// Validate implements [Validator].
func (l Traffic) Validate(int) error {
	return errors.Join(
		needPositive("Traffic.FreeSpeed", l.FreeSpeed.Or(1)),
		needPositive("Traffic.JamDensity", l.JamDensity.Or(1)))
}

// BuckleyLeverett is two-phase flow in a porous medium. The saturation 0 ≤ u ≤ 1
// has the non-convex flux
//
//	f(u) = u² / (u² + Mobility·(1 − u)²).
//
// Mobility is ½ if unset.
type BuckleyLeverett struct{ Mobility expr.Expr }

// Flux implements [Law].
func (l BuckleyLeverett) Flux(u []expr.Expr, _ int) []expr.Expr {
	water, oil := u[0].Sq(), u[0].Shift(-1).Sq().Mul(l.Mobility.Or(0.5))
	return []expr.Expr{water.Div(water.Add(oil))}
}

// Bounds implements [Bounded].
func (BuckleyLeverett) Bounds() (lo, hi float64) { return 0, 1 }

// Validate implements [Validator].
func (l BuckleyLeverett) Validate(int) error {
	return needPositive("BuckleyLeverett.Mobility", l.Mobility.Or(0.5))
}
