package weakloss

import (
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/graph"
)

// ErrNoPredictor is wrapped by the error of a model that cannot be checked on validation points.
var ErrNoPredictor = errors.New("the model cannot be checked on validation points")

// Predictor evaluates the model of one case at any points. It runs a copy of the part of the graph that
// leads from [Loss.Points], [Loss.Inputs] or [Loss.Cones] to the prediction, with the current weights and in evaluation
// mode. So it works with any model that treats points independently, and changes nothing in the graph.
func (t *Terms) Predictor(c int) Predictor {
	return func(points []float64) ([]float64, error) {
		if err := t.checkInitialized(); err != nil {
			return nil, err
		}
		if caseCount := len(t.loss.objective.Spec.Cases); c < 0 || c >= caseCount {
			return nil, fmt.Errorf("weakloss: there is no case %d; use 0 to %d", c, caseCount-1)
		}
		states, err := t.predictCases(points, c, 1)
		if err != nil {
			return nil, err
		}
		return states[0], nil
	}
}

// predict returns the primitive states of each case.
func (t *Terms) predict(points []float64) ([][]float64, error) {
	return t.predictCases(points, 0, len(t.loss.objective.Spec.Cases))
}

// predictCases returns the primitive states of count cases from the first.
func (t *Terms) predictCases(points []float64, first, count int) ([][]float64, error) {
	l, spec := t.loss, t.loss.objective.Spec
	if t.evaluation.HasOwnLayout {
		return nil, fmt.Errorf("weakloss: %w, as it has an initial state or an order of axes of its own; read its nodes instead", ErrNoPredictor)
	}
	pointFeed, inputFeed, cones := l.points.withNewMemory(), l.inputs.withNewMemory(), l.cones.withNewMemory()
	inputs := map[*G.Node]array.Array{}
	for _, f := range []feed{pointFeed, inputFeed, cones.inputs, cones.offsets, cones.scales} {
		inputs[f.node] = f.values
	}
	model, err := graph.NewReplica(t.inputs[0], inputs)
	if err != nil {
		return nil, fmt.Errorf("weakloss: %w", err)
	} else if model == nil {
		return nil, fmt.Errorf("weakloss: %w, as it uses neither Loss.Points nor Loss.Inputs; pass your own predictor to Diagnose", ErrNoPredictor)
	}
	defer model.Close()
	if err := spec.Domain.Check(points); err != nil {
		return nil, err
	}
	n, m, e := spec.Domain.Axes(), spec.VariableCount(), t.evaluation
	states, toPrimitive := make([][]float64, count), e.Plan.Check.Program.Machine()
	for chunk := range slices.Chunk(points, l.Len()*n) {
		if pointFeed.writeRows(chunk); inputFeed.node != nil {
			inputFeed.writeRows(l.encode(nil, chunk))
		}
		cones.write(chunk)
		values, err := model.Run()
		if err != nil {
			return nil, err
		}
		for i := range states {
			raw, primitive := make([]float64, len(chunk)/n*m), make([]float64, len(chunk)/n*m)
			values.Read(raw, (first+i)*l.Len()*m, 1)
			for k, param := range e.Plan.Params {
				toPrimitive.Set(param.Name(), e.Evaluator.State.Params[first+i][k])
			}
			toPrimitive.RunRows(m, array.Wrap(primitive), []array.Array{array.Wrap(raw)}, nil)
			states[i] = append(states[i], primitive...)
		}
	}
	return states, nil
}
