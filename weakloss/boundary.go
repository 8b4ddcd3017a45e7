package weakloss

import (
	"slices"

	"github.com/weakentropy/weakentropy/internal/boundary"
)

// Face is a side of the space domain.
type Face = boundary.Face

// The faces.
const (
	XMin Face = iota
	XMax
	YMin
	YMax
	ZMin
	ZMax
)

// Boundary is a boundary condition. Make one with the functions below.
type Boundary = boundary.Handle

// Periodic joins a face to the opposite one, which must be periodic too.
func Periodic() Boundary { return boundary.Wrap(boundary.Periodic{}) }

// Given sets the state outside a face. It acts through Godunov's flux, so only what
// flows in is imposed, and waves leave freely.
func Given(state Data) Boundary { return boundary.Wrap(boundary.Given{State: state}) }

// Partial sets some primitive or conserved variables outside a face, and takes the
// others from inside: the discharge "hu" at a subcritical inflow, say, or the depth
// "h" at a subcritical outflow. The data hold one value for each name.
func Partial(values Data, variables ...string) Boundary {
	return boundary.Wrap(boundary.Partial{Values: values, Names: slices.Clone(variables)})
}

// Wall reflects: only pressure acts through it. For a scalar law the flux is zero.
func Wall() Boundary { return boundary.Wrap(boundary.Wall{}) }

// Open lets waves leave, and keeps incoming waves constant along the normal.
func Open() Boundary { return boundary.Wrap(boundary.Open{}) }

// Flux prescribes the flux of each conserved variable through a face, in the
// direction of its axis.
func Flux(values Data) Boundary { return boundary.Wrap(boundary.PrescribedFlux{Values: values}) }

// Unknown imposes nothing. What flows in must follow from observations.
func Unknown() Boundary { return boundary.Wrap(boundary.Unknown{}) }
