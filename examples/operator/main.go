// Command operator learns the solution operator of Burgers' equation on periodic data, with no solution data.
// One network serves every case and point. Its inputs are means of the initial data across the point's domain of dependence.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/weakentropy/weakentropy/examples/internal/cli"
	"github.com/weakentropy/weakentropy/examples/internal/table"
	"github.com/weakentropy/weakentropy/internal/diagnostics"
	"github.com/weakentropy/weakentropy/internal/finitevolume/grid"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
	"github.com/weakentropy/weakentropy/weakloss/viz"
)

type options struct {
	family, save, load, initial, at, out, plot string
	stepCount                                  int
	seed                                       uint64
}

func main() {
	var o options
	flag.StringVar(&o.family, "family", "mixed", "initial data to train on: smooth, or mixed, which has rough data and jumps too")
	flag.StringVar(&o.save, "save", "", "`file` for the trained network")
	flag.StringVar(&o.load, "load", "", "`file` of a network to use in place of training one")
	flag.StringVar(&o.initial, "initial", "", "CSV `file` with the centres x and the means u of equal cells over one period")
	flag.StringVar(&o.at, "at", "", "CSV `file` with the points t, x at which to predict")
	flag.StringVar(&o.out, "out", "", "CSV `file` for the prediction")
	flag.StringVar(&o.plot, "plot", "operator.png", "`file` for the picture of unseen cases, drawn unless there is -initial")
	flag.IntVar(&o.stepCount, "steps", 12000, "training steps")
	flag.Uint64Var(&o.seed, "seed", 1, "seed of the weights, the points and the data")
	cli.Main(func(ctx context.Context) error { return run(ctx, o) })
}

func run(ctx context.Context, o options) error {
	if listKinds(o.family) == nil {
		return fmt.Errorf("-family is %q, expected smooth or mixed", o.family)
	}
	if (o.initial == "") != (o.at == "") || (o.initial == "") != (o.out == "") {
		return errors.New("-initial, -at and -out go together; give all three or none")
	}
	if err := cli.CheckOutputs([]string{o.save, o.out}, o.load, o.initial, o.at); err != nil {
		return err
	}
	if err := cli.CheckPicture(o.plot); err != nil && o.initial == "" {
		return err
	}
	p, points, err := readRequest(o)
	if err != nil {
		return err
	}
	network := cli.Network{Command: "operator", Task: o.family}
	if o.load != "" {
		network, err = cli.LoadNetwork(o.load, network.Command, []string{"smooth", "mixed"})
	} else {
		network.Weights, err = trainOperator(ctx, listKinds(o.family), o.stepCount, o.seed)
	}
	if err != nil {
		return err
	}
	if err := cli.SaveNetwork(o.save, network); err != nil {
		return err
	}
	if o.initial == "" {
		return scoreUnseen(network, o.plot)
	}
	solution, err := weakloss.ConePredictor(p, network.Weights.Predict)
	if err != nil {
		return err
	}
	solution = repeat(solution, p.Domain)
	p.Domain = quadrature.Box{p.Domain[0], {min(p.Domain[1][0], slices.Min(points)), max(p.Domain[1][1], slices.Max(points))}}
	return cli.WriteCSV(o.out, p, solution, points)
}

// readRequest returns the problem and the points of the tables, if there are any.
func readRequest(o options) (p weakloss.Problem, points []float64, err error) {
	if o.initial == "" {
		return p, nil, nil
	}
	cells, err := table.ReadCells(o.initial, []string{"u"}, [][2]float64{{-maxValue, maxValue}})
	if err != nil {
		return p, nil, err
	}
	at, err := table.Read(o.at, []string{"t", "x"})
	if err != nil {
		return p, nil, err
	}
	extent := cells.GetExtent()
	period := extent[1] - extent[0]
	// Rounded centres make the period a little uncertain, and a point at the last time must stay inside.
	p = newProblem(quadrature.Box{{0, duration * (period + 0.02*cells.Width) / 2}, extent})
	p.Initial = reconstruct(cells)
	for i, line := range at.Lines {
		t := at.Columns["t"][i]
		if t < 0 || t > p.Domain[0][1] {
			return p, nil, fmt.Errorf("%s: line %d: t = %g is outside the training range; for a period of %.4g use t in [0, %.4g]", o.at, line, t, period, duration*period/2)
		}
		points = append(points, t, at.Columns["x"][i])
	}
	return p, points, nil
}

// repeat continues a solution periodically beyond its domain.
func repeat(solution weakloss.Predictor, domain quadrature.Box) weakloss.Predictor {
	return func(points []float64) ([]float64, error) {
		for i := 1; i < len(points); i += 2 {
			points[i] -= math.Floor(domain.Fraction(1, points[i])) * domain.Length(1)
		}
		return solution(points)
	}
}

// reconstruct returns piecewise linear data with the means of the cells and no new extrema.
func reconstruct(cells *table.Cells) weakloss.Data {
	count := len(cells.States)
	return func(u, point []float64) {
		position := (point[1] - cells.GetExtent()[0]) / cells.Width
		i := max(0, min(count-1, int(position)))
		before, mean, after := cells.States[(i+count-1)%count], cells.States[i], cells.States[(i+1)%count]
		u[0] = mean + (position-float64(i)-0.5)*grid.Minmod(mean-before, after-mean)
	}
}

// scoreUnseen prints the errors on cases that no seed trains on, and draws the first of each kind.
func scoreUnseen(network cli.Network, plot string) error {
	var figure viz.Figure
	for _, kind := range listKinds(network.Task) {
		l1, row, err := scoreKind(network.Weights, kind, 32)
		if err != nil {
			return err
		}
		fmt.Printf("%s: L1 error on %d unseen cases: mean %.2f%%, worst %.2f%%\n", kind, len(l1), 100*stat.Mean(l1, nil), 100*slices.Max(l1))
		figure = append(figure, row...)
	}
	return cli.Save(figure, plot)
}

func scoreKind(weights nn.Weights, kind string, caseCount int) (l1 []float64, figure viz.Figure, err error) {
	p, rng := newProblem(quadrature.Box{{0, duration}, {-1, 1}}), rand.New(rand.NewPCG(0, 1))
	points := diagnostics.ListPoints(p.Domain, 4096)
	for c := range caseCount {
		data := sampleProfile(kind, rng)
		p.Initial = data.setInitial
		solution, err := weakloss.ConePredictor(p, weights.Predict)
		if err != nil {
			return nil, nil, err
		}
		actual, err := solution(points)
		if err != nil {
			return nil, nil, err
		}
		expected, _ := data.solve(points)
		if l1 = append(l1, floats.Distance(actual, expected, 1)/floats.Norm(expected, 1)); c == 0 {
			diagram, err := viz.Diagrams(p, viz.Solution{Name: "network, " + kind, Predict: solution})
			if err != nil {
				return nil, nil, err
			}
			if figure, err = viz.Profiles(p, duration, viz.Solution{Name: "exact", Predict: data.solve}, viz.Solution{Name: "network", Predict: solution}); err != nil {
				return nil, nil, err
			}
			figure = viz.Beside(diagram, figure)
		}
	}
	return l1, figure, nil
}
