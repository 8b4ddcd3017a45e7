package weakform_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/internal/weakform"
)

func newForm(t *testing.T, d problem.Definition) *weakform.Form {
	spec, _, scales := testutil.Scale(t, d)
	form, err := weakform.New(spec, scales, weakform.Settings{})
	require.NoError(t, err)
	return form
}

// evaluateInterior returns the fields of the interior for a conserved state and any coefficients of the source.
func evaluateInterior(t *testing.T, form *weakform.Form, inputs ...float64) []float64 {
	plan, err := form.Assemble(weakform.Prediction{}, nil)
	require.NoError(t, err)
	outputs := make([]float64, plan.ChannelCount*plan.RowCount+1)
	plan.Regions[0].Forward.Machine().Eval(outputs, inputs)
	return outputs[:len(outputs)-1]
}

// For Burgers' equation with the source t·x, the fields are (u, η), (u²/2, q) and (s, η′·s).
func TestInteriorFields(t *testing.T) {
	d := testutil.Riemann(flux.Burgers{}, []float64{1}, []float64{-1})
	// The speed is 1, the range 2, and the entropy's size 4.
	require.InDeltaSlice(t, []float64{1.5, 4.5 / 4, 2.25, 9.0 / 4}, evaluateInterior(t, newForm(t, d), 3), 1e-12)

	d.Sources = []flux.Source{func(_, p []expr.Expr) []expr.Expr { return []expr.Expr{p[0].Mul(p[1])} }}
	plain := newForm(t, d).Plain(entropy.Square{Law: d.Law})
	require.InDeltaSlice(t, []float64{3, 4.5, 4.5, 9, 10, 30}, evaluateInterior(t, plain, 3, 10), 1e-12)
}

func TestOnlyFluxesWithAnInflectionGetKruzhkovLevels(t *testing.T) {
	for law, levelCount := range map[flux.Law]int{flux.Burgers{}: 0, flux.Traffic{}: 0, flux.BuckleyLeverett{}: 3} {
		require.Len(t, newForm(t, testutil.Riemann(law, []float64{1}, []float64{0})).LevelNames, levelCount, "%T", law)
	}
}
