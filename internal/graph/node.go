// Package graph makes Gorgonia nodes of plain Go functions, for both machines and
// both precisions, and steers clear of the faults listed in docs/gorgonia.md.
package graph

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/internal/array"
)

// MaxElements limits the size of any one node.
const MaxElements = 1 << 29

const dataPrefix = "weakentropy.data."

// Input returns a new input node that shares the memory of the array. Its name is
// made unique, because Gorgonia merges inputs of equal name and shape.
func Input(g *G.ExprGraph, name string, a array.Array, shape ...int) *G.Node {
	unique := name
	for i := 2; len(g.ByName(unique)) > 0; i++ {
		unique = fmt.Sprintf("%s#%d", name, i)
	}
	value := newValue(a, shape)
	return G.NewTensor(g, value.Dtype(), len(shape), G.WithName(unique), G.WithShape(shape...), G.WithValue(value))
}

// Data returns an input node by which no function will be differentiated.
func Data(g *G.ExprGraph, name string, a array.Array, shape ...int) *G.Node {
	return Input(g, dataPrefix+name, a, shape...)
}

// IsData reports whether the node came from [Data].
func IsData(n *G.Node) bool { return n.IsVar() && strings.HasPrefix(n.Name(), dataPrefix) }

// Check returns an error unless the node is in the graph and has the dtype.
func Check(n *G.Node, g *G.ExprGraph, dt tensor.Dtype) error {
	switch {
	case n == nil || n.Type() == nil:
		return errors.New("the node is nil or empty; check the error of the call that made it")
	case n.Graph() != g:
		return errors.New("the node is in another graph; build all nodes in one graph")
	case n.Dtype() != dt:
		return fmt.Errorf("the node has the dtype %v; make it %v, like the rest", n.Dtype(), dt)
	case len(n.Shape()) > 0 && slices.Min(n.Shape()) < 1:
		return fmt.Errorf("the node has the shape %v; give each axis a positive length", n.Shape())
	}
	return nil
}

// CheckGraph returns an error unless nodes of the dtype can be added to the graph.
func CheckGraph(g *G.ExprGraph, dt tensor.Dtype) error {
	if g == nil {
		return errors.New("the graph is nil; make one with gorgonia.NewGraph")
	}
	return CheckDtype(dt)
}

// Size returns the number of elements of a shape. Unlike Shape.TotalSize it cannot
// overflow.
func Size(shape ...int) float64 {
	size := 1.0
	for _, n := range shape {
		size *= float64(n)
	}
	return size
}
