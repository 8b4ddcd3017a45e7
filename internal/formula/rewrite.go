package formula

import "slices"

// FindParts returns the largest subexpressions of the roots that depend on some of the given
// variables, and on no other variable. Parameters count as constants if paramsAreFixed is set.
func FindParts[E ~struct{ node *Node }](roots, variables []E, paramsAreFixed bool) (parts []E) {
	const onGiven, onOther = 1, 2
	dependence, order := map[*Node]int{}, Sorted(roots)
	for _, n := range order {
		switch {
		case n.Kind != Variable && (n.Kind != Parameter || paramsAreFixed):
			dependence[n] = dependence[n.A] | dependence[n.B]
		case slices.Contains(variables, E(To(n))):
			dependence[n] = onGiven
		default:
			dependence[n] = onOther
		}
	}
	add := func(n *Node) {
		if dependence[n] == onGiven && !slices.Contains(parts, E(To(n))) {
			parts = append(parts, E(To(n)))
		}
	}
	for _, n := range order {
		if dependence[n] == onGiven|onOther {
			add(n.A)
			add(n.B)
		}
	}
	for _, root := range roots {
		add(Ref(root).node)
	}
	return parts
}

// Substitute returns the roots with each subexpression from[i] replaced by to[i].
func Substitute[E ~struct{ node *Node }](roots, from, to []E) []E {
	replacements := map[*Node]*Node{}
	for i := range from {
		replacements[Ref(from[i]).node] = Ref(to[i]).node
	}
	for _, n := range Sorted(roots) {
		if _, isReplaced := replacements[n]; isReplaced {
			continue
		}
		if replacements[n] = n; n.A != nil {
			replacements[n] = &Node{Kind: n.Kind, Op: n.Op, A: replacements[n.A], B: replacements[n.B]}
		}
	}
	results := make([]E, len(roots))
	for i, root := range roots {
		results[i] = E(To(replacements[Ref(root).node]))
	}
	return results
}
