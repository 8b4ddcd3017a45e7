package boundary

import "github.com/weakentropy/weakentropy/flux/expr"

// PrescribedFlux sets the flux of each conserved variable, in the direction of the axis.
type PrescribedFlux struct {
	defaults
	Values Data
}

// Describe implements [Condition].
func (p PrescribedFlux) Describe(m int) Traits {
	return Traits{Data: p.Values, ValueCount: m, PrescribesFlux: true}
}

// ComputeFlux implements [Condition].
func (PrescribedFlux) ComputeFlux(t Trace) []expr.Expr { return t.Values }
