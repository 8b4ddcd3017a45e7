// Package scheme holds the formulas of finite volumes as expressions: the reconstruction, the numerical
// flux, and the treatment of sources. They serve any law, in the solver and in the loss for cell averages.
package scheme

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary"
)

// The thresholds below are fractions of a variable's typical magnitude.
const (
	// floorFraction keeps a positive variable away from zero, where a flux may divide by it.
	floorFraction = 1e-30
	// Below dryFraction of the mass, the other variables fade to zero: their ratios to the
	// mass are rounding noise there.
	dryFraction = 1e-10
	// boundMargin keeps a bounded variable inside its bounds, at which a flux may have no
	// derivative. Values further than boundSlack outside are left, as a source has put them there.
	boundMargin, boundSlack = 1e-13, 1e-6
)

// Variables is the set of variables W that are reconstructed. They are the law's primitive
// variables. A law that has a mass and a momentum but no primitive variables gets the mass and
// the ratios of the others to it, which keeps velocities bounded where the mass vanishes.
type Variables struct {
	Law *flux.Compiled
	// HasMass says that the first variable is a depth or a density.
	HasMass bool
	// IsConvex says that the flux is scalar, and convex or concave over the data.
	IsConvex bool
	// Lower and Upper bound each variable of W, and may be infinite.
	Lower, Upper []float64
	// Magnitudes holds the typical magnitude of each primitive variable.
	Magnitudes []float64

	usesRatios, isConvertible bool
	floors                    []float64
	dryMass                   float64
}

// NewVariables returns the variables of a law.
func NewVariables(law *flux.Compiled, magnitudes []float64, isConvex bool) *Variables {
	m, first := len(law.Conserved), law.Conserved[0]
	v := &Variables{
		Law: law, Magnitudes: magnitudes, Lower: slices.Repeat([]float64{math.Inf(-1)}, m), Upper: slices.Repeat([]float64{math.Inf(1)}, m),
		floors: floats.ScaleTo(make([]float64, m), floorFraction, magnitudes), dryMass: dryFraction * magnitudes[0], IsConvex: isConvex,
		HasMass: first.Positive && law.Primitive[0] == first && boundary.FindComponent(law.Conserved, 0) > 0,
	}
	_, v.isConvertible = law.Law.(flux.Convertible)
	v.usesRatios = v.HasMass && !v.isConvertible
	for j, variable := range law.Primitive {
		if variable.Positive {
			v.Lower[j] = v.floors[j]
		}
	}
	if lo, hi := law.Bounds(); m == 1 {
		v.Lower[0], v.Upper[0] = max(v.Lower[0], lo+boundMargin*magnitudes[0]), hi-boundMargin*magnitudes[0]
	}
	return v
}

// WithFloors returns the variables of a system for states that may be far from admissible. Each positive variable
// is raised to its floor, and the others fade to zero below dryMass.
func (v Variables) WithFloors(floors []float64, dryMass float64) *Variables {
	v.floors, v.dryMass, v.Lower = floors, dryMass, slices.Clone(v.Lower)
	for j, floor := range floors {
		if v.isPositive(j) {
			v.Lower[j] = floor
		}
	}
	return &v
}

// IsNonlinear reports whether W differs from the conserved variables.
func (v *Variables) IsNonlinear() bool { return v.usesRatios || v.isConvertible }

func (v *Variables) isPositive(j int) bool { return v.Law.Primitive[j].Positive }

// clip limits a value of variable j to its bounds, widened to include the value of its cell.
func (v *Variables) clip(j int, value, cell expr.Expr) expr.Expr {
	if !math.IsInf(v.Lower[j], 0) {
		value = value.Max(cell.Min(expr.Const(v.Lower[j])))
	}
	if !math.IsInf(v.Upper[j], 0) {
		value = value.Min(cell.Max(expr.Const(v.Upper[j])))
	}
	return value
}

// convert is FromConserved without the bounds on any variable but the mass.
func (v *Variables) convert(u []expr.Expr) []expr.Expr {
	if !v.HasMass {
		return slices.Clone(flux.ToPrimitive(v.Law.Law, u))
	}
	u = slices.Clone(u)
	u[0] = u[0].Max(expr.Const(v.Lower[0]))
	w, factor := slices.Clone(flux.ToPrimitive(v.Law.Law, u)), u[0].Scale(1/v.dryMass).Min(expr.Const(1)).Sq()
	if v.usesRatios {
		factor = factor.Div(u[0])
	}
	for j := 1; j < len(w); j++ {
		w[j] = w[j].Mul(factor)
	}
	return w
}

// FromConserved returns W for a conserved state, with violations of the bounds that are due
// to rounding removed.
func (v *Variables) FromConserved(u []expr.Expr) []expr.Expr {
	w := v.convert(u)
	for j := range w {
		if v.isPositive(j) {
			w[j] = w[j].Max(expr.Const(v.floors[j]))
		}
		if _, isBounded := v.Law.Law.(flux.Bounded); isBounded && len(w) == 1 {
			shift := v.clip(j, w[j], expr.Const(max(v.Lower[j], min(v.Upper[j], 0)))).Sub(w[j])
			w[j] = w[j].Add(shift.Mul(shift.Abs().Less(expr.Const(boundSlack * v.Magnitudes[j]))))
		}
	}
	return w
}

// ToPrimitive returns the law's primitive variables for W.
func (v *Variables) ToPrimitive(w []expr.Expr) []expr.Expr {
	w = slices.Clone(w)
	for j := 1; v.usesRatios && j < len(w); j++ {
		w[j] = w[j].Mul(w[0])
	}
	return w
}

// ToConserved returns the conserved variables for W.
func (v *Variables) ToConserved(w []expr.Expr) []expr.Expr {
	return flux.ToConserved(v.Law.Law, v.ToPrimitive(w))
}

// ListParities returns the factor, 1 or −1, by which each variable of W continues beyond a face.
func (v *Variables) ListParities(condition boundary.Condition, face boundary.Face) []float64 {
	m := len(v.Lower)
	parities := slices.Repeat([]float64{1}, m)
	if m > 1 && condition.Describe(m).Reflecting {
		exterior := condition.ComputeExterior(boundary.Trace{Law: v.Law, Face: face, State: v.ToConserved(expr.Consts(v.Magnitudes...))})
		for j, mirrored := range v.FromConserved(exterior) {
			parities[j] = math.Copysign(1, mirrored.Value())
		}
	}
	return parities
}

// ComputePositivity returns the least of zero and the positive primitive variables of a
// conserved state, each relative to its magnitude. It is NaN if the state is not finite.
func (v *Variables) ComputePositivity(u []expr.Expr) expr.Expr {
	primitive, least := v.ToPrimitive(v.convert(u)), expr.Const(0)
	if v.HasMass {
		primitive[0] = u[0]
	}
	for j, value := range primitive {
		if v.isPositive(j) {
			least = least.Min(value.Scale(1 / v.Magnitudes[j]))
		}
	}
	sum := expr.Sum(slices.Concat(u, primitive)...)
	return least.Add(sum.Sub(sum))
}

// ComputeOvershoot returns how far a step from before to after takes a scalar beyond its
// bounds, relative to its magnitude.
func (v *Variables) ComputeOvershoot(before, after []expr.Expr) expr.Expr {
	if len(after) > 1 {
		return expr.Const(0)
	}
	return v.clip(0, after[0], before[0]).Sub(after[0]).Abs().Scale(1 / v.Magnitudes[0])
}
