package misuse

import (
	"context"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/exact"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
	"github.com/weakentropy/weakentropy/weakloss/score"
	"github.com/weakentropy/weakentropy/weakloss/train"
	"github.com/weakentropy/weakentropy/weakloss/viz"
)

// pool holds values by their type, a sound one first.
type pool map[reflect.Type][]reflect.Value

func add[T any](p pool, values ...T) {
	for i := range values {
		p[reflect.TypeFor[T]()] = append(p[reflect.TypeFor[T]()], reflect.ValueOf(&values[i]).Elem())
	}
}

// of returns the values of a type, and its zero value. A slice that has none of its own gets
// one for each value of its elements.
func (p pool) of(t reflect.Type) []reflect.Value {
	values := p[t]
	if t.Kind() == reflect.Slice && len(values) == 0 {
		for _, element := range p.of(t.Elem()) {
			values = append(values, reflect.Append(reflect.Zero(t), element))
		}
	}
	return append(values[:len(values):len(values)], reflect.Zero(t))
}

// receivers returns the library's values in the pool, and the empty forms of its pointers.
func (p pool) receivers() (receivers []reflect.Value) {
	for t, values := range p {
		if t.Kind() == reflect.Pointer {
			values = append(slices.Clone(values), reflect.New(t.Elem()))
		}
		// A call that fails returns nil for these, and a caller may miss its error.
		if slices.Contains([]string{"*flux.Compiled", "*exact.Fan", "*weakloss.Loss", "*weakloss.Terms", "*nn.MLP", "*train.Model", "*train.Solver"}, t.String()) {
			values = append(values, reflect.Zero(t))
		}
		for _, value := range values {
			if t.Kind() == reflect.Interface {
				value = value.Elem()
			}
			named := value.Type()
			if named.Kind() == reflect.Pointer {
				named = named.Elem()
			}
			if strings.Contains(named.PkgPath(), "weakentropy") {
				receivers = append(receivers, value)
			}
		}
	}
	return receivers
}

// must ends the test at an error.
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		require.NoError(t, err)
		return value
	}
}

// newPool returns a pool whose training runs add their steps to stepCount.
func newPool(t *testing.T, stepCount *int) pool {
	p, nan, inf := pool{}, math.NaN(), math.Inf(1)
	add(p, 1, -1, 5, math.MaxInt, math.MinInt)
	add(p, 0.5, -1, nan, inf, 1e300)
	add(p, "file.svg", "no/such/folder", ".")
	add(p, []float64{0.5}, []float64{0.5, 0.5}, []float64{nan, inf}, []float64{-1, 1e300, 0}, []float64{})
	add(p, expr.Const(1), expr.Param("p", nan), tape.Vars(1)[0])
	add[flux.Law](p, flux.Burgers{}, flux.Advection{}, flux.Traffic{FreeSpeed: expr.Const(nan)}, flux.BuckleyLeverett{})
	add(p, flux.Euler{})
	add(p, flux.ShallowWater{})
	add[entropy.Pair](p, entropy.Square{Law: flux.Burgers{}}, entropy.Square{Nodes: math.MaxInt}, entropy.Kruzhkov{}, flux.Euler{})
	add(p, must(flux.Compile(flux.Burgers{}, 1))(t))
	add(p, must(exact.Riemann(flux.Euler{}, []float64{1, 0, 1}, []float64{2, 0, 2}))(t), must(exact.Riemann(flux.Burgers{}, []float64{0}, []float64{1}))(t))
	add[io.Writer](p, io.Discard)
	add(p, score.Window{To: 1}, score.Window{Time: nan, From: -inf, To: inf})
	add(p, []weakloss.Values{{Total: 1}}, []weakloss.Values{{Total: nan, Weak: inf}})
	add(p, viz.Figure{{{}}})
	boxes := []quadrature.Box{{{0, 1}, {0, 1}}, {{0, 1}}, {{1, 0}, {0, 0}}, {{0, nan}, {0, inf}}, make(quadrature.Box, 9)}
	add(p, boxes...)
	p.addDiscretizations(t, boxes)
	p.addGraph(t, p.addProblems(boxes), stepCount)
	return p
}

func (p pool) addDiscretizations(t *testing.T, boxes []quadrature.Box) {
	for _, box := range boxes {
		d := quadrature.Domain{Box: box}
		add(p, d, quadrature.Domain{Box: box, Periodic: [4]bool{true}})
		add(p, quadrature.Request{Domain: d, Rand: testutil.Rand(1)}, quadrature.Request{Domain: d, Share: math.NaN()})
	}
	grid, sample := quadrature.Grid{Cells: []int{8, 8}}, &quadrature.Sample{}
	require.NoError(t, grid.Draw(sample, quadrature.Request{Domain: quadrature.Domain{Box: boxes[0]}}))
	add(p, &quadrature.Sample{Weights: []float64{1}, Interior: 7})
	add[quadrature.Rule](p, grid, quadrature.Tree{}, quadrature.Tree{Points: -1}, quadrature.Gauss{Cells: []int{1, 1}},
		quadrature.CellAverages{Cells: []int{4, 2}}, quadrature.Tree{Aspect: math.NaN()}, quadrature.MonteCarlo{}, quadrature.LowDiscrepancy{})
	add(p, quadrature.CellAverages{Cells: []int{1, 1}}, quadrature.CellAverages{Cells: []int{math.MaxInt, -1}})
	request := testfn.Request{Sample: sample, Rand: testutil.Rand(1)}
	add(p, request, testfn.Request{Sample: &quadrature.Sample{}, Rand: request.Rand})
	add[testfn.Family](p, testfn.Hats{}, testfn.Bumps{}, testfn.Splines{Levels: math.MaxInt}, testfn.Legendre{Degree: math.MaxInt},
		testfn.Trigonometric{Degree: -1}, testfn.RaisedTrigonometric{}, testfn.Mean{}, testfn.NonnegativeMean{Family: testfn.Hats{}})
	add[testfn.Function](p, func(_, _ []float64) float64 { return 1 }, func(_, _ []float64) float64 { panic("no") })
	add(p, []testfn.Basis{{Count: 1}, {Count: -1}})
	add[weakloss.Penalty](p, weakloss.Huber{Threshold: math.NaN()}, weakloss.Square{}, weakloss.Absolute{})
}

