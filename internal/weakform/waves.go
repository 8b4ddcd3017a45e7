package weakform

import (
	"slices"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// CompileWaves returns the program that takes the weak rows of the field along time, and a normal, to those
// of the flux along that normal and their Jacobian.
func (f *Form) CompileWaves() (*tape.Program, error) {
	b := builder{form: f, law: f.spec.Law.Law, m: f.spec.VariableCount()}
	scales, rows, normal := f.scales, tape.Vars(b.m), tape.Vars(f.spec.Dims())
	computeFlux := func(rows []expr.Expr) []expr.Expr {
		u, sum := make([]expr.Expr, b.m), make([]expr.Expr, b.m)
		for j := range u {
			u[j] = expr.Dot(expr.Consts(scales.InverseTransform.RawRowView(j)...), rows).Shift(scales.Mean[j])
		}
		for axis, component := range normal {
			for j, value := range b.law.Flux(u, axis) {
				sum[j] = sum[j].Or(0).Add(value.Mul(component))
			}
		}
		return b.transform(sum, 1/scales.Speed)
	}
	return tape.Compile(slices.Concat(rows, normal), append(computeFlux(rows), slices.Concat(expr.Jacobian(computeFlux, rows)...)...))
}
