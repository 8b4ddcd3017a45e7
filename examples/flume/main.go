// Command flume solves a laboratory dam break over a triangular sill, from the European CADAM project,
// and draws the depth at its gauges. Given measured depths, it compares with them. They never reach Solve.
//
//	go run ./examples/flume [-at gauges.csv] [-out depths.csv]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"

	"github.com/weakentropy/weakentropy/examples/internal/cli"
	"github.com/weakentropy/weakentropy/examples/internal/table"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/score"
	"github.com/weakentropy/weakentropy/weakloss/train"
	"github.com/weakentropy/weakentropy/weakloss/viz"
)

// newProblem returns a closed flume of 38 m. A reservoir of 0.75 m ends at 15.5 m, and the bed is dry
// from there to a sill of 0.4 m at 28.5 m. Behind the sill stands a pool of 0.15 m.
func newProblem() weakloss.Problem {
	const dam, crest, height, halfWidth = 15.5, 28.5, 0.4, 3
	water := flux.ShallowWater{}
	sill := func(x []expr.Expr) expr.Expr {
		return x[0].Shift(-crest).Abs().Scale(-height / halfWidth).Shift(height).Max(expr.Const(0))
	}
	return weakloss.Problem{
		Law: water, Domain: quadrature.Box{{0, 40}, {0, 38}}, Boundary: weakloss.Wall(), // seconds, metres
		Sources: []flux.Source{water.Bed(sill), water.Manning(expr.Const(0.0125))},
		Initial: func(state, point []float64) {
			if x := point[1]; x < dam {
				state[0] = 0.75
			} else if x > crest {
				state[0] = max(0, 0.15-sill(expr.Consts(x)).Value())
			}
		},
	}
}

type paths struct{ at, out, picture string }

func main() {
	plan := cli.PlanFlags(train.Auto)
	var files paths
	flag.StringVar(&files.at, "at", "", "CSV `file` of points t,x in seconds and metres, with measured depths h if there are any")
	flag.StringVar(&files.out, "out", "", "CSV `file` for the solution at those points, or else at the scoring points")
	flag.StringVar(&files.picture, "plot", "flume.png", "PNG or SVG `file` for the plot")
	cli.Main(func(ctx context.Context) error { return run(ctx, plan, files) })
}

func run(ctx context.Context, plan *train.Plan, files paths) error {
	p := newProblem()
	points, readings, err := readPoints(files.at, p.Domain)
	if err = errors.Join(err, cli.CheckOutputs([]string{files.out}, files.at), cli.CheckPicture(files.picture)); err != nil {
		return err
	}
	solution, err := train.Solve(ctx, p, plan)
	if err != nil {
		return err
	}
	fmt.Printf("method: %v\n%v\n", solution.Method, solution.Report)
	if err := cli.WriteCSV(files.out, p, solution.Predict, points); err != nil {
		return err
	}
	gauges, err := compare(solution.Predict, readings)
	if err != nil {
		return err
	}
	figure, err := drawGauges(p, viz.Solution{Name: solution.Method.String(), Predict: solution.Predict}, gauges)
	if err != nil {
		return err
	}
	return cli.Save(figure, files.picture)
}

// reading is a measured depth.
type reading struct{ t, x, h float64 }

// readPoints returns the points of a file and its readings, or the scoring points for an empty path.
func readPoints(path string, domain quadrature.Box) (points []float64, readings []reading, err error) {
	if path == "" {
		return score.Points(domain), nil, nil
	}
	rows, err := table.Read(path, []string{"t", "x"}, "h")
	if err != nil {
		return nil, nil, err
	}
	for i, line := range rows.Lines {
		point := []float64{rows.Columns["t"][i], rows.Columns["x"][i]}
		if err := domain.Check(point); err != nil {
			return nil, nil, fmt.Errorf("%s: line %d: %w", path, line, err)
		}
		points = append(points, point...)
		if depths := rows.Columns["h"]; depths != nil && !math.IsNaN(depths[i]) {
			readings = append(readings, reading{point[0], point[1], depths[i]})
		}
	}
	return points, readings, nil
}
