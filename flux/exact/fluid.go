package exact

import (
	"fmt"
	"math"
	"slices"
)

// fluid describes the left wave of a fluid whose states hold a mass, a velocity, and
// last the variable that is continuous across the contact: its load. For water the
// depth is both. The right wave is the mirror image. The formulas are those of
// Toro, Riemann Solvers and Numerical Methods for Fluid Dynamics, chapter 4.
type fluid interface {
	// gamma is the exponent with which u + 2c/(γ − 1) is constant across a fan.
	gamma() float64
	load(state []float64) float64
	sound(state []float64) float64
	// behind returns the state behind a left wave that brings the load to a value.
	behind(state []float64, load float64) []float64
	// expanded returns the load at which the speed of sound has fallen by a ratio.
	expanded(state []float64, ratio float64) float64
}

type gas struct{ ratio float64 }

func (g gas) gamma() float64            { return g.ratio }
func (gas) load(s []float64) float64    { return s[2] }
func (g gas) sound(s []float64) float64 { return math.Sqrt(g.ratio * s[2] / s[0]) }

func (g gas) expanded(s []float64, ratio float64) float64 {
	return s[2] * math.Pow(ratio, 2*g.ratio/(g.ratio-1))
}

func (g gas) behind(s []float64, p float64) []float64 {
	if p > s[2] {
		mu := (g.ratio - 1) / (g.ratio + 1)
		slowdown := (p - s[2]) * math.Sqrt((1-mu)/(s[0]*(p+mu*s[2])))
		return []float64{s[0] * (p + mu*s[2]) / (mu*p + s[2]), s[1] - slowdown, p}
	}
	gain := 2 * g.sound(s) / (g.ratio - 1) * (1 - math.Pow(p/s[2], (g.ratio-1)/(2*g.ratio)))
	return []float64{s[0] * math.Pow(p/s[2], 1/g.ratio), s[1] + gain, p}
}

type water struct{ g float64 }

func (water) gamma() float64                              { return 2 }
func (water) load(s []float64) float64                    { return s[0] }
func (w water) sound(s []float64) float64                 { return math.Sqrt(w.g * s[0]) }
func (water) expanded(s []float64, ratio float64) float64 { return s[0] * ratio * ratio }

func (w water) behind(s []float64, h float64) []float64 {
	if h > s[0] {
		return []float64{h, s[1] - (h-s[0])*math.Sqrt(w.g*(1/h+1/s[0])/2)}
	}
	return []float64{h, s[1] + 2*(w.sound(s)-math.Sqrt(w.g*h))}
}

func mirror(state []float64) []float64 {
	mirrored := slices.Clone(state)
	mirrored[1] = -state[1]
	return mirrored
}

// half is the left half of a solution, or the mirror image of the right half.
type half struct {
	fluid
	outer, inner []float64
	wave         Wave
}

func newHalf(f fluid, outer []float64, load float64) half {
	if outer[0] == 0 {
		return half{f, outer, outer, Wave{From: math.Inf(-1), To: math.Inf(-1)}}
	}
	h := half{fluid: f, outer: outer, inner: f.behind(outer, load)}
	h.wave = Wave{Rarefaction, outer[1] - f.sound(outer), h.inner[1]}
	if load > f.load(outer)*(1+1e-12) {
		speed := (h.inner[0]*h.inner[1] - outer[0]*outer[1]) / (h.inner[0] - outer[0])
		h.wave = Wave{Shock, speed, speed}
	} else if load > 0 {
		h.wave.To -= f.sound(h.inner)
	}
	return h
}

func (h half) at(xi float64) []float64 {
	switch {
	case xi < h.wave.From:
		return h.outer
	case xi >= h.wave.To && h.inner[0] == 0:
		return make([]float64, len(h.inner)) // Nothing has no velocity.
	case xi >= h.wave.To:
		return h.inner
	}
	ratio := 1 - (h.gamma()-1)/(h.gamma()+1)*(xi-h.wave.From)/h.sound(h.outer)
	return h.behind(h.outer, h.expanded(h.outer, max(0, ratio)))
}

// trivial reports whether there is no wave on this side.
func (h half) trivial() bool {
	return h.outer[0] == 0 || math.Abs(h.load(h.inner)/h.load(h.outer)-1) <= 1e-12
}

func (f *Fan) solveFluid(model fluid) error {
	outerLeft, outerRight := f.left, mirror(f.right)
	for _, state := range [][]float64{f.left, f.right} {
		if (state[0] == 0) != (model.load(state) == 0) {
			return fmt.Errorf("exact: the state %v has one of density and pressure zero; make both positive, or both zero", state)
		}
	}
	// The gap is how fast the two middle states move apart. It rises with the load.
	gap := func(load float64) float64 {
		return -model.behind(outerRight, load)[1] - model.behind(outerLeft, load)[1]
	}
	load := 0.0
	if f.left[0] > 0 && f.right[0] > 0 && gap(0) < 0 {
		most := max(model.load(f.left), model.load(f.right))
		for gap(most) < 0 {
			most *= 2
		}
		load = bisect(gap, 0, most)
	}
	left, right := newHalf(model, outerLeft, load), newHalf(model, outerRight, load)
	middle := left.inner[1]
	if f.left[0] == 0 {
		middle = math.Inf(-1)
	}
	if !left.trivial() {
		f.Waves = append(f.Waves, left.wave)
	}
	if load > 0 && math.Abs(left.inner[0]/right.inner[0]-1) > 1e-12 {
		f.Waves = append(f.Waves, Wave{Contact, middle, middle})
	}
	if !right.trivial() {
		f.Waves = append(f.Waves, Wave{right.wave.Kind, -right.wave.To, -right.wave.From})
	}
	f.sample = func(state []float64, xi float64) {
		if xi < middle {
			copy(state, left.at(xi))
			return
		}
		copy(state, right.at(-xi))
		state[1] = 0 - state[1]
	}
	return nil
}
