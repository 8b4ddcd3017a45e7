package scheme

import (
	"slices"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary"
)

// tinySpeed keeps a difference of speeds away from zero.
const tinySpeed = 1e-100

// Waves holds the coefficients of the flux of Harten, Lax and van Leer between two states,
//
//	F* = F₊ + weight·(F₋ − F₊ + slowest·(U₊ − U₋)),   weight = fastest/(fastest − slowest),
//
// where slowest ≤ 0 ≤ fastest bound the speeds of the waves between the states.
type Waves struct{ weight, slowest, speed expr.Expr }

// ComputeFlux returns F* for the density and the flux of one quantity on each side. For an entropy pair
// it is the numerical entropy flux that matches the flux of the conserved variables.
func (w Waves) ComputeFlux(left, right, leftFlux, rightFlux expr.Expr) expr.Expr {
	return rightFlux.Add(w.weight.Mul(leftFlux.Sub(rightFlux).Add(w.slowest.Mul(right.Sub(left)))))
}

// EstimateWaves returns the waves between two conserved states along a space axis.
func (v *Variables) EstimateWaves(axis int, left, right []expr.Expr) Waves {
	if v.IsConvex {
		return v.estimateConvexWaves(axis, left, right)
	}
	states := [][]expr.Expr{left, right}
	const intervalCount = 4
	for k := 1; len(left) == 1 && k < intervalCount; k++ { // A scalar's speed may peak in between.
		states = append(states, []expr.Expr{left[0].Add(right[0].Sub(left[0]).Scale(float64(k) / intervalCount))})
	}
	slowest, fastest := expr.Const(-tinySpeed), expr.Const(tinySpeed)
	for _, u := range states {
		mean, radius := v.summarizeSpeeds(axis, u)
		slowest, fastest = slowest.Min(mean.Sub(radius)), fastest.Max(mean.Add(radius))
	}
	return Waves{fastest.Div(fastest.Sub(slowest)), slowest, fastest.Max(slowest.Neg())}
}

// estimateConvexWaves uses that the solution is one shock or one fan. The flux of a shock is then
// Godunov's, even where the speeds on its sides differ in sign.
func (v *Variables) estimateConvexWaves(axis int, left, right []expr.Expr) Waves {
	leftSpeed, _ := v.summarizeSpeeds(axis, left)
	rightSpeed, _ := v.summarizeSpeeds(axis, right)
	slowest, fastest := leftSpeed.Min(expr.Const(-tinySpeed)), rightSpeed.Max(expr.Const(tinySpeed))
	direction := v.Law.Law.Flux(right, axis)[0].Sub(v.Law.Law.Flux(left, axis)[0]).Mul(right[0].Sub(left[0])).Sign()
	isTransonicShock := fastest.Sub(slowest).Less(expr.Const(3 * tinySpeed))
	return Waves{fastest.Div(fastest.Sub(slowest)).Add(isTransonicShock.Mul(direction).Scale(0.5)), slowest, leftSpeed.Abs().Max(rightSpeed.Abs())}
}

// ComputeFlux returns the flux of [Waves] between two states W along a space axis, and a bound on their speed.
func (v *Variables) ComputeFlux(axis int, left, right []expr.Expr) (hll []expr.Expr, speed expr.Expr) {
	left, right = v.ToConserved(left), v.ToConserved(right)
	waves, leftFlux, rightFlux := v.EstimateWaves(axis, left, right), v.Law.Law.Flux(left, axis), v.Law.Law.Flux(right, axis)
	for j := range left {
		hll = append(hll, waves.ComputeFlux(left[j], right[j], leftFlux[j], rightFlux[j]))
	}
	return hll, waves.speed
}

// BoundSpeed returns a bound on the magnitude of the wave speeds of a state W along a space axis.
func (v *Variables) BoundSpeed(axis int, w []expr.Expr) expr.Expr {
	mean, radius := v.summarizeSpeeds(axis, v.ToConserved(w))
	return mean.Abs().Add(radius)
}

