// Package diagnostics judges a solution without an exact one. Where the data determine the solution,
// it estimates the error from finite-volume solutions. Elsewhere it judges by the residuals and
// the observations.
package diagnostics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/objective"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/sampling"
)

// Report has the fields of a weakloss.Report, which documents them.
type Report struct {
	Checked                                          bool
	Failure, Omitted                                 string
	HasEstimate                                      bool
	Variable                                         string
	Error, Uncertainty, Tolerance                    float64
	Residual, Conservation, EntropyViolation, Misfit float64
	FiniteVolumeBase                                 bool
}

// Checker judges solutions of one problem. It keeps the finite-volume solutions of a single problem
// from one call to the next, and is not safe for concurrent use.
type Checker struct {
	Spec      *problem.Spec
	Entropies []entropy.Pair
	// PointCount is the number of validation points for the residuals.
	PointCount int
	// Tolerance, if not zero, replaces the default.
	Tolerance float64

	reference *Reference
	// averages is nil unless the solution consists of cell averages.
	averages *Averages
}

// ChoosePointCount returns the number of validation points for a run on trainingCount points per
// case. It is a quarter of that, unless that is small, so that the report needs no more memory than the run.
func ChoosePointCount(spec *problem.Spec, trainingCount int) int {
	return max(min(trainingCount/4, 1<<17), min(4*trainingCount, 1<<14/len(spec.Cases)))
}

// GetTolerance returns the tolerance in use.
func (c *Checker) GetTolerance() float64 {
	return cmp.Or(c.Tolerance, [...]float64{1: 0.02, 2: 0.05, 3: 0.1}[c.Spec.Dims()])
}

// GetReference returns the finite-volume solutions of a single problem with complete data.
func (c *Checker) GetReference() (_ *Reference, err error) {
	if c.reference == nil {
		c.reference, err = NewReference(c.Spec.SelectCase(0), c.listPoints())
	}
	return c.reference, err
}

func (c *Checker) listPoints() []float64 {
	count := max(1<<11, min(1<<15, 1<<18/len(c.Spec.Cases)))
	if c.averages != nil {
		return c.averages.listPoints(max(1<<13, count))
	}
	return ListPoints(c.Spec.Domain.Box, count)
}

// Check returns the report of a solution. Params holds the value of each fitted parameter in each
// case. A problem that has one is an inverse problem, and gets no estimate.
func (c *Checker) Check(ctx context.Context, predict objective.Predictor, params map[string][]float64) (Report, error) {
	report := Report{Checked: true, Tolerance: c.GetTolerance()}
	var omitted []string
	isForward := c.Spec.HasCompleteData() && len(params) == 0
	residuals, err := c.measureResiduals(ctx, predict, params)
	switch {
	case isForward && (errors.Is(err, guard.ErrNotFinite) || errors.Is(err, sampling.ErrRuleMismatch)) && ctx.Err() == nil:
		omitted = append(omitted, fmt.Sprintf("no residuals (%v)", err))
	case err != nil:
		return Report{}, err
	}
	report.Residual, report.Conservation, report.EntropyViolation = residuals.fine[0], residuals.fine[1], residuals.fine[2]
	report.Misfit = residuals.misfit
	if !isForward {
		omitted = append(omitted, "no error estimate, as the problem has unknown data or parameters")
		report.Failure = residuals.judge()
	} else if estimate, solverErr, err := c.estimateError(ctx, predict); err != nil {
		return Report{}, err
	} else if solverErr != nil {
		omitted = append(omitted, "no error estimate")
		report.Failure = fmt.Sprintf("the solution cannot be verified: %v", solverErr)
	} else {
		report.HasEstimate, report.Variable = true, c.Spec.Law.Primitive[estimate.Variable].Name
		report.Error, report.Uncertainty, report.Failure = estimate.Error, estimate.Uncertainty, c.explainError(estimate, residuals)
	}
	const maxMisfit = 0.15
	if report.Failure == "" && report.Misfit > maxMisfit {
		report.Failure = "the solution contradicts the observations; check their units and positions, the law and its parameters"
	}
	report.Omitted = strings.Join(omitted, "; ")
	return report, nil
}

// MeasureConservation returns the Conservation and the EntropyViolation of a report, and nothing else.
func (c *Checker) MeasureConservation(ctx context.Context, predict objective.Predictor) (conservation, violations float64, err error) {
	r, err := c.measureResiduals(ctx, predict, nil)
	return r.fine[conservationFigure], r.fine[entropyFigure], err
}

// estimateError returns the worst estimate among the cases. A failure of the finite-volume solver is solverErr.
func (c *Checker) estimateError(ctx context.Context, predict objective.Predictor) (worst Estimate, solverErr, err error) {
	points := c.listPoints()
	states, err := predict(points)
	if err != nil {
		return Estimate{}, nil, err
	}
	for i := range states {
		if !guard.Finite(states[i]...) {
			return Estimate{}, nil, fmt.Errorf("weakloss: the prediction is %w at a validation point; lower the learning rate", guard.ErrNotFinite)
		}
		var reference *Reference
		var estimate Estimate
		if len(states) == 1 {
			reference, solverErr = c.GetReference()
		} else {
			reference, solverErr = NewReference(c.Spec.SelectCase(i), points)
		}
		if solverErr == nil {
			estimate, solverErr = reference.EstimateError(ctx, func(referenceStates []float64) []float64 {
				if c.averages != nil {
					return c.averages.shiftReference(i, referenceStates)
				}
				return states[i]
			}, c.GetTolerance(), MaxWork/float64(len(states)))
		}
		if solverErr != nil {
			return Estimate{}, solverErr, ctx.Err()
		}
		if i == 0 || estimate.GetBound() > worst.GetBound() {
			worst = estimate
		}
	}
	return worst, nil, nil
}

// explainError returns the likely cause of an error above the tolerance and its remedy, or "".
func (c *Checker) explainError(e Estimate, r residuals) string {
	const remedy = "; use train.Solve at its default effort, or "
	switch {
	case e.GetBound() <= c.GetTolerance():
		return ""
	case e.Error < e.Uncertainty:
		return fmt.Sprintf("the finite-volume solution on %v cells is too coarse to verify it; raise the tolerance, or shorten the time span", e.Cells)
	case c.averages != nil:
		return "the averages are far from those of the finite-volume solution; train for more steps if the loss is high, and otherwise use more cells"
	case r.isExcessive(entropyFigure):
		return expansionShock + remedy + "keep the viscosity on"
	case e.Growth > 2 && r.crossingCount > 1.5:
		return fmt.Sprintf("the error grows while waves cross the domain %.2g times", r.crossingCount) + remedy + "solve shorter spans in turn"
	case r.isExcessive(residualFigure):
		return "the law is not met yet" + remedy + "train for more steps"
	}
	return "waves are smeared or lost, though the residual is small" + remedy + "train with more points"
}
