package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/weakentropy/weakentropy/flux"
)

// family is a law with the states that its model is trained for.
type family struct {
	law flux.Law
	// ranges holds the training range of each primitive variable of an initial state.
	ranges [][2]float64
	// stepRatio is Δt/Δx, and getSpeed returns the largest wave speed of a primitive state.
	stepRatio float64
	getSpeed  func(v []float64) float64
}

func listFamilies() map[string]family {
	return map[string]family{
		"burgers": {flux.Burgers{}, [][2]float64{{-2, 2}}, 0.25, func(v []float64) float64 { return math.Abs(v[0]) }},
		"traffic": {flux.Traffic{}, [][2]float64{{0, 1}}, 0.25, func(v []float64) float64 { return math.Abs(1 - 2*v[0]) }},
		"shallow-water": {flux.ShallowWater{}, [][2]float64{{0.1, 3}, {-1.5, 1.5}}, 0.07, func(v []float64) float64 {
			return math.Abs(v[1]) + math.Sqrt(9.81*v[0])
		}},
		"euler": {flux.Euler{}, [][2]float64{{0.1, 2}, {-1, 1}, {0.1, 2}}, 0.1, func(v []float64) float64 {
			return math.Abs(v[1]) + math.Sqrt(1.4*v[2]/v[0])
		}},
	}
}

// listExtremes returns the lower and the upper ends of the ranges, as states.
func (f family) listExtremes() [][]float64 {
	states := make([][]float64, 2)
	for _, r := range f.ranges {
		states[0], states[1] = append(states[0], r[0]), append(states[1], r[1])
	}
	return states
}

// sampleState returns random primitive variables on periodic cells: constant pieces, a smooth wave, or a mixture.
func (f family) sampleState(cellCount, maxJumpCount int, rng *rand.Rand) []float64 {
	m, jumps := len(f.ranges), rng.Perm(cellCount)[:2+rng.IntN(maxJumpCount-1)]
	slices.Sort(jumps)
	smoothness, amplitude := max(0, min(1, 3*rng.Float64()-1.5)), min(1, 0.05+2*rng.Float64())
	state := make([]float64, cellCount*m)
	for j, r := range f.ranges {
		centre, height, phase, waveNumber := rng.Float64(), rng.Float64()/2, 2*math.Pi*rng.Float64(), float64(1+rng.IntN(2))
		levels := make([]float64, len(jumps))
		for k := range levels {
			levels[k] = rng.Float64()
		}
		for i := range cellCount {
			piece, _ := slices.BinarySearch(jumps, i)
			wave := 0.5 + height*math.Sin(phase+2*math.Pi*waveNumber*float64(i)/float64(cellCount))
			fraction := centre + amplitude*((1-smoothness)*levels[piece%len(levels)]+smoothness*wave-centre)
			if state[i*m+j] = r[0] + fraction*(r[1]-r[0]); r[0] > 0 { // Ratios matter, and not differences.
				state[i*m+j] = r[0] * math.Pow(r[1]/r[0], fraction)
			}
		}
	}
	return state
}
