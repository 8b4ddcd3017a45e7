package weakform

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// Representation says what the numbers of a prediction mean.
type Representation int

// The representations. Raw outputs pass through the output map.
const (
	Conserved Representation = iota
	Primitive
	Raw
)

// Prediction describes what a model gives at each point.
type Prediction struct {
	Representation Representation
	// HasFlux says that the flux along each space axis follows the state.
	HasFlux bool
}

// ComputePrimitive returns the primitive variables of a predicted state.
func (f *Form) ComputePrimitive(r Representation, state []expr.Expr) []expr.Expr {
	switch r {
	case Raw:
		return f.scales.Output.ComputePrimitive(state)
	case Conserved:
		return flux.ToPrimitive(f.spec.Law.Law, state)
	default:
		return state
	}
}

// ComputeConserved returns the conserved variables of a predicted state.
func (f *Form) ComputeConserved(r Representation, state []expr.Expr) []expr.Expr {
	if r == Conserved {
		return state
	}
	return flux.ToConserved(f.spec.Law.Law, f.ComputePrimitive(r, state))
}

// builder writes the integrands of a form for one kind of prediction.
type builder struct {
	form       *Form
	prediction Prediction
	law        flux.Law
	m          int
}

// countArrays returns the number of arrays of m columns in a prediction.
func (b builder) countArrays() int {
	if b.prediction.HasFlux {
		return b.form.spec.Domain.Axes()
	}
	return 1
}

func (b builder) computeState(values []expr.Expr) []expr.Expr {
	return b.form.ComputeConserved(b.prediction.Representation, values[:b.m])
}

// computeFlux returns the flux along an axis, where that of axis 0 is the state.
func (b builder) computeFlux(values []expr.Expr, axis int) []expr.Expr {
	switch {
	case axis == 0:
		return b.computeState(values)
	case b.prediction.HasFlux:
		return values[axis*b.m:][:b.m]
	}
	return b.law.Flux(b.computeState(values), axis-1)
}

// computeEntropyFlux returns q along an axis, where that of axis 0 is η.
func computeEntropyFlux(pair entropy.Pair, u []expr.Expr, axis int) expr.Expr {
	if axis == 0 {
		return pair.Entropy(u)
	}
	return pair.EntropyFlux(u, axis-1)
}

// getFluxUnit returns the factor that removes the units of a flux along an axis, apart
// from those of its variable.
func (b builder) getFluxUnit(axis int) float64 {
	if axis == 0 {
		return 1
	}
	return 1 / b.form.scales.Speed
}

// transform returns the rows of the residual for conserved variables, times factor.
func (b builder) transform(values []expr.Expr, factor float64) []expr.Expr {
	rows := make([]expr.Expr, b.m)
	for j := range rows {
		coefficients := floats.ScaleTo(make([]float64, b.m), factor, b.form.scales.Transform.RawRowView(j))
		rows[j] = expr.Dot(expr.Consts(coefficients...), values)
	}
	return rows
}

// computeFields returns the rows along an axis for the state u, whose own flux is ownFlux.
// The conserved rows hold numericalFlux, and the entropy rows q(u). In scaled units the values at
// the mean state are subtracted, which changes no exact integral and improves inexact ones.
func (b builder) computeFields(axis int, u, ownFlux, numericalFlux []expr.Expr) []expr.Expr {
	if b.form.isPlain {
		rows := slices.Clone(numericalFlux)
		for _, p := range b.form.pairs {
			rows = append(rows, computeEntropyFlux(p.pair, u, axis))
		}
		return rows
	}
	mean := expr.Consts(b.form.scales.Mean...)
	meanFlux := mean
	if axis > 0 {
		meanFlux = slices.Clone(b.law.Flux(mean, axis-1))
	}
	for j := 0; b.prediction.HasFlux && j < b.m; j++ { // The law's parameters set the scales only.
		meanFlux[j] = expr.Const(meanFlux[j].Value())
	}
	rows := b.transform(tape.Subtract(numericalFlux, meanFlux), b.getFluxUnit(axis))
	for _, p := range b.form.pairs {
		row := expr.Const(0)
		if !b.prediction.HasFlux {
			linearPart := expr.Dot(expr.Consts(p.tangent...), tape.Subtract(ownFlux, meanFlux))
			row = computeEntropyFlux(p.pair, u, axis).Sub(computeEntropyFlux(p.pair, mean, axis)).Sub(linearPart)
		}
		rows = append(rows, row.Scale(b.getFluxUnit(axis)/p.size))
	}
	return rows
}

// computeOwnFields returns the rows along an axis for the prediction's own flux.
func (b builder) computeOwnFields(values []expr.Expr, axis int) []expr.Expr {
	ownFlux := b.computeFlux(values, axis)
	return b.computeFields(axis, b.computeState(values), ownFlux, ownFlux)
}

// computeSourceFields returns s and η′·s.
func (b builder) computeSourceFields(u, s []expr.Expr) []expr.Expr {
	if b.form.isPlain {
		for _, p := range b.form.pairs {
			s = append(s, expr.Dot(expr.Gradient(p.pair.Entropy, u), s[:b.m]))
		}
		return s
	}
	timeUnit := b.form.scales.Length / b.form.scales.Speed
	rows := b.transform(s, timeUnit)
	for _, p := range b.form.pairs {
		row := expr.Const(0)
		if !b.prediction.HasFlux {
			row = expr.Dot(tape.Subtract(expr.Gradient(p.pair.Entropy, u), expr.Consts(p.tangent...)), s)
		}
		rows = append(rows, row.Scale(timeUnit/p.size))
	}
	return rows
}
