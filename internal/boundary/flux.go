package boundary

import (
	"slices"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary/upwind"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// Units holds the scales in which the Riemann problem of a system is solved.
type Units struct {
	// Ranges holds the range of each conserved variable, and Speed is the largest wave speed.
	Ranges []float64
	Speed  float64
}

// Flux is the numerical flux through a face.
type Flux struct {
	// Value is F* along the face's axis, and Mean is its mean over the cell around the point.
	Value, Mean []expr.Expr
	// For a Riemann problem, Value depends on the variables in Coefficients. A renewer of
	// Riemann computes their values from those of States, which holds the interior and
	// the exterior state. All three are nil for any other flux.
	Riemann              upwind.Riemann
	States, Coefficients []expr.Expr
}

// NumericalFlux returns the flux F* of a condition.
func NumericalFlux(c Condition, t Trace, units Units) (f Flux, err error) {
	var computeFlux func(Trace) []expr.Expr
	switch {
	case c.ComputeFlux(t) != nil:
		computeFlux = c.ComputeFlux
	case len(t.State) == 1:
		computeFlux, err = f.setScalarProblem(c, t)
	default:
		computeFlux, err = f.setSystemProblem(c, t, units)
	}
	f.Value = computeFlux(t)
	if f.Mean = slices.Clone(f.Value); t.OtherValues != nil {
		t.Values = t.OtherValues
		for j, other := range computeFlux(t) {
			f.Mean[j] = f.Mean[j].Add(other.Sub(f.Value[j]).Mul(t.OtherWeight))
		}
	}
	return f, err
}

// setScalarProblem sets the Riemann problem of a trace. It returns F* for any data, with the coefficients of that trace.
func (f *Flux) setScalarProblem(c Condition, t Trace) (computeFlux func(Trace) []expr.Expr, err error) {
	outwardFlux := func(u expr.Expr) expr.Expr {
		return t.Law.Law.Flux([]expr.Expr{u}, t.Face.Axis()-1)[0].Scale(t.Face.Normal())
	}
	f.States, f.Coefficients = slices.Concat(t.State, c.ComputeExterior(t)), tape.Vars(1)
	f.Riemann, err = upwind.NewScalar(outwardFlux)
	return func(t Trace) []expr.Expr {
		return []expr.Expr{upwind.ComputeScalarFlux(outwardFlux, t.State[0], c.ComputeExterior(t)[0], f.Coefficients[0]).Scale(t.Face.Normal())}
	}, err
}

// setSystemProblem is like [Flux.setScalarProblem] for a system.
func (f *Flux) setSystemProblem(c Condition, t Trace, units Units) (computeFlux func(Trace) []expr.Expr, err error) {
	system, err := NewUpwindSystem(t.Law, t.Face, units)
	system.Godunov = c.Describe(len(t.State)).PrescribesState
	f.Riemann, f.Coefficients = system, tape.Vars(upwind.Coefficients(len(t.State)))
	f.States = slices.Concat(units.scale(t.State, 1), units.scale(c.ComputeExterior(t), 1))
	return func(t Trace) []expr.Expr {
		scaled := upwind.Flux(f.Coefficients, units.computeNormalFlux(t.Law, t.Face, t.State), units.computeNormalFlux(t.Law, t.Face, c.ComputeExterior(t)))
		return units.unscale(scaled, t.Face.Normal()/units.Speed)
	}, err
}

// NewUpwindSystem returns a law along the outward normal of a face, in scaled variables.
func NewUpwindSystem(law *flux.Compiled, face Face, units Units) (*upwind.System, error) {
	normalFlux := func(scaled []expr.Expr) []expr.Expr {
		return units.computeNormalFlux(law, face, units.unscale(scaled, 1))
	}
	positives := func(scaled []expr.Expr) (values []expr.Expr) {
		for j, value := range flux.ToPrimitive(law.Law, units.unscale(scaled, 1)) {
			if law.Primitive[j].Positive {
				values = append(values, value)
			}
		}
		return values
	}
	return upwind.NewSystem(len(law.Conserved), normalFlux, positives)
}

func (u Units) computeNormalFlux(law *flux.Compiled, face Face, state []expr.Expr) []expr.Expr {
	return u.scale(law.Law.Flux(state, face.Axis()-1), face.Normal()/u.Speed)
}

// scale returns values·factor/Ranges.
func (u Units) scale(values []expr.Expr, factor float64) []expr.Expr {
	scaled := make([]expr.Expr, len(values))
	for j, value := range values {
		scaled[j] = value.Scale(factor / u.Ranges[j])
	}
	return scaled
}

// unscale is the inverse of scale.
func (u Units) unscale(scaled []expr.Expr, factor float64) []expr.Expr {
	values := make([]expr.Expr, len(scaled))
	for j, value := range scaled {
		values[j] = value.Scale(u.Ranges[j] / factor)
	}
	return values
}
