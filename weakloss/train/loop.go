package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/schollz/progressbar/v3"
	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/checkpoint"
	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/weakloss"
)

// run is a job in progress.
type run struct {
	job      Job
	settings Settings
	search   checkpoint.Search
	file     *checkpointFile
	machine  G.VM
	model    []G.ValueGrad
	peakRate float64
	history  []weakloss.Values
	// validWeights holds the last weights whose loss was finite and had not diverged.
	validWeights, spareWeights [][]float64
	// isStopped says that the callback has ended the run.
	isStopped bool
}

func newRun(job Job, s Settings, resumed *checkpoint.Run) (r *run, err error) {
	defer guard.Recover(&err, "train: Gorgonia, while it differentiated the cost,")
	s.Steps, s.CheckpointInterval = cmp.Or(s.Steps, 4000), cmp.Or(s.CheckpointInterval, 1000)
	s.Solver = cmp.Or(s.Solver, NewSOAP(0.02))
	if s.Rate == nil {
		s.Rate = WarmHoldDecay
	}
	if s.Share == nil {
		s.Share = Growth(0.1, 4)
	}
	switch {
	case job.Loss.Len() == 0 || job.Terms.Total() == nil || len(job.Params) == 0:
		return nil, errors.New("train: the job is incomplete; set Loss, Terms and Params")
	case s.Steps < 0 || s.Steps > MaxSteps || s.Patience < 0 || s.CheckpointInterval < 0:
		return nil, fmt.Errorf("train: Steps = %d, Patience = %d or CheckpointInterval = %d is out of range, expected values in [0, %d]",
			s.Steps, s.Patience, s.CheckpointInterval, MaxSteps)
	case s.Solver.steps > 0:
		return nil, errors.New("train: the solver holds the state of another run; make a new one, and use Resume to go on from a checkpoint")
	case !guard.Positive(s.Solver.Rate):
		return nil, fmt.Errorf("train: the rate is %v; make it positive and finite", s.Solver.Rate)
	}
	if job.Cost == nil {
		job.Cost = job.Terms.Total()
	}
	for i, param := range job.Params {
		if err := graph.Check(param, job.Cost.Graph(), job.Cost.Dtype()); err != nil {
			return nil, fmt.Errorf("train: parameter %d: %w", i, err)
		}
	}
	if job.Cost.Deriv() != nil {
		return nil, errors.New("train: the cost has been differentiated already, and a second Grad is wrong; build a new graph for each run")
	}
	if _, err := G.Grad(job.Cost, job.Params...); err != nil {
		return nil, fmt.Errorf("train: the cost must be a scalar that depends on every parameter: %w", err)
	}
	r = &run{job: job, settings: s, model: G.NodesToValueGrads(job.Params), peakRate: s.Solver.Rate}
	r.machine = G.NewTapeMachine(job.Cost.Graph(), G.BindDualValues(job.Params...))
	s.Solver.params = nil
	if err := s.Solver.prepare(r.model); err != nil {
		return nil, err
	}
	if resumed != nil {
		err = r.resume(resumed)
	} else {
		err = r.setShare()
	}
	if err != nil {
		return nil, err
	}
	return r, cmp.Or(job.Loss.SetSteps(s.Steps), r.keepWeights())
}

// loop trains until the run ends. Weights are saved or returned only after a pass has shown that they are valid,
// so the last pass is followed by no update.
func (r *run) loop(ctx context.Context) error {
	defer func() { r.settings.Solver.Rate = r.peakRate }()
	bar := progressbar.DefaultSilent(int64(r.settings.Steps))
	if r.settings.isVisible() {
		bar = progressbar.Default(int64(r.settings.Steps), "training "+Method(r.search.Method).String())
	}
	defer func() { _ = bar.Exit() }() // A broken terminal must not end a run.
	var cause error
	// The first pass saves too: a bad path should fail now, not after the work.
	for isFirst := true; cause == nil && len(r.history) < r.settings.Steps && !r.stalled(); isFirst = false {
		if cause = ctx.Err(); cause != nil {
			break
		}
		if err := r.evaluate(isFirst || len(r.history)%r.settings.CheckpointInterval == 0); err != nil {
			return errors.Join(err, r.clearGradients())
		}
		if cause = r.update(); errors.Is(cause, ErrDiverged) {
			return cause
		}
		_ = bar.Set(len(r.history))
	}
	if r.isStopped = errors.Is(cause, ErrStop); r.isStopped {
		cause = nil
	}
	return errors.Join(cause, r.clearGradients(), r.evaluate(true), r.clearGradients())
}

