package weakloss_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
	"pgregory.net/rapid"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
	"github.com/weakentropy/weakentropy/weakloss"
)

func newLoss(t require.TestingT, g *G.ExprGraph, dt tensor.Dtype, p weakloss.Problem, s *weakloss.Settings) *weakloss.Loss {
	loss, err := weakloss.New(g, dt, p, s)
	require.NoError(t, err)
	return loss
}

func apply(t require.TestingT, loss *weakloss.Loss, u *G.Node, with ...weakloss.Option) *weakloss.Terms {
	terms, err := loss.Apply(u, with...)
	require.NoError(t, err)
	return terms
}

func constant(g *G.ExprGraph, dt tensor.Dtype, values ...float64) *G.Node {
	a := graph.NewArray(dt, len(values))
	a.Write(values, 0, 1)
	return graph.Input(g, "constant", a, len(values))
}

func TestGradientsOfProblems(t *testing.T) {
	type faces = map[weakloss.Face]weakloss.Boundary
	param, line, square := expr.Param("k", 1.5), quadrature.Box{{0, 0.3}, {0, 1}}, quadrature.Box{{0, 0.6}, {0, 1}, {0, 1}}
	water, gas := flux.ShallowWater{Gravity: param}, weakloss.Jump(0.4, state{1, 0.2, 0.1, 1}, state{0.5, 0, -0.3, 0.4})
	slope := water.Bed(func(x []expr.Expr) expr.Expr { return x[0].Sin().Scale(0.1) })
	road := weakloss.Problem{Law: flux.Traffic{FreeSpeed: param}, Domain: line, Initial: weakloss.Jump(0.5, state{0.2}, state{0.9}), Boundary: weakloss.Given(weakloss.Constant(0.4))}
	batch := road
	batch.Batch, batch.Observations = []weakloss.Case{{}, {Initial: weakloss.Constant(0.7)}}, []weakloss.Observation{{Point: state{0.1, 0.2}, Value: 0.3, Case: 1}}
	for name, c := range map[string]struct {
		problem  weakloss.Problem
		settings *weakloss.Settings
	}{
		"scalar":   {road, tree(700)},
		"batch":    {batch, tree(300)},
		"spectral": {road, weakloss.Spectral(1, 6, 8)},
		"bumps":    {road, &weakloss.Settings{Rule: quadrature.MonteCarlo{Points: 200}, Tests: testfn.Bumps{}, Penalty: weakloss.Square{}}},
		"river": {weakloss.Problem{
			Law: water, Domain: line, Sources: []flux.Source{slope, water.Manning(expr.Const(0.1))}, Initial: weakloss.Constant(1, 0.3),
			Faces:        faces{weakloss.XMin: weakloss.Partial(weakloss.Constant(0.4), "hu"), weakloss.XMax: weakloss.Open()},
			Observations: []weakloss.Observation{{Point: state{0.2, 0.5}, Variable: "hu", Value: 0.5}},
		}, &weakloss.Settings{Rule: quadrature.Grid{Cells: []int{4, 8}}, Tests: testfn.Hats{}}},
		"nodes": {road, &weakloss.Settings{Rule: quadrature.Grid{Cells: []int{4, 8}}}},
		"gas": {weakloss.Problem{
			Law: flux.Euler{Gamma: param}, Domain: square, Initial: gas, Boundary: weakloss.Given(gas),
			Faces: faces{weakloss.YMin: weakloss.Wall(), weakloss.YMax: weakloss.Flux(weakloss.Constant(0, 0, 1, 0))},
		}, &weakloss.Settings{Rule: quadrature.Gauss{Cells: []int{2, 2, 2}}}},
	} {
		t.Run(name, func(t *testing.T) {
			testutil.CheckGradient(t, func(g *G.ExprGraph, dt tensor.Dtype) (*G.Node, G.Nodes) {
				loss, cases := newLoss(t, g, dt, c.problem, c.settings), max(1, len(c.problem.Batch))
				y := testutil.Input(g, dt, testutil.Rand(1), 0.3, cases, loss.Len(), len(loss.OutputMap().Variables))
				k := constant(g, dt, state{1.375, 1.25}[:cases]...)
				return apply(t, loss, y, weakloss.Raw(), weakloss.Bind(param, k)).Total(), G.Nodes{y, k}
			})
		})
	}
}

func TestGradientsOfMapsAndLearnedFlux(t *testing.T) {
	gamma := expr.Param("gamma", 1.4)
	p, _ := riemann(t, flux.Euler{Gamma: gamma}, state{1, 0, 1}, state{0.5, 0, 0.4}, 0.3)
	p.Boundary = weakloss.Periodic()
	testutil.CheckGradient(t, func(g *G.ExprGraph, dt tensor.Dtype) (*G.Node, G.Nodes) {
		loss, rng := newLoss(t, g, dt, p, tree(600)), testutil.Rand(1)
		y, f, k := testutil.Input(g, dt, rng, 0.3, loss.Len(), 3), testutil.Input(g, dt, rng, 0.3, loss.Len(), 3), constant(g, dt, 1.5)
		terms := apply(t, loss, G.Must(loss.Conserved(y, weakloss.Bind(gamma, k))), weakloss.LearnedFlux(f), weakloss.Bind(gamma, k))
		return G.Must(G.Add(terms.Total(), G.Must(G.Mean(G.Must(loss.Primitive(y)))))), G.Nodes{y, f, k}
	})
}

