package scheme

import (
	"math"

	"github.com/weakentropy/weakentropy/flux/expr"
)

// DetectJump returns 1 where a second difference exceeds a threshold, and 0 elsewhere. It is the
// flattening for a non-convex scalar flux, for which slopes steeper than minmod's converge to wrong
// shocks (Kurganov, Petrova and Popov, SIAM J. Sci. Comput. 29, 2007).
func (s Stencil) DetectJump(threshold float64) expr.Expr {
	_, second := s.differentiate()
	return expr.Const(threshold * threshold).Less(second[0].Sq().Max(second[1].Sq()).Max(second[2].Sq()))
}

// DetectShock returns two numbers from 0 to 1 for a system, whose reconstruction one variable at a time
// would leave oscillations behind shocks.
//
// isShock rises as the mean wave speed falls across the cell by 5% to 10% of the sound speed, which leaves
// contacts and smooth flow alone. isSlowShock also needs the jump to move at less than 0.3 to 0.6 of the
// sound speed. Such a shock sends out a long wave each time it crosses a cell, on any grid, unless the
// reconstruction is constant.
func (v *Variables) DetectShock(axis int, stencils []Stencil) (isShock, isSlowShock expr.Expr) {
	const minCompression, maxSpeed = 0.05, 0.6
	var means, radii, masses, massFluxes [2]expr.Expr
	for side, k := range []int{1, 3} {
		w := make([]expr.Expr, len(v.Lower))
		for j := range w {
			w[j] = stencils[j][k]
		}
		u := v.ToConserved(w)
		masses[side], massFluxes[side] = u[0], v.Law.Law.Flux(u, axis)[0]
		means[side], radii[side] = v.summarizeSpeeds(axis, u)
	}
	compression, soundSpeed := means[0].Sub(means[1]), radii[0].Max(radii[1])
	if !math.IsNaN(compression.Value()) { // The mean speed is constant, as in Lagrangian coordinates.
		compression = radii[0].Sub(radii[1]).Abs()
	}
	isShock = ramp(compression, soundSpeed.Scale(minCompression))
	return isShock, isShock.Mul(ramp(masses[0].Sub(masses[1]).Abs().Mul(soundSpeed.Scale(maxSpeed)), massFluxes[0].Sub(massFluxes[1]).Abs()))
}

// ramp rises from 0 to 1 as x goes from a threshold to twice that.
func ramp(x, threshold expr.Expr) expr.Expr {
	return x.Div(threshold.Shift(tinySpeed)).Shift(-1).Max(expr.Const(0)).Min(expr.Const(1))
}
