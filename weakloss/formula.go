package weakloss

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/direct"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/objective"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/operator"
	"github.com/weakentropy/weakentropy/internal/weakform"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
)

// WeakResidual returns the weak residual of each conserved variable for a solution u and a
// test function φ, unweighted and in the problem's units:
//
//	R_φ = −∬ (U·φ_t + F(U)·∇φ + s·φ) − ∫ U₀·φ(0) + ∫ U(T)·φ(T) + ∮ (F*·n)·φ.
//
// F* is the flux of the boundary condition, and U₀ is the solution's own start if the initial
// data are unknown. The integrals are sums over the points of the rule. A nil rule is
// [quadrature.Gauss] of order 4 with 64, 12 or 5 cells per axis in one, two or three space
// dimensions. Parameters have their nominal values. [Terms.WeakResidual] is the same as a node.
func WeakResidual(p Problem, rule quadrature.Rule, u Predictor, phi testfn.Function) ([]float64, error) {
	solution, err := sampleSolution(p, rule, u, phi)
	if err != nil {
		return nil, err
	}
	fields, err := solution.ComputeConservedFields()
	if err != nil {
		return nil, err
	}
	return direct.Integrate(solution.Sample, fields, phi)
}

// EntropyDissipation returns the entropy that a solution u dissipates under a test function
// ψ ≥ 0, for a pair (η, q):
//
//	S_ψ = ∬ (η·ψ_t + q·∇ψ + η′·s·ψ) + ∫ η(U₀)·ψ(0) − ∫ η(U(T))·ψ(T) − ∮ (q·n)·ψ.
//
// The physical solution has S_ψ ≥ 0. The other arguments are those of [WeakResidual].
// [Terms.EntropyDissipation] is the same as a node.
func EntropyDissipation(p Problem, rule quadrature.Rule, u Predictor, pair entropy.Pair, psi testfn.Function) (float64, error) {
	solution, err := sampleSolution(p, rule, u, psi)
	if err != nil {
		return 0, err
	}
	fields, err := solution.ComputeEntropyFields(pair)
	if err = cmp.Or(err, direct.CheckNonNegative(solution.Sample, psi)); err != nil {
		return 0, err
	}
	residual, err := direct.Integrate(solution.Sample, fields, psi)
	if err != nil {
		return 0, err
	}
	return -residual[0], nil
}

func sampleSolution(p Problem, rule quadrature.Rule, u Predictor, phi testfn.Function) (*direct.Solution, error) {
	spec, err := p.validate()
	if err != nil {
		return nil, err
	}
	if spec.IsBatch {
		return nil, errors.New("weakloss: the problem is a batch; pass one case at a time")
	}
	if err := direct.CheckPeriodic(spec.Domain, phi); err != nil {
		return nil, err
	}
	if rule == nil {
		rule = quadrature.Gauss{Cells: slices.Repeat([]int{[...]int{1: 64, 2: 12, 3: 5}[spec.Dims()]}, spec.Domain.Axes()), Order: 4}
	}
	return direct.SampleSolution(spec, rule, func(points []float64) ([]float64, error) {
		return u.At(points, spec.Domain.Axes(), spec.VariableCount())
	})
}

// WeakResidual returns the node of the function [WeakResidual] for the prediction. Its shape
// is (k, m) for k test functions, or (B, k, m) for a batch. The integrals are sums over the
// loss's current points, which end at [Loss.Horizon], so the functions are called again after each resampling.
func (t *Terms) WeakResidual(phi ...testfn.Function) (*G.Node, error) {
	if err := t.checkInitialized(); err != nil {
		return nil, err
	}
	return t.applyFormula(engine.Weak, t.loss.objective.Form.Plain(), phi)
}

// EntropyDissipation is like [Terms.WeakResidual] for the function [EntropyDissipation]. Its
// shape is (k, 1), or (B, k, 1) for a batch.
func (t *Terms) EntropyDissipation(pair entropy.Pair, psi ...testfn.Function) (*G.Node, error) {
	if err := t.checkInitialized(); err != nil {
		return nil, err
	}
	if t.evaluation.Prediction.HasFlux {
		return nil, errors.New("weakloss: a learned flux has no entropy pair; use Terms.WeakResidual alone")
	}
	o := t.loss.objective
	if err := weakform.CheckPair(o.Spec.Law, o.Scales, pair); err != nil {
		return nil, err
	}
	return t.applyFormula(engine.Entropy, o.Form.Plain(pair), psi)
}