// Two losses share a model of random stock ops, and random parts of them make the cost.
func TestLossInsideRandomGraphs(t *testing.T) {
	p, _ := riemann(t, flux.Burgers{}, state{-1}, state{0.5}, 1)
	p.Batch = []weakloss.Case{{}} // This spares the tables of the cone means.
	testutil.Check(t, func(t *rapid.T) {
		layers := rapid.SliceOfN(rapid.IntRange(0, 3), 0, 3).Draw(t, "layers")
		parts := rapid.SliceOfN(rapid.IntRange(0, 13), 1, 4).Draw(t, "parts")
		testutil.CheckGradient(t, func(g *G.ExprGraph, dt tensor.Dtype) (cost *G.Node, params G.Nodes) {
			rng := testutil.Rand(1)
			w, v := testutil.Input(g, dt, rng, 1, 2, 3), testutil.Input(g, dt, rng, 1, 3, 1)
			var terms [2]*weakloss.Terms
			for _, part := range parts {
				if i := part % 2; terms[i] == nil {
					loss := newLoss(t, g, dt, p, tree(100+20*i))
					h := G.Must(G.Tanh(G.Must(G.Mul(loss.Points(), w))))
					for _, layer := range layers {
						h = G.Must([]func(*G.Node) (*G.Node, error){G.Tanh, G.Sin, G.Square, func(x *G.Node) (*G.Node, error) {
							return G.HadamardProd(x, G.Must(G.Cos(x)))
						}}[layer](h))
					}
					terms[i] = apply(t, loss, G.Must(G.Mul(h, v)))
				}
				if term := pick(terms[part%2], part/2); cost == nil {
					cost = term
				} else {
					cost = G.Must(G.Add(G.Must(G.Sin(cost)), term))
				}
			}
			return G.Must(G.Add(cost, G.Must(G.Mean(G.Must(G.Mul(w, v)))))), G.Nodes{w, v}
		})
	})
}

func pick(terms *weakloss.Terms, which int) *G.Node {
	if which < 2 {
		vector := G.Must([]func() (*G.Node, error){terms.R, terms.S}[which]())
		return G.Must(G.Sum(G.Must(G.Sin(vector))))
	}
	return []func() *G.Node{terms.Total, terms.Weak, terms.Entropy, terms.Initial, terms.Boundary}[which-2]()
}

func TestNodesAgreeWithValuesAndEvaluate(t *testing.T) {
	p, _ := riemann(t, flux.Burgers{}, state{-1}, state{0.5}, 1)
	s := &weakloss.Settings{
		Rule: quadrature.Grid{Cells: []int{4, 8}}, Penalty: weakloss.Square{}, NoWarmUp: true,
		Weights: &weakloss.Weights{Weak: 2, Entropy: 3, Boundary: 5},
	}
	guess := func(u, p []float64) { u[0] = math.Sin(p[0] + 2*p[1]) }
	want := evaluate(t, p, s, guess)
	require.InEpsilon(t, 2*want.Weak+3*want.Entropy+5*want.Boundary, want.Total, 1e-12)
	require.InEpsilon(t, want.Weak, floats.Dot(want.R, want.R), 1e-12)
	for _, shape := range [][]int{{45}, {45, 1}, {1, 45, 1}, {5, 9}} {
		g := G.NewGraph()
		loss := newLoss(t, g, G.Float64, p, s)
		values, err := p.Predictor(guess)(loss.Coordinates())
		require.NoError(t, err)
		terms := apply(t, loss, graph.Input(g, "u", array.Wrap(values), shape...))
		got := testutil.Run(t, terms.Weak(), terms.Entropy(), terms.Initial(), terms.Boundary(), terms.Data(), terms.Total(), G.Must(terms.R()), G.Must(terms.S()))
		require.Equal(t, [][]float64{{want.Weak}, {want.Entropy}, {want.Initial}, {want.Boundary}, {0}, {want.Total}, want.R, want.S}, got)
		require.Equal(t, want.Values, terms.Values())
	}
}

func TestBatchIsTheMeanOfItsCases(t *testing.T) {
	p, _ := riemann(t, flux.Burgers{}, state{-1}, state{1}, 1)
	s := &weakloss.Settings{Rule: quadrature.Gauss{Cells: []int{4, 8}}}
	first, second := travelling(state{-1}, state{1}, 0.3), weakloss.Constant(0.2)
	want := (evaluate(t, p, s, first).Total + evaluate(t, p, s, second).Total) / 2
	p.Batch = []weakloss.Case{{}, {}}
	got, err := weakloss.Evaluate(p, s, p.Predictor(first), p.Predictor(second))
	require.NoError(t, err)
	require.InEpsilon(t, want, got.Total, 1e-2) // The mean states are found on different grids.
}

func TestSensorsFollowTheBatch(t *testing.T) {
	p, _ := riemann(t, flux.Burgers{}, state{-1}, state{1}, 1)
	p.Batch = []weakloss.Case{{}}
	loss := newLoss(t, G.NewGraph(), G.Float64, p, nil)
	sensors := G.Must(loss.Sensors(2))
	require.InDeltaSlice(t, state{-1, 1}, testutil.Floats(t, sensors.Value()), 1e-9)
	require.NoError(t, loss.SetBatch([]weakloss.Case{{Initial: weakloss.Constant(0.5)}}))
	require.ErrorContains(t, loss.SetBatch([]weakloss.Case{{Initial: weakloss.Constant(math.NaN())}}), "u is NaN")
	require.InDeltaSlice(t, state{0.5, 0.5}, testutil.Floats(t, sensors.Value()), 1e-9)
}
