package sampling

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/internal/engine"
)

func newSchedule(interval int, crossingCount float64) *Schedule {
	return &Schedule{
		Interval: interval, WarmUp: true, isAdaptive: true, hasInitialData: true, dims: 1, capacity: 10000, crossingCount: crossingCount,
		canCover: func(float64) bool { return true },
	}
}

// countHorizonSteps returns the number of steps until the horizon is complete, under a constant residual.
func countHorizonSteps(t *testing.T, s *Schedule, stepCount int, residual float64) int {
	var key Key
	for key.Horizon < 1 {
		next := s.advance(key, Request{StepCount: stepCount}, Feedback{Residual: residual})
		require.GreaterOrEqual(t, next.Horizon, key.Horizon)
		key = next
	}
	return key.Index * s.Interval
}

func TestHorizonWaitsForTheResidualUntilItsDeadline(t *testing.T) {
	for _, interval := range []int{1, 32} {
		for _, c := range []struct {
			crossingCount, residual float64
			stepCount, expected     int
		}{{0.5, 0, 0, 33}, {0.5, 0.008, 0, 720}, {0.5, 1, 0, 1000}, {20, 0, 0, 1791}, {20, 1, 1000, 500}} {
			require.InDelta(t, c.expected, countHorizonSteps(t, newSchedule(interval, c.crossingCount), c.stepCount, c.residual), float64(2*interval))
		}
	}
	require.Equal(t, 5000, countHorizonSteps(t, newSchedule(5000, 20), 0, 1))
}

// The noise at shocks in one dimension is inversely proportional to the number of points.
func TestPointCountConvergesToTheNoiseTarget(t *testing.T) {
	for noiseOfOnePoint, expected := range map[float64]float64{1: 0.1, 15: 0.3, 1000: 1} {
		s, key := newSchedule(32, 1), Key{Index: 1, Fraction: 0.1}
		for range 40 {
			pointCount := key.Fraction * float64(s.capacity)
			key = s.advance(key, Request{Fraction: 0.1}, Feedback{PointCount: int(pointCount), Noise: noiseOfOnePoint / pointCount})
		}
		require.InDelta(t, expected, key.Fraction, 0.001)
	}
}

func TestWarmUpEndsOnTheGivenWeights(t *testing.T) {
	s := &Schedule{Interval: 100, WarmUp: true, Weights: [engine.TermCount]float64{3, 6, 9, 12, 5}}
	first := s.getWeights(0, 0)
	require.InDeltaSlice(t, []float64{0.03, 6, 0.09, 0.12, 1.5}, first[:], 1e-12)
	s.hasViscosity = true
	require.InDelta(t, 0.06, s.getWeights(0, 0)[engine.Entropy], 1e-12)
	require.Equal(t, s.Weights, s.getWeights(8, 0))
}

func TestMultipliersFadeUnderAResidualFarAboveTheNoise(t *testing.T) {
	for _, c := range []struct{ crossingCount, horizon, noise, residual, expected float64 }{
		{0.5, 1, 0.004, 0.006, 1}, {0.5, 1, 0.002, 0.006, 1.0 / 16}, {0.5, 0.9, 0.002, 0.006, 1}, {10, 1, 0.002, 0.006, 1},
		{0.5, 1, 0.0005, 0.0002, 0.5}, {0.5, 1, 0, 0, 0},
	} {
		rate := newSchedule(32, c.crossingCount).computeMultiplierRate(Key{Index: 25, Horizon: c.horizon}, Feedback{Noise: c.noise, Residual: c.residual})
		require.InDelta(t, c.expected, rate/fullMultiplierRate, 1e-12)
	}
}
