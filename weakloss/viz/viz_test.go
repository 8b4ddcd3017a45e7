package viz_test

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/viz"
)

// ramp has the solution u = t + x + 10y.
func ramp() (weakloss.Problem, viz.Solution) {
	data := func(u, p []float64) { u[0] = p[0] + p[1] + 10*p[2] }
	p := weakloss.Problem{Law: flux.Burgers{}, Domain: quadrature.Box{{0, 1}, {0, 2}, {0, 4}}, Initial: data, Boundary: weakloss.Open()}
	return p, viz.Solution{Name: "ramp", Predict: p.Predictor(data)}
}

func saved(t *testing.T, figure viz.Figure, name string) []byte {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, figure.Save(path))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func TestFiguresHaveTheirLabels(t *testing.T) {
	p, s := ramp()
	must := func(f viz.Figure, err error) viz.Figure { require.NoError(t, err); return f }
	flat := viz.Solution{Name: "flat", Predict: p.Predictor(weakloss.Constant(0))}
	figure := viz.Beside(must(viz.Profiles(p, 0.5, s, flat)), must(viz.Diagrams(p, flat)), must(viz.Fields(p, 1, s)),
		must(viz.Losses([]weakloss.Values{{Total: 1, Entropy: 0.5}})), must(viz.Points(p.Domain, []float64{0, 1, 2})))
	text := string(saved(t, figure, "all.svg"))
	for _, label := range []string{">u at t = 0.5<", ">flat: u<", ">ramp: u at t = 1<", ">entropy<", ">1 points<"} {
		require.Contains(t, text, label)
	}
	require.NotContains(t, text, ">boundary<")
}

func TestFieldIsTheRightWayUp(t *testing.T) {
	p, s := ramp()
	figure, err := viz.Fields(p, 0, s)
	require.NoError(t, err)
	picture, err := png.Decode(bytes.NewReader(saved(t, figure, "field.png")))
	require.NoError(t, err)
	size := picture.Bounds().Size()
	redness := func(y int) int { r, _, b, _ := picture.At(size.X/2, y).RGBA(); return int(r) - int(b) }
	require.Positive(t, redness(size.Y/5))
	require.Negative(t, redness(size.Y*3/4))
}

func TestBadInput(t *testing.T) {
	p, s := ramp()
	require.ErrorContains(t, viz.Figure{}.Save("x.png"), "0 × 0")
	figure, err := viz.Profiles(p, 0, s)
	require.NoError(t, err)
	require.ErrorContains(t, figure.Save("x.gif"), ".png or .svg")
	_, err = viz.Profiles(p, 2, s)
	require.ErrorContains(t, err, "not in the domain")
	_, err = viz.Diagrams(p)
	require.ErrorContains(t, err, "nothing to show")
	_, err = viz.Losses(nil)
	require.ErrorContains(t, err, "no positive loss")
	require.ErrorContains(t, viz.VTK(os.Stdout, p, s.Predict, 0, 1<<20), "at most")
}

func ExampleCSV() {
	p, s := ramp()
	_ = viz.CSV(os.Stdout, p, s.Predict, []float64{0, 1, 2, 0.5, 0, 0})
	// Output:
	// t,x,y,u
	// 0,1,2,21
	// 0.5,0,0,0.5
}

func ExampleVTK() {
	p, s := ramp()
	_ = viz.VTK(os.Stdout, p, s.Predict, 0, 2)
	// Output:
	// # vtk DataFile Version 3.0
	// t = 0
	// ASCII
	// DATASET STRUCTURED_POINTS
	// DIMENSIONS 2 2 1
	// ORIGIN 0.5 1 0
	// SPACING 1 2 1
	// POINT_DATA 4
	// SCALARS u double 1
	// LOOKUP_TABLE default
	// 10.5
	// 11.5
	// 30.5
	// 31.5
}
