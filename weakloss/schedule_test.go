package weakloss_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
	"github.com/weakentropy/weakentropy/weakloss/score"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

// frozenLoop is a training loop whose model, amplitude·sign(x), does not learn.
type frozenLoop struct {
	loss      *weakloss.Loss
	terms     *weakloss.Terms
	amplitude *G.Node
	// slope is the derivative of the weak term by the amplitude.
	slope   G.Value
	machine G.VM
}

// newFrozenLoop returns a loop on Burgers' data −1 | 1, at which an amplitude of 1 is an expansion shock.
func newFrozenLoop(t *testing.T, settings weakloss.Settings, amplitude float64) *frozenLoop {
	p, _ := riemann(t, flux.Burgers{}, state{-1}, state{1}, 0.45)
	g := G.NewGraph()
	settings.Rule, settings.Interval = quadrature.Tree{Points: 1000}, 8
	l := &frozenLoop{loss: newLoss(t, g, G.Float64, p, &settings), amplitude: G.NewScalar(g, G.Float64, G.WithName("amplitude"), G.WithValue(amplitude))}
	l.terms = apply(t, l.loss, G.Must(G.Mul(G.Must(G.Sign(G.Must(G.Slice(l.loss.Points(), nil, G.S(1))))), l.amplitude)))
	slopes, err := G.Grad(l.terms.Weak(), l.amplitude)
	require.NoError(t, err)
	G.Read(slopes[0], &l.slope)
	l.machine = G.NewTapeMachine(g)
	return l
}

func (l *frozenLoop) run(t *testing.T) float64 {
	l.machine.Reset()
	require.NoError(t, l.machine.RunAll())
	return l.terms.Values().Weak
}

func (l *frozenLoop) advance(t *testing.T, steps int) {
	for range steps {
		l.run(t)
		require.NoError(t, l.loss.Resample())
	}
}

func TestViscosityPenalizesAnExpansionShockUnlessTurnedOff(t *testing.T) {
	for name, settings := range map[string]weakloss.Settings{
		"": {}, "NoViscosity": {NoViscosity: true}, "Reversed": {Sign: entropy.Reversed}, "zero weight": {Weights: &weakloss.Weights{Weak: 1}},
	} {
		l := newFrozenLoop(t, settings, 1)
		l.advance(t, 40)
		require.Equal(t, name == "", l.run(t) > 1e-5, "%q has the weak term %g", name, l.run(t))
	}
}

func TestSnapshotRestoresTheWholeSchedule(t *testing.T) {
	expected, restored := newFrozenLoop(t, weakloss.Settings{}, 0.9), newFrozenLoop(t, weakloss.Settings{}, 0.9)
	require.NoError(t, expected.loss.SetSteps(400))
	require.NoError(t, expected.loss.SetShare(0.3))
	expected.advance(t, 43)
	require.Less(t, expected.loss.Horizon(), 0.45)
	require.NoError(t, restored.loss.Restore(expected.loss.Snapshot()))
	for _, l := range []*frozenLoop{expected, restored} {
		l.advance(t, 30)
	}
	require.Equal(t, expected.loss.Snapshot(), restored.loss.Snapshot())
}

// Between two calls of Resample the loss is one function, as a line search needs.
func TestGradientWithMultipliersIsThatOfTheValue(t *testing.T) {
	const amplitude, step = 0.99, 1e-6
	l := newFrozenLoop(t, weakloss.Settings{NoViscosity: true, NoWarmUp: true}, amplitude)
	evaluate := func(amplitude float64) float64 {
		require.NoError(t, G.Let(l.amplitude, amplitude))
		return l.run(t)
	}
	var slopes []float64
	l.advance(t, 20)
	for range 2 {
		evaluate(amplitude)
		slopes = append(slopes, testutil.Floats(t, l.slope)[0])
		require.InEpsilon(t, (evaluate(amplitude+step)-evaluate(amplitude-step))/(2*step), slopes[len(slopes)-1], 1e-6)
		evaluate(amplitude)
		l.advance(t, 600)
	}
	require.Greater(t, slopes[1]/slopes[0], 3.0, "the multipliers amplify a residual that persists")
}

