package boundary

import "github.com/weakentropy/weakentropy/flux/expr"

// Open lets waves leave, and keeps incoming waves constant along the normal.
type Open struct{ defaults }

// Describe implements [Condition].
func (Open) Describe(int) Traits { return Traits{ReadsNeighbor: true} }

// ComputeExterior implements [Condition].
func (Open) ComputeExterior(t Trace) []expr.Expr {
	if t.Neighbor == nil {
		return t.State
	}
	return t.Neighbor
}
