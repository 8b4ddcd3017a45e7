// Package testutil holds helpers that the tests of several packages use.
package testutil

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
	"pgregory.net/rapid"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/graph"
)

// Check tests a property on the same cases in every run, unless -rapid.seed is given.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		require.NoError(t, seed.Set("1"))
	}
	rapid.Check(t, property)
}

// Rand returns a seeded generator.
func Rand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// Normal returns n standard normal numbers.
func Normal(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

// Input returns an input node with normal values of the given deviation.
func Input(g *G.ExprGraph, dt tensor.Dtype, rng *rand.Rand, deviation float64, shape ...int) *G.Node {
	a := graph.NewArray(dt, int(graph.Size(shape...)))
	for i := range a.Len() {
		a.Set(i, float64(float32(deviation*rng.NormFloat64()))) // The same in both precisions.
	}
	return graph.Input(g, "input", a, shape...)
}

// Floats returns a copy of a value's elements.
func Floats(t require.TestingT, v G.Value) []float64 {
	a, err := graph.ArrayOf(v)
	require.NoError(t, err)
	return a.Floats()
}

// Run runs a graph once, and returns the values of some nodes.
func Run(t require.TestingT, nodes ...*G.Node) (results [][]float64) {
	values := make([]G.Value, len(nodes))
	for i, node := range nodes {
		G.Read(node, &values[i])
	}
	require.NoError(t, G.NewTapeMachine(nodes[0].Graph()).RunAll())
	for _, v := range values {
		results = append(results, Floats(t, v))
	}
	return results
}

// Builder makes the same scalar cost and its parameters in any graph and precision.
type Builder func(g *G.ExprGraph, dt tensor.Dtype) (cost *G.Node, params G.Nodes)

// CheckGradient compares the gradient on the tape machine with central differences
// in float64, along a random direction for each parameter. It then compares the Lisp
// machine and float32 with the tape machine.
func CheckGradient(t require.TestingT, build Builder) {
	want := gradients(t, build, G.Float64, false)
	g, rng := G.NewGraph(), Rand(7)
	cost, params := build(g, G.Float64)
	var value G.Value
	G.Read(cost, &value)
	machine := G.NewTapeMachine(g)
	for i, param := range params {
		const step = 1e-7
		direction := Normal(rng, len(want[i]))
		move := func(by float64) float64 {
			require.NoError(t, graph.Update(param.Value(), func(a array.Array) { floats.AddScaled(a.Slice[float64](), by, direction) }))
			machine.Reset()
			require.NoError(t, machine.RunAll())
			return Floats(t, value)[0]
		}
		here := move(0)
		slope := (move(step) - move(-2*step)) / (2 * step)
		move(step)
		require.InDelta(t, slope, floats.Dot(want[i], direction), 1e-4*floats.Norm(want[i], 2)+1e-8*math.Abs(here), "parameter %d", i)
	}
	for _, other := range []struct {
		dt        tensor.Dtype
		lisp      bool
		tolerance float64
	}{{G.Float64, true, 1e-10}, {G.Float32, false, 2e-3}, {G.Float32, true, 2e-3}} {
		for i, got := range gradients(t, build, other.dt, other.lisp) {
			require.LessOrEqual(t, floats.Distance(got, want[i], 2), other.tolerance*floats.Norm(want[i], 2), "parameter %d, %+v", i, other)
		}
	}
}

func gradients(t require.TestingT, build Builder, dt tensor.Dtype, lisp bool) (all [][]float64) {
	g := G.NewGraph()
	cost, params := build(g, dt)
	if lisp {
		require.NoError(t, G.NewLispMachine(g).RunAll())
	} else {
		_, err := G.Grad(cost, params...)
		require.NoError(t, err)
		require.NoError(t, G.NewTapeMachine(g, G.BindDualValues(params...)).RunAll())
	}
	for _, param := range params {
		gradient, err := param.Grad()
		require.NoError(t, err)
		all = append(all, Floats(t, gradient))
	}
	return all
}
