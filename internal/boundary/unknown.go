package boundary

import "github.com/weakentropy/weakentropy/flux/expr"

// Unknown imposes nothing: F* is the flux of the interior state.
type Unknown struct{ defaults }

// Describe implements [Condition].
func (Unknown) Describe(int) Traits { return Traits{Undetermined: true} }

// ComputeFlux implements [Condition].
func (Unknown) ComputeFlux(t Trace) []expr.Expr { return t.Flux }
