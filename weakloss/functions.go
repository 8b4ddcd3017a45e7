package weakloss

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/objective"
)

// ErrNotFinite is wrapped by the error of a run whose prediction or loss is NaN or infinite.
var ErrNotFinite = guard.ErrNotFinite

// This file adapts evaluations to [graph.Function]. The inputs of each are the arrays of
// the prediction, followed by the plan's parameters.

// runForward evaluates the inputs of a node.
func runForward(e *objective.Runner, input *engine.Input, inputs []array.Array) error {
	for k, param := range inputs[e.Plan.ArrayCount:] {
		for c, values := range e.Evaluator.State.Params {
			if values[k] = param.At(c % param.Len()); !guard.Finite(values[k]) {
				return fmt.Errorf("weakloss: the parameter %q is %w; lower the learning rate", e.Plan.Params[k].Name(), ErrNotFinite)
			}
		}
	}
	return e.Forward(input, inputs[:e.Plan.ArrayCount])
}

// writeParamGradients sets the gradient of each parameter's node, which has one value or one
// for each case.
func writeParamGradients(gradients []array.Array, byCase [][]float64) {
	for k, gradient := range gradients {
		sums := make([]float64, gradient.Len())
		for c := 0; c < len(byCase) && len(sums) > 0; c++ {
			sums[c%len(sums)] += byCase[c][k]
		}
		gradient.Write(sums, 0, 1)
	}
}

// termsFunction gives the terms and their total.
type termsFunction struct {
	runner *objective.Runner
	// feeds holds the memory of the loss's own input nodes, which are the last inputs.
	feeds []array.Array
	err   error // Of the last run.
}

func (f *termsFunction) Forward(output array.Array, inputs []array.Array) error {
	e, count := f.runner, len(inputs)-len(f.feeds)
	isEqual := func(a, b array.Array) bool { return a.SharesMemory(b) || slices.Equal(a.Floats(), b.Floats()) }
	if !slices.EqualFunc(inputs[count:], f.feeds, isEqual) {
		f.err = errors.New("weakloss: the model got other points or sensors than the loss has, after Let or in a clone of the graph; " +
			"make a loss for each graph, and use Terms.Predictor for other points")
		return f.err
	}
	if f.err = runForward(e, e.Cursor.Current().Input, inputs[:count]); f.err != nil {
		return f.err
	}
	if output.Write(e.Evaluator.Values[:], 0, 1); !guard.Finite(output.At(int(engine.TermCount))) {
		f.err = fmt.Errorf("weakloss: the loss of %g is %w in float32; lower the learning rate", e.Evaluator.Values[engine.TermCount], ErrNotFinite)
	}
	return f.err
}

func (f *termsFunction) Backward(gradients []array.Array, outputGradient array.Array, _ []array.Array) error {
	e := f.runner
	byCase, err := e.Evaluator.Backward(gradients[:e.Plan.ArrayCount], engine.Values(outputGradient.Floats()))
	writeParamGradients(gradients[e.Plan.ArrayCount:len(gradients)-len(f.feeds)], byCase)
	return err
}

// residualsFunction gives R or S of an evaluation that has run.
type residualsFunction struct {
	runner *objective.Runner
	layout engine.Layout
}

func (f residualsFunction) Forward(output array.Array, _ []array.Array) error {
	return f.runner.Evaluator.ReadResiduals(output, f.layout)
}

func (f residualsFunction) Backward(gradients []array.Array, outputGradient array.Array, _ []array.Array) error {
	e := f.runner
	byCase, err := e.Evaluator.BackwardResiduals(gradients[:e.Plan.ArrayCount], outputGradient, f.layout)
	writeParamGradients(gradients[e.Plan.ArrayCount:], byCase)
	return err
}

// element gives one element of a vector.
type element int

func (i element) Forward(output array.Array, inputs []array.Array) error {
	output.Set(0, inputs[0].At(int(i)))
	return nil
}

func (i element) Backward(gradients []array.Array, outputGradient array.Array, _ []array.Array) error {
	gradients[0].Clear(0, gradients[0].Len())
	gradients[0].Set(int(i), outputGradient.At(0))
	return nil
}
