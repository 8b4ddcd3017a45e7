// Package nn provides fast layers and models as ordinary Gorgonia nodes. They run
// on all cores, with vector kernels where the processor has them, and their results
// do not depend on the number of cores.
package nn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/internal/graph"
)

// Limits on the shape of a network.
const (
	MaxWidth   = 4096
	MaxLayers  = 64
	MaxWeights = 1 << 26
)

// maxActivations limits the memory that a backward pass needs.
const maxActivations = 1 << 31

// shortcutDeviation is the initial size of the weights of shortcuts.
const shortcutDeviation = 0.3

var errNoNetwork = errors.New("nn: the network is nil or empty; make it with NewMLP, and check that call's error")

// Config is the shape of an [MLP].
type Config struct {
	Inputs, Outputs int
	// Width and Layers are the size and the number of the hidden layers. The defaults
	// are 16 and 10: deep and narrow networks learn shocks best.
	Width, Layers int
	// Shortcuts gives each later layer the network's inputs too, beside the values of the
	// layer before. Smooth solutions gain much from it, and those made of jumps lose a little.
	Shortcuts bool
	// Seed selects the initial weights.
	Seed uint64
}

// getShape returns the shape of a network whose sizes are within their limits.
func (c Config) getShape() (shape, error) {
	width, layers := cmp.Or(c.Width, 16), cmp.Or(c.Layers, 10)
	if min(c.Inputs, c.Outputs, width, layers) < 1 || max(c.Inputs, c.Outputs, width) > MaxWidth || layers > MaxLayers {
		return shape{}, fmt.Errorf("nn: the network is %+v; set Inputs, Outputs and Width from 1 to %d, and Layers from 1 to %d", c, MaxWidth, MaxLayers)
	}
	s, weightCount := shape{slices.Concat([]int{c.Inputs}, slices.Repeat([]int{width}, layers), []int{c.Outputs}), c.Shortcuts}, 0
	for l, out := range s.sizes[1:] {
		weightCount += s.rows(l) * out
	}
	if weightCount > MaxWeights {
		return shape{}, fmt.Errorf("nn: the network has %d weights, and the limit is %d; lower Width or Layers", weightCount, MaxWeights)
	}
	return s, nil
}

// Validate returns an error unless the network, applied to rowCount rows, is within all limits. It allocates no weights.
func (c Config) Validate(rowCount int) error {
	s, err := c.getShape()
	if err != nil {
		return err
	}
	return s.checkActivations(float64(rowCount))
}

func (s shape) checkActivations(rowCount float64) error {
	if size := rowCount * graph.Size(s.sizes[1], len(s.sizes)-1); size > maxActivations {
		return fmt.Errorf("nn: %.3g activations are over the limit of %.3g; use fewer points or a smaller network", size, float64(maxActivations))
	}
	return nil
}

// MLP is a multilayer perceptron with tanh after each layer but the last.
type MLP struct {
	shape
	layers G.Nodes
}

// NewMLP adds the weights of a network to a graph. They suit inputs from −1 to 1.
func NewMLP(g *G.ExprGraph, dt tensor.Dtype, config Config) (*MLP, error) {
	if err := graph.CheckGraph(g, dt); err != nil {
		return nil, fmt.Errorf("nn: %w", err)
	}
	s, err := config.getShape()
	if err != nil {
		return nil, err
	}
	m, sizes, rng := &MLP{shape: s}, s.sizes, rand.New(rand.NewPCG(config.Seed, 0))
	for l, out := range sizes[1:] {
		in := sizes[l]
		weights := graph.NewArray(dt, m.rows(l)*out)
		count, deviation := in*out, 1/math.Sqrt(float64(in))
		switch l {
		case 0: // Random biases spread the first features over the domain.
			count, deviation = weights.Len(), math.Sqrt2*deviation
		case len(sizes) - 2:
			deviation /= 10
		}
		for i := range count {
			weights.Set(i, deviation*rng.NormFloat64())
		}
		for i := 0; i < m.extra(l)*out && l < len(sizes)-2; i++ {
			weights.Set(in*out+i, shortcutDeviation*rng.NormFloat64())
		}
		m.layers = append(m.layers, graph.Input(g, fmt.Sprint("nn.layer", l), weights, m.rows(l), out))
	}
	return m, nil
}

// Params returns one matrix for each layer, with a row for each input, then one
// for each shortcut, and a last row of biases.
func (m *MLP) Params() G.Nodes {
	if m == nil {
		return nil
	}
	return slices.Clone(m.layers)
}

// Forward returns the network applied to x, as one fused node. The last axis of x
// holds the inputs, and that of the result the outputs.
func (m *MLP) Forward(x *G.Node) (*G.Node, error) {
	if len(m.Params()) == 0 {
		return nil, errNoNetwork
	}
	if err := graph.Check(x, m.layers[0].Graph(), m.layers[0].Dtype()); err != nil {
		return nil, fmt.Errorf("nn: the input: %w", err)
	}
	shape, last := slices.Clone(x.Shape()), x.Dims()-1
	if last < 1 || shape[last] != m.sizes[0] {
		return nil, fmt.Errorf("nn: the input has the shape %v; give it the shape (rows, %d), or change Config.Inputs", shape, m.sizes[0])
	}
	if err := m.checkActivations(graph.Size(shape[:last]...)); err != nil {
		return nil, err
	}
	shape[last] = m.sizes[len(m.sizes)-1]
	var f graph.Function = newPass[float64](m.shape, graph.IsData(x))
	if x.Dtype() == G.Float32 {
		f = newPass[float32](m.shape, graph.IsData(x))
	}
	return graph.Apply(f, graph.Spec{Name: "nn.MLP", Shape: shape, Inputs: append(G.Nodes{x}, m.layers...)})
}

// Weights returns a copy of the current weights.
func (m *MLP) Weights() (Weights, error) {
	if len(m.Params()) == 0 {
		return Weights{}, errNoNetwork
	}
	w := Weights{Sizes: slices.Clone(m.sizes), Shortcuts: m.shortcuts}
	for _, layer := range m.layers {
		a, err := graph.ArrayOf(layer.Value())
		if err != nil {
			return Weights{}, fmt.Errorf("nn: %w", err)
		}
		w.Layers, w.Single = append(w.Layers, a.Floats()), layer.Dtype() == G.Float32
	}
	return w, nil
}
