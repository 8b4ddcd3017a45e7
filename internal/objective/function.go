package objective

import (
	"cmp"
	"context"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/sampling"
	"github.com/weakentropy/weakentropy/internal/weakform"
)

// Predictor returns the primitive states of each case at the points.
type Predictor func(points []float64) ([][]float64, error)

// refinementCount is the number of times that an adaptive rule is refined on a function.
const refinementCount = 4

// EvaluateFunction evaluates the objective of a predictor, after refining an adaptive rule on
// it. Parameters have the values in params, one for each case, or else their nominal values.
func (o *Objective) EvaluateFunction(ctx context.Context, predict Predictor, params map[string][]float64) (*Evaluation, error) {
	e, err := o.NewEvaluation(weakform.Prediction{Representation: weakform.Primitive})
	if err != nil {
		return nil, err
	}
	for k, param := range e.Plan.Params {
		for c, value := range params[param.Name()] {
			e.Evaluator.State.Params[c][k] = value
		}
	}
	if err := e.ForwardFunction(predict); err != nil {
		return nil, err
	}
	isAdaptive := opaque.Get(&o.Sampler.Current().Quadrature).LeafCount > 0
	for i := 0; isAdaptive && i < refinementCount; i++ {
		if err := e.Refine(ctx, predict, 0); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// Refine evaluates a predictor on the next sample, which has a fraction of the rule's points.
func (e *Evaluation) Refine(ctx context.Context, predict Predictor, fraction float64) error {
	fields, err := e.readFields(e.listFeedbackCases()...)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	sample := e.Objective.Sampler.Current()
	feedback := sampling.Feedback{Indicator: e.Objective.computeIndicator(sample, fields, sample.DataOscillation)}
	e.Objective.Sampler.Enqueue(sampling.Request{Fraction: fraction}, func() sampling.Feedback { return feedback }, nil)
	if err := e.Objective.Sampler.Advance(); err != nil {
		return err
	}
	return e.ForwardFunction(predict)
}

// ForwardFunction evaluates a predictor on the current points.
func (e *Evaluation) ForwardFunction(predict Predictor) error {
	sampler := e.Objective.Sampler
	states, err := predict(sampler.Current().GetEvaluationPoints())
	if err != nil {
		return err
	}
	caseSize := sampler.RowsPerCase() * e.Plan.ColumnCount
	prediction := make([]float64, len(states)*caseSize)
	for c := range states {
		copy(prediction[c*caseSize:], states[c])
	}
	return e.Forward(sampler.Current().Input, []array.Array{array.Wrap(prediction)})
}
