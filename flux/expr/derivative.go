package expr

import (
	"slices"

	"github.com/weakentropy/weakentropy/internal/formula"
	"github.com/weakentropy/weakentropy/internal/kernel"
)

// Jacobian returns the matrix of derivatives ∂f(u)[i]/∂u[j] at the given u. It has no
// rows if f is nil.
func Jacobian(f func(u []Expr) []Expr, u []Expr) [][]Expr {
	if f == nil {
		return nil
	}
	arguments := make([]Expr, len(u))
	for j, x := range u {
		if x.root() != nil {
			arguments[j] = of(formula.Node{Kind: formula.Alias, A: x.root()})
		}
	}
	values := f(arguments)
	rows := make([][]Expr, len(values))
	for i, value := range values {
		rows[i] = Pullback([]Expr{value}, []Expr{Const(1)}, arguments)
	}
	return rows
}

// Gradient returns the derivatives ∂f(u)/∂u[j] at the given u. They are unset if f is nil.
func Gradient(f func(u []Expr) Expr, u []Expr) []Expr {
	if f == nil {
		return make([]Expr, len(u))
	}
	return Jacobian(func(u []Expr) []Expr { return []Expr{f(u)} }, u)[0]
}

// Pullback returns Σᵢ weights[i]·∂outputs[i]/∂x for each variable or parameter x
// in wrt, by one reverse sweep. The results are unset if an argument is unset, or
// if outputs and weights differ in length.
func Pullback(outputs, weights, wrt []Expr) []Expr {
	results := make([]Expr, len(wrt))
	if Dot(outputs, weights).root() == nil {
		return results
	}
	adjoints := map[*formula.Node]Expr{}
	credit := func(n *formula.Node, amount Expr) { adjoints[n] = adjoints[n].Or(0).Add(amount) }
	for i, output := range outputs {
		credit(output.root(), weights[i])
	}
	byName := map[string]Expr{}
	for _, n := range slices.Backward(formula.Sorted(outputs)) {
		adjoint := adjoints[n].Or(0)
		switch {
		case n.Kind == formula.Parameter:
			byName[n.Name] = byName[n.Name].Or(0).Add(adjoint)
		case n.Kind == formula.Alias:
			credit(n.A, adjoint)
		case n.Kind == formula.Operation && !adjoint.root().Is(0):
			toA, toB := chain(n, adjoint)
			credit(n.A, toA)
			credit(n.B, toB.Or(0))
		}
	}
	for i, x := range wrt {
		results[i] = adjoints[x.root()].Or(0)
		if x.Name() != "" {
			results[i] = byName[x.Name()].Or(0)
		}
	}
	return results
}

// chain returns g times the derivatives of an operation by its operands. A zero factor gives zero even beside an
// infinite one, so a branch that has no effect on a value has none on its derivative. At a tie each operand of
// Max and Min gets half.
func chain(n *formula.Node, g Expr) (toA, toB Expr) {
	a, b, y := Expr(formula.To(n.A)), Expr(formula.To(n.B)), Expr(formula.To(n))
	switch n.Op {
	case kernel.Add:
		return g, g
	case kernel.Sub:
		return g, g.Neg()
	case kernel.Times, kernel.Product:
		return product(g, b), product(g, a)
	case kernel.Div, kernel.Quotient:
		toA = quotient(g, b)
		return toA, product(toA, y).Neg()
	case kernel.Max, kernel.Min:
		if n.Op == kernel.Min {
			a, b = b, a
		}
		return product(g, apply(kernel.Step, b, a)), product(g, apply(kernel.Step, a, b))
	case kernel.Sqrt:
		return quotient(product(g, Const(0).Less(y)), y).Scale(0.5), toB
	case kernel.Exp:
		return product(g, y), toB
	case kernel.Log:
		return quotient(g, a), toB
	case kernel.Sin:
		return product(g, a.Cos()), toB
	case kernel.Cos:
		return product(g, a.Sin()).Neg(), toB
	default:
		return Const(0), toB
	}
}

// product returns x·y, or zero where either is zero.
func product(x, y Expr) Expr {
	if x.isConstant() != y.isConstant() { // Mul simplifies these, and drops a product with zero.
		return x.Mul(y)
	}
	return apply(kernel.Product, x, y)
}

// quotient returns x/y, or zero where x is zero.
func quotient(x, y Expr) Expr {
	if x.isConstant() != y.isConstant() {
		return x.Div(y)
	}
	return apply(kernel.Quotient, x, y)
}

// Params returns the parameters that the expressions depend on, one per name.
func Params(exprs ...Expr) []Expr {
	var params []Expr
	seen := map[string]bool{}
	for _, n := range formula.Sorted(exprs) {
		if n.Kind == formula.Parameter && !seen[n.Name] {
			seen[n.Name] = true
			params = append(params, Expr(formula.To(n)))
		}
	}
	return params
}