// evaluate runs the graph. If the weights are valid it keeps them, and saves the run if that is requested.
func (r *run) evaluate(saves bool) error {
	var state *checkpoint.Run
	if saves && r.file.path != "" {
		state = r.captureState() // A pass changes the state of the loss.
	}
	r.machine.Reset()
	if err := r.machine.RunAll(); errors.Is(r.job.Terms.Err(), weakloss.ErrNotFinite) {
		return r.diverged(r.job.Terms.Err())
	} else if err != nil {
		return cmp.Or(r.job.Terms.Err(), err)
	}
	// The terms have no units and grow with the horizon. No converging run comes near this.
	if current := size(r.job.Terms.Values()); len(r.history) > 0 && current > 100*max(0.02, size(r.history[0]))*r.getHorizonFraction() {
		return r.diverged(fmt.Errorf("the terms rose from %.3g to %.3g; lower the learning rate", size(r.history[0]), current))
	}
	if err := r.keepWeights(); err != nil || state == nil {
		return err
	}
	state.Weights = r.validWeights
	return r.file.write(*state)
}

// update follows a pass. It takes a step, resamples, and calls the callback.
func (r *run) update() (err error) {
	defer guard.Recover(&err, "train: a schedule")
	r.settings.Solver.Rate = r.peakRate * r.settings.Rate(len(r.history), r.settings.Steps)
	if err := r.settings.Solver.Step(r.model); err != nil {
		return err
	}
	r.history = append(r.history, r.job.Terms.Values())
	if err := r.setShare(); err != nil {
		return err
	}
	if err := r.job.Loss.Resample(); err != nil || r.settings.Callback == nil {
		return err
	}
	return guard.Call("train: the callback", func() error { return r.settings.Callback(len(r.search.History)+len(r.history), r.job.Terms.Values()) })
}

// setShare requests the share of the next step, if there is one.
func (r *run) setShare() (err error) {
	defer guard.Recover(&err, "train: a schedule")
	if len(r.history) >= r.settings.Steps {
		return nil
	}
	return r.job.Loss.SetShare(r.settings.Share(len(r.history), r.settings.Steps))
}

// clearGradients undoes a pass that no step has followed, as Gorgonia adds to the gradients.
func (r *run) clearGradients() error {
	for _, param := range r.model {
		if gradient, err := param.Grad(); err == nil && gradient != nil { // There is none before the first pass.
			if err := graph.Update(gradient, func(a array.Array) { a.Clear(0, a.Len()) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// getHorizonFraction returns the fraction of the time span that the points cover.
func (r *run) getHorizonFraction() float64 {
	return opaque.Get(r.job.Loss.InputMap()).Domain.Fraction(0, r.job.Loss.Horizon())
}

func size(v weakloss.Values) float64 { return v.Weak + v.Entropy + v.Initial + v.Boundary + v.Data }

func (r *run) diverged(cause error) error {
	return errors.Join(fmt.Errorf("train: %w at step %d, and the last valid weights were kept: %w", ErrDiverged, len(r.history), cause),
		r.setWeights(r.validWeights))
}

// stalled reports whether the last two spans of Patience steps show no gain.
func (r *run) stalled() bool {
	steps := len(r.history)
	if r.settings.Patience == 0 || steps < 2*r.settings.Patience || steps%r.settings.Patience != 0 || r.getHorizonFraction() < 1 {
		return false
	}
	var gain float64
	for i := steps - r.settings.Patience; i < steps; i++ {
		gain += r.history[i-r.settings.Patience].Total - r.history[i].Total
	}
	return gain <= 0
}

// keepWeights copies the weights to validWeights, unless one is not finite.
func (r *run) keepWeights() error {
	for i, param := range r.job.Params {
		a, err := graph.ArrayOf(param.Value())
		if err != nil {
			return fmt.Errorf("train: parameter %d: %w", i, err)
		}
		if i == len(r.spareWeights) {
			r.spareWeights = append(r.spareWeights, make([]float64, a.Len()))
		}
		if a.Read(r.spareWeights[i], 0, 1); r.validWeights != nil && !guard.Finite(r.spareWeights[i]...) {
			return r.diverged(errors.New("the weights are not finite; lower the learning rate"))
		}
	}
	r.validWeights, r.spareWeights = r.spareWeights, r.validWeights
	return nil
}

func (r *run) setWeights(weights [][]float64) error {
	for i, param := range r.job.Params {
		if err := graph.Update(param.Value(), func(a array.Array) { a.Write(weights[i], 0, 1) }); err != nil {
			return fmt.Errorf("train: parameter %d: %w", i, err)
		}
	}
	return nil
}
