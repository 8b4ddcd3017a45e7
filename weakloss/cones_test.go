package weakloss_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
	"github.com/weakentropy/weakentropy/weakloss/reference"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

// sampleWaves returns periodic data between two states: a sine, or its sign, for each variable.
func sampleWaves(extremes [][]float64, rng *rand.Rand) weakloss.Data {
	parameters, isSmooth := make([][4]float64, len(extremes[0])), rng.IntN(2) == 0
	for j := range parameters {
		parameters[j] = [4]float64{rng.Float64(), rng.Float64(), 2 * math.Pi * rng.Float64()}
	}
	return func(v, point []float64) {
		for j, p := range parameters {
			wave := math.Sin(math.Pi*point[1] + p[2])
			if !isSmooth {
				wave = math.Copysign(1, wave)
			}
			v[j] = extremes[0][j] + (extremes[1][j]-extremes[0][j])*(p[0]+(p[1]-p[0])*(1+wave)/2)
		}
	}
}

func predictZeros(m, inputCount int) func([]float64) ([]float64, error) {
	return func(inputs []float64) ([]float64, error) { return make([]float64, len(inputs)/inputCount*m), nil }
}

func TestOperatorOnConesSolvesUnseenData(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains two networks")
	}
	for name, c := range map[string]struct {
		problem   weakloss.Problem
		tolerance float64
	}{
		"not convex": {weakloss.Problem{Law: flux.BuckleyLeverett{}, Domain: quadrature.Box{{0, 0.3}, {-1, 1}}, Typical: [][]float64{{0}, {1}}}, 0.01},
		"system":     {weakloss.Problem{Law: flux.ShallowWater{}, Domain: quadrature.Box{{0, 0.08}, {-1, 1}}, Typical: [][]float64{{0.5, -1}, {2, 1}}}, 0.03},
	} {
		t.Run(name, func(t *testing.T) {
			g, rng, p := G.NewGraph(), testutil.Rand(1), c.problem
			sampleBatch := func() []weakloss.Case {
				return []weakloss.Case{{Initial: sampleWaves(p.Typical, rng)}, {Initial: sampleWaves(p.Typical, rng)}}
			}
			p.Boundary, p.Batch = weakloss.Periodic(), sampleBatch()
			loss := newLoss(t, g, G.Float32, p, &weakloss.Settings{Rule: quadrature.Tree{Points: 1024, Aspect: 3}, Interval: 2})
			inputs, m := G.Must(loss.Cones()), len(p.Typical[0])
			network, err := nn.NewMLP(g, G.Float32, nn.Config{Inputs: inputs.Shape()[1], Outputs: m, Width: 32, Layers: 4})
			require.NoError(t, err)
			terms := apply(t, loss, G.Must(loss.FromCones(G.Must(network.Forward(inputs)))))
			_, err = train.Run(t.Context(), train.Job{Loss: loss, Terms: terms, Params: network.Params()}, &train.Settings{
				Steps: 1200, Solver: train.NewSOAP(0.01), Share: train.Constant, SkipReport: true,
				Callback: func(step int, _ weakloss.Values) error {
					if step%4 != 0 {
						return nil
					}
					return loss.SetBatch(sampleBatch())
				},
			})
			require.NoError(t, err)
			weights, err := network.Weights()
			require.NoError(t, err)

			var points []float64
			for i := range 400 {
				points = append(points, p.Domain[0][1], (float64(i)+0.5)/200-1)
			}
			predict := func(solution weakloss.Predictor, err error) []float64 {
				require.NoError(t, err)
				states, err := solution(points)
				require.NoError(t, err)
				return states
			}
			var actual, untrained, expected []float64
			for p.Batch = nil; len(actual) < 8*400*m; {
				p.Initial = sampleWaves(p.Typical, rng)
				actual = append(actual, predict(weakloss.ConePredictor(p, weights.Predict))...)
				untrained = append(untrained, predict(weakloss.ConePredictor(p, predictZeros(m, inputs.Shape()[1])))...)
				expected = append(expected, predict(reference.Predictor(p, 600))...)
			}
			require.Less(t, measureL1(actual, expected), min(c.tolerance, measureL1(untrained, expected)/2))

			require.NoError(t, loss.SetBatch([]weakloss.Case{{Initial: weakloss.Constant(p.Typical[1]...)}, {Initial: p.Initial}}))
			require.Less(t, measureL1(predict(terms.Predictor(1), nil), actual[7*400*m:]), 0.003)
		})
	}
}

