package train

import "math"

// Schedule returns a factor for a step of a run, where steps count from zero.
type Schedule func(step, steps int) float64

// Constant is the schedule that is always one.
func Constant(_, _ int) float64 { return 1 }

// WarmHoldDecay is the default schedule of the rate. It rises over the first 100
// steps, holds until 35% of the run, and then falls quadratically to 0.002.
func WarmHoldDecay(step, steps int) float64 { return holdAndDecay(0.35)(step, steps) }

// holdAndDecay is like [WarmHoldDecay], and holds until a given fraction of the run.
func holdAndDecay(hold float64) Schedule {
	const floor = 0.002
	return func(step, steps int) float64 {
		warmUp := min(1, float64(step+1)/min(100, float64(steps)/4))
		remainder := min(1, (1-float64(step)/float64(steps))/(1-hold))
		return warmUp * (floor + (1-floor)*remainder*remainder)
	}
}

// Cosine falls from one to zero along half a period of the cosine.
func Cosine(step, steps int) float64 { return (1 + math.Cos(math.Pi*float64(step)/float64(steps))) / 2 }

// Growth returns a schedule for the fraction of points: first + 1.25·xᵖ, up to one, after
// the fraction x of the run.
func Growth(first, power float64) Schedule {
	return func(step, steps int) float64 {
		return min(1, first+1.25*math.Pow(float64(step)/float64(steps), power))
	}
}
