package main

import (
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
)

// Isothermal is a gas with the state u = (ρ, ρv) and the pressure p = c²ρ.
type Isothermal struct{ C expr.Expr }

func (l Isothermal) p(u []expr.Expr) expr.Expr { return l.C.Sq().Mul(u[0]) }

func (Isothermal) Variables(int) []flux.Variable {
	return []flux.Variable{{Name: "rho", Positive: true}, {Name: "m", Vector: true}}
}
func (l Isothermal) Flux(u []expr.Expr, _ int) []expr.Expr {
	return []expr.Expr{u[1], u[1].Sq().Div(u[0]).Add(l.p(u))}
}
func (l Isothermal) Entropy(u []expr.Expr) expr.Expr {
	return u[1].Sq().Div(u[0]).Scale(0.5).Add(l.p(u).Mul(u[0].Log()))
}
func (l Isothermal) EntropyFlux(u []expr.Expr, _ int) expr.Expr {
	return l.Entropy(u).Add(l.p(u)).Mul(u[1].Div(u[0]))
}
