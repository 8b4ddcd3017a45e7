package weakloss

import (
	"github.com/weakentropy/weakentropy/internal/features"
	"github.com/weakentropy/weakentropy/internal/opaque"
)

// InputMap turns a point into the inputs of a model, all from −1 to 1.
//
// The first inputs are the coordinates. A periodic one becomes a sine and a cosine, in a
// frame that moves with the waves.
//
// Then follow the cone means: the mean of the initial data over the box of half-width 2c·t
// around x, for the largest wave speed c. That box holds all that can have reached the point.
// At t = 0 a cone mean is the initial data, and near a jump at x₀ it is linear in (x − x₀)/t,
// the variable on which the waves from that jump depend. So the model need not learn that
// singularity.
//
// Last come a sine and a cosine of time, if waves go round a closed domain. A batch, or
// unknown initial data, gets the coordinates alone.
type InputMap struct{ encoder } //nolint:unused // It is read through opaque.Get.

type encoder = opaque.Field[features.Encoder] //nolint:unused // It is read through opaque.Get.

// Len returns the number of inputs.
func (m *InputMap) Len() int { return opaque.Get(m).Len() }

// Encode returns the inputs, row by row, for points (t, x, …) that follow each other.
func (m *InputMap) Encode(points []float64) ([]float64, error) {
	e := opaque.Get(m)
	if err := e.Validate(); err != nil {
		return nil, err
	}
	if err := e.Domain.Check(points); err != nil {
		return nil, err
	}
	inputs := make([]float64, len(points)/e.Domain.Axes()*e.Len())
	e.Encode(inputs, points)
	return inputs, nil
}
