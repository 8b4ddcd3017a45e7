package sampling

import (
	"cmp"

	"github.com/weakentropy/weakentropy/internal/checkpoint"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/lax"
	"github.com/weakentropy/weakentropy/internal/mesh"
)

// maxShockCount is the most expansion shocks in a key.
const maxShockCount = 256

// Key is all that a sample depends on, beside the problem and the settings. The zero Key is the first.
type Key struct {
	Index int
	// Fraction is the fraction of the rule's points in use, and Horizon that of the time span. Zero means all.
	Fraction, Horizon float64
	// SizeFactor, if not zero, enlarges the sizes of the test functions, which makes a penalty more nearly square.
	SizeFactor float64
	// MultiplierRate is the rate at which the multipliers follow the residuals.
	MultiplierRate float64
	Indicator      mesh.Indicator
	// Shocks holds the recent expansion shocks, near which the law gets a viscosity.
	Shocks []lax.Shock
}

// Encode returns the stored form of a key.
func (k Key) Encode() checkpoint.Sampler {
	g := k.Indicator
	stored := checkpoint.Sampler{
		SampleIndex: k.Index, SampleFraction: k.Fraction, Horizon: k.Horizon, SizeFactor: k.SizeFactor, MultiplierRate: k.MultiplierRate,
		Indicator: checkpoint.Indicator{Layout: checkpoint.Layout(g.Layout), Duration: g.Duration, Child: g.Child, Oscillation: g.Oscillation},
	}
	for _, shock := range k.Shocks {
		stored.Shocks = append(stored.Shocks, checkpoint.Shock(shock))
	}
	return stored
}

// DecodeKey is the inverse of [Key.Encode]. It reports whether the fields that no rule checks are in range.
func DecodeKey(stored *checkpoint.Sampler) (k Key, isValid bool) {
	g := stored.Indicator
	k = Key{
		Index: stored.SampleIndex, Fraction: stored.SampleFraction, Horizon: stored.Horizon, SizeFactor: stored.SizeFactor, MultiplierRate: stored.MultiplierRate,
		Indicator: mesh.Indicator{Layout: mesh.Layout(g.Layout), Duration: g.Duration, Child: g.Child, Oscillation: g.Oscillation},
	}
	isValid = k.Index >= 0 && k.Horizon >= 0 && k.Horizon <= 1 && guard.Positive(cmp.Or(k.SizeFactor, 1)) && guard.Finite(k.MultiplierRate) &&
		len(stored.Shocks) <= maxShockCount
	for _, shock := range stored.Shocks {
		k.Shocks, isValid = append(k.Shocks, lax.Shock(shock)), isValid && guard.Finite(shock.Violation, shock.Decay)
	}
	return k, isValid
}
