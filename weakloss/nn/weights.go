package nn

import (
	"errors"
	"fmt"

	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/parallel"
)

// Weights is a network as plain data, which needs no graph.
type Weights struct {
	// Sizes holds the number of values before each layer and after the last.
	Sizes []int
	// Layers holds the matrices of [MLP.Params], row by row.
	Layers [][]float64
	// Shortcuts is that of the [Config].
	Shortcuts bool
	// Single says that the network computes in float32.
	Single bool
}

func (w Weights) shape() shape { return shape{w.Sizes, w.Shortcuts} }

// Validate returns an error unless the weights are finite and fit their sizes.
func (w Weights) Validate() error {
	valid := len(w.Layers) > 0 && len(w.Sizes) == len(w.Layers)+1
	for l := 0; valid && l < len(w.Layers); l++ {
		in, out := w.Sizes[l], w.Sizes[l+1]
		valid = min(in, out) > 0 && max(in, out) <= MaxWidth && len(w.Layers[l]) == w.shape().rows(l)*out && guard.Finite(w.Layers[l]...)
	}
	if !valid {
		return errors.New("nn: the weights are not finite or do not fit their sizes; take them from MLP.Weights")
	}
	return nil
}

// Predict evaluates the network on any number of rows of inputs, and returns the
// rows of outputs. It is safe for concurrent use.
func (w Weights) Predict(inputs []float64) ([]float64, error) {
	if err := w.Validate(); err != nil {
		return nil, err
	}
	if len(inputs)%w.Sizes[0] != 0 || !guard.Finite(inputs...) {
		return nil, fmt.Errorf("nn: %d inputs are not whole rows of finite values; give %d for each row", len(inputs), w.Sizes[0])
	}
	if w.Single {
		return predict[float32](w, inputs), nil
	}
	return predict[float64](w, inputs), nil
}

func predict[T kernel.Float](w Weights, inputs []float64) []float64 {
	net := newNetwork[T](w.shape())
	for l, layer := range w.Layers {
		net.load(l, cast(make([]T, len(layer)), layer))
	}
	in, out := w.Sizes[0], w.Sizes[len(w.Layers)]
	rows := len(inputs) / in
	outputs := make([]float64, rows*out)
	scratch := make([][]T, parallel.Workers())
	parallel.For(len(scratch), parallel.Blocks(rows, blockRows), func(worker, block int) {
		if scratch[worker] == nil {
			scratch[worker] = make([]T, blockRows*(in+out)+net.blockSize)
		}
		lo, hi := parallel.Block(rows, blockRows, block)
		x, y := scratch[worker][:(hi-lo)*in], scratch[worker][blockRows*in:][:(hi-lo)*out]
		net.forward(y, cast(x, inputs[lo*in:]), scratch[worker][blockRows*(in+out):])
		cast(outputs[lo*out:hi*out], y)
	})
	return outputs
}

func cast[To, From kernel.Float](dst []To, src []From) []To {
	for i := range dst {
		dst[i] = To(src[i])
	}
	return dst
}
