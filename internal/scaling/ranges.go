package scaling

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// estimateRanges estimates how much each variable will vary. One that starts constant
// is moved by the others, at the rate that the Jacobian gives.
func (s *Scales) estimateRanges(law *flux.Compiled, forcing []float64) error {
	m, mean := len(s.Min), s.PrimitiveMean
	ranges := floats.SubTo(make([]float64, m), s.Max, s.Min)
	for j := range ranges {
		if ranges[j] < 1e-12*math.Abs(mean[j]) { // This is rounding, not data.
			ranges[j] = 0
		}
	}
	isUniform := slices.Max(ranges) == 0
	toConserved, err := evaluateJacobian(func(v []expr.Expr) []expr.Expr { return flux.ToConserved(law.Law, v) }, mean)
	if err != nil {
		return err
	}
	u, err := law.ToConserved(mean)
	if err != nil {
		return err
	}
	toPrimitive, err := evaluateJacobian(func(u []expr.Expr) []expr.Expr { return flux.ToPrimitive(law.Law, u) }, u)
	if err != nil {
		return err
	}
	natural, forced := s.getNaturalScales(law), make([]float64, m)
	propagateScales(forced, toPrimitive, forcing, 1)
	for j := range ranges {
		ranges[j] = max(ranges[j], min(forced[j], cmp.Or(natural[j], forced[j])))
		if isUniform {
			ranges[j] = max(ranges[j], cmp.Or(natural[j], math.Abs(mean[j]))/4)
		}
	}
	for iteration := range (m - 1) * law.Dims {
		jacobian, err := law.Jacobian(u, iteration%law.Dims)
		if err != nil {
			return err
		}
		var coupling mat.Dense
		coupling.Product(toPrimitive, mat.NewDense(m, m, jacobian), toConserved)
		propagateScales(ranges, &coupling, slices.Clone(ranges), 1/s.soundSpeed)
	}
	widenRanges(ranges, natural, mean)
	s.Transform, s.InverseTransform = toPrimitive, toConserved
	s.PrimitiveRange, s.Range = ranges, make([]float64, m)
	propagateScales(s.Range, toConserved, ranges, 1)
	for j := range s.Range {
		s.Range[j] = cmp.Or(s.Range[j], 1)
	}
	return nil
}

func evaluateJacobian(f func([]expr.Expr) []expr.Expr, state []float64) (*mat.Dense, error) {
	m, u := len(state), tape.Vars(len(state))
	program, err := tape.Compile(u, slices.Concat(expr.Jacobian(f, u)...))
	if err != nil {
		return nil, err
	}
	entries := make([]float64, m*m)
	if program.Machine().Eval(entries, state); !guard.Finite(entries...) {
		return nil, fmt.Errorf("weakloss: the law has no finite derivative at the mean state %v; check the data", state)
	}
	return mat.NewDense(m, m, entries), nil
}

// propagateScales raises each dst[i] to at least |jacobian[i][j]|·inputScales[j]·factor.
func propagateScales(dst []float64, jacobian mat.Matrix, inputScales []float64, factor float64) {
	for i := range dst {
		for j := range inputScales {
			dst[i] = max(dst[i], math.Abs(jacobian.At(i, j))*inputScales[j]*factor)
		}
	}
}

// getNaturalScales returns the size of a large change in each primitive variable, or
// zero where the law does not determine one.
func (s *Scales) getNaturalScales(law *flux.Compiled) []float64 {
	_, hasVelocities := law.Law.(flux.Convertible)
	scales := make([]float64, len(s.Min))
	for j, v := range law.Primitive {
		if v.Positive {
			scales[j] = s.Max[j]
		} else if v.Vector && hasVelocities {
			scales[j] = s.soundSpeed
		}
	}
	return scales
}

// widenRanges gives a range to variables that nothing moves, such as the pressure at a lone
// contact, and widens all ranges for strong jumps, which compress far more than a linear
// estimate predicts.
func widenRanges(ranges, natural, mean []float64) {
	var strength float64
	for j, scale := range natural {
		if scale > 0 {
			strength = max(strength, min(1, ranges[j]/scale))
		}
	}
	for j := range ranges {
		ranges[j] = cmp.Or(max(ranges[j], strength*natural[j]*max(0.25, 2*strength)), math.Abs(mean[j]), 1)
	}
}
