package objective

import (
	"errors"
	"fmt"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/sampling"
)

// Runner is the part of an [Evaluation] that the ops of a graph hold. It must refer to no function or law of the
// user's. That may refer to a machine, and Go never collects a cycle through a machine, which has a finalizer.
type Runner struct {
	Plan      *engine.Plan
	Evaluator *engine.Evaluator
	Cursor    *sampling.Cursor
	// IsBatch says that arrays have a first axis of cases.
	IsBatch bool

	variables []flux.Variable
}

// CountCases returns the number of cases in a prediction.
func (r *Runner) CountCases() int { return len(r.Evaluator.State.Params) }

// Forward evaluates a prediction on an input for the current points. Its error names the
// variable and the point.
func (r *Runner) Forward(input *engine.Input, prediction []array.Array) error {
	err := r.Evaluator.Forward(input, prediction)
	if errors.Is(err, guard.ErrNotFinite) {
		return fmt.Errorf("weakloss: the loss is %w; lower the learning rate", err)
	}
	cause, ok := errors.AsType[*engine.PointError](err)
	if !ok {
		return err
	}
	position := problem.FormatPoint(r.Cursor.Current().GetPoint(cause.Point))
	if r.IsBatch {
		position += fmt.Sprint(" in case ", cause.Case)
	}
	switch {
	case cause.Column < 0:
		return fmt.Errorf("weakloss: the flux, entropy or source is %w at %s; keep the model to states where the law "+
			"is defined (see weakloss.Raw), or lower the learning rate", guard.ErrNotFinite, position)
	case !guard.Finite(cause.Value):
		return fmt.Errorf("weakloss: the predicted %s is %w (%v) at %s; lower the learning rate",
			r.variables[cause.Column].Name, guard.ErrNotFinite, cause.Value, position)
	}
	return fmt.Errorf("weakloss: the predicted %s is %g at %s, and must not be negative; "+
		"keep it positive with the option weakloss.Raw or with Loss.Conserved", r.variables[cause.Column].Name, cause.Value, position)
}