func (p pool) addProblems(boxes []quadrature.Box) weakloss.Problem {
	data := []weakloss.Data{weakloss.Jump(0.5, []float64{1}, []float64{0}), weakloss.Constant(math.NaN(), 1), func(_, _ []float64) { panic("no") }}
	add(p, data...)
	sound := weakloss.Problem{Law: flux.Burgers{}, Domain: boxes[0], Initial: data[0], Boundary: weakloss.Periodic(), Typical: [][]float64{{0}, {1}}}
	add(p, sound)
	for _, box := range boxes[1:] {
		spoiled := sound
		spoiled.Domain = box
		add(p, spoiled)
	}
	for _, initial := range data {
		spoiled := sound
		spoiled.Initial = initial
		add(p, &spoiled)
		add(p, weakloss.Case{Initial: initial})
		add(p, sound.Predictor(initial))
		add(p, viz.Solution{Predict: sound.Predictor(initial)})
	}
	add(p, weakloss.Face(1), weakloss.Face(-9))
	var snapshots [2]weakloss.Snapshot
	opaque.Get(&snapshots[0]).SampleFraction, opaque.Get(&snapshots[1]).Indicator.Child = math.NaN(), []int32{7}
	add(p, snapshots[:]...)
	add(p, &weakloss.Snapshot{})
	return sound
}

func (p pool) addGraph(t *testing.T, problem weakloss.Problem, stepCount *int) {
	g, small := G.NewGraph(), weakloss.Settings{Rule: quadrature.Tree{Points: 64}}
	config := nn.Config{Inputs: 4, Outputs: 1, Width: 2, Layers: 2}
	loss, network := must(weakloss.New(g, G.Float32, problem, &small))(t), must(nn.NewMLP(g, G.Float32, config))(t)
	y := must(network.Forward(loss.Inputs()))(t)
	terms := must(loss.Apply(y, weakloss.Raw()))(t)
	add(p, g)
	add(p, G.Float32, G.Int)
	add(p, &small, &weakloss.Settings{Interval: -1})
	add(p, config, nn.Config{Inputs: -1, Layers: math.MaxInt})
	add(p, loss, must(weakloss.New(g, G.Float32, problem, &weakloss.Settings{Rule: quadrature.CellAverages{Cells: []int{8, 8}}}))(t))
	add(p, func(x []float64) ([]float64, error) { return x, nil })
	add(p, loss.InputMap(), &weakloss.InputMap{})
	add(p, loss.OutputMap(), weakloss.OutputMap{Variables: make([]flux.Variable, 1)})
	add(p, network)
	add(p, must(network.Weights())(t), nn.Weights{Sizes: []int{1, -1}, Layers: [][]float64{nil}})
	add(p, terms)
	add(p, weakloss.Raw(), weakloss.Bind(expr.Expr{}, nil), weakloss.LearnedFlux(nil), weakloss.InitialState(y), weakloss.AxisOrder("tt"))
	add(p, y, G.NewConstant(1.0), G.NewScalar(g, G.Float32, G.WithName("scalar")), &G.Node{},
		G.NewMatrix(g, G.Float32, G.WithName("empty"), G.WithShape(0, 0)), testutil.Input(G.NewGraph(), G.Float64, testutil.Rand(1), 1, 64, 1))
	add[G.ValueGrad](p, y, (*G.Node)(nil))
	add(p, must(train.NewModel(loss, network))(t))
	add(p, train.NewSOAP(0.1), train.NewAdam(math.NaN()))
	// A graph is differentiated once, so the valid job has its own.
	jobGraph := G.NewGraph()
	jobLoss, jobNetwork := must(weakloss.New(jobGraph, G.Float32, problem, &small))(t), must(nn.NewMLP(jobGraph, G.Float32, config))(t)
	add(p, train.Job{Loss: jobLoss, Terms: must(jobLoss.Apply(must(jobNetwork.Forward(jobLoss.Inputs()))(t)))(t), Params: jobNetwork.Params()})
	add(p, train.Job{Loss: loss, Terms: terms, Params: G.Nodes{nil}}, train.Job{Loss: &weakloss.Loss{}, Terms: &weakloss.Terms{}, Params: network.Params()})
	run := train.Settings{Steps: 2, Callback: func(int, weakloss.Values) error { *stepCount++; return nil }}
	add(p, &run, &train.Settings{Steps: -1})
	add(p, &train.Plan{Loss: small, Run: run}, &train.Plan{Effort: "none"}, &train.Plan{Width: -1})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	add(p, t.Context(), cancelled)
}