// summarizeSpeeds returns an interval that holds the wave speeds of a conserved state.
func (v *Variables) summarizeSpeeds(axis int, u []expr.Expr) (mean, radius expr.Expr) {
	return summarizeEigenvalues(expr.Jacobian(func(u []expr.Expr) []expr.Expr { return v.Law.Law.Flux(u, axis) }, u))
}

// summarizeEigenvalues returns an interval that holds the real eigenvalues of a matrix. By Samuelson's
// inequality they lie within √(m − 1) standard deviations of their mean, and both follow from traces.
func summarizeEigenvalues(a [][]expr.Expr) (mean, radius expr.Expr) {
	if len(a) == 1 {
		return a[0][0], expr.Const(0)
	}
	m, trace, traceOfSquare := float64(len(a)), expr.Const(0), expr.Const(0)
	for i := range a {
		trace, traceOfSquare = trace.Add(a[i][i]), traceOfSquare.Add(a[i][i].Sq())
		for j := range i {
			traceOfSquare = traceOfSquare.Add(a[i][j].Mul(a[j][i]).Scale(2))
		}
	}
	mean = trace.Scale(1 / m)
	return mean, traceOfSquare.Scale(1 / m).Sub(mean.Sq()).Max(expr.Const(0)).Scale(m - 1).Sqrt()
}

// computeRestState returns the conserved state of W without its momentum.
func (v *Variables) computeRestState(w []expr.Expr) []expr.Expr {
	w = slices.Clone(w)
	for j, variable := range v.Law.Primitive {
		if variable.Vector {
			w[j] = expr.Const(0)
		}
	}
	return v.ToConserved(w)
}

// computePressure returns the flux of momentum along a space axis, for W at rest.
func (v *Variables) computePressure(axis int, w []expr.Expr) expr.Expr {
	return v.Law.Law.Flux(v.computeRestState(w), axis)[boundary.FindComponent(v.Law.Conserved, axis)]
}

// ComputePressureDerivative returns the derivative of the pressure by the depth: g·h for shallow water.
func (v *Variables) ComputePressureDerivative(axis int, w []expr.Expr) expr.Expr {
	return expr.Gradient(func(w []expr.Expr) expr.Expr { return v.computePressure(axis, w) }, w)[0]
}

// ReconstructHydrostatic returns the states W between which the flux is taken, for two that are followed by
// their surface h + b. It is the method of Audusse et al. (SIAM J. Sci. Comput. 25, 2004): each side keeps
// the depth above the higher bed, and pushes on the step with the rest of its pressure.
func (v *Variables) ReconstructHydrostatic(axis int, left, right []expr.Expr) (newLeft, newRight, stepPressures []expr.Expr) {
	m := len(left) - 1
	bed := left[m].Sub(left[0]).Max(right[m].Sub(right[0]))
	var states [2][]expr.Expr
	for side, w := range [2][]expr.Expr{left, right} {
		states[side] = slices.Clone(w[:m])
		states[side][0] = w[m].Sub(bed).Min(w[0]).Max(expr.Const(v.Lower[0]))
		stepPressures = append(stepPressures, v.computePressure(axis, w[:m]).Sub(v.computePressure(axis, states[side])))
	}
	return states[0], states[1], stepPressures
}

// ComputeBedForce returns −∫ P′(h)·b_x dx over a cell, for the parabolas through the average and
// the face values of a state that is followed by its surface. Two Gauss nodes are exact for a
// pressure P that is quadratic in h, so still water is balanced to rounding.
func (v *Variables) ComputeBedForce(axis int, lower, average, upper []expr.Expr) expr.Expr {
	m, force := len(average)-1, expr.Const(0)
	bed := func(w []expr.Expr) expr.Expr { return w[m].Sub(w[0]) }
	rise, curvature := bed(upper).Sub(bed(lower)), bed(upper).Add(bed(lower)).Sub(bed(average).Scale(2)).Scale(6)
	for _, offset := range []float64{-gaussOffset, gaussOffset} {
		w := make([]expr.Expr, m)
		for j := range w {
			w[j] = average[j].Add(upper[j].Sub(lower[j]).Scale(offset))
		}
		force = force.Sub(v.ComputePressureDerivative(axis, w).Mul(rise.Add(curvature.Scale(offset))).Scale(0.5))
	}
	return force
}
