package viz_test

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/viz"
)

type namedSystem []string

func (namedSystem) Flux(u []expr.Expr, _ int) []expr.Expr { return u }

func (s namedSystem) Variables(int) (variables []flux.Variable) {
	for _, name := range s {
		variables = append(variables, flux.Variable{Name: name})
	}
	return variables
}

func TestExportedNamesAreDistinctText(t *testing.T) {
	p := weakloss.Problem{
		Law: namedSystem{"a", "a", "", "x", "=1+1"}, Domain: quadrature.Box{{0, 1}, {0, 1}}, Initial: weakloss.Constant(1, 2, 3, 4, 5), Boundary: weakloss.Open(),
	}
	var table, grid strings.Builder
	require.NoError(t, viz.CSV(&table, p, p.Predictor(p.Initial), nil))
	require.Equal(t, "t,x,a,a_2,u,x_2,'=1+1\n", table.String())
	require.NoError(t, viz.VTK(&grid, p, p.Predictor(p.Initial), 0, 1))
	require.Contains(t, grid.String(), "SCALARS a_2 ")
	require.Contains(t, grid.String(), "SCALARS u ")
}

func TestFieldThatVariesInItsLastBitIsDrawn(t *testing.T) {
	data := weakloss.Jump(0.5, []float64{1}, []float64{math.Nextafter(1, 2)})
	p := weakloss.Problem{Law: flux.Burgers{}, Domain: quadrature.Box{{0, 1}, {0, 1}}, Initial: data, Boundary: weakloss.Open()}
	solution := viz.Solution{Predict: p.Predictor(data)}
	diagrams, err := viz.Diagrams(p, solution)
	require.NoError(t, err)
	profiles, err := viz.Profiles(p, 0, solution)
	require.NoError(t, err)
	require.NoError(t, viz.Beside(diagrams, profiles).Save(filepath.Join(t.TempDir(), "flat.png")))
}
