package main

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
)

// BenchmarkRules times the loss alone, with its gradient and its resampling, for the default rule and for cell averages.
// The prediction is an input node.
func BenchmarkRules(b *testing.B) {
	for _, c := range []struct {
		name        string
		law         flux.Law
		left, right []float64
	}{
		{"burgers", flux.Burgers{}, []float64{1}, []float64{0}},
		{"water", flux.ShallowWater{}, []float64{1, 0}, []float64{0.5, 0}},
		{"euler", flux.Euler{}, []float64{1, 0, 1}, []float64{0.5, 0, 0.4}},
		{"burgers2d", flux.Burgers{}, []float64{1}, []float64{0}},
	} {
		for _, pointCount := range []int{1 << 12, 1 << 20} {
			const stepCount = 4
			cells := []int{stepCount, pointCount / stepCount}
			if side := int(math.Sqrt(float64(cells[1]))); c.name == "burgers2d" {
				cells = []int{stepCount, side, side}
			}
			for i, rule := range []quadrature.Rule{quadrature.Tree{Points: pointCount}, quadrature.CellAverages{Cells: cells}} {
				b.Run(fmt.Sprintf("%s/points=%d/%T", c.name, pointCount, rule), func(b *testing.B) {
					p := weakloss.Problem{Law: c.law, Domain: slices.Repeat(quadrature.Box{{0, 1}}, len(cells)), Initial: weakloss.Jump(0.5, c.left, c.right), Boundary: weakloss.Periodic()}
					if p.Domain[0][1] = 0.3; i > 0 {
						p.Domain[0][1] = 0.5 / float64(cells[1])
					}
					timeLoss(b, p, rule, len(c.left))
				})
			}
		}
	}
}

func timeLoss(b *testing.B, p weakloss.Problem, rule quadrature.Rule, m int) {
	g := G.NewGraph()
	loss := newLoss(b, g, G.Float32, p, &weakloss.Settings{Rule: rule, NoWarmUp: true})
	y := testutil.Input(g, G.Float32, testutil.Rand(1), 0.01, loss.Len(), m)
	terms, err := loss.Apply(y, weakloss.Raw())
	require.NoError(b, err)
	_, err = G.Grad(terms.Total(), y)
	require.NoError(b, err)
	machine := G.NewTapeMachine(g)
	const interval = 32
	for b.Loop() {
		for range interval {
			machine.Reset()
			require.NoError(b, machine.RunAll())
			require.NoError(b, loss.Resample())
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(interval*b.N*loss.Len()), "ns/point")
}
