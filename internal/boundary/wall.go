package boundary

import (
	"errors"
	"slices"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
)

// Wall reflects. F* is the mean of the fluxes of the interior state and its mirror image,
// which leaves the pressure alone. For a scalar law it is zero.
type Wall struct{ defaults }

// Describe implements [Condition].
func (Wall) Describe(m int) Traits { return Traits{Reflecting: true, PrescribesFlux: m == 1} }

// Validate implements [Condition].
func (Wall) Validate(law *flux.Compiled, face Face) error {
	if len(law.Conserved) > 1 && FindComponent(law.Conserved, face.Axis()-1) < 0 {
		return errors.New("a wall needs a momentum to reverse; mark it with Vector in the law's Variables")
	}
	return nil
}

// ComputeExterior implements [Condition].
func (Wall) ComputeExterior(t Trace) []expr.Expr {
	mirrored := slices.Clone(t.State)
	if i := FindComponent(t.Law.Conserved, t.Face.Axis()-1); i >= 0 {
		mirrored[i] = mirrored[i].Neg()
	}
	return mirrored
}

// ComputeFlux implements [Condition].
func (w Wall) ComputeFlux(t Trace) []expr.Expr {
	if len(t.State) == 1 {
		return expr.Consts(0)
	}
	mean := slices.Clone(t.Law.Law.Flux(w.ComputeExterior(t), t.Face.Axis()-1))
	for j := range mean {
		mean[j] = mean[j].Add(t.Flux[j]).Scale(0.5)
	}
	return mean
}

// FindComponent returns the index of the vector component along a space axis (0 is x), or −1.
func FindComponent(variables []flux.Variable, axis int) int {
	for i, v := range variables {
		if v.Vector {
			if axis == 0 {
				return i
			}
			axis--
		}
	}
	return -1
}
