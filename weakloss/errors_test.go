package weakloss_test

import (
	"bytes"
	"encoding/gob"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
	"github.com/weakentropy/weakentropy/weakloss"
)

// bare is a system with nothing but a flux.
type bare struct{}

func (bare) Variables(int) []flux.Variable         { return []flux.Variable{{Name: "a"}, {Name: "b"}} }
func (bare) Flux(u []expr.Expr, _ int) []expr.Expr { return []expr.Expr{u[1], u[0]} }

func TestBadProblemsAndSettings(t *testing.T) {
	type (
		problem  = weakloss.Problem
		settings = weakloss.Settings
		faces    = map[weakloss.Face]weakloss.Boundary
	)
	nan := math.NaN()
	observe := func(o weakloss.Observation) func(*problem, *settings) {
		return func(p *problem, _ *settings) { p.Observations = []weakloss.Observation{o} }
	}
	for want, spoil := range map[string]func(p *problem, s *settings){
		"law is nil":             func(p *problem, _ *settings) { p.Law = nil },
		"0 axes":                 func(p *problem, _ *settings) { p.Domain = nil },
		"from 1 to 1 in x":       func(p *problem, _ *settings) { p.Domain[1][0] = 1 },
		"NaN in t":               func(p *problem, _ *settings) { p.Domain[0][1] = nan },
		"waves cross the domain": func(p *problem, _ *settings) { p.Domain[0][1] = 1e4 },
		"initial data are":       func(p *problem, _ *settings) { p.Initial = nil },
		"add Problem.Observ":     func(p *problem, _ *settings) { p.Initial, p.UnknownInitial = nil, true },
		"p is -1":                func(p *problem, _ *settings) { p.Initial = weakloss.Constant(1, 0, -1) },
		"u is NaN":               func(p *problem, _ *settings) { p.Initial = weakloss.Constant(1, nan, 1) },
		"need 3 values":          func(p *problem, _ *settings) { p.Initial = weakloss.Constant(1) },
		"data function panicked": func(p *problem, _ *settings) { p.Initial = func(u, _ []float64) { u[7] = 1 } },
		"XMin: it has no":        func(p *problem, _ *settings) { p.Boundary = weakloss.Boundary{} },
		"XMin is not":            func(p *problem, _ *settings) { p.Faces = faces{weakloss.XMax: weakloss.Periodic()} },
		"no face YMax":           func(p *problem, _ *settings) { p.Faces = faces{weakloss.YMax: weakloss.Wall()} },
		"data are nil":           func(p *problem, _ *settings) { p.Boundary = weakloss.Given(nil) },
		"data of XMin":           func(p *problem, _ *settings) { p.Boundary = weakloss.Given(weakloss.Constant(-1, 0, 1)) },
		"E is -2":                func(p *problem, _ *settings) { p.Boundary = weakloss.Partial(weakloss.Constant(-2), "E") },
		`no variable "h"`:        func(p *problem, _ *settings) { p.Boundary = weakloss.Partial(weakloss.Constant(1), "h") },
		"unknown boundary":       func(p *problem, _ *settings) { p.Boundary = weakloss.Unknown() },
		"source 0":               func(p *problem, _ *settings) { p.Sources = []flux.Source{nil} },
		"typical state 0":        func(p *problem, _ *settings) { p.Typical = []state{{1}} },
		"smaller batch":          func(p *problem, _ *settings) { p.Batch = make([]weakloss.Case, 1<<16) },
		"not in the domain":      observe(weakloss.Observation{Point: state{9, 0}, Variable: "p"}),
		"missing measurements":   observe(weakloss.Observation{Point: state{0, 0}, Variable: "p", Value: nan}),
		"no case 1":              observe(weakloss.Observation{Point: state{0, 0}, Variable: "p", Case: 1}),
		"no entropy pair": func(p *problem, s *settings) {
			s.NoViscosity = true
			p.Law, p.Initial, p.Boundary = bare{}, weakloss.Constant(1, 2), weakloss.Open()
		},
		"correct EntropyFlux": func(_ *problem, s *settings) { s.Entropies = []entropy.Pair{flux.Euler{Gamma: expr.Const(2)}} },
		"Tree.Points is 10":   func(_ *problem, s *settings) { s.Rule = quadrature.Tree{Points: 10} },
		"hats need a rule":    func(_ *problem, s *settings) { s.Rule = quadrature.MonteCarlo{} },
		"lower it to 16":      func(_ *problem, s *settings) { *s = *weakloss.Spectral(32, 64, 96) },
		"tensor-product rule": func(_ *problem, s *settings) { s.Tests = testfn.Legendre{} },
		"open boundary needs": func(p *problem, s *settings) { p.Boundary, s.Rule = weakloss.Open(), quadrature.MonteCarlo{} },
		"Settings.Weights is": func(_ *problem, s *settings) { s.Weights = &weakloss.Weights{Weak: nan} },
		"are zero":            func(_ *problem, s *settings) { s.Weights = &weakloss.Weights{} },
		"Threshold":           func(_ *problem, s *settings) { s.Penalty = weakloss.Huber{} },
		"Interval":            func(_ *problem, s *settings) { s.Interval = -1 },
		"Sign":                func(_ *problem, s *settings) { s.Sign = 2 },
	} {
		p, _ := riemann(t, flux.Euler{}, state{1, 0.5, 1}, state{0.5, 0, 0.4}, 0.3)
		var s settings
		spoil(&p, &s)
		_, err := weakloss.New(G.NewGraph(), G.Float32, p, &s)
		require.ErrorContains(t, err, want)
	}
}

