package weakloss

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/objective"
	"github.com/weakentropy/weakentropy/internal/sampling"
)

// Resample is to be called after each training step. It updates the multipliers of the weak residuals.
// Every [Settings.Interval] calls it samples new points and test functions, refined on the last prediction, and
// updates the nodes in place. If it fails, the old points stay.
func (l *Loss) Resample() error {
	if err := l.checkInitialized(); err != nil {
		return err
	}
	for _, f := range l.listFeeds() {
		if err := graph.Rebind(f.node, f.values); err != nil {
			return err
		}
	}
	sampler := l.objective.Sampler
	for _, e := range l.evaluations {
		e.Evaluator.UpdateMultipliers()
	}
	if l.stepCount+1 < l.objective.Settings.Sampling.Schedule.Interval {
		l.stepCount++
		sampler.SetStep(l.stepCount)
		return l.fillQueue(sampler.GetLookahead())
	}
	if err := l.fillQueue(max(1, sampler.GetLookahead())); err != nil {
		return err
	}
	previous := sampler.Current()
	if err := sampler.Advance(); err != nil {
		return err
	}
	for _, e := range l.evaluations {
		e.TransferMultipliers(previous)
	}
	l.stepCount = 0
	l.feedCurrentPoints()
	return nil
}

// fillQueue enqueues samples until count are pending. They are refined on the last prediction
// if that was on the current points, and otherwise like the current sample.
func (l *Loss) fillQueue(count int) (err error) {
	sampler := l.objective.Sampler
	if sampler.CountPending() >= count {
		return nil
	}
	feedback := sampling.Feedback{Indicator: sampler.Current().Key.Indicator}
	getFeedback := func() sampling.Feedback { return feedback }
	if i := slices.IndexFunc(l.evaluations, (*objective.Evaluation).IsCurrent); i >= 0 {
		if getFeedback, err = l.evaluations[i].CaptureFeedback(); err != nil {
			return err
		}
	}
	var encode func(*sampling.Sample)
	if l.inputs.node != nil {
		encode = l.encodeSample
	}
	for sampler.CountPending() < count {
		sampler.Enqueue(l.request, getFeedback, encode)
	}
	return nil
}

// SetShare makes later samples use only a fraction of the rule's points, above 0 and up
// to 1. They use more while the measured noise of the quadrature is high. Shapes stay the
// same, but the loss and the models of package nn skip the padding. Starting with a tenth and
// ending with all halves the time to train. Before the first run it replaces the first sample too.
func (l *Loss) SetShare(share float64) error {
	if err := l.checkInitialized(); err != nil {
		return err
	}
	if !(share > 0 && share <= 1) {
		return fmt.Errorf("weakloss: the share is %v; use a value above 0 and up to 1", share)
	}
	sampler := l.objective.Sampler
	if sampler.Current().Key.Index == 0 && l.stepCount == 0 && !slices.ContainsFunc(l.evaluations, (*objective.Evaluation).IsCurrent) {
		if err := sampler.Resample(sampling.Key{Fraction: share}); err != nil {
			return err
		}
		l.feedCurrentPoints()
	}
	l.request.Fraction = share
	return nil
}

// SetSteps tells the loss how many calls of [Loss.Resample] a run has, so that its time horizon
// covers the whole span after half of them at the latest. Without it, that is after 2000 calls
// for each time that waves cross the domain, but after 400 to 2000.
func (l *Loss) SetSteps(steps int) error {
	if err := l.checkInitialized(); err != nil {
		return err
	}
	if steps < 1 {
		return fmt.Errorf("weakloss: steps = %d, expected the positive length of the run", steps)
	}
	l.request.StepCount = steps
	return nil
}

// Horizon returns the time up to which the current points reach. The loss does not constrain
// a model at later times, so train at least until this is the end of the domain.
func (l *Loss) Horizon() float64 {
	if l.checkInitialized() != nil {
		return 0
	}
	return l.objective.Spec.Domain.At(0, cmp.Or(l.objective.Sampler.Current().Key.Horizon, 1))
}
