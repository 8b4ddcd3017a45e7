package scheme

import "github.com/weakentropy/weakentropy/flux/expr"

// MaxExplicitRate is the largest product of a step and a rate of a source that is integrated explicitly.
const MaxExplicitRate = 0.5

// ComputeRates returns three measures of the Jacobian J of a source that do not depend on the units of the
// variables: √Σ|Jᵢⱼ·Jⱼᵢ| for its spectral radius, the largest diagonal entry or zero for its rate of growth,
// and √(−tr J²/2) or zero for its angular frequency.
func ComputeRates(jacobian [][]expr.Expr) (stiffness, growth, frequency expr.Expr) {
	sum, traceOfSquare, growth := expr.Const(0), expr.Const(0), expr.Const(0)
	for i, row := range jacobian {
		sum, traceOfSquare, growth = sum.Add(row[i].Sq()), traceOfSquare.Add(row[i].Sq()), growth.Max(row[i])
		for j := range i {
			product := row[j].Mul(jacobian[j][i]).Scale(2)
			sum, traceOfSquare = sum.Add(product.Abs()), traceOfSquare.Add(product)
		}
	}
	return sum.Sqrt(), growth, traceOfSquare.Scale(-0.5).Max(expr.Const(0)).Sqrt()
}

// ComputeImplicitness returns θ for a step U′ = U + step·((1 − θ)·s(U) + θ·s(U′)). It is zero where
// step·stiffness is at most MaxExplicitRate, which keeps the order of the time integration. Beyond that it
// is the least value for which a decaying mode keeps its sign.
func ComputeImplicitness(step, stiffness expr.Expr) expr.Expr {
	limit := expr.Const(MaxExplicitRate)
	return expr.Const(1).Sub(limit.Div(step.Mul(stiffness).Max(limit)))
}

// ComputeNewtonStep returns the correction to u in Newton's method for u = base + weight·s(u),
// given the source and its Jacobian at u. It eliminates without pivoting, as the matrix
// I − weight·J of a source that does not grow has a dominant diagonal in some units.
func ComputeNewtonStep(u, base, source []expr.Expr, jacobian [][]expr.Expr, weight expr.Expr) []expr.Expr {
	m := len(u)
	rows := make([][]expr.Expr, m) // The augmented matrix.
	for i := range rows {
		for _, entry := range jacobian[i] {
			rows[i] = append(rows[i], entry.Mul(weight.Neg()))
		}
		rows[i][i] = rows[i][i].Shift(1)
		rows[i] = append(rows[i], base[i].Add(source[i].Mul(weight)).Sub(u[i]))
	}
	for k, pivot := range rows {
		for i, row := range rows {
			factor := row[k].Div(pivot[k])
			for j := k + 1; i != k && j <= m; j++ {
				row[j] = row[j].Sub(factor.Mul(pivot[j]))
			}
		}
	}
	correction := make([]expr.Expr, m)
	for i, row := range rows {
		correction[i] = row[m].Div(row[i])
	}
	return correction
}
