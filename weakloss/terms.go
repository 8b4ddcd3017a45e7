package weakloss

import (
	"errors"

	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/objective"
)

// Values holds the terms of a loss, each averaged over the batch, and their
// weighted total. They have no units.
type Values struct{ Weak, Entropy, Initial, Boundary, Data, Total float64 }

func nameValues(v engine.Values) Values {
	return Values{v[engine.Weak], v[engine.Entropy], v[engine.Initial], v[engine.Boundary], v[engine.Data], v[engine.TermCount]}
}

// Terms gives the parts of a loss as differentiable nodes. A node is added to the
// graph on first use, since the Lisp machine would take an unused one for a
// further cost. Request all of them before calling Grad. Nil or zero Terms have no
// nodes, and [Terms.Err] says so.
type Terms struct {
	loss       *Loss
	evaluation *objective.Evaluation
	function   *termsFunction
	inputs     G.Nodes
	all        *G.Node
	scalars    [engine.TermCount + 1]*G.Node
	vectors    [2]*G.Node
}

// checkInitialized returns an error unless the terms came from [Loss.Apply].
func (t *Terms) checkInitialized() error {
	if t == nil || t.function == nil {
		return errors.New("weakloss: the terms are nil or empty; make them with Loss.Apply, and check that call's error")
	}
	return nil
}

// Values returns the terms of the last run. Unlike the values of nodes, which
// Gorgonia may overwrite, they are always safe to read.
func (t *Terms) Values() Values {
	if t.checkInitialized() != nil {
		return Values{}
	}
	return nameValues(t.evaluation.Evaluator.Values)
}

// Err returns the error of the last run, or nil. Gorgonia's machines return it too,
// but hide it from [errors.Is].
func (t *Terms) Err() error {
	if err := t.checkInitialized(); err != nil {
		return err
	}
	return t.function.err
}

// Total returns the weighted sum of the terms.
func (t *Terms) Total() *G.Node { return t.getScalarNode(engine.TermCount) }

// Weak returns the penalty of the weak residuals R. With the default rule and test functions it also has
// Lagrange multipliers, which add about λ·(R − R₁). R₁ is from the first run after [Loss.Resample], so in
// a training loop they change the gradient and not the value.
func (t *Terms) Weak() *G.Node { return t.getScalarNode(engine.Weak) }

// Entropy returns the penalty of entropy production.
func (t *Terms) Entropy() *G.Node { return t.getScalarNode(engine.Entropy) }

// Initial returns the misfit to the initial data.
func (t *Terms) Initial() *G.Node { return t.getScalarNode(engine.Initial) }

// Boundary returns the misfit between the prediction's flux and the boundary flux.
func (t *Terms) Boundary() *G.Node { return t.getScalarNode(engine.Boundary) }

// Data returns the mean misfit to the observations.
func (t *Terms) Data() *G.Node { return t.getScalarNode(engine.Data) }

func (t *Terms) getScalarNode(term engine.Term) *G.Node {
	if t.checkInitialized() != nil {
		return nil
	}
	if t.scalars[term] == nil {
		// This cannot fail: the shape and the input are our own.
		t.scalars[term], _ = graph.Apply(element(term), graph.Spec{Name: "weakloss term", Inputs: G.Nodes{t.all}})
	}
	return t.scalars[term]
}

// R returns the weak residuals without units, with the shape (tests, m), or
// (B, tests, m) for a batch. For a law with primitive variables, column j is the
// combination of the equations that governs primitive variable j at the mean state.
// Each residual is multiplied by the root of its test's weight, so
// that their sum of squares is the weak term under the [Square] penalty. Rows of
// zeros pad the tests to a fixed number.
func (t *Terms) R() (*G.Node, error) { return t.getResidualNode(engine.Weak) }

// S returns the dissipation of each entropy, laid out and weighted like [Terms.R].
func (t *Terms) S() (*G.Node, error) { return t.getResidualNode(engine.Entropy) }

func (t *Terms) getResidualNode(term engine.Term) (node *G.Node, err error) {
	if err := t.checkInitialized(); err != nil {
		return nil, err
	}
	if t.vectors[term] != nil {
		return t.vectors[term], nil
	}
	e := t.evaluation
	layout, rowCount := e.GetLayout(term), e.Plan.GetRows(term).Len()
	if rowCount == 0 {
		return nil, errors.New("weakloss: there is no S without an entropy pair; set Settings.Entropies")
	}
	t.vectors[term], err = graph.Apply(residualsFunction{e.Runner, layout},
		graph.Spec{Name: "weakloss residuals", Shape: getBatchShape(e.IsBatch, e.CountCases(), layout.TestCount, rowCount), Inputs: t.inputs, After: t.all})
	return t.vectors[term], err
}
