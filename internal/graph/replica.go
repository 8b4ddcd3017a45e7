package graph

import (
	"fmt"
	"reflect"

	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/guard"
)

// Replica computes one node in a graph of its own, in evaluation mode. It reads the values of the original's
// inputs, and changes nothing there: no value, no mode of an op, and no statement's target.
type Replica struct {
	graph   *G.ExprGraph
	copies  map[*G.Node]*G.Node
	output  *G.Node
	machine G.VM
}

// NewReplica returns the replica of a node, in which some inputs share the memory of other arrays.
// It returns nil if the node depends on none of those.
func NewReplica(output *G.Node, inputs map[*G.Node]array.Array) (_ *Replica, err error) {
	defer guard.Recover(&err, "Gorgonia, while it copied the model,")
	r := &Replica{graph: G.NewGraph(), copies: map[*G.Node]*G.Node{}}
	if r.output, err = r.copyNode(output, inputs); err != nil {
		return nil, err
	}
	for input := range inputs {
		if r.copies[input] != nil {
			r.machine = G.NewTapeMachine(r.graph, G.EvalMode())
			return r, nil
		}
	}
	return nil, nil
}

// Run returns the value of the node, which is valid until the next call.
func (r *Replica) Run() (array.Array, error) {
	r.machine.Reset()
	if err := r.machine.RunAll(); err != nil {
		return array.Array{}, err
	}
	return ArrayOf(r.output.Value())
}

// Close frees the machine.
func (r *Replica) Close() { _ = r.machine.Close() } // It frees nothing but memory.

func (r *Replica) copyNode(n *G.Node, inputs map[*G.Node]array.Array) (result *G.Node, err error) {
	if known := r.copies[n]; known != nil {
		return known, nil
	}
	defer func() { r.copies[n] = result }()
	name := fmt.Sprint("input", len(r.copies))
	if a, isReplaced := inputs[n]; isReplaced {
		return Data(r.graph, name, a, n.Shape()...), nil
	}
	if constant, isConstant := n.Op().(interface{ Value() G.Value }); isConstant {
		return r.copyInput(n, name, constant.Value())
	} else if n.Op() == nil {
		return r.copyInput(n, name, n.Value())
	}
	var children G.Nodes
	for operands := n.Graph().From(n.ID()); operands.Next(); {
		child, err := r.copyNode(operands.Node().(*G.Node), inputs)
		if err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	if own, isOwn := n.Op().(*forwardOp); isOwn { // A new call has its own output.
		spec := own.call.Spec
		if spec.Inputs = children[:len(spec.Inputs)]; spec.After != nil {
			spec.After = children[len(spec.Inputs)]
		}
		return Apply(own.call.f, spec)
	}
	return G.NewUniqueNode(G.WithType(n.Type()), G.WithOp(copyMode(n.Op())), G.WithChildren(children), G.In(r.graph), G.WithShape(n.Shape()...)), nil
}

func (r *Replica) copyInput(n *G.Node, name string, value G.Value) (*G.Node, error) {
	if value == nil {
		return nil, errNoValue
	}
	return G.NewUniqueNode(G.WithType(n.Type()), G.In(r.graph), G.WithName(name), G.WithShape(n.Shape()...), G.WithValue(value)), nil
}

// copyMode returns a shallow copy of an op that has a training mode, since a new machine sets
// that mode and Gorgonia has no way to read it back.
func copyMode(op G.Op) G.Op {
	original := reflect.ValueOf(op)
	if _, hasMode := op.(G.TrainModeOp); !hasMode || original.Kind() != reflect.Pointer {
		return op
	}
	duplicate := reflect.New(original.Type().Elem())
	duplicate.Elem().Set(original.Elem())
	return duplicate.Interface().(G.Op)
}
