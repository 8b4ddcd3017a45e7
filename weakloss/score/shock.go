package score

import (
	"fmt"

	"github.com/weakentropy/weakentropy/weakloss"
)

// Window is a stretch of a one-dimensional solution that holds one jump.
type Window struct {
	Time, From, To float64
	// Variable is the place of a primitive variable.
	Variable int
}

// Shock describes a jump.
type Shock struct {
	// Position is where the variable is halfway between its values at the window's ends.
	Position float64
	// Width is the length over which it is between 10% and 90% of the way.
	Width float64
}

// ShockIn measures the jump in a window, to 1/65,536 of the window's length.
func ShockIn(p weakloss.Problem, model weakloss.Predictor, w Window) (Shock, error) {
	const samples = 1 << 16
	variables, err := p.Variables()
	if err != nil {
		return Shock{}, err
	}
	m := len(variables)
	if p.Dims() != 1 || w.Variable < 0 || w.Variable >= m || !(w.From < w.To) {
		return Shock{}, fmt.Errorf("score: the window %+v does not fit; use one space dimension, From below To, and a variable below %d", w, m)
	}
	step, points := (w.To-w.From)/samples, make([]float64, 0, 2*samples)
	for i := range samples {
		points = append(points, w.Time, w.From+(float64(i)+0.5)*step)
	}
	states, err := model.At(points, 2, m)
	if err != nil {
		return Shock{}, err
	}
	first, last := states[w.Variable], states[(samples-1)*m+w.Variable]
	if first == last {
		return Shock{}, fmt.Errorf("score: the variable is %g at both ends of the window; put a jump between them", first)
	}
	shock := Shock{Position: w.From}
	for i := w.Variable; i < len(states); i += m {
		way := (states[i] - first) / (last - first)
		if way < 0.5 {
			shock.Position += step
		}
		if way > 0.1 && way < 0.9 {
			shock.Width += step
		}
	}
	return shock, nil
}
