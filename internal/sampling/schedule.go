package sampling

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/lax"
	"github.com/weakentropy/weakentropy/internal/mesh"
)

// Schedule says how the loss changes over a run. It takes the key of each sample, and feedback from the
// prediction on it, to the key of the next. All its rates are per step, whatever the interval.
type Schedule struct {
	// Interval is the number of steps per sample.
	Interval int
	// WarmUp starts with a short horizon and with other weights.
	WarmUp bool
	// Viscosity asks for a viscosity at expansion shocks.
	Viscosity bool
	// Weights holds the factor of each term in the total, after the warm-up.
	Weights [engine.TermCount]float64

	// The sampler sets the rest. Only an adaptive tree with hats follows feedback.
	isAdaptive, hasInitialData, hasObservations, hasGrowth, hasViscosity, isUpwind bool
	dims, capacity                                                                 int
	// canCover reports whether the rule has enough points for the domain up to a horizon.
	canCover func(horizon float64) bool
	// crossingCount is the time span, in units of the time in which the fastest wave crosses the domain.
	crossingCount float64
}

// Request is what the caller of a schedule asks of the next sample.
type Request struct {
	// Fraction is the least fraction of the rule's points. Zero means all.
	Fraction float64
	// StepCount is the length of the run, or zero if that is not known.
	StepCount int
}

// Feedback is what a prediction on one sample tells about the next.
type Feedback struct {
	Indicator mesh.Indicator
	// PointCount is the size of the sample. Noise and Residual are the mean of |R|/size over its finest hats
	// and over its coarse ones. The first is the error of the quadrature, and the second that of the prediction.
	PointCount      int
	Noise, Residual float64
	// Shocks holds the prediction's expansion shocks.
	Shocks []lax.Shock
}

// advance returns the key after the previous one.
func (s *Schedule) advance(previous Key, request Request, feedback Feedback) Key {
	next := Key{Index: previous.Index + 1, Fraction: request.Fraction, Indicator: feedback.Indicator}
	if !s.isAdaptive {
		return next
	}
	if request.Fraction != 0 && previous.Index > 0 { // The first sample measures an untrained model.
		next.Fraction = max(request.Fraction, s.computeLeastFraction(feedback))
	}
	// Before the horizon reaches the observations, nothing would hold the parameters of a law.
	if s.WarmUp && s.hasInitialData && !s.hasObservations {
		next.Horizon = s.advanceHorizon(previous, cmp.Or(request.StepCount, s.guessStepCount()), feedback.Residual)
	}
	if next.Horizon > 0 && next.Horizon < 1 {
		// Under a penalty that is linear already, a model far from the solution settles for part of its waves.
		next.SizeFactor = max(1, min(10, 3*feedback.Residual/s.getTypicalResidual()))
	}
	next.MultiplierRate, next.Shocks = s.computeMultiplierRate(next, feedback), s.decayShocks(previous.Shocks, feedback.Shocks)
	return next
}

// decayShocks returns the shocks just found, and earlier ones with less viscosity. It vanishes about a thousand
// steps after a shock was last found, so a solution that stays admissible ends with none.
func (s *Schedule) decayShocks(earlier, found []lax.Shock) []lax.Shock {
	const retention, last = 0.995, 0.003
	shocks := slices.Clone(found)
	for _, shock := range earlier {
		if shock.Decay = 1 - (1-shock.Decay)*math.Pow(retention, float64(s.Interval)); shock.Decay < 1-last && len(shocks) < maxShockCount {
			shocks = append(shocks, shock)
		}
	}
	return shocks
}

// computeLeastFraction returns the fraction of the points that moves the noise towards its target. The noise
// is part of the loss and is least for a flat solution, so on too few points a model flattens its waves.
func (s *Schedule) computeLeastFraction(feedback Feedback) float64 {
	// A larger rule asks for less noise. Cells are coarser in more dimensions.
	target := 0.5 * math.Pow(3, float64(s.dims-1)) / math.Sqrt(float64(s.capacity))
	// The exponent is below that of the noise's decay, which damps the scatter between samples.
	pointCount := float64(feedback.PointCount) * min(1.5, math.Pow(feedback.Noise/target, 0.3))
	// The bound limits the time of a run on a large rule.
	return min(1, min(pointCount, max(1<<14, float64(s.capacity)/4))/float64(s.capacity))
}

