package weakform

import (
	"slices"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// The parameters of the multipliers' update, λ ← retention·λ + rate·∂penalty/∂R.
const (
	MultiplierRetention = engine.ReservedPrefix + "multiplierRetention"
	MultiplierRate      = engine.ReservedPrefix + "multiplierRate"
)

// saturation is the value of |R|/size from which the multipliers' term levels off. The multipliers may be
// steeper than the penalty, so that with λ·R alone the loss would have no lower bound.
const saturation = 0.04

// compilePenalty compiles the contribution of one test function to the weak term,
//
//	weight·size²·penalty(z²) + λ·R/√(1 + z²/saturation²),   z = |R|/size,
//
// and the penalty of the entropy term, with the mean square of relu(−S) in place of |R|².
func (f *Form) compilePenalty(compiler *tape.Compiler, rows engine.RowRange) engine.Penalty {
	residuals, weights, size := tape.Vars(rows.Len()), tape.Vars(2), tape.Vars(1)
	weakResiduals := residuals[:max(0, f.spec.VariableCount()-rows.Lo)]
	terms, squares := f.computePenalties(residuals, len(weakResiduals), weights, size[0])
	multipliers := tape.Vars(len(weakResiduals))
	terms = append(terms, expr.Dot(multipliers, weakResiduals).Div(squares[engine.Weak].Scale(1/(saturation*saturation)).Shift(1).Sqrt()))
	adjoints := expr.Pullback(terms, []expr.Expr{engine.Weak.Adjoint(), engine.Entropy.Adjoint(), engine.Weak.Adjoint()}, residuals)
	next := expr.Pullback(terms[:1], []expr.Expr{expr.Param(MultiplierRate, 0)}, weakResiduals)
	for j, multiplier := range multipliers {
		next[j] = next[j].Add(multiplier.Mul(expr.Param(MultiplierRetention, 0)))
	}
	return engine.Penalty{Rows: rows, Program: compiler.Program(slices.Concat(residuals, weights, size, multipliers), slices.Concat(terms, adjoints, next))}
}

// compileCellPenalty is like [Form.compilePenalty] for cell averages. A test function has the size 1, one weight and no multipliers.
func (f *Form) compileCellPenalty(compiler *tape.Compiler) engine.Penalty {
	residuals, weight := tape.Vars(f.RowCount()), tape.Vars(1)
	terms, _ := f.computePenalties(residuals, f.spec.VariableCount(), slices.Repeat(weight, 2), expr.Const(1))
	adjoints := expr.Pullback(terms, []expr.Expr{engine.Weak.Adjoint(), engine.Entropy.Adjoint()}, residuals)
	return engine.Penalty{Rows: engine.RowRange{Hi: f.RowCount()}, Program: compiler.Program(slices.Concat(residuals, weight), slices.Concat(terms, adjoints))}
}

// computePenalties returns the weak and the entropy term of one test function, and the z² of each. The
// first weakCount residuals are weak ones.
func (f *Form) computePenalties(residuals []expr.Expr, weakCount int, weights []expr.Expr, size expr.Expr) (terms, squares []expr.Expr) {
	squares = []expr.Expr{engine.Weak: expr.Dot(residuals[:weakCount], residuals[:weakCount]), engine.Entropy: expr.Const(0)}
	for _, r := range residuals[weakCount:] {
		if f.settings.Sign == entropy.Reversed { // The residual of an entropy row is −S.
			r = r.Neg()
		}
		squares[engine.Entropy] = squares[engine.Entropy].Add(r.Max(expr.Const(0)).Sq().Scale(1 / float64(len(f.pairs))))
	}
	inverse, terms := expr.Const(1).Div(size.Sq()), make([]expr.Expr, 2)
	for t, penalty := range []Penalty{f.settings.Penalty, f.settings.EntropyPenalty} {
		squares[t] = squares[t].Mul(inverse)
		terms[t] = penalty.apply(squares[t]).Mul(weights[t].Mul(size.Sq()))
	}
	return terms, squares
}
