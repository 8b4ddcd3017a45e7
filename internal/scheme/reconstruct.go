package scheme

import (
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// Stencil holds the averages of one variable in five consecutive cells.
type Stencil [5]expr.Expr

// minmod returns the argument nearest to zero if all have one sign, and otherwise zero.
func minmod(first expr.Expr, rest ...expr.Expr) expr.Expr {
	lo, hi := first, first
	for _, x := range rest {
		lo, hi = lo.Min(x), hi.Max(x)
	}
	return lo.Max(hi.Min(expr.Const(0)))
}

// differentiate returns the first and the second differences.
func (s Stencil) differentiate() (first [4]expr.Expr, second [3]expr.Expr) {
	for i := range first {
		first[i] = s[i+1].Sub(s[i])
	}
	for i := range second {
		second[i] = first[i+1].Sub(first[i])
	}
	return first, second
}

// Slope returns the change across the middle cell, by the monotonised central limiter.
func (s Stencil) Slope() expr.Expr { return s.limitSlope(2) }

func (s Stencil) limitSlope(steepness float64) expr.Expr {
	return LimitMean(s[2].Sub(s[1]), s[3].Sub(s[2]), steepness)
}

// LimitMean returns the mean of two values, limited to steepness times the smaller in magnitude.
// It is zero if their signs differ.
func LimitMean(a, b expr.Expr, steepness float64) expr.Expr {
	return minmod(a, b, a.Add(b).Scale(0.5/steepness)).Scale(steepness)
}

// CentreOffset returns the value at the centre of the middle cell minus its average: −δ²/24,
// where the second difference δ² is smooth.
func (s Stencil) CentreOffset() expr.Expr {
	_, second := s.differentiate()
	return minmod(second[1], second[0].Scale(2), second[2].Scale(2)).Scale(-1.0 / 24)
}

// computeQuarticOffset returns the value at the upper face minus the average, for the quartic through five
// averages with the differences d.
func computeQuarticOffset(d [4]expr.Expr) expr.Expr {
	return expr.Dot(d[:], expr.Consts(-2.0/60, 11.0/60, 24.0/60, -3.0/60))
}

func reverse(d [4]expr.Expr) [4]expr.Expr { return [4]expr.Expr{d[3], d[2], d[1], d[0]} }

// reconstructMP5 returns the values at the lower and the upper face of the middle cell, minus
// its average. They are those of the quartic through the five averages, limited to the
// monotonicity-preserving interval of Suresh and Huynh (J. Comput. Phys. 136, 1997), which
// leaves smooth extrema alone.
func (s Stencil) reconstructMP5() (lower, upper expr.Expr) {
	const steepness = 2 // The largest ratio of an offset to the upwind difference.
	d, second := s.differentiate()
	limitCurvature := func(a, b expr.Expr) expr.Expr { return minmod(a, b, a.Scale(4).Sub(b), b.Scale(4).Sub(a)) }
	behind, ahead := limitCurvature(second[0], second[1]), limitCurvature(second[1], second[2])
	computeOffset := func(d [4]expr.Expr, behind, ahead expr.Expr, sign float64) expr.Expr {
		median, upperLimit := d[2].Sub(ahead.Scale(sign)).Scale(0.5), d[1].Scale(steepness)
		largeCurvature := d[1].Scale(0.5).Add(behind.Scale(sign * 4 / 3))
		lo := d[2].Min(median).Max(upperLimit.Min(largeCurvature)).Min(expr.Const(0))
		hi := d[2].Max(median).Min(upperLimit.Max(largeCurvature)).Max(expr.Const(0))
		return computeQuarticOffset(d).Max(lo).Min(hi)
	}
	return computeOffset(reverse(d), ahead, behind, -1).Neg(), computeOffset(d, behind, ahead, 1)
}

// ComputeLinearOffset returns the value at the upper face of the middle cell minus its average, for a limited linear
// reconstruction. It reads the three middle cells alone, and its face values lie between those of the neighbours.
func (v *Variables) ComputeLinearOffset(s Stencil) expr.Expr {
	steepness := 1.3 // In a system, steeper slopes oscillate behind a slow shock, and flatter ones smear contacts.
	if v.IsConvex {
		steepness = 2
	} else if len(v.Lower) == 1 { // See [Stencil.DetectJump].
		steepness = 1
	}
	return s.limitSlope(steepness).Scale(0.5)
}

// Reconstruct returns the values at the lower and the upper face of a cell. The stencils are
// those of W, followed over a bed by that of the surface. A highOrder of 0 in place
// of 1 gives the cell's averages.
//
// As flattening rises from 0 to 1, the fifth-order values give way to those of [Variables.ComputeLinearOffset].
func (v *Variables) Reconstruct(stencils []Stencil, highOrder, flattening expr.Expr) (lower, upper []expr.Expr) {
	m := len(v.Lower)
	lower, upper = make([]expr.Expr, len(stencils)), make([]expr.Expr, len(stencils))
	for j, s := range stencils {
		down, up := s.reconstructMP5()
		offset := v.ComputeLinearOffset(s)
		lower[j], upper[j] = down.Sub(flattening.Mul(down.Add(offset))), up.Sub(flattening.Mul(up.Sub(offset)))
	}
	if len(stencils) > m {
		lower[0], upper[0] = followSurface(stencils[0], stencils[m], lower[0], upper[0], lower[m], upper[m])
	}
	for j, s := range stencils {
		down, up := lower[j], upper[j]
		factor := highOrder
		if j < m && v.isPositive(j) {
			factor = factor.Mul(limitOutflow(s[2], down, up))
		}
		if j == 0 && v.HasMass { // The other variables follow the mass, and are constant beside a dry cell.
			const nearlyDryFraction = 1e-7
			factor = factor.Mul(expr.Const(nearlyDryFraction * v.Magnitudes[0]).Less(s[1].Min(s[2]).Min(s[3])))
			highOrder = factor
		}
		lower[j], upper[j] = s[2].Add(down.Mul(factor)), s[2].Add(up.Mul(factor))
		if j < m {
			lower[j], upper[j] = v.clip(j, lower[j], s[2]), v.clip(j, upper[j], s[2])
		}
	}
	return lower, upper
}

// followSurface returns the face offsets of the depth. Where the water is deeper than the bed varies across a
// cell, they are those of the surface minus those of the bed. Limiting the depth separately would make the
// bed move with the flow, which is unstable where that is supercritical.
func followSurface(depth, surface Stencil, depthDown, depthUp, surfaceDown, surfaceUp expr.Expr) (down, up expr.Expr) {
	d, _ := Stencil(tape.Subtract(surface[:], depth[:])).differentiate()
	bedDown, bedUp := computeQuarticOffset(reverse(d)).Neg(), computeQuarticOffset(d)
	isDeep := ramp(depth[1].Min(depth[2]).Min(depth[3]), bedDown.Sq().Add(bedUp.Sq()).Sqrt().Scale(2))
	return depthDown.Add(isDeep.Mul(surfaceDown.Sub(bedDown).Sub(depthDown))), depthUp.Add(isDeep.Mul(surfaceUp.Sub(bedUp).Sub(depthUp)))
}

// MaxCourant is the largest Courant number of a forward Euler step, summed over the axes.
const MaxCourant = 0.46

// limitOutflow returns the factor on the face offsets of a positive average for which both face
// values are nonnegative, and sum to at most average/MaxCourant. A step then cannot empty the cell.
func limitOutflow(average, down, up expr.Expr) expr.Expr {
	largest := down.Min(up).Neg().Max(down.Add(up).Scale(1 / (1/MaxCourant - 2)))
	return average.Div(largest.Max(average))
}
