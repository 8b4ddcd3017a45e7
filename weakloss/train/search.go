package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/weakentropy/weakentropy/internal/checkpoint"
	"github.com/weakentropy/weakentropy/internal/diagnostics"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/sampling"
	"github.com/weakentropy/weakentropy/weakloss"
)

// search is one call of [Solve]. Under the automatic effort it tries the methods in turn.
type search struct {
	problem weakloss.Problem
	plan    Plan
	isAuto  bool
	checker diagnostics.Checker
	// resumed is the checkpoint from which the next run starts, or nil.
	resumed     *checkpoint.Run
	fingerprint problem.Fingerprint
	file        *checkpointFile

	method Method
	// windows holds the finished time windows, and history the terms of all finished runs.
	windows []*Model
	history []weakloss.Values
	// best is the model with the lowest bound on its error so far, or nil.
	best       *Model
	bestReport *weakloss.Report
	isStopped  bool
	// isInterrupted says that the context has ended while isSettingUp was set.
	isSettingUp, isInterrupted bool
}

// run is the automatic effort.
func (s *search) run(ctx context.Context) (*Solution, error) {
	s.checker.PointCount = diagnostics.ChoosePointCount(s.checker.Spec, s.getBudget(Quick).points)
	if err := s.restore(ctx); err != nil {
		return nil, err
	}
	var setback error // The first failure that a later method may overcome.
	for ; s.method <= FiniteVolumeBase && !s.isStopped && (s.best == nil || !s.bestReport.Trustworthy()); s.method++ {
		model, err := s.tryMethod(ctx)
		if model != nil && (err == nil || s.isRecoverable(err)) { // A run that diverged keeps its last valid weights.
			err = errors.Join(err, s.keepIfBetter(ctx, model))
		}
		switch {
		case err == nil:
		case ctx.Err() == nil && s.isRecoverable(err):
			setback = cmp.Or(setback, err)
		case s.best == nil && model != nil:
			return &Solution{model, &Result{History: s.history}}, err
		default:
			return s.getSolution(), err
		}
	}
	switch {
	case s.best == nil:
		return nil, setback
	case !s.isStopped && !s.bestReport.Trustworthy():
		return s.getSolution(), fmt.Errorf("train: %w: %v", ErrInaccurate, s.bestReport)
	}
	return s.getSolution(), nil
}

// isRecoverable reports whether an error ends the current method alone. A solver that the user chose
// must not diverge unnoticed.
func (s *search) isRecoverable(err error) bool {
	return errors.Is(err, sampling.ErrRuleMismatch) || errors.Is(err, errWindowStart) ||
		errors.Is(err, ErrDiverged) && s.plan.Run.Solver == nil || s.method == FiniteVolumeBase
}

func (s *search) getSolution() *Solution {
	if s.best == nil {
		return nil
	}
	return &Solution{s.best, &Result{History: s.history, Report: s.bestReport}}
}

// tryMethod returns the model of the current method, or nil if that is unlikely to reach the tolerance.
func (s *search) tryMethod(ctx context.Context) (*Model, error) {
	// The full effort lowers an error about threefold.
	const fullEffortGain = 3
	tolerance, report := s.checker.GetTolerance(), s.bestReport
	isVerifiable := report != nil && report.HasEstimate && report.Uncertainty < max(tolerance, report.Error)
	switch {
	case s.method == OneNetwork:
		return s.trainOnBudget(ctx, s.problem, s.getBudget(Quick))
	case s.method == MorePoints && (s.resumed != nil || isVerifiable && report.Error < fullEffortGain*tolerance):
		return s.trainOnBudget(ctx, s.problem, s.getBudget(Full))
	case s.method == TimeWindows && (s.resumed != nil || isVerifiable):
		return s.trainVerifiedWindows(ctx)
	case s.method == FiniteVolumeBase:
		return s.tabulateBase(ctx)
	}
	return nil, nil
}

func (s *search) getBudget(effort Effort) budget {
	b, _ := effort.budget(s.problem.Dims()) // It fails only for an unknown effort.
	return b
}

