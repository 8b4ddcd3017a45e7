package main

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/examples/internal/cases"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

func named(t require.TestingT, name string) weakloss.Problem {
	c, err := cases.Named(name)
	require.NoError(t, err)
	return c.Problem
}

func newLoss(t require.TestingT, g *G.ExprGraph, dt tensor.Dtype, p weakloss.Problem, s *weakloss.Settings) *weakloss.Loss {
	loss, err := weakloss.New(g, dt, p, s)
	require.NoError(t, err)
	return loss
}

func newMLP(t require.TestingT, x *G.Node, outputs, width, layers int) (*G.Node, G.Nodes) {
	net, err := nn.NewMLP(x.Graph(), x.Dtype(), nn.Config{Inputs: x.Shape()[x.Dims()-1], Outputs: outputs, Width: width, Layers: layers})
	require.NoError(t, err)
	return G.Must(net.Forward(x)), net.Params()
}

// stepper returns a whole training step: the tape machine, the solver and resampling.
// The first step, which allocates, is already taken.
func stepper(t require.TestingT, loss *weakloss.Loss, y *G.Node, params G.Nodes, solver G.Solver, with ...weakloss.Option) func() {
	terms, err := loss.Apply(y, with...)
	require.NoError(t, err)
	_, err = G.Grad(terms.Total(), params...)
	require.NoError(t, err)
	machine, model := G.NewTapeMachine(y.Graph(), G.BindDualValues(params...)), G.NodesToValueGrads(params)
	step := func() {
		machine.Reset()
		require.NoError(t, machine.RunAll())
		require.NoError(t, solver.Step(model))
		require.NoError(t, loss.Resample())
	}
	step()
	return step
}

func burgersStep(t require.TestingT, points, width, layers int) func() {
	loss := newLoss(t, G.NewGraph(), G.Float32, named(t, "moving"), &weakloss.Settings{Rule: quadrature.Tree{Points: points}})
	y, params := newMLP(t, loss.Inputs(), 1, width, layers)
	return stepper(t, loss, y, params, train.NewAdam(1e-3), weakloss.Raw())
}

func loop(b *testing.B, step func()) {
	b.ReportAllocs()
	for b.Loop() {
		step()
	}
}

// BenchmarkStep times a whole float32 step on Burgers' equation with the default tests,
// rule and rate of resampling, and Adam.
func BenchmarkStep(b *testing.B) {
	for _, size := range [][3]int{{1024, 16, 6}, {4096, 16, 6}, {4096, 32, 3}, {16384, 32, 3}, {16384, 128, 4}} {
		b.Run(fmt.Sprintf("points=%d/width=%d/layers=%d", size[0], size[1], size[2]), func(b *testing.B) {
			step := burgersStep(b, size[0], size[1], size[2])
			for range 64 { // Let the tree adapt.
				step()
			}
			loop(b, step)
		})
	}
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestMemoryStaysFlat(t *testing.T) {
	step, steps := burgersStep(t, 128, 8, 1), 100_000
	if testing.Short() {
		steps = 2000
	}
	heapAfter := func(steps int) float64 {
		for range steps {
			step()
		}
		return liveBytes()
	}
	early := heapAfter(1000)
	require.Less(t, heapAfter(steps)-early, 200e3)
	runtime.KeepAlive(step)
}
