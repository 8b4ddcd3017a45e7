package weakloss

import (
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/scaling"
)

// OutputMap turns a model's raw outputs y, of order one, into primitive variables:
// Center·exp(Width·y) for a positive variable, and Center + Width·y for any other. A positive scalar
// that a source multiplies more than tenfold counts as a positive variable.
type OutputMap struct {
	Variables     []flux.Variable
	Center, Width []float64
	// Dry is the value of the first variable below which [OutputMap.Decode] sets
	// velocities to zero, as nothing is there to move. It is zero unless the data have
	// a dry or a vacuum state, or one below a millionth of their maximum.
	Dry float64
	// Bounds holds those of a [flux.Bounded] law, and is otherwise empty. Values are bent to stay within
	// them, over about 5% of their range.
	Bounds []float64
}

// Decode returns the primitive variables for rows of raw outputs.
func (o OutputMap) Decode(outputs []float64) ([]float64, error) {
	return scaling.OutputMap(o).Decode(outputs)
}
