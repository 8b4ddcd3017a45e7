package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/weakloss/nn"
)

// stencilSize is the number of cells that the flux through one face depends on.
const stencilSize = 6

// model is a next-step model on periodic cell averages. It conserves exactly, as it predicts the mean flux
// through each face during a step:
//
//	flux = mean of F over the two cells + scale·network(differences across the stencil / scale).
//
// The first term alone is unstable, so all upwinding and limiting is learned.
type model struct {
	family
	compiled *flux.Compiled
	weights  nn.Weights
}

func newModel(f family) (*model, error) {
	compiled, err := flux.Compile(f.law, 1)
	return &model{family: f, compiled: compiled}, err
}

func (m *model) countInputs() int { return 2 * stencilSize * len(m.ranges) }

// level holds the conserved variables, the primitive ones and the fluxes of each cell in turn.
type level struct{ conserved, primitive, flux []float64 }

// cellError says what is wrong with the state of a cell.
type cellError struct {
	cell  int
	cause string
}

func (e *cellError) Error() string { return fmt.Sprintf("cell %d %s", e.cell, e.cause) }

// newLevel returns a [*cellError] for the first cell whose state is not finite or not admissible.
func (m *model) newLevel(conserved []float64) (level, error) {
	l := level{conserved, make([]float64, 0, len(conserved)), make([]float64, 0, len(conserved))}
	for u := range slices.Chunk(conserved, len(m.ranges)) {
		v, _ := m.compiled.ToPrimitive(u) // Both fail only for a state of another length.
		f, _ := m.compiled.Flux(u, 0)
		cell := len(l.flux) / len(u)
		if !guard.Finite(v...) || !guard.Finite(f...) {
			return l, &cellError{cell, "is not finite"}
		}
		for j, value := range v {
			if m.ranges[j][0] > 0 && value <= 0 {
				return l, &cellError{cell, fmt.Sprintf("has %s = %g, which is not positive", m.compiled.Primitive[j].Name, value)}
			}
		}
		l.primitive, l.flux = append(l.primitive, v...), append(l.flux, f...)
	}
	return l, nil
}

func (m *model) toConserved(primitive []float64) (conserved []float64) {
	for v := range slices.Chunk(primitive, len(m.ranges)) {
		u, _ := m.compiled.ToConserved(v) // It fails only for a state of another length.
		conserved = append(conserved, u...)
	}
	return conserved
}

// faces holds a row for each face: the inputs of the network, and the terms of the flux.
type faces[T float32 | float64] struct{ inputs, means, scales []T }

func newFaces[T float32 | float64](m *model, count int) faces[T] {
	return faces[T]{make([]T, count*m.countInputs()), make([]T, count*len(m.ranges)), make([]T, count*len(m.ranges))}
}

// encode sets a row for the upper face of a cell.
func (f faces[T]) encode(row int, m *model, l level, cell int) {
	const smallScale = 1e-5
	count, speed := len(m.ranges), 0.25/m.stepRatio
	var offsets [stencilSize]int
	for k := range offsets {
		offsets[k] = (len(l.flux)*stencilSize + (cell+1+k-stencilSize/2)*count) % len(l.flux)
	}
	for j, r := range m.ranges {
		var differences [2 * (stencilSize - 1)]float64
		sum := smallScale * smallScale
		for k := range stencilSize - 1 {
			before, after := offsets[k]+j, offsets[k+1]+j
			differences[2*k], differences[2*k+1] = speed*(l.conserved[after]-l.conserved[before]), l.flux[after]-l.flux[before]
			sum += differences[2*k]*differences[2*k] + differences[2*k+1]*differences[2*k+1]
		}
		left, right, scale := offsets[stencilSize/2-1]+j, offsets[stencilSize/2]+j, math.Sqrt(sum)
		inputs := f.inputs[(row*count+j)*2*stencilSize:]
		for k, difference := range differences {
			inputs[k] = T(2 * difference / scale)
		}
		for k, value := range [2]float64{l.primitive[left], l.primitive[right]} {
			fraction := (value - r[0]) / (r[1] - r[0])
			if r[0] > 0 {
				fraction = math.Log(value/r[0]) / math.Log(r[1]/r[0])
			}
			inputs[len(differences)+k] = T(2*fraction - 1)
		}
		f.means[row*count+j], f.scales[row*count+j] = T((l.flux[left]+l.flux[right])/2), T(scale/2)
	}
}
