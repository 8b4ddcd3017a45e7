package weakloss

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weakentropy/weakentropy/internal/cellgrid"
	"github.com/weakentropy/weakentropy/internal/diagnostics"
	"github.com/weakentropy/weakentropy/internal/objective"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Report judges a solution, with no exact one. The zero Report does not pass.
//
// Where the data determine the solution, the verdict rests on the distance from a finite-volume
// solution: it passes if Error + Uncertainty is at most Tolerance. For an inverse problem there is
// no such estimate, and the verdict rests on the residuals. A small residual does not bound the error.
type Report struct {
	// Checked is set in every report that a check has produced.
	Checked bool
	// Failure names the likely cause of a failure and its remedy, and is empty for a pass.
	// Omitted says what could not be checked, and why.
	Failure, Omitted string

	// HasEstimate says that the next four fields are set.
	HasEstimate bool
	// Variable is the primitive variable with the largest error.
	Variable string
	// Error is mean|v − r| / mean|r − median r| over space and time, for that variable v and its
	// finite-volume solution r, so a lost wave scores about 1. Uncertainty is the error of r itself.
	// The default Tolerance is 0.02, 0.05 and 0.1 in one, two and three space dimensions.
	Error, Uncertainty, Tolerance float64

	// Residual is the mean weak residual, relative to that of a full-strength jump that breaks the
	// law. Conservation is the largest amount of a variable that is gained or lost without a flux or
	// a source, relative to its range times the size of the space domain. EntropyViolation is the
	// fraction of the test functions under which entropy is produced or, for a system with no entropy pair, that of
	// the jumps which violate Lax's condition. Without an estimate they must
	// be below 0.001, 0.002 and 0.005, above the measured noise of the quadrature.
	// Misfit is the mean distance from the observations relative to the variables' ranges, and
	// must be below 0.15.
	Residual, Conservation, EntropyViolation, Misfit float64

	// FiniteVolumeBase says that the solution is a finite-volume base solution, and was not learned.
	FiniteVolumeBase bool
}

// Trustworthy reports whether the solution passed.
func (r Report) Trustworthy() bool { return r.Checked && r.Failure == "" }

func (r Report) String() string {
	if !r.Checked {
		return "not checked"
	}
	var parts []string
	if r.FiniteVolumeBase {
		parts = append(parts, "finite-volume base solution, not learned")
	}
	if r.HasEstimate {
		parts = append(parts, fmt.Sprintf("error of %s %.2f%% ± %.2f%% (tolerance %.3g%%)", r.Variable, 100*r.Error, 100*r.Uncertainty, 100*r.Tolerance))
	}
	parts = append(parts, fmt.Sprintf("weak residual %.2g, conservation error %.2g, entropy violations %.2g%%", r.Residual, r.Conservation, 100*r.EntropyViolation))
	if r.Misfit > 0 {
		parts = append(parts, fmt.Sprintf("misfit to the observations %.2g%%", 100*r.Misfit))
	}
	if r.Omitted != "" {
		parts = append(parts, r.Omitted)
	}
	if r.Failure != "" {
		return strings.Join(parts, "; ") + ": FAILED: " + r.Failure
	}
	return strings.Join(parts, "; ") + ": passed"
}

// Diagnose returns the report of a solution. It measures the residuals on the given number of
// validation points, or on more if the time span needs them. Of the settings only the entropies count.
// A batch takes one predictor for each case, and gets the worst figures. Parameters have their
// nominal values.
func Diagnose(p Problem, s *Settings, points int, solutions ...Predictor) (Report, error) {
	return DiagnoseContext(context.Background(), p, s, points, solutions...)
}

// DiagnoseContext is like [Diagnose], and returns the context's error once that ends.
func DiagnoseContext(ctx context.Context, p Problem, s *Settings, points int, solutions ...Predictor) (Report, error) {
	spec, err := p.validate()
	if err != nil {
		return Report{}, err
	}
	if points < 0 || points > quadrature.MaxPoints {
		return Report{}, fmt.Errorf("weakloss: points = %d, expected a value in [0, %d]", points, quadrature.MaxPoints)
	}
	checker := diagnostics.Checker{Spec: spec, Entropies: cmp.Or(s, &Settings{}).Entropies, PointCount: cmp.Or(points, 1<<14)}
	return runChecker(ctx, &checker, joinPredictors(spec, solutions), nil)
}

