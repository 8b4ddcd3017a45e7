package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

// This file fits a model of built-in ops to trajectories of Burgers' equation, with and without the loss beside its mean squared error.

const (
	// A trajectory has trajectoryLength steps of timeStep on gridSize cells of [0, 1].
	gridSize, trajectoryLength, timeStep = 32, 32, 0.5 / gridSize
	// A mini-batch has windowCount parts of trajectories, of windowLength steps each.
	windowCount, windowLength = 8, 4
)

// trajectory holds the cell averages at the start and after each step.
type trajectory = []float64

// sampleTrajectories returns solutions from random smooth data, most of which form shocks.
func sampleTrajectories(count int, rng *rand.Rand) (all []trajectory, err error) {
	burgers, err := newModel(listFamilies()["burgers"])
	times := floats.Span(make([]float64, trajectoryLength+1), 0, trajectoryLength*timeStep)
	for err == nil && len(all) < count {
		mean, first, second, phases := 0.6*rng.Float64()-0.3, 0.3+0.3*rng.Float64(), 0.3*rng.Float64(), [2]float64{rng.Float64(), rng.Float64()}
		var averages trajectory
		averages, err = burgers.computeAverages(func(u, point []float64) {
			u[0] = mean + first*math.Sin(2*math.Pi*(point[1]+phases[0])) + second*math.Sin(4*math.Pi*(point[1]+phases[1]))
		}, gridSize, times)
		all = append(all, averages)
	}
	return all, err
}

func addNoise(clean []trajectory, deviation float64, rng *rand.Rand) (noisy []trajectory) {
	for _, values := range clean {
		values = slices.Clone(values)
		for i := range values {
			values[i] += deviation * rng.NormFloat64()
		}
		noisy = append(noisy, values)
	}
	return noisy
}

// stepper is a next-step model that knows no law: a tanh network takes a stencil to the flux through a face.
type stepper struct {
	gather, difference *G.Node
	params             G.Nodes
}

// newStepper adds a model to a graph. It has the values of the parameters of another, or random ones.
func newStepper(g *G.ExprGraph, other *stepper, rng *rand.Rand) *stepper {
	gather := make([]float32, gridSize*gridSize*stencilSize)
	for column := range gridSize * stencilSize {
		gather[(column/stencilSize+column%stencilSize-stencilSize/2+gridSize)%gridSize*gridSize*stencilSize+column] = 1
	}
	s := &stepper{gather: newMatrix(g, "gather", gather, gridSize*stencilSize), difference: newCirculant(g, gridSize, timeStep*gridSize)}
	const width = 24
	for i, shape := range [][2]int{{stencilSize, width}, {1, width}, {width, width}, {1, width}, {width, 1}} {
		values := make([]float32, shape[0]*shape[1])
		for k := 0; i%2 == 0 && k < len(values); k++ {
			values[k] = float32(rng.NormFloat64() * math.Sqrt(float64(shape[1])/width/float64(shape[0])))
		}
		if other != nil {
			copy(values, other.params[i].Value().Data().([]float32))
		}
		s.params = append(s.params, newMatrix(g, fmt.Sprint("parameter", i), values, shape[1]))
	}
	return s
}

// advance returns the next state, for one with a row for each case.
func (s *stepper) advance(u *G.Node) *G.Node {
	x := G.Must(G.Reshape(G.Must(G.Mul(u, s.gather)), tensor.Shape{u.Shape().TotalSize(), stencilSize}))
	for layer := range 2 {
		x = G.Must(G.Tanh(G.Must(G.BroadcastAdd(G.Must(G.Mul(x, s.params[2*layer])), s.params[2*layer+1], nil, []byte{0}))))
	}
	fluxes := G.Must(G.Reshape(G.Must(G.Mul(x, s.params[4])), u.Shape()))
	return G.Must(G.Add(u, G.Must(G.Mul(fluxes, s.difference))))
}