// Each family of a linear system has one speed, so the middle of its cone is the solution.
func TestConesFollowLinearWaves(t *testing.T) {
	wave := func(x float64) float64 { return 1e-3 * math.Sin(math.Pi*x) }
	for name, c := range map[string]struct {
		problem   weakloss.Problem
		solution  weakloss.Data
		tolerance float64
	}{
		"advection": {
			weakloss.Problem{Law: flux.Advection{Velocity: expr.Consts(-3)}, Typical: [][]float64{{-1}, {1}}},
			func(u, p []float64) { u[0] = wave(p[1] + 3*p[0]) }, 1e-7,
		},
		"shallow water": {
			weakloss.Problem{Law: flux.ShallowWater{Gravity: expr.Const(1)}, Typical: [][]float64{{0.5, -1}, {2, 1}}},
			func(v, p []float64) { v[0], v[1] = 1+wave(p[1]-p[0])+wave(p[1]+p[0]), wave(p[1]-p[0])-wave(p[1]+p[0]) }, 5e-5,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := c.problem
			p.Domain, p.Initial, p.Boundary = quadrature.Box{{0, 0.7}, {-1, 1}}, c.solution, weakloss.Periodic()
			g := G.NewGraph()
			loss := newLoss(t, g, G.Float64, p, tree(300))
			solution, err := weakloss.ConePredictor(p, predictZeros(len(p.Typical[0]), G.Must(loss.Cones()).Shape()[1]))
			require.NoError(t, err)
			actual, err := solution(loss.Coordinates())
			require.NoError(t, err)
			expected, err := p.Predictor(c.solution)(loss.Coordinates())
			require.NoError(t, err)
			require.InDeltaSlice(t, expected, actual, c.tolerance)
		})
	}
}

func TestGradientThroughCones(t *testing.T) {
	water := flux.ShallowWater{}
	p, _ := riemann(t, water, state{1, 0}, state{0.5, 0.2}, 0.1)
	p.Typical, p.Sources, p.Batch = [][]float64{{0.5, -1}, {1, 1}}, []flux.Source{water.Manning(expr.Const(0.1))}, make([]weakloss.Case, 2)
	p.Boundary = weakloss.Wall()
	testutil.CheckGradient(t, func(g *G.ExprGraph, dt tensor.Dtype) (*G.Node, G.Nodes) {
		loss := newLoss(t, g, dt, p, tree(200))
		inputs := G.Must(loss.Cones())
		w := testutil.Input(g, dt, testutil.Rand(1), 0.1, inputs.Shape()[1], 2)
		return apply(t, loss, G.Must(loss.FromCones(G.Must(G.Mul(inputs, w))))).Total(), G.Nodes{w}
	})
}

func TestMisuseOfConesIsNamed(t *testing.T) {
	p, _ := riemann(t, flux.Burgers{}, state{1}, state{0}, 1)
	g := G.NewGraph()
	_, err := newLoss(t, g, G.Float32, p, tree(200)).Cones()
	require.ErrorContains(t, err, "cones need the range of u")
	p.Typical = [][]float64{{0}, {1}}
	_, err = newLoss(t, g, G.Float32, p, tree(200)).FromCones(testutil.Input(g, G.Float32, testutil.Rand(1), 1, 200, 2))
	require.ErrorContains(t, err, "expected [200 1]")
	solution, err := weakloss.ConePredictor(p, func(inputs []float64) ([]float64, error) { return inputs, nil })
	require.NoError(t, err)
	_, err = solution([]float64{0.5, 0})
	require.ErrorContains(t, err, "return 1 finite ones for each")
	for expected, domain := range map[string]quadrature.Box{"cross the domain": {{0, 100}, {-1, 1}}, "2 space dimensions": slices.Repeat(p.Domain[:1], 3)} {
		p.Domain = domain
		_, err = weakloss.ConePredictor(p, predictZeros(1, 1))
		require.ErrorContains(t, err, expected)
	}
}