// A model that trains on all times at once loses this wave after a few crossings.
func TestOwnLoopKeepsAWaveOverALongSpan(t *testing.T) {
	if testing.Short() {
		t.Skip("trains a network")
	}
	wave := func(u, point []float64) { u[0] = math.Sin(2 * math.Pi * (point[1] - point[0])) }
	p := weakloss.Problem{Law: flux.Advection{Velocity: expr.Consts(1)}, Domain: quadrature.Box{{0, 6}, {0, 1}}, Initial: wave, Boundary: weakloss.Given(wave)}
	g := G.NewGraph()
	loss := newLoss(t, g, G.Float32, p, &weakloss.Settings{Rule: quadrature.Tree{Points: 3000}})
	model, err := nn.NewMLP(g, G.Float32, nn.Config{Inputs: loss.InputMap().Len(), Outputs: 1, Shortcuts: true})
	require.NoError(t, err)
	terms := apply(t, loss, G.Must(model.Forward(loss.Inputs())), weakloss.Raw())
	_, err = G.Grad(terms.Total(), model.Params()...)
	require.NoError(t, err)
	machine, solver := G.NewTapeMachine(g, G.BindDualValues(model.Params()...)), train.NewSOAP(0.02)
	for step := range 4000 {
		solver.Rate = 0.02 * train.WarmHoldDecay(step, 4000)
		machine.Reset()
		require.NoError(t, machine.RunAll())
		require.NoError(t, solver.Step(G.NodesToValueGrads(model.Params())))
		require.NoError(t, loss.Resample())
	}
	require.InDelta(t, 6, loss.Horizon(), 0)
	scores, err := score.Errors(p, terms.Predictor(0), p.Predictor(wave))
	require.NoError(t, err)
	require.Less(t, scores[0].L1, 0.05)
}

func TestSnapshotOfAnotherProblemIsRefused(t *testing.T) {
	var losses []*weakloss.Loss
	for _, mobility := range []float64{1, 0.6} {
		p, _ := riemann(t, flux.BuckleyLeverett{Mobility: expr.Const(mobility)}, state{1}, state{0}, 0.5)
		losses = append(losses, newLoss(t, G.NewGraph(), G.Float64, p, nil))
	}
	require.ErrorContains(t, losses[0].Restore(losses[1].Snapshot()), "differs in the law")
}

func TestWarmUpCountsStepsAndNotSamples(t *testing.T) {
	for _, interval := range []int{8, 100, 2000} {
		g := G.NewGraph()
		loss := newLoss(t, g, G.Float64, newShockProblem(t), &weakloss.Settings{Rule: quadrature.Grid{Cells: []int{4, 8}}, Interval: interval})
		terms := apply(t, loss, G.NewVector(g, G.Float64, G.WithName("u"), G.WithShape(loss.Len()), G.WithInit(G.Zeroes())))
		var totals []float64
		for step := range 1001 {
			if step%500 == 0 {
				require.NoError(t, G.NewTapeMachine(g).RunAll())
				totals = append(totals, terms.Values().Total)
			}
			require.NoError(t, loss.Resample())
		}
		require.InEpsilonSlice(t, []float64{1, math.Pow(100, 500.0/800), 100}, []float64{1, totals[1] / totals[0], totals[2] / totals[0]}, 0.15)
	}
}

func TestShareHoldsFromTheFirstStep(t *testing.T) {
	loss := newLoss(t, G.NewGraph(), G.Float64, newShockProblem(t), tree(4000))
	require.NoError(t, loss.SetShare(0.25))
	require.InDelta(t, 1000, len(loss.Coordinates())/2, 10)
}