// Diagnose is the function [Diagnose] for the model in the graph, on a quarter as many points as the loss
// has, or on up to 16,384 if that is few. Bound parameters have the values of the last run. They may have been fitted, so a loss
// that has one gets no error estimate. For [quadrature.CellAverages] it is [DiagnoseAverages] for the prediction of the last run.
func (t *Terms) Diagnose() (Report, error) { return t.DiagnoseContext(context.Background()) }

// DiagnoseContext is like [Terms.Diagnose], and returns the context's error once that ends.
func (t *Terms) DiagnoseContext(ctx context.Context) (Report, error) {
	if err := t.checkInitialized(); err != nil {
		return Report{}, err
	}
	e, o := t.evaluation, t.loss.objective
	if e.Prediction.HasFlux {
		return Report{}, fmt.Errorf("weakloss: %w, as its flux is learned; judge it by the terms of the loss", ErrNoPredictor)
	}
	params := map[string][]float64{}
	for _, values := range e.Evaluator.State.Params {
		for k, param := range e.Plan.Params {
			params[param.Name()] = append(params[param.Name()], values[k])
		}
	}
	checker := diagnostics.Checker{Spec: o.Spec, Entropies: o.Settings.Form.Entropies, PointCount: diagnostics.ChoosePointCount(o.Spec, o.Sampler.Capacity)}
	if !t.loss.usesCellAverages() {
		return runChecker(ctx, &checker, t.predict, params)
	}
	values, err := e.ReadAverages()
	if err != nil || ctx == nil {
		return Report{}, cmp.Or(err, errNoContext)
	}
	report, err := checker.CheckAverages(ctx, &diagnostics.Averages{Grid: o.Form.Grid, Values: values, HasOwnStart: e.Arrays.StartShape != nil}, params)
	return Report(report), err
}

// DiagnoseAverages returns the report of cell averages of the conserved variables, such as a rollout. Their
// layout is (cases, 1 + steps, cells…, m), with the state at the start first. That state stands for the initial data, so
// the problem needs none. The error is the distance from the averages of a fine finite-volume solution.
func DiagnoseAverages(ctx context.Context, p Problem, rule quadrature.CellAverages, averages []float64) (Report, error) {
	spec, err := problem.ValidateSteps(problem.Definition(p))
	if err != nil {
		return Report{}, err
	}
	if _, err := rule.Capacity(spec.Domain); err != nil || ctx == nil {
		return Report{}, cmp.Or(err, errNoContext)
	}
	grid := cellgrid.New(rule, spec.Domain)
	size := (1 + grid.CountSteps()) * grid.CountCells() * spec.VariableCount()
	if len(averages) == 0 || len(averages)%size != 0 || (spec.IsBatch || len(p.Observations) > 0) && len(averages) != size*len(spec.Cases) {
		return Report{}, fmt.Errorf("weakloss: there are %d averages, expected %d for each case: the start and %d steps of %d cells of %d variables",
			len(averages), size, grid.CountSteps(), grid.CountCells(), spec.VariableCount())
	}
	solution := &diagnostics.Averages{Grid: grid, Values: slices.Collect(slices.Chunk(averages, size)), HasOwnStart: true}
	report, err := diagnostics.Checker{Spec: spec}.CheckAverages(ctx, solution, nil)
	return Report(report), err
}

var errNoContext = errors.New("weakloss: the context is nil; pass context.Background()")

func runChecker(ctx context.Context, checker *diagnostics.Checker, predict objective.Predictor, params map[string][]float64) (Report, error) {
	if ctx == nil {
		return Report{}, errNoContext
	}
	report, err := checker.Check(ctx, predict, params)
	return Report(report), err
}
