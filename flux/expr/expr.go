// Package expr describes arithmetic once, for the library to evaluate and
// differentiate over many points.
//
// A formula is built from its arguments, [Const] and [Param] with the methods of [Expr].
// [Jacobian] and [Pullback] return its derivatives as further expressions.
package expr

import (
	"math"

	"github.com/weakentropy/weakentropy/internal/formula"
	"github.com/weakentropy/weakentropy/internal/kernel"
)

// Expr is an immutable real-valued expression. The zero Expr is unset: a law may
// replace it by a default with [Expr.Or], and a formula that uses it is refused.
type Expr formula.Ref

func of(n formula.Node) Expr { return Expr(formula.To(&n)) }

func (x Expr) root() *formula.Node { return formula.Ref(x).Node() }

func (x Expr) isConstant() bool { return x.root() != nil && x.root().Kind == formula.Constant }

// Const returns a constant.
func Const(value float64) Expr { return of(formula.Node{Kind: formula.Constant, Value: value}) }

// Consts returns a constant for each value.
func Consts(values ...float64) []Expr {
	consts := make([]Expr, len(values))
	for i, value := range values {
		consts[i] = Const(value)
	}
	return consts
}

// Param returns a named value that is the same at all points and may change
// between runs. Parameters of one name are one parameter. It has the nominal value
// until it is set, and scales are derived from that value.
func Param(name string, nominal float64) Expr {
	return of(formula.Node{Kind: formula.Parameter, Name: name, Value: nominal})
}

// Or returns x, or the constant fallback if x is unset.
func (x Expr) Or(fallback float64) Expr {
	if x.root() == nil {
		return Const(fallback)
	}
	return x
}

// Name returns the name of a parameter, and "" for any other expression.
func (x Expr) Name() string {
	if x.root() == nil {
		return ""
	}
	return x.root().Name
}

// Value returns the value of x with its parameters at their nominal values. It
// is NaN if x is unset or depends on a variable.
func (x Expr) Value() float64 {
	values := map[*formula.Node]float64{nil: math.NaN()}
	for _, n := range formula.Sorted([]Expr{x}) {
		switch n.Kind {
		case formula.Variable:
			return math.NaN()
		case formula.Alias:
			values[n] = values[n.A]
		case formula.Operation:
			values[n] = n.Op.Of(values[n.A], values[n.B])
		default:
			values[n] = n.Value
		}
	}
	return values[x.root()]
}

// apply builds x op y. It folds constants and drops the zeros and ones that
// derivatives are full of.
func apply(op kernel.Op, x, y Expr) Expr {
	a, b := x.root(), y.root()
	switch {
	case a == nil || b == nil:
		return Expr{}
	case a.Kind == formula.Constant && b.Kind == formula.Constant:
		return Const(op.Of(a.Value, b.Value))
	case op == kernel.Add && a.Is(0), op == kernel.Times && (a.Is(1) || b.Is(0)):
		return y
	case (op == kernel.Add || op == kernel.Sub) && b.Is(0),
		(op == kernel.Times || op == kernel.Div) && (b.Is(1) || a.Is(0)):
		return x
	case op == kernel.Add && isNegation(b):
		return x.Sub(Expr(formula.To(b.A)))
	case op == kernel.Add && isNegation(a):
		return y.Sub(Expr(formula.To(a.A)))
	case op == kernel.Add && a == b: // The remaining cases gather constant factors.
		return x.Scale(2)
	case op == kernel.Times && a.Kind == formula.Constant:
		return y.Mul(x)
	case op == kernel.Times && b.Kind == formula.Constant && a.Kind == formula.Operation && a.Op == op && a.B.Kind == formula.Constant:
		return Expr(formula.To(a.A)).Scale(a.B.Value * b.Value)
	}
	return of(formula.Node{Kind: formula.Operation, Op: op, A: a, B: b})
}

