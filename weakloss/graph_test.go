package weakloss_test

import (
	"runtime"
	"slices"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

// userGraph is an untrained network on a loss that is resampled at each step.
type userGraph struct {
	graph   *G.ExprGraph
	loss    *weakloss.Loss
	network *nn.MLP
	outputs *G.Node
	terms   *weakloss.Terms
}

func newShockProblem(t *testing.T) weakloss.Problem {
	p, _ := riemann(t, flux.Burgers{}, state{1}, state{0}, 0.5)
	return p
}

func newUserGraph(t *testing.T, p weakloss.Problem, input func(*weakloss.Loss) *G.Node) userGraph {
	u := userGraph{graph: G.NewGraph()}
	u.loss = newLoss(t, u.graph, G.Float64, p, &weakloss.Settings{Rule: quadrature.Tree{Points: 200}, Interval: 1})
	x := input(u.loss)
	var err error
	u.network, err = nn.NewMLP(u.graph, G.Float64, nn.Config{Inputs: x.Shape()[1], Outputs: 1, Width: 4, Layers: 2})
	require.NoError(t, err)
	u.outputs = G.Must(u.network.Forward(x))
	u.terms = apply(t, u.loss, u.outputs)
	u.terms.Total()
	return u
}

func (u userGraph) run(t *testing.T, machine G.VM) float64 {
	machine.Reset()
	require.NoError(t, machine.RunAll())
	return u.terms.Values().Total
}

func predictOnce(t *testing.T, terms *weakloss.Terms) []float64 {
	states, err := terms.Predictor(0)(state{0.1, 0.2, 0.3, -0.4, 0.4, 0.9})
	require.NoError(t, err)
	return states
}

func TestPredictorTurnsDropoutOffAndKeepsTheModeOfTheMachine(t *testing.T) {
	expected := predictOnce(t, newUserGraph(t, newShockProblem(t), (*weakloss.Loss).Points).terms)
	for isRandom, options := range map[bool][]G.VMOpt{true: nil, false: {G.EvalMode()}} {
		u := newUserGraph(t, newShockProblem(t), func(l *weakloss.Loss) *G.Node { return G.Must(G.Dropout(l.Points(), 0.5)) })
		machine := G.NewTapeMachine(u.graph, options...)
		require.Equal(t, expected, predictOnce(t, u.terms))
		require.Equal(t, isRandom, len(slices.Compact([]float64{u.run(t, machine), u.run(t, machine)})) == 2)
	}
}

func TestPredictorRunsNoStatementAndOverwritesNoValue(t *testing.T) {
	u := newUserGraph(t, newShockProblem(t), (*weakloss.Loss).Inputs)
	var inputs, outputs G.Value
	G.Read(u.loss.Inputs(), &inputs)
	G.Read(u.outputs, &outputs)
	weights := u.network.Params()[0]
	G.Set(G.NewMatrix(u.graph, G.Float64, G.WithName("target"), G.WithShape(weights.Shape()...), G.WithInit(G.Zeroes())), weights)
	u.run(t, G.NewTapeMachine(u.graph))
	expected := slices.Concat(testutil.Floats(t, inputs), testutil.Floats(t, outputs))
	predictOnce(t, u.terms)
	require.Equal(t, expected, slices.Concat(testutil.Floats(t, inputs), testutil.Floats(t, outputs)))
}

func TestPointsThatTheLossDoesNotHaveAreRefused(t *testing.T) {
	u, control := newUserGraph(t, newShockProblem(t), (*weakloss.Loss).Points), newUserGraph(t, newShockProblem(t), (*weakloss.Loss).Points)
	clone := u.graph.Clone().(*G.ExprGraph)
	require.NoError(t, G.Let(u.loss.Points(), tensor.New(tensor.Of(G.Float64), tensor.WithShape(u.loss.Len(), 2))))
	require.ErrorContains(t, G.NewTapeMachine(u.graph).RunAll(), "other points")
	require.NoError(t, u.loss.Resample())
	require.NoError(t, control.loss.Resample())
	require.InDelta(t, control.run(t, G.NewTapeMachine(control.graph)), u.run(t, G.NewTapeMachine(u.graph)), 0)
	require.ErrorContains(t, G.NewTapeMachine(clone).RunAll(), "other points")
}

func TestColumnMajorWeightsAreReadByIndex(t *testing.T) {
	u := newUserGraph(t, newShockProblem(t), (*weakloss.Loss).Inputs)
	expected, weights := predictOnce(t, u.terms), u.network.Params()[1]
	columnMajor := tensor.New(tensor.Of(G.Float64), tensor.WithShape(weights.Shape()...), tensor.AsFortran(nil))
	for i, value := range testutil.Floats(t, weights.Value()) {
		require.NoError(t, columnMajor.SetAt(value, i/4, i%4))
	}
	require.NoError(t, G.Let(weights, columnMajor))
	require.Equal(t, expected, predictOnce(t, u.terms))
}

func TestModelIsRefusedUnlessItPredictsWhatWasTrained(t *testing.T) {
	plain := newUserGraph(t, newShockProblem(t), (*weakloss.Loss).Inputs)
	_, err := train.NewModel(plain.loss, plain.network)
	require.ErrorContains(t, err, "would predict other values")
	apply(t, plain.loss, G.Must(plain.loss.Conserved(plain.outputs)))
	_, err = train.NewModel(plain.loss, plain.network)
	require.NoError(t, err)
}

func TestGraphIsCollectedAlthoughTheDataReferToItsMachine(t *testing.T) {
	build := func() weak.Pointer[G.ExprGraph] {
		var machine G.VM
		p := newShockProblem(t)
		p.Initial = func(u, _ []float64) { u[0] = 1; runtime.KeepAlive(machine) }
		u := newUserGraph(t, p, (*weakloss.Loss).Inputs)
		machine = G.NewTapeMachine(u.graph)
		u.run(t, machine)
		return weak.Make(u.graph)
	}
	graph := build()
	require.Eventually(t, func() bool { runtime.GC(); return graph.Value() == nil }, time.Minute, time.Millisecond)
}
