package engine

import (
	"fmt"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/guard"
)

// Values holds each term, averaged over the cases, and last their weighted total.
type Values [TermCount + 1]float64

// Executor runs the stages of a plan for a [State], on the CPU or on a device.
type Executor interface {
	// Forward runs all five stages, and so includes Penalize.
	Forward(prediction []array.Array) (Sums, error)
	// Locate follows a forward pass whose terms are not finite, and returns the cause.
	Locate(prediction []array.Array) error
	// Penalize sets the adjoints of the residuals for [State.TermAdjoints].
	Penalize() error
	// PullBack consumes the adjoints of the residuals. It sets the gradient of each array of the
	// prediction that is not empty, and returns that of each case's parameters.
	PullBack(gradients []array.Array, misfitAdjoints [TermCount]float64) (paramGradients [][]float64, err error)

	// ReadField stores a row of the fields at the first points in dst.
	ReadField(dst []float64, c, channel, row int) error
	// ReadResiduals stores a row's unweighted residual for each test function in dst.
	ReadResiduals(dst []float64, c, row int) error
	// WriteResidualAdjoints sets the adjoints of those residuals.
	WriteResidualAdjoints(src []float64, c, row int) error
}

// Evaluator gives the terms of a loss and their gradients. It is not safe for concurrent use.
type Evaluator struct {
	State    *State
	Executor Executor
	// Values is the result of the last successful forward pass.
	Values Values

	// lastInput is the input of the last forward pass, if that succeeded.
	lastInput *Input
	// The adjoints of the terms rarely change, so a forward pass computes the residuals'
	// adjoints for the last ones, and sets hasResidualAdjoints.
	hasResidualAdjoints bool
}

// NewEvaluator returns an evaluator that runs on the CPU.
func NewEvaluator(state *State) *Evaluator { return &Evaluator{State: state, Executor: newCPU(state)} }

// PointError locates the cause of a failed forward pass.
type PointError struct {
	Case, Point int
	// Column is the index of the checked value that is inadmissible, or −1 if a field is not finite.
	Column int
	Value  float64
}

func (e *PointError) Error() string { return fmt.Sprintf("engine: inadmissible value %+v", *e) }

// HasRun reports whether there was a forward pass, and the last one succeeded.
func (e *Evaluator) HasRun() bool { return e.lastInput != nil }

// HasRunOn reports whether the last forward pass was on this input, and succeeded.
func (e *Evaluator) HasRunOn(input *Input) bool {
	return e.lastInput == input && e.State.Input == input
}

// Forward sets the values. Its error is a [*PointError], [guard.ErrNotFinite] or that of a device.
func (e *Evaluator) Forward(input *Input, prediction []array.Array) error {
	e.State.setInput(input)
	e.lastInput = nil
	sums, err := e.Executor.Forward(prediction)
	if err != nil {
		return err
	}
	var values Values
	if guard.Finite(sums[:]...) {
		sums[Weak] += e.State.Multipliers.subtractOffset(sums[TermCount])
	}
	for t, weight := range input.Weights {
		values[t] = sums[t] / float64(len(e.State.Params))
		values[TermCount] += weight * values[t]
	}
	if !guard.Finite(values[TermCount]) {
		return e.Executor.Locate(prediction)
	}
	e.Values, e.lastInput, e.hasResidualAdjoints = values, input, true
	return nil
}

// Backward follows a forward pass. For the adjoints of the values it sets the gradient of
// each array of the prediction that is not empty, and returns that of each case's parameters.
func (e *Evaluator) Backward(gradients []array.Array, adjoints Values) (paramGradients [][]float64, err error) {
	var termAdjoints [TermCount]float64
	for t, weight := range e.State.Input.Weights {
		termAdjoints[t] = (adjoints[t] + weight*adjoints[TermCount]) / float64(len(e.State.Params))
	}
	if !e.hasResidualAdjoints || termAdjoints != e.State.TermAdjoints {
		e.State.TermAdjoints = termAdjoints
		if err := e.Executor.Penalize(); err != nil {
			return nil, err
		}
	}
	e.hasResidualAdjoints = false
	return e.Executor.PullBack(gradients, termAdjoints)
}

// SaveCoefficients returns a copy of the tables of coefficients for an input.
func (e *Evaluator) SaveCoefficients(input *Input) (values []float64) {
	e.State.setInput(input)
	e.State.visitTables(func(value *float64) { values = append(values, *value) })
	return values
}

// RestoreCoefficients is the inverse of [Evaluator.SaveCoefficients]. The values must be as
// many as that returns.
func (e *Evaluator) RestoreCoefficients(input *Input, values []float64) {
	e.State.setInput(input)
	e.State.visitTables(func(value *float64) { *value, values = values[0], values[1:] })
	e.State.Revision++
}
