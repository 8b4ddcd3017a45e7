// Package boundary defines the boundary conditions, one type to a file, and the numerical
// flux F* that each gives. The loss and the finite-volume solver read a condition through
// [Condition] alone.
package boundary

import (
	"fmt"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/guard"
)

// Data stores the values at a point (t, x, y, z) in dst.
type Data = func(dst, point []float64)

// Condition is a boundary condition.
type Condition interface {
	// Describe returns the traits of the condition for a law with m variables.
	Describe(m int) Traits
	// Validate returns an error if the condition does not apply to the law at the face.
	Validate(law *flux.Compiled, face Face) error
	// CheckValues returns an error unless values of the condition's data are admissible.
	CheckValues(law *flux.Compiled, values []float64) error
	// ComputeExterior returns the conserved state outside the face.
	ComputeExterior(t Trace) []expr.Expr
	// ComputeFlux returns F* along the face's axis. It returns nil if F* is the flux of
	// the Riemann problem between the interior and the exterior state.
	ComputeFlux(t Trace) []expr.Expr
}

// Traits is the structure of a condition.
type Traits struct {
	// Data gives ValueCount values at each point of the face.
	Data       Data
	ValueCount int
	// Periodic says that the face is joined to the opposite one.
	Periodic bool
	// Reflecting says that the exterior is the mirror image of the interior.
	Reflecting bool
	// PrescribesState says that the exterior state does not depend on the interior, and
	// MixesStates that some of its variables do.
	PrescribesState, MixesStates bool
	// PrescribesFlux says that F* does not depend on the interior.
	PrescribesFlux bool
	// ReadsNeighbor says that the condition is on a normal derivative, and so reads
	// [Trace.Neighbor].
	ReadsNeighbor bool
	// Undetermined says that the condition leaves the solution undetermined.
	Undetermined bool
}

// Trace is the solution at a point of a face.
type Trace struct {
	Law  *flux.Compiled
	Face Face
	// State is the conserved state at the point, and Flux its flux along the face's axis.
	State, Flux []expr.Expr
	// Neighbor, if not nil, is the conserved state at the adjacent interior point.
	Neighbor []expr.Expr
	// Values holds the values of the condition's data.
	Values []expr.Expr
	// OtherValues, if not nil, hold on the fraction OtherWeight of the cell around the point.
	OtherValues []expr.Expr
	OtherWeight expr.Expr
}

// defaults implements a condition whose exterior state is the interior one. A condition
// embeds it, and overrides what differs.
type defaults struct{}

func (defaults) Validate(*flux.Compiled, Face) error { return nil }
func (defaults) ComputeExterior(t Trace) []expr.Expr { return t.State }
func (defaults) ComputeFlux(Trace) []expr.Expr       { return nil }

func (defaults) CheckValues(_ *flux.Compiled, values []float64) error {
	if !guard.Finite(values...) {
		return fmt.Errorf("the values are %v; they must be finite", values)
	}
	return nil
}

// Handle is a condition whose methods users cannot call. The zero Handle holds none.
type Handle struct{ condition Condition }

// Wrap returns the handle of a condition.
func Wrap(c Condition) Handle { return Handle{c} }

// Unwrap returns the condition of a handle, or nil.
func Unwrap(h Handle) Condition { return h.condition }
