package boundary

import (
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
)

// Given sets the primitive state outside a face.
type Given struct {
	defaults
	State Data
}

// Describe implements [Condition].
func (g Given) Describe(m int) Traits {
	return Traits{Data: g.State, ValueCount: m, PrescribesState: true}
}

// CheckValues implements [Condition].
func (Given) CheckValues(law *flux.Compiled, values []float64) error { return law.Check(values) }

// ComputeExterior implements [Condition].
func (Given) ComputeExterior(t Trace) []expr.Expr { return flux.ToConserved(t.Law.Law, t.Values) }
