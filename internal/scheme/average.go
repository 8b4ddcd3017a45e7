package scheme

import "github.com/weakentropy/weakentropy/flux/expr"

// gaussOffset is the distance of the two Gauss nodes from the centre of a cell of width 1.
const gaussOffset = 0.28867513459481287

// AverageCorrection returns mean g(W) − g(mean W) over a cell, to fourth order, for the slopes
// of W along each axis. With limited slopes it evaluates g at admissible states only.
func AverageCorrection(g func(w []expr.Expr) []expr.Expr, w []expr.Expr, slopes [][]expr.Expr) []expr.Expr {
	centre := g(w)
	correction := expr.Consts(make([]float64, len(centre))...)
	for _, slope := range slopes {
		lower, upper := make([]expr.Expr, len(w)), make([]expr.Expr, len(w))
		for j := range w {
			offset := slope[j].Scale(gaussOffset)
			lower[j], upper[j] = w[j].Sub(offset), w[j].Add(offset)
		}
		atLower, atUpper := g(lower), g(upper)
		for i := range correction {
			correction[i] = correction[i].Add(atLower[i].Add(atUpper[i]).Scale(0.5).Sub(centre[i]))
		}
	}
	return correction
}

// Average returns the cell average of W, to fourth order, from w = W(mean U) and its slopes.
// The correction changes a positive variable by a tenth at most.
func (v *Variables) Average(w []expr.Expr, slopes [][]expr.Expr, highOrder expr.Expr) []expr.Expr {
	const maxChange = 0.1
	correction, jacobian := AverageCorrection(v.ToConserved, w, slopes), expr.Jacobian(v.convert, v.ToConserved(w))
	changes, factor := make([]expr.Expr, len(w)), highOrder
	for j := range w {
		if j == 0 && v.HasMass {
			changes[j] = expr.Const(0)
		} else if changes[j] = expr.Dot(jacobian[j], correction); v.isPositive(j) {
			limit := w[j].Scale(maxChange)
			factor = factor.Min(limit.Div(changes[j].Abs().Max(limit)))
		}
	}
	average := make([]expr.Expr, len(w))
	for j := range w {
		average[j] = v.clip(j, w[j].Sub(changes[j].Mul(factor)), w[j])
	}
	return average
}
