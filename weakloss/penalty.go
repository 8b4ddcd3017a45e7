package weakloss

import "github.com/weakentropy/weakentropy/flux/expr"

// Penalty is the cost of an error z.
type Penalty interface {
	// Of returns the cost as a function of z².
	Of(square expr.Expr) expr.Expr
}

// Square is the penalty z².
type Square struct{}

// Of implements [Penalty].
func (Square) Of(square expr.Expr) expr.Expr { return square }

// Absolute is the penalty |z|.
type Absolute struct{}

// Of implements [Penalty].
func (Absolute) Of(square expr.Expr) expr.Expr {
	const tiny = 0x1p-100 // Keeps the slope finite at zero.
	return square.Shift(tiny * tiny).Sqrt().Shift(-tiny)
}

// Huber is the pseudo-Huber penalty 2δ·(√(δ² + z²) − δ). It is z² for small errors
// and 2δ·|z| for large ones, so the few tests on a shock do not drown out the rest.
type Huber struct {
	// Threshold is δ.
	Threshold float64
}

// Of implements [Penalty].
func (h Huber) Of(square expr.Expr) expr.Expr {
	return square.Shift(h.Threshold * h.Threshold).Sqrt().Shift(-h.Threshold).Scale(2 * h.Threshold)
}
