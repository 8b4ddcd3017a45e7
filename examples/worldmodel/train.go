package main

import (
	"context"
	"math/rand/v2"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

// The model trains on one step of batchSize small grids at a time. poolSize such batches take turns.
const cellCount, batchSize, poolSize = 24, 48, 8

// meanLifetime is the mean number of steps after which a trajectory of the pool is replaced.
const meanLifetime = 40

// newMatrix returns an input node that shares its values. Gorgonia needs the names to differ.
func newMatrix(g *G.ExprGraph, name string, values []float32, columnCount int) *G.Node {
	return G.NewMatrix(g, G.Float32, G.WithName(name), G.WithValue(tensor.New(tensor.WithShape(len(values)/columnCount, columnCount), tensor.WithBacking(values))))
}

// newCirculant returns the matrix that takes periodic values to factor·(value[i] − value[i − 1]).
func newCirculant(g *G.ExprGraph, size int, factor float64) *G.Node {
	values := make([]float32, size*size)
	for i := range size {
		values[i*size+i], values[i*size+(i+size-1)%size] = float32(factor), float32(-factor)
	}
	return newMatrix(g, "difference", values, size)
}

// trainer feeds the model its own rollouts, so it needs no solution data. Its rows are ordered by cell, and then by case.
type trainer struct {
	model *model
	rng   *rand.Rand
	pool  [][]level
	faces faces[float32]
	// current is the input of a step, and next its output.
	current []float32
	next    G.Value
}

// train sets the weights.
func (m *model) train(ctx context.Context, stepCount int, seed uint64) error {
	g, count, rowCount := G.NewGraph(), len(m.ranges), cellCount*batchSize
	t := trainer{model: m, rng: rand.New(rand.NewPCG(seed, 0)), faces: newFaces[float32](m, rowCount), current: make([]float32, rowCount*count)}
	// Under a square penalty the strongest jumps would outweigh all weak waves.
	loss, err := weakloss.New(g, G.Float32,
		weakloss.Problem{Law: m.law, Domain: quadrature.Box{{0, m.stepRatio}, {0, float64(cellCount)}}, Boundary: weakloss.Periodic(), Typical: m.listExtremes()},
		&weakloss.Settings{Rule: quadrature.CellAverages{Cells: []int{1, cellCount}}, Penalty: weakloss.Huber{Threshold: 0.001}})
	if err != nil {
		return err
	}
	network, err := nn.NewMLP(g, G.Float32, nn.Config{Inputs: m.countInputs(), Outputs: count, Width: 32, Layers: 4, Seed: seed})
	if err != nil {
		return err
	}
	outputs := G.Must(network.Forward(newMatrix(g, "inputs", t.faces.inputs, m.countInputs())))
	fluxes := G.Must(G.Add(newMatrix(g, "means", t.faces.means, count), G.Must(G.HadamardProd(newMatrix(g, "scales", t.faces.scales, count), outputs))))
	outflow := G.Must(G.Mul(newCirculant(g, cellCount, m.stepRatio), G.Must(G.Reshape(fluxes, tensor.Shape{cellCount, batchSize * count}))))
	current := newMatrix(g, "current", t.current, count)
	next := G.Must(G.Sub(current, G.Must(G.Reshape(outflow, current.Shape()))))
	G.Read(next, &t.next)
	terms, err := loss.Apply(next, weakloss.InitialState(current), weakloss.AxisOrder("xbc"))
	if err != nil {
		return err
	}
	for range poolSize {
		t.pool = append(t.pool, make([]level, batchSize))
	}
	t.feedBatch(0)
	_, err = train.Run(ctx, train.Job{Loss: loss, Terms: terms, Params: network.Params()}, &train.Settings{
		Steps: stepCount, Solver: train.NewSOAP(0.005), SkipReport: true,
		Callback: func(step int, _ weakloss.Values) error {
			t.storeBatch((step - 1) % poolSize)
			t.feedBatch(step % poolSize)
			return nil
		},
	})
	if err != nil {
		return err
	}
	m.weights, err = network.Weights()
	return err
}

// feedBatch writes a batch of the pool to the inputs of the graph. It starts a new trajectory in each empty slot.
func (t *trainer) feedBatch(index int) {
	m, count := t.model, len(t.model.ranges)
	for c := range t.pool[index] {
		l := &t.pool[index][c]
		if l.conserved == nil {
			*l, _ = m.newLevel(m.toConserved(m.sampleState(cellCount, 3, t.rng))) // All states of the ranges are admissible.
		}
		for cell := range cellCount {
			t.faces.encode(cell*batchSize+c, m, *l, cell)
			for j := range count {
				t.current[(cell*batchSize+c)*count+j] = float32(l.conserved[cell*count+j])
			}
		}
	}
}

// storeBatch replaces a batch by the model's prediction. It drops trajectories at random, and those that are inadmissible or too fast.
func (t *trainer) storeBatch(index int) {
	m, count, next := t.model, len(t.model.ranges), t.next.Data().([]float32)
	isTooFast := func(v []float64) bool { return m.getSpeed(v)*m.stepRatio > 1 }
	for c, previous := range t.pool[index] {
		for i := range previous.conserved {
			previous.conserved[i] = float64(next[(i/count*batchSize+c)*count+i%count])
		}
		l, err := m.newLevel(previous.conserved)
		if err != nil || t.rng.IntN(meanLifetime) == 0 || slices.ContainsFunc(slices.Collect(slices.Chunk(l.primitive, count)), isTooFast) {
			l = level{}
		}
		t.pool[index][c] = l
	}
}
