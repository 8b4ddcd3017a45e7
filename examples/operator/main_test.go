package main

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/examples/internal/table"
	"github.com/weakentropy/weakentropy/flux/exact"
)

func TestSolveAgreesWithTheBreakingSine(t *testing.T) {
	sine := profile{getIntegral: func(x float64) float64 { return math.Cos(math.Pi*x) / math.Pi }}
	for _, point := range [][]float64{{0.1, 0.3}, {0.6, -0.05}, {0.6, 0.99}} {
		actual, _ := sine.solve(point)
		expected := make([]float64, 1)
		exact.Sine()(expected, point)
		require.InDeltaSlice(t, expected, actual, 1e-5)
	}
}

func TestSavedOperatorPredictsFromAFile(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains a network")
	}
	t.Chdir(t.TempDir())
	rows := []string{"x,u"}
	for i := range 40 { // The period is 4, with a fan from x = 0 and a shock from x = 2.
		rows = append(rows, fmt.Sprintf("%.2f,%d", (float64(i)+0.5)/10, 1-i/20))
	}
	require.NoError(t, os.WriteFile("initial.csv", []byte(strings.Join(rows, "\n")), 0o600))
	require.NoError(t, os.WriteFile("at.csv", []byte("t,x\n1,2.4\n1,0.25\n0,3\n1.2,2.7\n1,4.75\n"), 0o600))
	o := options{family: "mixed", save: "network.json", initial: "initial.csv", at: "at.csv", out: "first.csv", plot: "out.png", stepCount: 600}
	require.NoError(t, run(t.Context(), o))
	o.save, o.load, o.out = "", o.save, "second.csv"
	require.NoError(t, run(t.Context(), o))
	first, err := table.Read("first.csv", []string{"t", "x", "u"})
	require.NoError(t, err)
	second, err := table.Read("second.csv", []string{"t", "x", "u"})
	require.NoError(t, err)
	require.Equal(t, first, second)
	require.Equal(t, []float64{2.4, 0.25, 3, 2.7, 4.75}, second.Columns["x"])
	require.InDeltaSlice(t, []float64{1, 0.25, 0, 0, 0.75}, second.Columns["u"], 0.03)

	require.NoError(t, os.WriteFile("at.csv", []byte("t,x\n1.3,2\n"), 0o600))
	require.ErrorContains(t, run(t.Context(), o), "line 2: t = 1.3 is outside the training range")
	require.NoError(t, os.WriteFile("at.csv", []byte("t,x\n1,2\n"), 0o600))
	o.load = "first.csv"
	require.ErrorContains(t, run(t.Context(), o), "holds no whole network")
}
