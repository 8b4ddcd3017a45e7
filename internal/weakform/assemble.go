package weakform

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/tape"
)

const assemblyCulprit = "weakloss: the law, an entropy, a source or a penalty"

// Assemble compiles the form and its derivatives. Each of the row ranges gets an operator
// and a penalty of its own.
func (f *Form) Assemble(prediction Prediction, rowRanges []engine.RowRange) (plan *engine.Plan, err error) {
	defer guard.Recover(&err, assemblyCulprit)
	b := builder{f, prediction, f.spec.Law.Law, f.spec.VariableCount()}
	plan = &engine.Plan{ArrayCount: b.countArrays(), ColumnCount: b.m, MultiplierCount: b.m, ChannelCount: CountChannels(f.spec), RowCount: f.RowCount()}
	integrands := make([]*integrand, len(f.Regions))
	var outputs []expr.Expr
	for i, region := range f.Regions {
		if integrands[i], err = b.buildIntegrand(region); err != nil {
			return nil, err
		}
		outputs = append(outputs, integrands[i].listOutputs()...)
	}
	plan.Params = listParams(outputs)

	var compiler tape.Compiler
	for _, in := range integrands {
		plan.Regions = append(plan.Regions, in.compile(&compiler, plan.Params))
	}
	for _, rows := range rowRanges {
		plan.Penalties = append(plan.Penalties, f.compilePenalty(&compiler, rows))
	}
	plan.Check = f.compileCheck(&compiler, prediction.Representation)
	if compiler.Err != nil {
		return nil, fmt.Errorf("weakloss: %w", compiler.Err)
	}
	return plan, nil
}

// listParams returns the user's parameters in some formulas, sorted by name.
func listParams(formulas []expr.Expr) []expr.Expr {
	params := slices.DeleteFunc(expr.Params(formulas...), func(p expr.Expr) bool { return strings.HasPrefix(p.Name(), engine.ReservedPrefix) })
	slices.SortFunc(params, func(a, b expr.Expr) int { return strings.Compare(a.Name(), b.Name()) })
	return params
}

func (f *Form) compileCheck(compiler *tape.Compiler, representation Representation) engine.Check {
	state := tape.Vars(f.spec.VariableCount())
	check := engine.Check{
		Program: compiler.Program(state, f.ComputePrimitive(representation, state)),
		Always:  representation != Raw, // The output map gives admissible states only.
	}
	for _, variable := range f.spec.Law.Primitive {
		check.NonNegative = append(check.NonNegative, variable.Positive)
	}
	return check
}

func (in *integrand) compile(compiler *tape.Compiler, params []expr.Expr) engine.Region {
	inputs, outputs := slices.Concat(in.values, in.data, in.depths, in.boundaryFlux.Coefficients), in.listOutputs()
	fieldAdjoints := tape.Vars(len(outputs) - 1)
	adjoints := expr.Pullback(outputs, append(slices.Clone(fieldAdjoints), in.term.Adjoint()), slices.Concat(in.values, params))
	region := engine.Region{
		Forward: compiler.Program(inputs, outputs), Channels: in.channels, Term: in.term,
		Backward: compiler.Program(slices.Concat(inputs, fieldAdjoints), adjoints),
	}
	if f := in.boundaryFlux; f.Riemann != nil {
		region.Coefficients = &engine.Coefficients{
			Arguments: compiler.Program(slices.Concat(in.values, in.data, in.depths), f.States), ArgumentCount: len(f.States), Count: len(f.Coefficients),
			NewTable: f.Riemann.NewTable, NewSolver: func() engine.Solver { return f.Riemann.NewRenewer() },
		}
	}
	return region
}