// trainVerifiedWindows trains two quick windows for each crossing of the domain. It returns no model if the
// error of the first ones is above the tolerance already.
func (s *search) trainVerifiedWindows(ctx context.Context) (*Model, error) {
	reference, err := s.checker.GetReference()
	if err != nil {
		return nil, err
	}
	count := int(max(4, min(16, math.Ceil(2*reference.CountCrossings()))))
	model, err := s.trainWindows(ctx, count, s.getBudget(Quick), func(m *Model) (bool, error) {
		return reference.IsWrongBefore(ctx, m.windows[len(m.windows)-1].getDomain()[0][1], m.Predict, s.checker.GetTolerance())
	})
	if err != nil || s.isStopped {
		return nil, err
	}
	return model, nil
}

func (s *search) trainOnBudget(ctx context.Context, p weakloss.Problem, b budget) (*Model, error) {
	plan := s.plan
	if s.method != OneNetwork && plan.Run.Solver != nil {
		plan.Run.Solver = plan.Run.Solver.newUnused()
	}
	model, err := s.trainNetwork(ctx, p, plan.complete(b))
	if model != nil && s.method == MorePoints {
		model.Method = MorePoints
	}
	return model, err
}

func (s *search) tabulateBase(ctx context.Context) (*Model, error) {
	reference, err := s.checker.GetReference()
	if err != nil {
		return nil, err
	}
	table, err := reference.Tabulate(ctx, s.checker.GetTolerance())
	if err != nil {
		return nil, err
	}
	return &Model{Method: FiniteVolumeBase, Output: weakloss.OutputMap{Variables: s.checker.Spec.Law.Primitive}, base: table}, nil
}

func (s *search) keepIfBetter(ctx context.Context, model *Model) error {
	report, err := s.check(ctx, model)
	if err != nil {
		return err
	}
	getBound := func(r *weakloss.Report) float64 {
		if r == nil || !r.HasEstimate {
			return math.Inf(1)
		}
		return r.Error + r.Uncertainty
	}
	if s.best == nil || getBound(report) < getBound(s.bestReport) {
		s.best, s.bestReport = model, report
	}
	return nil
}

// identifyProblem sets the fingerprint if a file needs it, and refuses to resume another problem.
func (s *search) identifyProblem() (err error) {
	if s.resumed == nil && s.file.path == "" {
		return nil
	}
	if s.fingerprint, err = s.checker.Spec.ComputeFingerprint(); err != nil || s.resumed == nil || len(s.resumed.Search.Problem) == 0 {
		return err
	}
	if part := s.fingerprint.FindDifference(s.resumed.Search.Problem); part != "" {
		return fmt.Errorf("train: %s was saved for another problem, which differs in %s; use the same problem, or start anew", s.plan.Run.Resume, part)
	}
	s.resumed.Sampler.Problem = nil // The data of a later time window come from a network, whose rounding may differ.
	return nil
}

// encode returns what a checkpoint of the next run must hold beside that run.
func (s *search) encode() checkpoint.Search {
	stored := checkpoint.Search{Problem: s.fingerprint, Method: int(s.method), Windows: encodeModels(s.windows), History: convertHistory[checkpoint.Values](s.history)}
	if s.best != nil {
		stored.Best = new(s.best.encode())
	}
	return stored
}

// restore is the inverse of encode, for the checkpoint to resume.
func (s *search) restore(ctx context.Context) error {
	if s.resumed == nil {
		return nil
	}
	stored := s.resumed.Search
	s.method, s.windows, s.history = Method(stored.Method), decodeModels(stored.Windows), convertHistory[weakloss.Values](stored.History)
	if s.method < OneNetwork || s.method > TimeWindows {
		return fmt.Errorf("train: %s holds no run of the method %q; use another copy", s.plan.Run.Resume, s.method)
	}
	if stored.Best == nil {
		return nil
	}
	if err := s.keepIfBetter(ctx, decodeModel(*stored.Best)); err != nil {
		return fmt.Errorf("train: checking the best model in %s: %w", s.plan.Run.Resume, err)
	}
	return nil
}
