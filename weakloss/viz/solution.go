package viz

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
)

// Solution is a predictor with a name for the legend.
type Solution struct {
	Name    string
	Predict weakloss.Predictor
}

// slice returns the centres of a grid with the given cells along some axes, of which
// the first varies fastest. Other axes are at the time, or in the middle of the domain.
func slice(box quadrature.Box, time float64, cells int, axes ...int) []float64 {
	point, count := []float64{time}, 1
	for axis := 1; axis < len(box); axis++ {
		point = append(point, box.At(axis, 0.5))
	}
	for range axes {
		count *= cells
	}
	points := make([]float64, 0, count*len(box))
	for i := range count {
		for _, axis := range axes {
			point[axis], i = box.At(axis, (float64(i%cells)+0.5)/float64(cells)), i/cells
		}
		points = append(points, point...)
	}
	return points
}

// table is solutions at some points.
type table struct {
	points []float64
	names  []string
	// values holds a column for each solution and variable.
	values [][][]float64
}

func tabulate(p weakloss.Problem, points func() []float64, solutions ...Solution) (*table, error) {
	variables, err := p.Variables()
	if err != nil {
		return nil, err
	}
	t := &table{points: points(), names: flux.Names(variables)}
	if len(solutions) == 0 {
		return nil, errors.New("viz: there is nothing to show; give at least one solution")
	}
	if err := p.Domain.Check(t.points); err != nil {
		return nil, err
	}
	for _, s := range solutions {
		m := len(t.names)
		states, err := s.Predict.At(t.points, len(p.Domain), m)
		if err != nil {
			return nil, err
		}
		columns := tape.Columns(m, len(states)/m)
		for i, v := range states {
			columns[i%m][i/m] = v
		}
		t.values = append(t.values, columns)
	}
	return t, nil
}

// Profiles draws each primitive variable along x at one time, through the middle of
// any other axes. The first solution is black, which suits the exact one.
func Profiles(p weakloss.Problem, time float64, solutions ...Solution) (Figure, error) {
	t, err := tabulate(p, func() []float64 { return slice(p.Domain, time, 2000, 1) }, solutions...)
	if err != nil {
		return nil, err
	}
	var row []Panel
	for j, name := range t.names {
		panel := newPanel(fmt.Sprintf("%s at t = %g", name, time), "x", name)
		for k, columns := range t.values {
			line := &plotter.Line{LineStyle: plotter.DefaultLineStyle}
			if line.Color = lineColor(k); k == 0 && len(solutions) > 1 {
				line.Width = vg.Points(2)
			}
			for i, value := range columns[j] {
				line.XYs = append(line.XYs, plotter.XY{X: t.points[i*len(p.Domain)+1], Y: value})
			}
			panel.Add(line)
			panel.Legend.Add(solutions[k].Name, line)
		}
		first, margin := t.values[0][j], (panel.Y.Max-panel.Y.Min)/20
		panel.Y.Min, panel.Y.Max = panel.Y.Min-margin, panel.Y.Max+margin
		// The legend goes over the lower end of the curve.
		panel.Legend.Left = slices.Max(first[:len(first)/4]) < slices.Max(first[len(first)*3/4:])
		row = append(row, panel)
	}
	return Figure{row}, nil
}

// Diagrams draws x–t diagrams through the middle of any other axes, with a row for
// each primitive variable and a column for each solution.
func Diagrams(p weakloss.Problem, solutions ...Solution) (Figure, error) {
	return maps(p, 0, 0, "", solutions)
}

// Fields is like [Diagrams] for the x–y plane at one time.
func Fields(p weakloss.Problem, time float64, solutions ...Solution) (Figure, error) {
	if p.Dims() < 2 {
		return nil, errors.New("viz: a field needs two space dimensions; use Profiles or Diagrams")
	}
	return maps(p, time, 2, fmt.Sprintf(" at t = %g", time), solutions)
}

// maps draws colour maps with x across and another axis up. A row shares its scale.
func maps(p weakloss.Problem, time float64, up int, suffix string, solutions []Solution) (Figure, error) {
	const cells = 300
	t, err := tabulate(p, func() []float64 { return slice(p.Domain, time, cells, 1, up) }, solutions...)
	if err != nil {
		return nil, err
	}
	figure := make(Figure, len(t.names))
	for j, name := range t.names {
		lo, hi := t.values[0][j][0], t.values[0][j][0]
		for _, columns := range t.values {
			lo, hi = min(lo, slices.Min(columns[j])), max(hi, slices.Max(columns[j]))
		}
		margin := cmp.Or(max(1e-6*(hi-lo), 1e-9*math.Abs(hi)), 1)
		colors := moreland.SmoothBlueRed()
		colors.SetMin(lo - margin)
		colors.SetMax(hi + margin)
		for k, columns := range t.values {
			picture := image.NewRGBA(image.Rect(0, 0, cells, cells))
			for i, value := range columns[j] {
				c, err := colors.At(value)
				if err != nil {
					return nil, fmt.Errorf("viz: %w", err)
				}
				picture.Set(i%cells, cells-1-i/cells, c)
			}
			panel := newPanel(fmt.Sprintf("%s: %s%s", solutions[k].Name, name, suffix), "x", quadrature.AxisName(up))
			panel.Add(plotter.NewImage(picture, p.Domain[1][0], p.Domain[up][0], p.Domain[1][1], p.Domain[up][1]))
			panel.colorBar = plot.New()
			panel.colorBar.Add(&plotter.ColorBar{ColorMap: colors, Vertical: true})
			panel.colorBar.HideX()
			figure[j] = append(figure[j], panel)
		}
	}
	return figure, nil
}
