// Package objective connects the stages of the loss, with no graph:
//
//	problem → scaling → weakform → sampling → engine.
package objective

import (
	"github.com/weakentropy/weakentropy/internal/cellgrid"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/sampling"
	"github.com/weakentropy/weakentropy/internal/scaling"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/internal/weakform"
)

// Settings holds the settings of the stages.
type Settings struct {
	Form     weakform.Settings
	Sampling sampling.Settings
}

// Objective is a problem in scaled units, on a sample of points.
type Objective struct {
	Spec     *problem.Spec
	Settings Settings
	Scales   *scaling.Scales
	Form     *weakform.Form
	Sampler  *sampling.Sampler
}

// New returns the objective of a problem, and the statistics behind its scales.
func New(spec *problem.Spec, settings Settings) (*Objective, *scaling.Statistics, error) {
	// Refuse a batch that is too large for any rule before reading its data.
	const fewestPoints = 64
	if err := sampling.CheckSize(spec, spec.VariableCount(), fewestPoints); err != nil {
		return nil, nil, err
	}
	statistics, err := scaling.CollectStatistics(spec)
	if err != nil {
		return nil, nil, err
	}
	o := &Objective{Spec: spec, Settings: settings}
	if o.Scales, err = scaling.Estimate(spec, statistics); err != nil {
		return nil, nil, err
	}
	if settings.Sampling.Tests != nil {
		o.Form, err = weakform.New(spec, o.Scales, settings.Form)
	} else if _, err = settings.Sampling.Rule.Capacity(spec.Domain); err == nil {
		o.Form, err = weakform.NewForCells(spec, o.Scales, settings.Form, cellgrid.New(settings.Sampling.Rule, spec.Domain))
	}
	if err != nil {
		return nil, nil, err
	}
	// A user who turns the entropy term of a pair off asks for no selection of the solution.
	settings.Sampling.Schedule.Viscosity = settings.Sampling.Schedule.Viscosity && (settings.Form.RequireEntropy || !o.Form.HasEntropy())
	if o.Sampler, err = sampling.New(spec, o.Scales, o.Form, settings.Sampling); err != nil {
		return nil, nil, err
	}
	return o, statistics, nil
}

// Evaluation is the objective of one prediction.
type Evaluation struct {
	*Runner
	Objective  *Objective
	Prediction weakform.Prediction
	// Arrays is set for cell averages. HasOwnLayout says that they are not one array with a row for each point.
	Arrays       Arrays
	HasOwnLayout bool

	// waves is compiled when expansion shocks are first searched for.
	waves *tape.Program
}

// NewEvaluation compiles the objective for a kind of prediction.
func (o *Objective) NewEvaluation(prediction weakform.Prediction) (*Evaluation, error) {
	if o.Form.Grid != nil {
		return o.CompileCells(o.Form, prediction, Arrays{})
	}
	var rowRanges []engine.RowRange
	for _, set := range o.Sampler.TestSets {
		rowRanges = append(rowRanges, set.Rows)
	}
	return o.compile(o.Form, prediction, rowRanges)
}

// Recompile returns the evaluation of the same prediction for another form of the problem, with one set of test functions.
func (e *Evaluation) Recompile(form *weakform.Form) (*Evaluation, error) {
	if form.Grid != nil {
		return e.Objective.CompileCells(form, e.Prediction, e.Arrays)
	}
	return e.Objective.compile(form, e.Prediction, []engine.RowRange{{Hi: form.RowCount()}})
}

func (o *Objective) compile(form *weakform.Form, prediction weakform.Prediction, rowRanges []engine.RowRange) (*Evaluation, error) {
	plan, err := form.Assemble(prediction, rowRanges)
	if err != nil {
		return nil, err
	}
	return o.newEvaluation(plan, prediction, len(o.Spec.Cases)), nil
}

func (o *Objective) newEvaluation(plan *engine.Plan, prediction weakform.Prediction, caseCount int) *Evaluation {
	evaluator := engine.NewEvaluator(engine.NewState(plan, caseCount, o.Sampler.RowsPerCase()))
	runner := &Runner{Plan: plan, Evaluator: evaluator, Cursor: o.Sampler.Cursor, variables: o.Spec.Law.Primitive, IsBatch: o.Spec.IsBatch || caseCount > 1}
	return &Evaluation{Runner: runner, Objective: o, Prediction: prediction}
}

// GetLayout returns the layout of the weak or the entropy term's residuals.
func (e *Evaluation) GetLayout(term engine.Term) engine.Layout {
	sets := e.Objective.Sampler.TestSets
	if term == engine.Entropy {
		sets = sets[len(sets)-1:]
	}
	return engine.Layout{Term: term, TestCount: sets[0].Capacity}
}

// IsCurrent reports whether the last forward pass was on the current points.
func (e *Evaluation) IsCurrent() bool {
	return e.Evaluator.HasRunOn(e.Objective.Sampler.Current().Input)
}
