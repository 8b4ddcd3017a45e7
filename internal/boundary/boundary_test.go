package boundary_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/formula"
)

func evaluate(formulas []expr.Expr) (values []float64) {
	for _, formula := range formulas {
		values = append(values, formula.Value())
	}
	return values
}

func newTrace(t *testing.T, law flux.Law, face boundary.Face, state, values []float64) boundary.Trace {
	compiled, err := flux.Compile(law, 2)
	require.NoError(t, err)
	u := expr.Consts(state...)
	return boundary.Trace{Law: compiled, Face: face, State: u, Flux: law.Flux(u, face.Axis()-1), Values: expr.Consts(values...)}
}

// The interior state has h = 2 and the velocity (3, −1).
func TestExteriorStates(t *testing.T) {
	for _, c := range []struct {
		condition        boundary.Condition
		values, expected []float64
	}{
		{boundary.Given{}, []float64{4, 1, 2}, []float64{4, 4, 8}},
		{boundary.Partial{Names: []string{"h"}}, []float64{4}, []float64{4, 12, -4}},
		{boundary.Partial{Names: []string{"hv", "h"}}, []float64{7, 4}, []float64{4, 12, 7}},
		{boundary.Wall{}, nil, []float64{2, 6, 2}},
		{boundary.Open{}, nil, []float64{2, 6, -2}},
	} {
		trace := newTrace(t, flux.ShallowWater{}, boundary.NewFace(2, 1), []float64{2, 6, -2}, c.values)
		require.Equal(t, c.expected, evaluate(c.condition.ComputeExterior(trace)), "%+v", c.condition)
	}
}

func TestNumericalFluxes(t *testing.T) {
	lower, upper := boundary.NewFace(1, 0), boundary.NewFace(1, 1)
	for name, c := range map[string]struct {
		condition               boundary.Condition
		law                     flux.Law
		face                    boundary.Face
		state, values, expected []float64
	}{
		"inflow":          {boundary.Given{}, flux.Burgers{}, lower, []float64{1}, []float64{2}, []float64{2}},
		"outflow":         {boundary.Given{}, flux.Burgers{}, upper, []float64{1}, []float64{2}, []float64{0.5}},
		"sonic point":     {boundary.Given{}, flux.Burgers{}, upper, []float64{-1}, []float64{1}, []float64{0}},
		"entering shock":  {boundary.Given{}, flux.Burgers{}, upper, []float64{1}, []float64{-3}, []float64{4.5}},
		"scalar wall":     {boundary.Wall{}, flux.Burgers{}, upper, []float64{1}, nil, []float64{0}},
		"wall":            {boundary.Wall{}, flux.ShallowWater{Gravity: expr.Const(1)}, upper, []float64{2, 0, 5}, nil, []float64{0, 2, 0}},
		"prescribed flux": {boundary.PrescribedFlux{}, flux.Burgers{}, upper, []float64{1}, []float64{7}, []float64{7}},
		"unknown":         {boundary.Unknown{}, flux.Burgers{}, upper, []float64{3}, nil, []float64{4.5}},
	} {
		actual, err := boundary.NumericalFlux(c.condition, newTrace(t, c.law, c.face, c.state, c.values), boundary.Units{})
		require.NoError(t, err)
		if actual.Riemann != nil {
			table := actual.Riemann.NewTable(1)
			actual.Riemann.NewRenewer().Renew(table, slices.Collect(slices.Chunk(evaluate(actual.States), 1)))
			actual.Value = formula.Substitute(actual.Value, actual.Coefficients, expr.Consts(table[0]...))
		}
		require.InDeltaSlice(t, c.expected, evaluate(actual.Value), 1e-15, name)
	}
}
