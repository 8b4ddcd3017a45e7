package main

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/viz"
)

// gauge is the readings at one position.
type gauge struct {
	x        float64
	readings plotter.XYs
	// distance is the sum of the distances from the solution, in metres.
	distance float64
}

func (g gauge) String() string {
	if len(g.readings) == 0 {
		return fmt.Sprintf("x = %g m", g.x)
	}
	return fmt.Sprintf("x = %g m: mean difference %.1f cm", g.x, 100*g.distance/float64(len(g.readings)))
}

// maxGaugeCount is the number of gauges that are listed and drawn.
const maxGaugeCount = 6

// compare prints the mean distance between a solution and the readings, and returns the gauges with
// the most readings. Without readings it returns those of the experiment.
func compare(solution weakloss.Predictor, readings []reading) ([]gauge, error) {
	if len(readings) == 0 {
		return []gauge{{x: 19.5}, {x: 25.5}, {x: 28.5}, {x: 35.5}}, nil
	}
	var points []float64
	for _, r := range readings {
		points = append(points, r.t, r.x)
	}
	states, err := solution(points)
	if err != nil {
		return nil, err
	}
	byPosition, total := map[float64]gauge{}, 0.0
	for i, r := range readings {
		g, distance := byPosition[r.x], math.Abs(states[2*i]-r.h)
		byPosition[r.x] = gauge{r.x, append(g.readings, plotter.XY{X: r.t, Y: r.h}), g.distance + distance}
		total += distance
	}
	gauges := slices.SortedFunc(maps.Values(byPosition), func(a, b gauge) int { return cmp.Or(len(b.readings)-len(a.readings), cmp.Compare(a.x, b.x)) })
	gauges = gauges[:min(len(gauges), maxGaugeCount)]
	slices.SortFunc(gauges, func(a, b gauge) int { return cmp.Compare(a.x, b.x) })
	for _, g := range gauges {
		fmt.Println(g)
	}
	fmt.Printf("mean difference from %d measured depths: %.2f cm\n", len(readings), 100*total/float64(len(readings)))
	return gauges, nil
}

// drawGauges draws the depth over time at each gauge, two to a row, and below them the x–t diagrams.
func drawGauges(p weakloss.Problem, solution viz.Solution, gauges []gauge) (viz.Figure, error) {
	var panels []viz.Panel
	for _, g := range gauges {
		panel, err := drawGauge(p, solution, g)
		if err != nil {
			return nil, err
		}
		panels = append(panels, panel)
	}
	diagrams, err := viz.Diagrams(p, solution)
	return append(slices.Collect(slices.Chunk(panels, 2)), slices.Concat(diagrams...)), err
}

func drawGauge(p weakloss.Problem, solution viz.Solution, g gauge) (viz.Panel, error) {
	var points []float64
	for _, t := range floats.Span(make([]float64, 1001), p.Domain[0][0], p.Domain[0][1]) {
		points = append(points, t, g.x)
	}
	states, err := solution.Predict(points)
	if err != nil {
		return viz.Panel{}, err
	}
	line := &plotter.Line{LineStyle: plotter.DefaultLineStyle}
	for i := 0; i < len(points); i += 2 {
		line.XYs = append(line.XYs, plotter.XY{X: points[i], Y: states[i]})
	}
	panel := viz.Panel{Plot: plot.New()}
	panel.Title.Text, panel.X.Label.Text, panel.Y.Label.Text, panel.Legend.Top = g.String(), "t, s", "depth, m", true
	panel.Add(line)
	panel.Legend.Add(solution.Name, line)
	if len(g.readings) > 0 {
		dots := &plotter.Scatter{XYs: g.readings, Color: color.RGBA{R: 213, G: 94, A: 255}, Radius: 1.5, Shape: draw.CircleGlyph{}}
		panel.Add(dots)
		panel.Legend.Add("measured", dots)
	}
	panel.Y.Min, panel.Y.Max = min(0, panel.Y.Min), 1.25*panel.Y.Max // This leaves room for the legend.
	return panel, nil
}
