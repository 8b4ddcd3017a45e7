package scaling

import (
	"errors"
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// OutputMap has the fields of a weakloss.OutputMap, which documents them.
type OutputMap struct {
	Variables     []flux.Variable
	Center, Width []float64
	Dry           float64
	Bounds        []float64
}

func newOutputMap(law *flux.Compiled, s *Scales) OutputMap {
	variables := slices.Clone(law.Primitive)
	variables[0].Positive = variables[0].Positive || s.Growth != nil
	o := OutputMap{Variables: variables, Center: slices.Clone(s.PrimitiveMean), Width: slices.Clone(s.PrimitiveRange)}
	if bounded, ok := law.Law.(flux.Bounded); ok {
		lo, hi := bounded.Bounds()
		o.Bounds = []float64{lo, hi}
	}
	if variables[0].Positive && s.Min[0] < 1e-6*s.Max[0] {
		o.Dry = 3e-4 * s.Max[0]
	}
	for j, v := range variables {
		if v.Positive {
			// The lower bound keeps the centre away from a dry or a vacuum state.
			top := max(s.Max[j], o.Width[j]/4)
			o.Center[j] = math.Sqrt(top * max(s.Min[j], 1e-4*top))
			o.Width[j] = min(1, o.Width[j]/o.Center[j])
		}
	}
	return o
}

// ComputePrimitive returns the primitive variables for raw outputs y.
func (o OutputMap) ComputePrimitive(y []expr.Expr) []expr.Expr {
	v := make([]expr.Expr, len(y))
	for j, variable := range o.Variables {
		offset := y[j].Scale(o.Width[j])
		if variable.Positive {
			if len(o.Bounds) == 2 {
				offset = limitSmoothly(offset, math.Log(max(0, o.Bounds[0])/o.Center[j]), math.Log(o.Bounds[1]/o.Center[j]), o.Width[j])
			}
			v[j] = offset.Exp().Scale(o.Center[j])
		} else if v[j] = offset.Shift(o.Center[j]); len(o.Bounds) == 2 {
			v[j] = limitSmoothly(v[j], o.Bounds[0], o.Bounds[1], o.Width[j])
		}
	}
	return v
}

// boundWidth is the fraction of a variable's range over which it is bent towards a bound. A sharper bend would
// leave no gradient at a bound, and a model would keep a wrong jump between the two.
const boundWidth = 0.05

// limitSmoothly keeps a variable with a given range strictly between two bounds, either of which may be infinite. It
// removes the ramp (z + √(z² + width²))/2 of the distance z beyond each, whose slope does not vanish exponentially.
func limitSmoothly(v expr.Expr, lo, hi, variableRange float64) expr.Expr {
	width := boundWidth * min(variableRange, hi-lo)
	ramp := func(z expr.Expr) expr.Expr { return z.Add(z.Sq().Shift(width * width).Sqrt()).Scale(0.5) }
	limited, margin := v, 1e-9*width // Rounding must not reach a bound, where a flux may have no derivative.
	if !math.IsInf(lo, 0) {
		limited = limited.Add(ramp(v.Neg().Shift(lo)))
	}
	if !math.IsInf(hi, 0) {
		limited = limited.Sub(ramp(v.Shift(-hi)))
	}
	return limited.Max(expr.Const(max(lo+margin, -math.MaxFloat64))).Min(expr.Const(min(hi-margin, math.MaxFloat64)))
}

// Decode returns the primitive variables for rows of raw outputs, with zero velocities
// in dry states.
func (o OutputMap) Decode(outputs []float64) ([]float64, error) {
	m := len(o.Variables)
	if m == 0 || len(o.Center) != m || len(o.Width) != m || len(outputs)%m != 0 {
		return nil, errors.New("weakloss: the outputs do not fit the output map; take it from Loss.OutputMap, and give whole rows")
	}
	y := tape.Vars(m)
	v := o.ComputePrimitive(y)
	for j, variable := range o.Variables {
		if variable.Vector && o.Dry > 0 {
			v[j] = v[j].Mul(expr.Const(o.Dry).Less(v[0]))
		}
	}
	program, err := tape.Compile(y, v)
	if err != nil {
		return nil, err
	}
	states := make([]float64, len(outputs))
	program.Machine().RunRows(m, array.Wrap(states), []array.Array{array.Wrap(outputs)}, nil)
	if !guard.Finite(states...) {
		return nil, errors.New("weakloss: a state is NaN or infinite; the model has diverged, so train it at a lower rate")
	}
	return states, nil
}
