package weakloss

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/weakentropy/weakentropy/internal/checkpoint"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/sampling"
)

// Snapshot is the changing part of a [Loss]. Store it with its MarshalBinary method, which
// encoding/gob calls too.
type Snapshot struct{ samplerState } //nolint:unused // It is read through opaque.Get.

type samplerState = opaque.Field[checkpoint.Sampler] //nolint:unused // It is read through opaque.Get.

// MarshalBinary implements [encoding.BinaryMarshaler].
func (s Snapshot) MarshalBinary() ([]byte, error) { return checkpoint.Encode(*opaque.Get(&s)) }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (s *Snapshot) UnmarshalBinary(data []byte) error {
	state, err := checkpoint.Decode[checkpoint.Sampler](bytes.NewReader(data))
	if err != nil {
		return fmt.Errorf("weakloss: the data of a snapshot: %w", err)
	}
	*opaque.Get(s) = state
	return nil
}

// Snapshot returns the state of the sampler. Take it after [Loss.Resample] and
// before the next run.
func (l *Loss) Snapshot() (s Snapshot) {
	if l.checkInitialized() != nil {
		return s
	}
	stored := opaque.Get(&s)
	*stored = l.objective.Sampler.Current().Key.Encode()
	stored.Problem = l.fingerprint
	stored.StepCount, stored.NextFraction, stored.RunLength = l.stepCount, l.request.Fraction, l.request.StepCount
	stored.Coefficients, stored.Multipliers = l.saveCoefficients(), l.saveMultipliers()
	encoder := opaque.Get(l.inputMap)
	stored.FrameVelocity, stored.ConeVelocity, stored.ConeSpeed = encoder.FrameVelocity, encoder.ConeVelocity, encoder.ConeSpeed
	return s
}

func (l *Loss) saveCoefficients() (coefficients [][]float64) {
	for _, e := range l.evaluations {
		coefficients = append(coefficients, e.Evaluator.SaveCoefficients(l.objective.Sampler.Current().Input))
	}
	return coefficients
}

func (l *Loss) saveMultipliers() (multipliers [][]float64) {
	for _, e := range l.evaluations {
		multipliers = append(multipliers, slices.Concat(e.Evaluator.GetMultipliers(l.objective.Sampler.Current().Input)...))
	}
	return multipliers
}

// Restore returns the sampler to a snapshot of a loss with the same problem and
// settings. It then goes on exactly as that loss did. It refuses the snapshot of another problem.
func (l *Loss) Restore(snapshot Snapshot) error {
	if err := l.checkInitialized(); err != nil {
		return err
	}
	s, sampler := opaque.Get(&snapshot), l.objective.Sampler
	if part := l.fingerprint.FindDifference(s.Problem); part != "" && len(s.Problem) > 0 {
		return fmt.Errorf("weakloss: it was saved for another problem, which differs in %s; use the same problem, or start anew", part)
	}
	key, isValid := sampling.DecodeKey(s)
	if !isValid || min(s.StepCount, s.RunLength) < 0 || !(s.NextFraction >= 0 && s.NextFraction <= 1) ||
		!guard.Finite(slices.Concat(s.FrameVelocity[:], s.ConeVelocity[:], []float64{s.ConeSpeed})...) {
		return errors.New("weakloss: the snapshot has a field out of range; take it from Loss.Snapshot")
	}
	before := l.Snapshot()
	if err := sampler.Resample(key); err != nil {
		return err
	}
	fits := func(current, stored []float64) bool { return len(current) == len(stored) && guard.Finite(stored...) }
	if len(s.Coefficients) > 0 && !slices.EqualFunc(l.saveCoefficients(), s.Coefficients, fits) ||
		len(s.Multipliers) > 0 && !slices.EqualFunc(l.saveMultipliers(), s.Multipliers, fits) {
		return errors.Join(errors.New("weakloss: the snapshot is of another loss; use the same problem, settings and calls of Apply"), l.Restore(before))
	}
	for i, coefficients := range s.Coefficients {
		l.evaluations[i].Evaluator.RestoreCoefficients(sampler.Current().Input, coefficients)
	}
	for i, values := range s.Multipliers {
		for _, column := range l.evaluations[i].Evaluator.GetMultipliers(sampler.Current().Input) {
			values = values[copy(column, values):]
		}
	}
	l.stepCount, l.request = s.StepCount, sampling.Request{Fraction: s.NextFraction, StepCount: s.RunLength}
	sampler.SetStep(l.stepCount)
	encoder := opaque.Get(l.inputMap)
	encoder.FrameVelocity, encoder.ConeVelocity, encoder.ConeSpeed = s.FrameVelocity, s.ConeVelocity, cmp.Or(s.ConeSpeed, 2*l.objective.Scales.Speed)
	l.feedCurrentPoints()
	return nil
}