func isNegation(n *formula.Node) bool {
	return n.Kind == formula.Operation && n.Op == kernel.Times && n.B.Is(-1)
}

// Add returns x + y.
func (x Expr) Add(y Expr) Expr { return apply(kernel.Add, x, y) }

// Sub returns x − y.
func (x Expr) Sub(y Expr) Expr { return apply(kernel.Sub, x, y) }

// Mul returns x·y.
func (x Expr) Mul(y Expr) Expr { return apply(kernel.Times, x, y) }

// Div returns x/y.
func (x Expr) Div(y Expr) Expr { return apply(kernel.Div, x, y) }

// Max returns the larger of x and y. Where they are equal, its derivative is the mean of theirs.
func (x Expr) Max(y Expr) Expr { return apply(kernel.Max, x, y) }

// Min returns the smaller of x and y. Where they are equal, its derivative is the mean of theirs.
func (x Expr) Min(y Expr) Expr { return apply(kernel.Min, x, y) }

// Less returns 1 where x < y and 0 elsewhere. Its derivative is zero.
func (x Expr) Less(y Expr) Expr { return apply(kernel.Less, x, y) }

// Sqrt returns √x. At zero, where it has no derivative, that is taken to be zero.
func (x Expr) Sqrt() Expr { return apply(kernel.Sqrt, x, x) }

// Exp returns eˣ.
func (x Expr) Exp() Expr { return apply(kernel.Exp, x, x) }

// Log returns the natural logarithm of x.
func (x Expr) Log() Expr { return apply(kernel.Log, x, x) }

// Sin returns sin x.
func (x Expr) Sin() Expr { return apply(kernel.Sin, x, x) }

// Cos returns cos x.
func (x Expr) Cos() Expr { return apply(kernel.Cos, x, x) }

// Scale returns c·x.
func (x Expr) Scale(c float64) Expr { return x.Mul(Const(c)) }

// Shift returns x + c.
func (x Expr) Shift(c float64) Expr { return x.Add(Const(c)) }

// Neg returns −x.
func (x Expr) Neg() Expr { return x.Scale(-1) }

// Sq returns x².
func (x Expr) Sq() Expr { return x.Mul(x) }

// Abs returns |x|.
func (x Expr) Abs() Expr { return x.Mul(x.Sign()) }

// Sign returns −1, 0 or 1. Its derivative is zero.
func (x Expr) Sign() Expr { return Const(0).Less(x).Sub(x.Less(Const(0))) }

// Pow returns xᵖ. If x may be negative, p must be a constant integer.
func (x Expr) Pow(p Expr) Expr {
	if exponent := p.Value(); p.isConstant() && exponent == math.Round(exponent) && math.Abs(exponent) <= math.MaxInt32 {
		return x.raise(int(exponent))
	}
	power := product(x.Log(), p).Exp()
	if p.isConstant() {
		return power
	}
	// The logarithm loses the slope of x¹ at zero.
	return power.Add(product(Const(1).Sub(x.Abs().Add(p.Shift(-1).Abs()).Sign()), x))
}

// raise returns xⁿ by repeated squaring.
func (x Expr) raise(n int) Expr {
	switch {
	case n < 0:
		return Const(1).Div(x).raise(-n)
	case n == 0:
		return x.Scale(0).Shift(1) // It stays unset if x is.
	case n%2 == 1:
		return x.raise(n - 1).Mul(x)
	}
	return x.raise(n / 2).Sq()
}

// Sum returns the sum of the terms.
func Sum(terms ...Expr) Expr {
	sum := Const(0)
	for _, term := range terms {
		sum = sum.Add(term)
	}
	return sum
}

// Dot returns Σ x[i]·y[i]. It is unset if the lengths differ.
func Dot(x, y []Expr) Expr {
	if len(x) != len(y) {
		return Expr{}
	}
	sum := Const(0)
	for i := range x {
		sum = sum.Add(x[i].Mul(y[i]))
	}
	return sum
}
