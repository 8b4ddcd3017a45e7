package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/guard"
)

// predictFluxes returns the flux through the upper face of each cell.
func (m *model) predictFluxes(l level) ([]float64, error) {
	cellCount := len(l.flux) / len(m.ranges)
	f := newFaces[float64](m, cellCount)
	for cell := range cellCount {
		f.encode(cell, m, l, cell)
	}
	fluxes, err := m.weights.Predict(f.inputs)
	if err != nil {
		return nil, err
	}
	floats.Mul(fluxes, f.scales)
	floats.Add(fluxes, f.means)
	return fluxes, nil
}

// setFirstOrderFlux sets the flux through the upper face of a cell to the local Lax–Friedrichs flux.
func (m *model) setFirstOrderFlux(fluxes []float64, l level, cell int) {
	count := len(m.ranges)
	left, right := (cell*count+len(fluxes))%len(fluxes), (cell+1)*count%len(fluxes)
	speed := max(m.getSpeed(l.primitive[left:]), m.getSpeed(l.primitive[right:]))
	for j := range count {
		fluxes[left+j] = (l.flux[left+j] + l.flux[right+j] - speed*(l.conserved[right+j]-l.conserved[left+j])) / 2
	}
}

// advance returns the level after the fluxes have acted for a time, in cell widths.
func (m *model) advance(l level, fluxes []float64, time float64) (level, error) {
	next := slices.Clone(l.conserved)
	for i := range next {
		next[i] -= time * (fluxes[i] - fluxes[(i+len(next)-len(m.ranges))%len(next)])
	}
	return m.newLevel(next)
}

// step returns the level after a fraction of a step. Near a vacuum a small error can make a depth or a pressure negative. The fluxes
// of such a cell are replaced by first-order ones, and it returns the number of those cells. Many are an error.
func (m *model) step(l level, fraction float64) (next level, fallbackCount int, err error) {
	fluxes, err := m.predictFluxes(l)
	if err != nil {
		return l, 0, err
	}
	for maxCount := 2 + len(fluxes)/len(m.ranges)/25; ; fallbackCount++ {
		next, err = m.advance(l, fluxes, fraction*m.stepRatio)
		failure, hasFailed := errors.AsType[*cellError](err)
		if !hasFailed || !guard.Finite(fluxes...) || fallbackCount == maxCount {
			return next, fallbackCount, err
		}
		m.setFirstOrderFlux(fluxes, l, failure.cell-1)
		m.setFirstOrderFlux(fluxes, l, failure.cell)
	}
}

// countSteps returns the number of steps up to a time, the last of which may be shorter.
func (m *model) countSteps(width, end float64) float64 {
	return math.Ceil(end / (m.stepRatio * width) * (1 - 1e-9))
}

// rollOut visits the level after each step, from primitive variables on cells of some width. It says so if any cell took first-order fluxes.
func (m *model) rollOut(ctx context.Context, primitive []float64, width, end float64, visit func(time float64, l level) error) error {
	l, err := m.newLevel(m.toConserved(primitive))
	stepCount, step, total := m.countSteps(width, end), m.stepRatio*width, 0
	for n := 1.0; err == nil && n <= stepCount; n++ {
		time := n * step
		if n == stepCount {
			time = end
		}
		var fallbackCount int
		if l, fallbackCount, err = m.step(l, time/step-(n-1)); err != nil {
			return fmt.Errorf("the rollout fails at t = %.6g: %w; the flow has left the states that the model was trained on, so use milder data", time, err)
		}
		if total, err = total+fallbackCount, ctx.Err(); err == nil {
			err = visit(time, l)
		}
	}
	if total > 0 {
		fmt.Printf("to stay positive, %d of %.0f cell updates used a first-order flux in place of the model's\n", total, stepCount*float64(len(primitive)/len(m.ranges)))
	}
	return err
}