// guessStepCount returns the length that is assumed of a run whose length is not known. A short span needs few steps,
// and a short loop must reach its end.
func (s *Schedule) guessStepCount() int { return int(4000 * max(0.2, min(1, s.crossingCount))) }

// advanceHorizon returns the next horizon. Nothing in the loss carries information forward in time, and a
// constant state is a weak solution, so a model that trains on all times at once keeps one far from the data.
//
// The first sample covers the whole span, so that a loss that is never resampled does too. The horizon then starts
// short, and advances the faster the lower the residual behind it is. It is complete after half the run at the latest.
func (s *Schedule) advanceHorizon(previous Key, stepCount int, residual float64) float64 {
	elapsed, horizon := float64(s.Interval)/float64(stepCount), cmp.Or(previous.Horizon, 1)
	if previous.Index == 0 { // A flatter domain would spend its points on root cells.
		horizon, residual = [...]float64{1: 0.1, 2: 0.25, 3: 0.5}[s.dims]/s.crossingCount, math.Inf(1)
	}
	// The rates are in spans per run. Only a short span is safe to cover quickly: at most 25 crossings per run.
	accuracy := s.getTypicalResidual() / residual
	usualRate, fastRate := min(1, accuracy*accuracy)/0.45, min(25, accuracy*accuracy*accuracy/2)/s.crossingCount
	if s.hasGrowth { // A model that is far from a growing solution falls back to zero.
		fastRate = 0
	}
	progress := 2 * elapsed * float64(previous.Index+1)
	horizon = max(progress*progress, horizon+max(usualRate, fastRate)*elapsed)
	for horizon < 1 && !s.canCover(horizon) {
		horizon *= 1.25
	}
	return min(1, horizon)
}

// getTypicalResidual returns the [Feedback.Residual] of a model that follows the horizon.
func (s *Schedule) getTypicalResidual() float64 { return 0.008 * float64(s.dims) }

// getWarmUpProgress rises from 0 to 1 over the first 800 steps. It is that at a step on the sample with an index.
func (s *Schedule) getWarmUpProgress(index, step int) float64 {
	const period = 32 // The total stays one function for as long as a usual sample does.
	return min(1, (float64(index)*float64(s.Interval)+float64(step/period*period))/800)
}

// getWeights returns the weights of the terms at a step on the sample with an index. They start 100 times smaller, or else the
// gradients would shrink faster than Adam follows. Observations start 30 times stronger than the other terms,
// which keeps a new model from a law under which nothing moves. Where no viscosity or upwind flux opens an expansion shock, the entropy
// term must, and starts 100 times stronger. It cannot stay so, as it smears contacts.
func (s *Schedule) getWeights(index, step int) [engine.TermCount]float64 {
	weights, remainder := s.Weights, 1-s.getWarmUpProgress(index, step)
	if s.WarmUp {
		floats.Scale(math.Pow(0.01, remainder), weights[:])
		weights[engine.Data] *= math.Pow(30, remainder)
		if !s.hasViscosity && !s.isUpwind {
			weights[engine.Entropy] *= math.Pow(100, math.Sqrt(remainder))
		}
	}
	return weights
}

// The multipliers follow λ ← retention·λ + rate·∂penalty/∂R at each step. They then amplify a residual that
// persists tenfold, but not the noise of one sample. Twice the full rate is unstable.
const multiplierRetention, fullMultiplierRate = 0.997, 0.03

// computeMultiplierRate returns the rate on the sample with a key. It starts at zero, as the residuals of a new model say
// nothing about those to come. It falls with small residuals, or a shock would oscillate between two points.
func (s *Schedule) computeMultiplierRate(key Key, feedback Feedback) float64 {
	const smallResidual = 0.001
	if s.hasGrowth { // The growth amplifies residuals already, and would make the multipliers diverge.
		return 0
	}
	rate := fullMultiplierRate * s.getWarmUpProgress(key.Index, 0) * min(1, max(feedback.Noise, feedback.Residual)/smallResidual)
	// A residual far above the noise needs no amplification, except over a long span or behind an advancing
	// horizon. It remains because a sharp shock moves slowly, and growing multipliers would make that shock overshoot.
	if limit := 1.5 * max(1, s.crossingCount) * feedback.Noise; feedback.Residual > limit && cmp.Or(key.Horizon, 1) == 1 {
		rate *= math.Pow(limit/feedback.Residual, 4)
	}
	return rate
}
