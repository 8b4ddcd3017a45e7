package weakform

import (
	"fmt"
	"slices"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/formula"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// source is the sum of the sources, as formulas of the state and of coefficients. Those are its largest parts
// that depend on the time and the position alone, so they can be averaged over a cell before a model is evaluated.
type source struct {
	state, coefficients, formulas []expr.Expr
	// force is that of the bed under a lake or under cells.
	force []expr.Expr
}

// separateSource sets the source, and the program of its coefficients.
func (f *Form) separateSource() (err error) {
	defer guard.Recover(&err, "weakloss: a source")
	state, point := tape.Vars(f.spec.VariableCount()), tape.Vars(f.spec.Domain.Axes())
	f.source = source{state: state, formulas: flux.Total(f.spec.Sources...)(state, point)}
	if f.Lake != nil {
		f.source.force = f.Lake.Force(state, point)
	} else if f.Bed != nil {
		f.source.force = f.Bed.Force(state, point)
	}
	f.source.coefficients = formula.FindParts(slices.Concat(f.source.formulas, f.source.force), point, false)
	if f.SourceCoefficients, err = tape.Compile(point, f.source.coefficients); err != nil {
		return fmt.Errorf("weakloss: the sources: %w", err)
	}
	return nil
}

func (s source) evaluate(u, coefficients []expr.Expr) []expr.Expr {
	return formula.Substitute(s.formulas, slices.Concat(s.state, s.coefficients), slices.Concat(u, coefficients))
}

func (s source) evaluateForce(u, coefficients []expr.Expr) []expr.Expr {
	s.formulas = s.force
	return s.evaluate(u, coefficients)
}
