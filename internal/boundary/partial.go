package boundary

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
)

// Partial sets some primitive or conserved variables outside a face, and takes the others
// from inside.
type Partial struct {
	defaults
	Values Data
	Names  []string
}

// Describe implements [Condition].
func (p Partial) Describe(int) Traits {
	return Traits{Data: p.Values, ValueCount: len(p.Names), MixesStates: true}
}

// Validate implements [Condition].
func (p Partial) Validate(law *flux.Compiled, _ Face) error {
	if len(p.Names) == 0 {
		return errors.New("it names no variable; name those that are given, or use weakloss.Open()")
	}
	for _, name := range p.Names {
		if _, err := law.FindVariable(name); err != nil {
			return err
		}
	}
	return nil
}

// CheckValues implements [Condition].
func (p Partial) CheckValues(law *flux.Compiled, values []float64) error {
	if len(law.Primitive) == 1 {
		return law.Check(values[:1])
	}
	for j, name := range p.Names {
		isPositive := func(v flux.Variable) bool { return v.Name == name && v.Positive }
		if values[j] < 0 && (slices.ContainsFunc(law.Primitive, isPositive) || slices.ContainsFunc(law.Conserved, isPositive)) {
			return fmt.Errorf("%s is %v; it must not be negative", name, values[j])
		}
	}
	return p.defaults.CheckValues(law, values)
}

// ComputeExterior implements [Condition].
func (p Partial) ComputeExterior(t Trace) []expr.Expr {
	replace := func(state []expr.Expr, variables []flux.Variable) []expr.Expr {
		state = slices.Clone(state)
		for i, v := range variables {
			if j := slices.Index(p.Names, v.Name); j >= 0 {
				state[i] = t.Values[j]
			}
		}
		return state
	}
	primitive := replace(flux.ToPrimitive(t.Law.Law, t.State), t.Law.Primitive)
	return replace(flux.ToConserved(t.Law.Law, primitive), t.Law.Conserved)
}