// fit trains a model on windows of the trajectories. The weight of the loss beside the mean squared error is 0 or 1.
func fit(ctx context.Context, data []trajectory, weight float32, stepCount int, seed uint64) (*stepper, error) {
	g, rng := G.NewGraph(), rand.New(rand.NewPCG(seed, 0))
	model, windows, observed := newStepper(g, nil, rng), make([][]float32, windowLength+1), G.Nodes{}
	for n := range windows {
		windows[n] = make([]float32, windowCount*gridSize)
		observed = append(observed, newMatrix(g, fmt.Sprint("observed", n), windows[n], gridSize))
	}
	sampleWindows := func(int, weakloss.Values) error {
		for c := range windowCount {
			window := data[rng.IntN(len(data))][rng.IntN(trajectoryLength-windowLength+1)*gridSize:]
			for i, value := range window[:len(windows)*gridSize] {
				windows[i/gridSize][c*gridSize+i%gridSize] = float32(value)
			}
		}
		return nil
	}

	loss, err := weakloss.New(g, G.Float32, weakloss.Problem{
		Law:      flux.Burgers{},
		Domain:   quadrature.Box{{0, windowLength * timeStep}, {0, 1}}, // t, x
		Boundary: weakloss.Periodic(),
		Typical:  [][]float64{{-1.2}, {1.2}}, // The extreme states.
	}, &weakloss.Settings{Rule: quadrature.CellAverages{Cells: []int{windowLength, gridSize}}})
	if err != nil {
		return nil, err
	}
	var rollout, squaredErrors G.Nodes
	state := observed[0] // A mini-batch, with the shape (windowCount, gridSize).
	for _, target := range observed[1:] {
		state = model.advance(state)
		rollout = append(rollout, state)
		squaredErrors = append(squaredErrors, G.Must(G.Mean(G.Must(G.Square(G.Must(G.Sub(target, state)))))))
	}
	terms, err := loss.ApplySteps(rollout, weakloss.InitialState(observed[0]))
	if err != nil {
		return nil, err
	}
	meanSquaredError := G.Must(G.Div(G.Must(G.ReduceAdd(squaredErrors)), G.NewConstant(float32(windowLength))))
	cost := G.Must(G.Add(meanSquaredError, G.Must(G.Mul(terms.Total(), G.NewConstant(weight)))))

	_ = sampleWindows(0, weakloss.Values{})
	_, err = train.Run(ctx, train.Job{Loss: loss, Terms: terms, Params: model.params, Cost: cost},
		&train.Settings{Steps: stepCount, Solver: train.NewSOAP(0.005), Callback: sampleWindows, SkipReport: true, Quiet: true})
	return model, err
}

// rollOut returns the model's trajectories from the starts of some, and their relative L1 error at the end.
func (s *stepper) rollOut(expected []trajectory) (actual []trajectory, l1 float64, err error) {
	g, state := G.NewGraph(), make([]float32, len(expected)*gridSize)
	var next G.Value
	G.Read(newStepper(g, s, rand.New(&rand.PCG{})).advance(newMatrix(g, "state", state, gridSize)), &next)
	for i := range state {
		state[i] = float32(expected[i/gridSize][i%gridSize])
	}
	machine, actual := G.NewTapeMachine(g), make([]trajectory, len(expected))
	for range trajectoryLength + 1 {
		for i, value := range state {
			actual[i/gridSize] = append(actual[i/gridSize], float64(value))
		}
		machine.Reset()
		if err := machine.RunAll(); err != nil {
			return nil, 0, err
		}
		copy(state, next.Data().([]float32))
	}
	var distance, norm float64
	for c := range expected {
		last := expected[c][trajectoryLength*gridSize:]
		distance, norm = distance+floats.Distance(actual[c][trajectoryLength*gridSize:], last, 1), norm+floats.Norm(last, 1)
	}
	return actual, distance / norm, machine.Close()
}
