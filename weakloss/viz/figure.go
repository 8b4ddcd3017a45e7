// Package viz draws solutions, losses and points, and exports solutions as CSV and VTK.
package viz

import (
	"bytes"
	"fmt"
	"image/color"
	"path/filepath"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/weakentropy/weakentropy/internal/atomicfile"
	"github.com/weakentropy/weakentropy/internal/guard"
)

// Panel is one plot, which you may change before saving it.
type Panel struct {
	*plot.Plot
	colorBar *plot.Plot
}

// Figure is rows of panels. Append one figure to another to stack them.
type Figure [][]Panel

// Beside returns the figures side by side.
func Beside(figures ...Figure) Figure {
	var joined Figure
	for _, f := range figures {
		for i, row := range f {
			if i == len(joined) {
				joined = append(joined, nil)
			}
			joined[i] = append(joined[i], row...)
		}
	}
	return joined
}

// Save writes the figure to a file whose name ends in .png or .svg.
func (f Figure) Save(path string) (err error) {
	defer guard.Recover(&err, "viz: drawing a panel")
	const panelWidth, panelHeight, barWidth, most = 11 * vg.Centimeter, 8 * vg.Centimeter, 1.7 * vg.Centimeter, 256
	tiles := draw.Tiles{Rows: len(f), PadX: 10, PadY: 10, PadTop: 5, PadBottom: 5, PadLeft: 5, PadRight: 10}
	for _, row := range f {
		tiles.Cols = max(tiles.Cols, len(row))
	}
	if tiles.Cols == 0 || tiles.Cols*tiles.Rows > most {
		return fmt.Errorf("viz: the figure has %d × %d panels; give it 1 to %d", tiles.Rows, tiles.Cols, most)
	}
	width, height := panelWidth*vg.Length(tiles.Cols), panelHeight*vg.Length(tiles.Rows)
	var canvas vg.CanvasWriterTo
	switch filepath.Ext(path) {
	case ".png":
		canvas = vgimg.PngCanvas{Canvas: vgimg.New(width, height)}
	case ".svg":
		canvas = vgsvg.New(width, height)
	default:
		return fmt.Errorf("viz: the format of %q is unknown; end the name in .png or .svg", path)
	}
	for i, row := range f {
		for j, panel := range row {
			tile := tiles.At(draw.New(canvas), j, i)
			if panel.colorBar != nil {
				panel.colorBar.Draw(draw.Crop(tile, tile.Size().X-barWidth+8, 0, 28, -16))
				tile = draw.Crop(tile, 0, -barWidth, 0, 0)
			}
			panel.Draw(tile)
		}
	}
	var picture bytes.Buffer
	if _, err = canvas.WriteTo(&picture); err == nil {
		err = atomicfile.Write(path, picture.Bytes())
	}
	if err != nil {
		return fmt.Errorf("viz: writing %s: %w", path, err)
	}
	return nil
}

func newPanel(title, x, y string) Panel {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text, p.Legend.Top = title, x, y, true
	return Panel{Plot: p}
}

// lineColor returns colours that stay apart for colour-blind readers (Okabe and Ito).
func lineColor(i int) color.Color {
	colors := [...]color.RGBA{{0, 0, 0, 255}, {213, 94, 0, 255}, {0, 114, 178, 255}, {0, 158, 115, 255},
		{204, 121, 167, 255}, {230, 159, 0, 255}, {86, 180, 233, 255}}
	return colors[i%len(colors)]
}
