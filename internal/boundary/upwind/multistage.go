package upwind

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// stageCount is the number of stages of [Solver.solveInStages]. The error falls about as its inverse.
const stageCount = 400

// solveInStages is [Solver.solveRiemann] for any two states, with a vacuum or a dry state too. It applies the
// staggered Lax–Friedrichs average to them again and again, as in Toro's multi-stage flux,
// and so tends to the vanishing-viscosity solution. It is less exact than [Solver.solveChain].
func (s *Solver) solveInStages(inside, outside []float64) (state, flux []float64, ok bool) {
	speed := max(distinct, s.computeFastestSpeed(inside), s.computeFastestSpeed(outside))
	// A state between the two may be faster than both, and then makes the averages inadmissible.
	for _, margin := range []float64{1.1, 2, 5, 25} {
		result, ok := s.averageInStages(inside, outside, margin*speed)
		if !ok {
			continue
		}
		// The error is in proportion to the speed. A state whose waves all leave has no influence,
		// so it may replace a faster one behind it.
		if s.waves(result.outer, result.outer).speeds[0] > 0 && max(s.computeFastestSpeed(inside), s.computeFastestSpeed(result.outer)) < speed/2 {
			return s.solveRiemann(inside, result.outer, s.waves(inside, result.outer))
		}
		return result.state, result.flux, true
	}
	return nil, nil, false
}

func (s *Solver) computeFastestSpeed(state []float64) float64 {
	return floats.Norm(s.waves(state, state).speeds, math.Inf(1))
}

// stagedSolution holds the state and the flux on the boundary, and a state some way outside it.
type stagedSolution struct{ state, flux, outer []float64 }

// averageInStages replaces each pair of neighbours by the mean of their waves, which are slower than speed.
// Each stage has one state less, and the last has that on the boundary alone. The flux is the mean over the
// last two stages, which is right within a standing shock too.
func (s *Solver) averageInStages(inside, outside []float64, speed float64) (stagedSolution, bool) {
	states, fluxes, deficits := make([][]float64, s.m), tape.Columns(s.m, stageCount+1), tape.Columns(1, stageCount+1)
	for j := range states {
		states[j] = slices.Concat(slices.Repeat(inside[j:j+1], stageCount/2), []float64{(inside[j] + outside[j]) / 2}, slices.Repeat(outside[j:j+1], stageCount/2))
	}
	state, flux, outer := make([]float64, s.m), make([]float64, s.m), make([]float64, s.m)
	for count := stageCount; count > 0; count-- {
		s.flux.Run(count+1, fluxes, states)
		for j, u := range states {
			f := fluxes[j]
			switch count {
			case stageCount / 8:
				outer[j] = u[count]
			case 2:
				flux[j] = f[1] / 2
			case 1:
				flux[j] += (f[0] + f[1] - speed*(u[1]-u[0])) / 4
			}
			for i := range count {
				u[i] = (u[i] + u[i+1] - (f[i+1]-f[i])/speed) / 2
			}
			state[j] = u[0]
		}
		if s.deficit.Run(count, deficits, states); !(floats.Sum(deficits[0][:count]) > -1e-9) {
			return stagedSolution{}, false
		}
	}
	return stagedSolution{state, flux, outer}, guard.Finite(state...) && guard.Finite(flux...)
}