func TestBadNodes(t *testing.T) {
	gravity := expr.Param("g", 9.81)
	p, _ := riemann(t, flux.ShallowWater{Gravity: gravity}, state{2, 0}, state{1, 0}, 0.1)
	_, err := weakloss.New(nil, G.Float32, p, nil)
	require.ErrorContains(t, err, "graph is nil")
	_, err = weakloss.New(G.NewGraph(), G.Int, p, nil)
	require.ErrorContains(t, err, "dtype is int")

	g, rng := G.NewGraph(), testutil.Rand(1)
	loss := newLoss(t, g, G.Float32, p, tree(200))
	u, bound := testutil.Input(g, G.Float32, rng, 1, 200, 2), weakloss.Bind(gravity, constant(g, G.Float32, 9))
	for want, c := range map[string]struct {
		u    *G.Node
		with []weakloss.Option
	}{
		"node is nil":      {nil, nil},
		"another graph":    {testutil.Input(G.NewGraph(), G.Float32, rng, 1, 200, 2), nil},
		"dtype float64":    {testutil.Input(g, G.Float64, rng, 1, 200, 2), nil},
		"make it (200, 2)": {testutil.Input(g, G.Float32, rng, 1, 2, 200), nil},
		`"g" is not bound`: {u, nil},
		`"k" is unknown`:   {u, []weakloss.Option{bound, weakloss.Bind(expr.Param("k", 1), u)}},
		"give one value":   {u, []weakloss.Option{weakloss.Bind(gravity, u)}},
		"got 0 nodes":      {u, []weakloss.Option{weakloss.LearnedFlux()}},
		"the flux outside": {u, []weakloss.Option{weakloss.LearnedFlux(u)}},
	} {
		_, err := loss.Apply(c.u, c.with...)
		require.ErrorContains(t, err, want)
	}
	require.ErrorContains(t, loss.SetShare(0), "share")
	require.ErrorContains(t, loss.SetBatch(nil), "equally many")
	var snapshot weakloss.Snapshot
	opaque.Get(&snapshot).Indicator.Child = []int32{5}
	require.ErrorContains(t, loss.Restore(snapshot), "indicator")
}

func TestBadPredictionsNameVariableAndPoint(t *testing.T) {
	p, _ := riemann(t, flux.Euler{}, state{1, 0, 1}, state{0.5, 0, 0.4}, 0.5)
	for want, bad := range map[string]state{
		"the predicted p is -":            {1, 3, 1},
		"the predicted rho is not finite": {math.NaN(), 0, 1},
	} {
		g := G.NewGraph()
		loss := newLoss(t, g, G.Float64, p, &weakloss.Settings{Rule: quadrature.Grid{Cells: []int{2, 2}}, Tests: testfn.Hats{}})
		values := slices.Repeat(state{1, 0, 1}, loss.Len())
		copy(values[3*4:], bad)
		terms := apply(t, loss, graph.Input(g, "u", array.Wrap(values), loss.Len(), 3))
		terms.Total()
		require.ErrorContains(t, G.NewTapeMachine(g).RunAll(), want)
		require.ErrorContains(t, terms.Err(), "at t = 0.25, x = 0")
	}
}

func TestFailedResampleKeepsThePoints(t *testing.T) {
	p, _ := riemann(t, flux.Burgers{}, state{1}, state{0}, 1)
	value := 1.0
	p.Boundary = weakloss.Given(func(u, _ []float64) { u[0] = value })
	loss := newLoss(t, G.NewGraph(), G.Float64, p, &weakloss.Settings{Interval: 1})
	before := loss.Coordinates()
	value = math.Inf(1)
	require.ErrorContains(t, loss.Resample(), "u is +Inf")
	require.Equal(t, before, loss.Coordinates())
	value = 1
	require.NoError(t, loss.Resample())
	require.NotEqual(t, before, loss.Coordinates())
}

func TestStoredSnapshotRestoresThePoints(t *testing.T) {
	p, _ := riemann(t, flux.Euler{}, state{1, 0, 1}, state{0.5, 0, 0.4}, 1)
	settings := &weakloss.Settings{Rule: quadrature.Tree{Points: 300}, Interval: 1}
	original, restored := newLoss(t, G.NewGraph(), G.Float64, p, settings), newLoss(t, G.NewGraph(), G.Float64, p, settings)
	require.NoError(t, original.Resample())
	var stored bytes.Buffer
	var snapshot weakloss.Snapshot
	require.NoError(t, gob.NewEncoder(&stored).Encode(original.Snapshot()))
	require.NoError(t, gob.NewDecoder(&stored).Decode(&snapshot))
	require.NotEqual(t, original.Coordinates(), restored.Coordinates())
	require.NoError(t, restored.Restore(snapshot))
	require.Equal(t, original.Coordinates(), restored.Coordinates())
}
