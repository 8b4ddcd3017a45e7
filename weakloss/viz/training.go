package viz

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
)

// Losses draws the terms of a run on a logarithmic scale, averaged down to 200 points.
func Losses(history []weakloss.Values) (Figure, error) {
	panel, span := newPanel("loss", "step", ""), (len(history)+199)/200
	panel.Y.Scale, panel.Y.Tick.Marker, panel.Legend.Top, panel.Legend.Left = plot.LogScale{}, plot.LogTicks{Prec: 3}, false, true
	for k, name := range []string{"total", "weak", "entropy", "initial", "boundary", "data"} {
		line := &plotter.Line{LineStyle: plotter.DefaultLineStyle}
		line.Color = lineColor(k)
		for start := 0; start < len(history); start += span {
			var values []float64
			for _, v := range history[start:min(len(history), start+span)] {
				values = append(values, [...]float64{v.Total, v.Weak, v.Entropy, v.Initial, v.Boundary, v.Data}[k])
			}
			if mean := stat.Mean(values, nil); guard.Positive(mean) {
				line.XYs = append(line.XYs, plotter.XY{X: float64(start), Y: mean})
			}
		}
		if len(line.XYs) > 0 {
			panel.Add(line)
			panel.Legend.Add(name, line)
		}
	}
	if !guard.Positive(panel.Y.Max) {
		return nil, errors.New("viz: the history has no positive loss; pass Result.History of a run")
	}
	panel.Y.Min, panel.Y.Max = panel.Y.Min/2, panel.Y.Max*2
	return Figure{{panel}}, nil
}

// Points draws points such as those of [weakloss.Loss.Coordinates]: in the x–t plane,
// or projected on the x–y plane if there is one.
func Points(box quadrature.Box, points []float64) (Figure, error) {
	if err := cmp.Or(box.Validate(), box.Check(points)); err != nil {
		return nil, err
	}
	up := 0
	if len(box) > 2 {
		up = 2
	}
	dots := &plotter.Scatter{Color: lineColor(2), Radius: 0.5, Shape: draw.CircleGlyph{}}
	for point := range slices.Chunk(points, len(box)) {
		dots.XYs = append(dots.XYs, plotter.XY{X: point[1], Y: point[up]})
	}
	panel := newPanel(fmt.Sprint(len(dots.XYs), " points"), "x", quadrature.AxisName(up))
	panel.Add(dots)
	return Figure{{panel}}, nil
}