func (t *Terms) applyFormula(term engine.Term, form *weakform.Form, functions []testfn.Function) (*G.Node, error) {
	o, trained := t.loss.objective, t.evaluation
	for _, phi := range functions {
		if err := direct.CheckPeriodic(o.Spec.Domain, phi); err != nil {
			return nil, err
		}
	}
	e, err := trained.Recompile(form)
	if err != nil {
		return nil, err
	}
	inputs := slices.Clone(t.inputs[:trained.Plan.ArrayCount])
	for _, param := range e.Plan.Params {
		k := slices.IndexFunc(trained.Plan.Params, func(bound expr.Expr) bool { return bound.Name() == param.Name() })
		if k < 0 {
			return nil, fmt.Errorf("weakloss: the parameter %q is not one of the loss; use expr.Const for it", param.Name())
		}
		inputs = append(inputs, t.inputs[trained.Plan.ArrayCount+k])
	}
	var f graph.Function
	if form.Grid != nil {
		projection, err := e.NewProjection(term, functions)
		if err != nil {
			return nil, err
		}
		f = projectionFunction{e.Runner, projection}
	} else {
		formula := &formulaFunction{
			residuals: residualsFunction{e.Runner, engine.Layout{Term: term, TestCount: len(functions)}},
			functions: slices.Clone(functions), domain: o.Spec.Domain, hasSource: len(o.Spec.Sources) > 0,
		}
		if err := formula.updateInput(); err != nil {
			return nil, err
		}
		f = formula
	}
	shape := getBatchShape(e.IsBatch, e.CountCases(), len(functions), e.Plan.GetRows(term).Len())
	return graph.Apply(f, graph.Spec{Name: "weakloss formula", Shape: shape, Inputs: inputs, After: t.all})
}

// projectionFunction is [formulaFunction] for cell averages.
type projectionFunction struct {
	runner     *objective.Runner
	projection *objective.Projection
}

func (f projectionFunction) Forward(output array.Array, inputs []array.Array) error {
	if err := runForward(f.runner, f.runner.Cursor.Current().Input, inputs); err != nil {
		return err
	}
	return f.projection.Read(output)
}

func (f projectionFunction) Backward(gradients []array.Array, outputGradient array.Array, _ []array.Array) error {
	byCase, err := f.projection.Backward(gradients[:f.runner.Plan.ArrayCount], outputGradient)
	writeParamGradients(gradients[f.runner.Plan.ArrayCount:], byCase)
	return err
}

// formulaFunction gives R_φ or S_ψ for the user's test functions.
type formulaFunction struct {
	residuals residualsFunction
	functions []testfn.Function
	domain    quadrature.Domain
	hasSource bool
	// input is that of the loss, lossInput, with the operator of the functions.
	input, lossInput *engine.Input
}

func (f *formulaFunction) updateInput() error {
	current := f.residuals.runner.Cursor.Current()
	if f.lossInput == current.Input {
		return nil
	}
	sample := current.Unscale(f.domain)
	for i := 0; f.residuals.layout.Term == engine.Entropy && i < len(f.functions); i++ {
		if err := direct.CheckNonNegative(sample, f.functions[i]); err != nil {
			return err
		}
	}
	holder, err := testfn.Pointwise(testfn.Request{Sample: sample, Rand: rand.New(&rand.PCG{}), Source: f.hasSource}, f.functions)
	if err != nil {
		return err
	}
	op, ones := opaque.Get(holder), slices.Repeat([]float64{1}, len(f.functions))
	op.Weights, op.EntropyWeights, op.Sizes = ones, ones, ones
	f.lossInput, f.input = current.Input, &engine.Input{
		PointCount: current.Input.PointCount, Regions: current.Input.Regions, Operators: []*operator.Operator{op},
	}
	return nil
}

func (f *formulaFunction) Forward(output array.Array, inputs []array.Array) error {
	if err := f.updateInput(); err != nil {
		return err
	}
	if err := runForward(f.residuals.runner, f.input, inputs); err != nil {
		return err
	}
	return f.residuals.Forward(output, inputs)
}

func (f *formulaFunction) Backward(gradients []array.Array, outputGradient array.Array, inputs []array.Array) error {
	return f.residuals.Backward(gradients, outputGradient, inputs)
}
