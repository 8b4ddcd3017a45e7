package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// profile is initial data with the period 2, and their integral.
type profile struct{ getValue, getIntegral func(x float64) float64 }

func (p profile) setInitial(u, point []float64) { u[0] = p.getValue(point[1]) }

// listKinds returns the kinds of data in a family, or nil.
func listKinds(family string) []string {
	return map[string][]string{"smooth": {"smooth"}, "mixed": {"smooth", "rich", "steps"}}[family]
}

// sampleProfile returns random data. Smooth ones have two Fourier modes, rich ones a mean and eight, and steps two to six jumps.
func sampleProfile(kind string, rng *rand.Rand) profile {
	uniform := func(lo, hi float64) float64 { return lo + (hi-lo)*rng.Float64() }
	switch kind {
	case "smooth":
		return sampleModes(0, []float64{uniform(0.6, 1), uniform(0, 0.3)}, rng)
	case "rich":
		amplitudes := make([]float64, 8)
		for k := range amplitudes {
			amplitudes[k] = uniform(0, 0.5) / float64(k+1)
		}
		return sampleModes(uniform(-0.3, 0.3), amplitudes, rng)
	}
	var jumps, values []float64
	for range 2 + rng.IntN(5) {
		jumps, values = append(jumps, uniform(-1, 1)), append(values, uniform(-1, 1))
	}
	slices.Sort(jumps)
	return joinPieces(jumps, values)
}

// sampleModes returns mean + Σ amplitudes[k − 1]·sin(kπx + φₖ), with random phases.
func sampleModes(mean float64, amplitudes []float64, rng *rand.Rand) profile {
	coefficients := make([]complex128, len(amplitudes))
	for k, amplitude := range amplitudes {
		sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
		coefficients[k] = complex(amplitude*cos, amplitude*sin)
	}
	sumModes := func(x float64) (value, integral float64) {
		sin, cos := math.Sincos(math.Pi * x)
		power := complex(1, 0)
		for k, coefficient := range coefficients {
			power *= complex(cos, sin)
			value, integral = value+imag(coefficient*power), integral-real(coefficient*power)/(math.Pi*float64(k+1))
		}
		return mean + value, mean*x + integral
	}
	return profile{
		func(x float64) float64 { value, _ := sumModes(x); return value },
		func(x float64) float64 { _, integral := sumModes(x); return integral },
	}
}

// joinPieces returns the data that have each value from its jump to the next.
func joinPieces(jumps, values []float64) profile {
	ends := append(slices.Clone(jumps[1:]), jumps[0]+2)
	return profile{
		func(x float64) float64 {
			next, _ := slices.BinarySearch(jumps, x)
			return values[(next+len(values)-1)%len(values)]
		},
		func(x float64) (integral float64) {
			periods := math.Floor((x - jumps[0]) / 2)
			for i, value := range values {
				integral += value * (periods*(ends[i]-jumps[i]) + max(0, min(ends[i], x-2*periods)-jumps[i]))
			}
			return integral
		},
	}
}

// solve returns the exact solution at the points, for scoring alone. By the formula of Lax and Oleinik it
// is (x − y)/t, for the y that minimises the integral up to y plus (x − y)²/2t.
func (p profile) solve(points []float64) (states []float64, _ error) {
	const nodeCount, reach = 1 << 13, 1 + duration*maxValue
	nodes, integrals := floats.Span(make([]float64, nodeCount), -reach, reach), make([]float64, nodeCount)
	for i, y := range nodes {
		integrals[i] = p.getIntegral(y)
	}
	for point := range slices.Chunk(points, 2) {
		t, x, least, foot := max(point[0], 1e-9), point[1], math.Inf(1), 0.0
		tryFoot := func(y, integral float64) {
			if cost := 2*t*integral + (x-y)*(x-y); cost < least {
				least, foot = cost, y
			}
		}
		first, _ := slices.BinarySearch(nodes, x-t*maxValue)
		for i := max(0, first-1); i < nodeCount && nodes[max(0, i-1)] < x+t*maxValue; i++ {
			tryFoot(nodes[i], integrals[i])
		}
		for step := (nodes[1] - nodes[0]) / 2; step > 1e-6*t; step /= 2 {
			tryFoot(foot-step, p.getIntegral(foot-step))
			tryFoot(foot+step, p.getIntegral(foot+step))
		}
		states = append(states, (x-foot)/t)
	}
	return states, nil
}
