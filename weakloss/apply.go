package weakloss

import (
	"fmt"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/objective"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/weakform"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Option changes how [Loss.Apply] reads a prediction.
type Option func(*options)

type options struct {
	prediction weakform.Prediction
	fluxes     G.Nodes
	bindings   []binding
	// start and axisOrder are for cell averages. hasStart tells a nil start from none.
	start     *G.Node
	hasStart  bool
	axisOrder string
}

type binding struct {
	name string
	node *G.Node
}

// Raw says that the prediction is a model's raw output, to be passed through the
// [OutputMap]. The states are then admissible and well scaled whatever the model
// does, and are formed in float64.
func Raw() Option { return func(o *options) { o.prediction.Representation = weakform.Raw } }

// Bind takes the value of a parameter, made by [expr.Param], from a node, by which
// the loss is then differentiable. The node has one value, or one for each case.
func Bind(param expr.Expr, value *G.Node) Option {
	return func(o *options) { o.bindings = append(o.bindings, binding{param.Name(), value}) }
}

// LearnedFlux takes the flux along each space axis from a node with the shape of
// the prediction, in the problem's units. R is then linear in the state and in these
// nodes, which may come from a network. The problem's law only names the variables
// and sets the scales, so a rough guess will do. With no formula for the flux there
// is no entropy pair: S and the entropy term are zero.
func LearnedFlux(fluxes ...*G.Node) Option {
	return func(o *options) { o.prediction.HasFlux, o.fluxes = true, fluxes }
}

func collectOptions(list []Option) (o options) {
	for _, option := range list {
		if option != nil {
			option(&o)
		}
	}
	return o
}

// Apply returns the terms of the loss for a prediction of the conserved variables at
// the loss's points. Its shape is (N, m), or (N) for a scalar law. For a batch of B
// cases it is (B, N, m) or (B·N, m), or (B, N) for a scalar law. The rows of a
// [quadrature.Grid] may also have one axis for each of the grid's.
//
// For [quadrature.CellAverages] the shape is (B, steps, cells…, m), (B, steps, m, cells…) or (B, m, steps, cells…).
// Axes of length 1 may be omitted, and neighbouring axes other than m may be merged. See also [AxisOrder].
func (l *Loss) Apply(prediction *G.Node, with ...Option) (*Terms, error) {
	if err := l.checkInitialized(); err != nil {
		return nil, err
	}
	o := collectOptions(with)
	if l.usesCellAverages() {
		return l.applyToCells(G.Nodes{prediction}, o)
	} else if o.hasStart || o.axisOrder != "" {
		return nil, errNoCells
	}
	if o.prediction.HasFlux && len(o.fluxes) != l.objective.Spec.Dims() {
		return nil, fmt.Errorf("weakloss: LearnedFlux got %d nodes; give %d, one for each space axis", len(o.fluxes), l.objective.Spec.Dims())
	}
	inputs := append(G.Nodes{prediction}, o.fluxes...)
	for _, node := range inputs {
		if err := l.checkPrediction(node); err != nil {
			return nil, fmt.Errorf("weakloss: the prediction: %w", err)
		}
	}
	e, err := l.objective.NewEvaluation(o.prediction)
	if err != nil {
		return nil, err
	}
	return l.newTerms(e, inputs, o)
}

// newTerms adds the node of an evaluation of some arrays.
func (l *Loss) newTerms(e *objective.Evaluation, inputs G.Nodes, o options) (*Terms, error) {
	if err := l.checkPrecision(o.prediction.Representation); err != nil {
		return nil, err
	}
	params, err := l.bindParams(e.Plan.Params, o.bindings, e.CountCases())
	if err != nil {
		return nil, err
	}
	t := &Terms{loss: l, evaluation: e, function: &termsFunction{runner: e.Runner}, inputs: append(inputs, params...)}
	spec := graph.Spec{Name: "weakloss", Shape: tensor.Shape{len(engine.Values{})}, Inputs: slices.Clone(t.inputs)}
	for _, f := range l.listFeeds() {
		spec.Inputs, t.function.feeds = append(spec.Inputs, f.node), append(t.function.feeds, f.values)
	}
	t.all, err = graph.Apply(t.function, spec)
	if err != nil {
		return nil, err
	}
	l.evaluations = append(l.evaluations, e)
	*opaque.Get(l) = append(*opaque.Get(l), t.Predictor(0))
	return t, nil
}

func (l *Loss) checkPrediction(node *G.Node) error {
	if err := graph.Check(node, l.graph, l.dtype); err != nil {
		return err
	}
	spec := l.objective.Spec
	b, n, m := len(spec.Cases), l.Len(), spec.VariableCount()
	layouts := [][]int{{b * n}, {b, n}}
	if s := &l.objective.Sampler.Current().Quadrature; len(s.Lines) > 0 && s.Interior == n {
		var grid []int
		for _, line := range s.Lines {
			grid = append(grid, len(line.Nodes))
		}
		layouts = append(layouts, slices.Insert(slices.Clone(grid), 0, b), slices.Concat([]int{b * grid[0]}, grid[1:]))
	}
	for _, rows := range layouts {
		if shape := []int(node.Shape()); slices.Equal(shape, append(rows, m)) || m == 1 && slices.Equal(shape, rows) {
			return nil
		}
	}
	return fmt.Errorf("the shape is %v; make it %v, with a row for each of the loss's points and the columns %v",
		node.Shape(), getBatchShape(spec.IsBatch, b, n, m), flux.Names(spec.Law.Conserved))
}

// checkPrecision returns an error if float32 cannot tell the points or the predicted states apart.
func (l *Loss) checkPrecision(representation weakform.Representation) error {
	isResolved := func(magnitude, length float64) bool {
		return l.dtype != G.Float32 || length > 256*0x1p-24*math.Abs(magnitude)
	}
	spec, scales := l.objective.Spec, l.objective.Scales
	for axis, ends := range spec.Domain.Box {
		if l.points.node != nil && !isResolved(ends[0], spec.Domain.Length(axis)) {
			return fmt.Errorf("weakloss: float32 has too few values of %s from %v to %v for Loss.Points; use Loss.Inputs or Float64",
				quadrature.AxisName(axis), ends[0], ends[1])
		}
	}
	for j, variable := range spec.Law.Conserved {
		if representation != weakform.Raw && !isResolved(scales.Mean[j], scales.Range[j]) {
			return fmt.Errorf("weakloss: float32 has too few values of %s within %g of %v; use the option weakloss.Raw or Float64",
				variable.Name, scales.Range[j], scales.Mean[j])
		}
	}
	return nil
}

// getBatchShape returns the shape (rows, columns), with a first axis of cases for a batch.
func getBatchShape(isBatch bool, caseCount, rows, columns int) tensor.Shape {
	if isBatch {
		return tensor.Shape{caseCount, rows, columns}
	}
	return tensor.Shape{rows, columns}
}

// bindParams returns the node of each needed parameter.
func (l *Loss) bindParams(needed []expr.Expr, bindings []binding, cases int) (G.Nodes, error) {
	byName := map[string]*G.Node{}
	for _, b := range bindings {
		if _, twice := byName[b.name]; twice || !slices.ContainsFunc(needed, func(p expr.Expr) bool { return p.Name() == b.name }) {
			return nil, fmt.Errorf("weakloss: the parameter %q is unknown or bound twice; bind once each expr.Param that is in use", b.name)
		}
		if err := graph.Check(b.node, l.graph, l.dtype); err != nil {
			return nil, fmt.Errorf("weakloss: the parameter %q: %w", b.name, err)
		}
		if size := int(graph.Size(b.node.Shape()...)); size != 1 && size != cases {
			return nil, fmt.Errorf("weakloss: the parameter %q has the shape %v; give one value, or one for each of %d cases", b.name, b.node.Shape(), cases)
		}
		byName[b.name] = b.node
	}
	nodes := make(G.Nodes, len(needed))
	for k, p := range needed {
		// The gradient is about the inverse of the value, and both must be normal numbers.
		if magnitude := math.Abs(p.Value()); l.dtype == G.Float32 && magnitude != 0 && (magnitude < 1e-30 || magnitude > 1e30) {
			return nil, fmt.Errorf("weakloss: the parameter %q is %g, outside the range from 1e-30 to 1e30 of float32; "+
				"write it as expr.Param(%[1]q, 1).Scale(%[2]g)", p.Name(), p.Value())
		}
		if nodes[k] = byName[p.Name()]; nodes[k] == nil {
			return nil, fmt.Errorf("weakloss: the parameter %q is not bound; pass weakloss.Bind, or use expr.Const for a fixed value", p.Name())
		}
	}
	return nodes, nil
}
