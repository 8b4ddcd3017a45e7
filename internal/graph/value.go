package graph

import (
	"errors"
	"fmt"
	"reflect"

	"gonum.org/v1/gonum/stat/combin"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/internal/array"
)

var errNoValue = errors.New("a node has no value; give it one with WithValue, WithInit or Let")

// NewArray returns n zeros.
func NewArray(dt tensor.Dtype, n int) array.Array {
	if dt == G.Float32 {
		return array.Wrap(make([]float32, n))
	}
	return array.Wrap(make([]float64, n))
}

// ArrayOf returns the data of a value. It shares the memory of a contiguous row-major tensor,
// and copies any other value.
func ArrayOf(v G.Value) (array.Array, error) {
	if v == nil {
		return array.Array{}, errNoValue
	}
	if d, ok := v.(*tensor.Dense); ok {
		if d.DataOrder().IsColMajor() {
			return copyByIndex(d)
		}
		if d.IsMaterializable() {
			d, _ = d.Materialize().(*tensor.Dense)
		}
		switch d.Dtype() {
		case G.Float32:
			return array.Wrap(d.Float32s()), nil
		case G.Float64:
			return array.Wrap(d.Float64s()), nil
		}
	}
	switch data := v.Data().(type) {
	case float32:
		return array.Wrap([]float32{data}), nil
	case float64:
		return array.Wrap([]float64{data}), nil
	}
	return array.Array{}, CheckDtype(v.Dtype())
}

// copyByIndex returns the elements of a tensor in row-major order, whatever its order in memory.
func copyByIndex(d *tensor.Dense) (array.Array, error) {
	if err := CheckDtype(d.Dtype()); err != nil {
		return array.Array{}, err
	}
	a, index := NewArray(d.Dtype(), d.Size()), make([]int, d.Dims())
	for i := range a.Len() {
		value, err := d.At(combin.SubFor(index, i, d.Shape())...)
		if err != nil {
			return array.Array{}, err
		}
		a.Set(i, reflect.ValueOf(value).Float())
	}
	return a, nil
}

// Rebind makes an input node share the memory of an array again, if Let has given it another value.
func Rebind(n *G.Node, a array.Array) error {
	if current, err := ArrayOf(n.Value()); err == nil && current.SharesMemory(a) {
		return nil
	}
	return G.Let(n, newValue(a, n.Shape()))
}

// CheckDtype returns an error unless the dtype is one of the two precisions.
func CheckDtype(dt tensor.Dtype) error {
	if dt != G.Float32 && dt != G.Float64 {
		return fmt.Errorf("the dtype is %v; use Float32 or Float64", dt.Type)
	}
	return nil
}

// newValue returns a Gorgonia value of the given shape. A tensor shares a's memory.
func newValue(a array.Array, shape tensor.Shape) G.Value {
	single, double := a.Slice[float32](), a.Slice[float64]()
	switch {
	case len(shape) == 0 && single != nil:
		return G.NewF32(single[0])
	case len(shape) == 0:
		return G.NewF64(double[0])
	case single != nil:
		return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(single))
	}
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(double))
}

// Update changes the elements of a value in place, whether it is a tensor or a scalar.
func Update(v G.Value, change func(array.Array)) error {
	a, err := ArrayOf(v)
	if err != nil {
		return err
	}
	if d, ok := v.(*tensor.Dense); ok && (d.IsMaterializable() || d.DataOrder().IsColMajor()) {
		return errors.New("a value is a view of another tensor, or is in column-major order; copy it to a new row-major tensor")
	}
	change(a)
	switch scalar := v.(type) {
	case *G.F32:
		*scalar = G.F32(a.At(0))
	case *G.F64:
		*scalar = G.F64(a.At(0))
	}
	return nil
}
