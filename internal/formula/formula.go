// Package formula holds the graph behind an expression, which package expr builds and
// package tape compiles.
package formula

import "github.com/weakentropy/weakentropy/internal/kernel"

// Ref is the underlying type of an expression. Converting to it reveals the node.
type Ref struct{ node *Node }

// To returns a reference to a node.
func To(n *Node) Ref { return Ref{n} }

// Node returns the node, or nil for an unset expression.
func (r Ref) Node() *Node { return r.node }

// Kind tells nodes apart.
type Kind uint8

// The kinds of node.
const (
	Constant Kind = iota
	Variable
	Parameter
	Alias // The value of A, with an identity of its own to differentiate by.
	Operation
)

// Node is a leaf, or the operation A Op B.
type Node struct {
	Kind  Kind
	Op    kernel.Op
	A, B  *Node
	Value float64
	Name  string
}

// Is reports whether the node is a constant with the value.
func (n *Node) Is(value float64) bool { return n.Kind == Constant && n.Value == value }

// Sorted lists the nodes under the roots, each after its operands.
func Sorted[E ~struct{ node *Node }](roots []E) []*Node {
	var order []*Node
	seen := map[*Node]bool{nil: true}
	var visit func(*Node)
	visit = func(n *Node) {
		if !seen[n] {
			seen[n] = true
			visit(n.A)
			visit(n.B)
			order = append(order, n)
		}
	}
	for _, root := range roots {
		visit(Ref(root).node)
	}
	return order
}

// continuityMark is the name of an alias of an expression that must be continuous.
const continuityMark = "continuous"

// RequireContinuity returns an expression with the value zero, in which [FindContinuous] finds x.
func RequireContinuity[E ~struct{ node *Node }](x E) E {
	if Ref(x).node == nil {
		return x
	}
	return E(To(&Node{Kind: Operation, Op: kernel.Product, A: &Node{Kind: Constant}, B: &Node{Kind: Alias, A: Ref(x).node, Name: continuityMark}}))
}

// FindContinuous returns the arguments of [RequireContinuity] under the roots.
func FindContinuous[E ~struct{ node *Node }](roots []E) (found []E) {
	for _, n := range Sorted(roots) {
		if n.Kind == Alias && n.Name == continuityMark {
			found = append(found, E(To(n.A)))
		}
	}
	return found
}
