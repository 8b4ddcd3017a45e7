package weakloss

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/objective"
	"github.com/weakentropy/weakentropy/internal/problem"
)

// Predictor returns the primitive variables at any number of points. The
// coordinates (t, x, …) of the points follow each other, and so do the states.
type Predictor func(points []float64) ([]float64, error)

// Predictor returns a predictor that calls a function at each point.
func (p *Problem) Predictor(f Data) Predictor {
	n := len(p.Domain)
	law, err := flux.Compile(p.Law, n-1)
	return func(points []float64) (states []float64, failure error) {
		defer guard.Recover(&failure, "weakloss: the function of a predictor")
		if err != nil {
			return nil, err
		}
		if len(points)%n != 0 {
			return nil, fmt.Errorf("weakloss: %d coordinates are not whole points; give %d for each, time first", len(points), n)
		}
		m, point := len(law.Primitive), make([]float64, n)
		states = make([]float64, len(points)/n*m)
		for i := range len(points) / n {
			copy(point, points[i*n:])
			f(states[i*m:][:m:m], point)
		}
		return states, nil
	}
}

// At calls the predictor on a copy of points with the given number of axes, and makes sure
// that it returns a finite state of m variables for each.
func (f Predictor) At(points []float64, axes, m int) (states []float64, err error) {
	defer guard.Recover(&err, "weakloss: a predictor")
	if f == nil {
		return nil, errors.New("weakloss: a predictor is nil; pass Model.Predict, or make one with Problem.Predictor")
	}
	if states, err = f(slices.Clone(points)); err != nil {
		return nil, err
	}
	if len(states)*axes != len(points)*m {
		return nil, fmt.Errorf("weakloss: a predictor returned %d values for %d points; return %d for each", len(states), len(points)/axes, m)
	}
	for i, v := range states {
		if !guard.Finite(v) {
			return nil, fmt.Errorf("weakloss: a predictor is %w at %s; define it on the whole domain", ErrNotFinite, problem.FormatPoint(points[i/m*axes:][:axes]))
		}
	}
	return states, nil
}

// Result is the loss of a plain function.
type Result struct {
	Values
	// R and S are laid out like the nodes of [Terms.R] and [Terms.S].
	R, S []float64
	// Points holds the coordinates at which the function was evaluated.
	Points []float64
}

// Evaluate returns the loss of a solution, with no graph. A batch takes one
// predictor for each case. An adaptive rule is first refined on the solution.
// Parameters have their nominal values, and there is no warm-up.
func Evaluate(p Problem, s *Settings, solutions ...Predictor) (*Result, error) {
	settings := *cmp.Or(s, &Settings{})
	settings.NoWarmUp, settings.NoViscosity = true, true
	o, _, err := newObjective(p, &settings)
	if err != nil {
		return nil, err
	}
	e, err := o.EvaluateFunction(context.Background(), joinPredictors(o.Spec, solutions), nil)
	if err != nil {
		return nil, err
	}
	var residuals [2][]float64
	for term := range engine.Term(len(residuals)) {
		layout := e.GetLayout(term)
		residuals[term] = make([]float64, len(o.Spec.Cases)*layout.TestCount*e.Plan.GetRows(term).Len())
		if err := e.Evaluator.ReadResiduals(array.Wrap(residuals[term]), layout); err != nil {
			return nil, err
		}
	}
	return &Result{nameValues(e.Evaluator.Values), residuals[engine.Weak], residuals[engine.Entropy], o.Sampler.Current().GetEvaluationPoints()}, nil
}

// joinPredictors joins the predictors of the cases of a problem.
func joinPredictors(spec *problem.Spec, solutions []Predictor) objective.Predictor {
	return func(points []float64) (states [][]float64, err error) {
		if len(solutions) != len(spec.Cases) {
			return nil, fmt.Errorf("weakloss: %d solutions for %d cases; give one for each", len(solutions), len(spec.Cases))
		}
		states = make([][]float64, len(solutions))
		for c := 0; err == nil && c < len(states); c++ {
			states[c], err = solutions[c].At(points, spec.Domain.Axes(), spec.VariableCount())
		}
		return states, err
	}
}
