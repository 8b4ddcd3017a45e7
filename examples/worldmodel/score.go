package main

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/reference"
)

// This file has all that uses solutions. None of it reaches the training of the next-step model.

// refinement is the number of cells of the finite-volume solver in one of a model's.
const refinement = 8

// computeAverages returns the conserved variables of a fine finite-volume solution on some cells of [0, 1], at each of the times.
func (m *model) computeAverages(initial weakloss.Data, cellCount int, times []float64) ([]float64, error) {
	p := weakloss.Problem{Law: m.law, Domain: quadrature.Box{{0, times[len(times)-1]}, {0, 1}}, Initial: initial, Boundary: weakloss.Periodic()}
	solution, err := reference.Predictor(p, refinement*cellCount)
	if err != nil {
		return nil, err
	}
	var points []float64
	for _, time := range times {
		for i := range refinement * cellCount {
			points = append(points, time, (float64(i)+0.5)/float64(refinement*cellCount))
		}
	}
	states, err := solution(points)
	count := len(m.ranges)
	averages := make([]float64, len(states)/refinement)
	for i, value := range m.toConserved(states) {
		averages[i/count/refinement*count+i%count] += value / refinement
	}
	return averages, err
}

// lookUp returns the data that are constant on each cell of [0, 1].
func lookUp(states []float64) weakloss.Data {
	return func(dst, point []float64) {
		cellCount := len(states) / len(dst)
		copy(dst, states[min(cellCount-1, int(point[1]*float64(cellCount)))*len(dst):])
	}
}

// solveFirstOrder returns the level of the local Lax–Friedrichs scheme at a time, in cell widths. It takes its
// most accurate steps, at a Courant number of 0.95.
func (m *model) solveFirstOrder(primitive []float64, end float64) (level, error) {
	count := len(m.ranges)
	l, err := m.newLevel(m.toConserved(primitive))
	for remaining := end; err == nil && remaining > 0; {
		fluxes, fastest := make([]float64, len(l.flux)), 0.0
		for cell := range len(fluxes) / count {
			m.setFirstOrderFlux(fluxes, l, cell)
			fastest = max(fastest, m.getSpeed(l.primitive[cell*count:]))
		}
		step := min(remaining, 0.95/fastest)
		l, err = m.advance(l, fluxes, step)
		remaining -= step
	}
	return l, err
}

// scoreRollouts returns the mean relative L1 error of the model and of a first-order scheme at the end of unseen rollouts.
func (m *model) scoreRollouts(ctx context.Context, caseCount int) (modelError, firstOrderError float64, err error) {
	const cellCount, stepCount = 128, 200
	rng, end := rand.New(rand.NewPCG(0, 1)), stepCount*m.stepRatio/cellCount
	for range caseCount {
		initial := m.sampleState(cellCount, 6, rng)
		expected, err := m.computeAverages(lookUp(initial), cellCount, []float64{end})
		if err != nil {
			return 0, 0, err
		}
		var actual level
		baseline, err := m.solveFirstOrder(initial, end*cellCount)
		if err := cmp.Or(err, m.rollOut(ctx, initial, 1.0/cellCount, end, func(_ float64, l level) error {
			actual = l
			return nil
		})); err != nil {
			return 0, 0, err
		}
		unit := floats.Norm(expected, 1) * float64(caseCount)
		modelError += floats.Distance(actual.conserved, expected, 1) / unit
		firstOrderError += floats.Distance(baseline.conserved, expected, 1) / unit
	}
	return modelError, firstOrderError, nil
}

// scoreTraffic returns the mean squared error on the benchmark of Lichtlé et al. (arXiv:2505.23702): 200 cells in
// ten pieces of random density, until waves of speed 1 have crossed half of them. Three cells at each end do not count.
func (m *model) scoreTraffic(ctx context.Context, caseCount int) (meanSquare float64, err error) {
	const pieceCount, pieceSize, end, margin, count = 10, 20, 100, 120, 200
	rng, termCount := rand.New(rand.NewPCG(0, 2)), 0.0
	for range caseCount {
		pieces, initial := make([]float64, pieceCount), make([]float64, count+2*margin)
		for k := range pieces {
			pieces[k] = rng.Float64()
		}
		for i := range initial {
			initial[i] = pieces[max(0, min(count-1, i-margin))/pieceSize]
		}
		if err := m.rollOut(ctx, initial, 1, end, func(time float64, l level) error {
			for i := 3; i < count-3; i++ {
				expected := countCars(pieces, pieceSize, time, float64(i+1)) - countCars(pieces, pieceSize, time, float64(i))
				difference := l.conserved[margin+i] - expected
				meanSquare, termCount = meanSquare+difference*difference, termCount+1
			}
			return nil
		}); err != nil {
			return 0, err
		}
	}
	return meanSquare / termCount, nil
}

// countCars returns the integral of the exact density up to x, by the Hopf–Lax formula
//
//	N(t, x) = max over y of N(0, y) − t·(1 − (x − y)/t)²/4,
//
// for equal pieces from 0 on, the outer two of which continue for ever.
func countCars(pieces []float64, pieceSize, t, x float64) float64 {
	best, total := math.Inf(-1), 0.0
	for k, density := range pieces {
		start, y := float64(k)*pieceSize, x-t*(1-2*density)
		if k > 0 {
			y = max(y, start)
		}
		if k < len(pieces)-1 {
			y = min(y, start+pieceSize)
		}
		best, total = max(best, total+density*(y-start)-(t-x+y)*(t-x+y)/(4*t)), total+density*pieceSize
	}
	return best
}
