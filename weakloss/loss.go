// Package weakloss turns a conservation law into a loss for any Gorgonia model.
//
// For a balance law U_t + div F(U) = s and a test function φ, the weak residual is
//
//	R = −∬ (U·φ_t + F(U)·∇φ + s·φ) − ∫ U₀·φ(0) + ∫ U(T)·φ(T) + ∮ (F*·n)·φ.
//
// It vanishes for all φ exactly if U is a weak solution, shocks included, and it
// never differentiates the model. With an entropy pair (η, q) and ψ ≥ 0,
//
//	S = ∬ (η·ψ_t + q·∇ψ + η′·s·ψ) + ∫ η(U₀)·ψ(0) − ∫ η(U(T))·ψ(T) − ∮ (q·n)·ψ
//
// is the entropy dissipated under ψ, and the physical solution has S ≥ 0. The loss
// penalises R, the negative part of S, and misfits to the data.
//
// Make a [Loss] with [New], apply a model to [Loss.Inputs] or [Loss.Points], pass
// the result to [Loss.Apply], and call [Loss.Resample] after each training step.
package weakloss

import (
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/internal/features"
	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/objective"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/sampling"
)

// Loss holds a problem's points and tests in a graph. It is not safe for concurrent
// use, but losses in separate graphs are independent. The methods of a nil or a zero
// Loss return an error, or zero if they have none to return.
type Loss struct {
	predictors //nolint:unused // It is read through opaque.Get.
	objective  *objective.Objective
	graph      *G.ExprGraph
	dtype      tensor.Dtype
	inputMap   *InputMap
	// fingerprint is that of the problem with its first batch.
	fingerprint problem.Fingerprint

	points, inputs feed
	sensors        []sensors
	cones          cones
	evaluations    []*objective.Evaluation
	// stepCount counts the calls of Resample on the current sample, and request is for the next one.
	stepCount int
	request   sampling.Request
}

// predictors holds that of the first case for each call of [Loss.Apply].
type predictors = opaque.Field[[]Predictor] //nolint:unused // It is read through opaque.Get.

// New prepares the loss of a problem in a graph. The dtype is Float32 or Float64.
func New(g *G.ExprGraph, dt tensor.Dtype, p Problem, s *Settings) (*Loss, error) {
	if err := graph.CheckGraph(g, dt); err != nil {
		return nil, fmt.Errorf("weakloss: %w", err)
	}
	o, statistics, err := newObjective(p, s)
	if err != nil {
		return nil, err
	}
	if o.Settings.Form.RequireEntropy && !o.Form.HasEntropy() && !o.Sampler.UsesViscosity() && o.Form.Grid == nil {
		return nil, fmt.Errorf("weakloss: the system %T has no entropy pair, and only a single problem with the default rule, test functions, "+
			"sign and viscosity does without one; give it the methods of entropy.Pair, or set Settings.Entropies", p.Law)
	}
	l := &Loss{objective: o, graph: g, dtype: dt, inputMap: &InputMap{}}
	if *opaque.Get(l.inputMap), err = features.NewEncoder(o.Spec, statistics, o.Scales); err != nil {
		return nil, err
	}
	if l.fingerprint, err = o.Spec.ComputeFingerprint(); err != nil {
		return nil, err
	}
	return l, nil
}

// checkInitialized returns an error unless the loss came from [New].
func (l *Loss) checkInitialized() error {
	if l == nil || l.objective == nil {
		return errors.New("weakloss: the loss is nil or empty; make it with weakloss.New, and check that call's error")
	}
	return nil
}

// Len returns the number N of points at which a model is evaluated. It never changes.
// The rule's points come first, then the observed points, which the cases of a batch
// share, then padding that has no effect on the loss. A grid has neither: it interpolates its observations.
func (l *Loss) Len() int {
	if l.checkInitialized() != nil {
		return 0
	}
	return l.objective.Sampler.RowsPerCase()
}

// Points returns the node (N, 1+dims) of the coordinates t, x, y, z in the
// problem's units.
func (l *Loss) Points() *G.Node {
	if l.checkInitialized() != nil {
		return nil
	}
	return l.getFeedNode(&l.points, "points", l.objective.Spec.Domain.Axes())
}

// Inputs returns the node (N, k) of the points after the [InputMap]. Models learn
// faster and more accurately from it than from [Loss.Points], in any units.
func (l *Loss) Inputs() *G.Node {
	if l.checkInitialized() != nil {
		return nil
	}
	return l.getFeedNode(&l.inputs, "inputs", l.inputMap.Len())
}

// Coordinates returns a copy of the current points without the padding, one point
// after the other.
func (l *Loss) Coordinates() []float64 {
	if l.checkInitialized() != nil {
		return nil
	}
	return slices.Clone(l.objective.Sampler.Current().GetEvaluationPoints())
}

// InputMap returns the map behind [Loss.Inputs]. Use it to evaluate a model at other points.
func (l *Loss) InputMap() *InputMap {
	if l.checkInitialized() != nil {
		return &InputMap{}
	}
	return l.inputMap
}

// OutputMap returns a copy of the map that the option [Raw] applies.
func (l *Loss) OutputMap() OutputMap {
	if l.checkInitialized() != nil {
		return OutputMap{}
	}
	o := l.objective.Scales.Output
	return OutputMap{slices.Clone(o.Variables), slices.Clone(o.Center), slices.Clone(o.Width), o.Dry, slices.Clone(o.Bounds)}
}
