package nn_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/weakloss/nn"
)

// plain is the definition of the network.
func plain(w nn.Weights, x []float64) []float64 {
	inputs := x
	for l, layer := range w.Layers {
		if w.Shortcuts && l > 0 {
			x = append(x, inputs...)
		}
		y := make([]float64, w.Sizes[l+1])
		for j := range y {
			for i, v := range append(x[:len(x):len(x)], 1) {
				y[j] += v * layer[i*len(y)+j]
			}
			if l < len(w.Layers)-1 {
				y[j] = math.Tanh(y[j])
			}
		}
		x = y
	}
	return x
}

func configs() []nn.Config {
	return []nn.Config{
		{Inputs: 2, Outputs: 1}, {Inputs: 1, Outputs: 3, Width: 5, Layers: 1},
		{Inputs: 9, Outputs: 11, Width: 27, Layers: 3}, {Inputs: 3, Outputs: 2, Width: 128, Layers: 2},
		{Inputs: 3, Outputs: 1, Shortcuts: true}, {Inputs: 19, Outputs: 2, Width: 7, Layers: 2, Shortcuts: true},
	}
}

func TestValues(t *testing.T) {
	for dt, tolerance := range map[tensor.Dtype]float64{G.Float32: 2e-6, G.Float64: 1e-14} {
		for _, config := range configs() {
			const rows = 205
			g := G.NewGraph()
			net, err := nn.NewMLP(g, dt, config)
			require.NoError(t, err)
			x := testutil.Input(g, dt, testutil.Rand(1), 1, rows, config.Inputs)
			inputs, got := testutil.Floats(t, x.Value()), testutil.Run(t, G.Must(net.Forward(x)))[0]
			weights, err := net.Weights()
			require.NoError(t, err)
			predicted, err := weights.Predict(inputs)
			require.NoError(t, err)
			require.Equal(t, got, predicted)
			for i := range rows {
				require.InDeltaSlice(t, plain(weights, inputs[i*config.Inputs:][:config.Inputs]), got[i*config.Outputs:][:config.Outputs], tolerance)
			}
		}
	}
}

// weighted returns a scalar that depends on each element of y in its own way.
func weighted(y *G.Node) *G.Node {
	weights := testutil.Input(y.Graph(), y.Dtype(), testutil.Rand(2), 1, y.Shape()...)
	return G.Must(G.Sum(G.Must(G.HadamardProd(G.Must(G.Sin(y)), weights))))
}

func TestGradients(t *testing.T) {
	for _, config := range configs() {
		for _, padded := range []bool{false, true} {
			testutil.CheckGradient(t, func(g *G.ExprGraph, dt tensor.Dtype) (*G.Node, G.Nodes) {
				net, err := nn.NewMLP(g, dt, config)
				require.NoError(t, err)
				if padded { // All rows but the first 100 are equal, and still count.
					rows := graph.NewArray(dt, 301*config.Inputs)
					rows.Write(testutil.Normal(testutil.Rand(1), 100*config.Inputs), 0, 1)
					return weighted(G.Must(net.Forward(graph.Data(g, "x", rows, 301, config.Inputs)))), net.Params()
				}
				x := testutil.Input(g, dt, testutil.Rand(1), 1, 197, config.Inputs)
				return weighted(G.Must(net.Forward(x))), append(net.Params(), x)
			})
		}
	}
}

func TestBatchOps(t *testing.T) {
	for _, op := range []func(a, b *G.Node) (*G.Node, error){nn.Pairs, nn.Combine} {
		testutil.CheckGradient(t, func(g *G.ExprGraph, dt tensor.Dtype) (*G.Node, G.Nodes) {
			rng := testutil.Rand(1)
			a, b := testutil.Input(g, dt, rng, 1, 3, 10), testutil.Input(g, dt, rng, 1, 201, 5)
			return weighted(G.Must(op(a, b))), G.Nodes{a, b}
		})
	}
	g := G.NewGraph()
	a, b := graph.Input(g, "a", array.Wrap([]float64{1, 2, 3, 4}), 2, 2), graph.Input(g, "b", array.Wrap([]float64{10, 100}), 2, 1)
	require.Equal(t, [][]float64{{1, 2, 10, 1, 2, 100, 3, 4, 10, 3, 4, 100}, {10, 20, 100, 200, 30, 40, 300, 400}},
		testutil.Run(t, G.Must(nn.Pairs(a, b)), G.Must(nn.Combine(a, b))))
}

func TestBLAS(t *testing.T) {
	rng := testutil.Rand(1)
	for trial := range 60 {
		const stride = 300
		m, n, k := 1+rng.IntN(250), 1+rng.IntN(40), 1+rng.IntN(stride)
		tA, tB := []blas.Transpose{blas.NoTrans, blas.Trans}[trial%2], []blas.Transpose{blas.NoTrans, blas.Trans}[trial/2%2]
		a, b, want := testutil.Normal(rng, stride*stride), testutil.Normal(rng, stride*stride), testutil.Normal(rng, m*n)
		got, beta := append([]float64(nil), want...), float64(trial%3)
		gonum.Implementation{}.Dgemm(tA, tB, m, n, k, 1, a, stride, b, stride, beta, want, n)
		nn.BLAS{}.Dgemm(tA, tB, m, n, k, 1, a, stride, b, stride, beta, got, n)
		require.InDeltaSlice(t, want, got, 1e-11)
	}
	product := make([]float32, 1)
	nn.BLAS{}.Sgemm(blas.NoTrans, blas.Trans, 1, 1, 2, 1, []float32{1, 2}, 2, []float32{3, 4}, 2, 0, product, 1)
	require.Equal(t, []float32{11}, product)
}

func TestBadInput(t *testing.T) {
	g, rng := G.NewGraph(), testutil.Rand(1)
	fails := func(want string, err error) { t.Helper(); require.ErrorContains(t, err, want) }
	_, err := nn.NewMLP(nil, G.Float32, nn.Config{Inputs: 1, Outputs: 1})
	fails("graph is nil", err)
	_, err = nn.NewMLP(g, G.Int, nn.Config{Inputs: 1, Outputs: 1})
	fails("dtype is int", err)
	_, err = nn.NewMLP(g, G.Float32, nn.Config{Inputs: 1, Outputs: 1, Width: 1 << 30})
	fails("Width from 1", err)
	net, err := nn.NewMLP(g, G.Float32, nn.Config{Inputs: 2, Outputs: 1})
	require.NoError(t, err)
	for want, x := range map[string]*G.Node{
		"is nil": nil, "dtype": testutil.Input(g, G.Float64, rng, 1, 4, 2), "shape (4, 3)": testutil.Input(g, G.Float32, rng, 1, 4, 3),
		"another graph": testutil.Input(G.NewGraph(), G.Float32, rng, 1, 4, 2),
		"activations":   G.NewMatrix(g, G.Float32, G.WithShape(1<<28, 2), G.WithName("huge")),
	} {
		_, err = net.Forward(x)
		fails(want, err)
	}
	_, err = nn.Combine(nil, nil)
	fails("is nil", err)
	_, err = nn.Weights{}.Predict(nil)
	fails("do not fit", err)
}

func ExampleMLP() {
	g := G.NewGraph()
	net, _ := nn.NewMLP(g, G.Float32, nn.Config{Inputs: 2, Outputs: 3, Width: 32, Layers: 2})
	y, _ := net.Forward(G.NewMatrix(g, G.Float32, G.WithShape(100, 2), G.WithName("x")))
	fmt.Println(y.Shape(), len(net.Params()))
	// Output: (100, 3) 3
}
