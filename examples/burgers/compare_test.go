package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/examples/internal/cases"
	"github.com/weakentropy/weakentropy/weakloss"
)

func TestEntropyTermAloneSelectsTheSolution(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains three networks")
	}
	rarefaction, err := cases.Named("rarefaction")
	require.NoError(t, err)
	opened, err := fromExpansionShock(t.Context(), rarefaction.Problem, weakloss.Settings{NoViscosity: true}, 1)
	require.NoError(t, err)
	reversed, err := weak(weakloss.Settings{Sign: entropy.Reversed})(t.Context(), experiment{Case: rarefaction}, 1)
	require.NoError(t, err)
	for expected, model := range map[float64]weakloss.Predictor{0.25: opened, 1: reversed} {
		actual, err := model([]float64{0.4, -0.1, 0.4, 0.1})
		require.NoError(t, err)
		require.InDeltaSlice(t, []float64{-expected, expected}, actual, 0.02)
	}
}
