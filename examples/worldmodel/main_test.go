package main

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/examples/internal/cli"
	"github.com/weakentropy/weakentropy/examples/internal/table"
	"github.com/weakentropy/weakentropy/weakloss/nn"
)

func TestMain(m *testing.M) {
	G.Use(nn.BLAS{})
	os.Exit(m.Run())
}

func trainModel(t *testing.T, law string, stepCount int) *model {
	if testing.Short() {
		t.Skip("it trains a network")
	}
	m, err := newModel(listFamilies()[law])
	require.NoError(t, err)
	require.NoError(t, m.train(t.Context(), stepCount, 1))
	return m
}

func TestTrafficBenchmark(t *testing.T) {
	meanSquare, err := trainModel(t, "traffic", 1000).scoreTraffic(t.Context(), 4)
	require.NoError(t, err)
	require.Less(t, meanSquare, 4e-5)
}

func TestCountCarsOfAFanAndAShock(t *testing.T) {
	getDensity := func(pieces []float64, x float64) float64 {
		return (countCars(pieces, 10, 4, x+1e-4) - countCars(pieces, 10, 4, x-1e-4)) / 2e-4
	}
	require.InDelta(t, 0.25, getDensity([]float64{1, 0}, 12), 1e-9)
	require.InDelta(t, 0.1, getDensity([]float64{0.1, 0.4}, 11.9), 1e-9)
	require.InDelta(t, 0.4, getDensity([]float64{0.1, 0.4}, 12.1), 1e-9)
}

func TestEulerBeatsAFirstOrderScheme(t *testing.T) {
	modelError, firstOrderError, err := trainModel(t, "euler", 1200).scoreRollouts(t.Context(), 3)
	require.NoError(t, err)
	require.Less(t, modelError, 0.6*firstOrderError)
}

func TestRegularizerHalvesTheErrorOfNoisyData(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains two networks")
	}
	_, results, err := fitBoth(t.Context(), 0.05, 800, 1)
	require.NoError(t, err)
	require.Less(t, results[1].l1, results[0].l1/2)
}

func TestRolloutOfAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	writeCells := func(format func(i int) string) {
		rows := []string{"Dam break", "X (m);H;U"}
		for i := range 10 {
			rows = append(rows, format(i))
		}
		require.NoError(t, os.WriteFile("in.csv", []byte(strings.Join(rows, "\n")), 0o600))
	}
	weights := trainModel(t, "shallow-water", 300).weights
	require.NoError(t, cli.SaveNetwork("model.json", cli.Network{Command: "worldmodel", Task: "shallow-water", Weights: weights}))
	o := options{law: "burgers", load: "model.json", initial: "in.csv", out: "out.csv", plot: "out.png", end: 1}
	writeCells(func(i int) string { return fmt.Sprintf("%d,5;%d;0", 9-i, 1+i/5) })
	require.NoError(t, run(t.Context(), o))
	out, err := table.Read("out.csv", []string{"t", "x", "h", "u"})
	require.NoError(t, err)
	require.Len(t, out.Lines, 15*10)
	require.Equal(t, []float64{0.07, 1, 0.5}, []float64{out.Columns["t"][0], out.Columns["t"][149], out.Columns["x"][140]})
	require.InDelta(t, 15, floats.Sum(out.Columns["h"][140:]), 1e-7)

	writeCells(func(i int) string { return fmt.Sprintf("%d;0.1;%g", i, 3*float64(i/5)-1.5) })
	require.NoError(t, run(t.Context(), o), "the streams leave a nearly dry bed")

	o.out = "failed.csv"
	writeCells(func(i int) string { return fmt.Sprintf("%d;%d;0", i, 1+i) })
	require.ErrorContains(t, run(t.Context(), o), "line 6: h = 4 is outside the training range [0.1, 3]")
	writeCells(func(i int) string { return fmt.Sprintf("%g;1;0", math.Sqrt(float64(i))) })
	require.ErrorContains(t, run(t.Context(), o), "the cells are unequal")
	writeCells(func(i int) string { return fmt.Sprintf("%d;%d;0", i, 1+i/5) })
	floats.Scale(1e3, weights.Layers[len(weights.Layers)-1])
	require.NoError(t, cli.SaveNetwork("model.json", cli.Network{Command: "worldmodel", Task: "shallow-water", Weights: weights}))
	require.ErrorContains(t, run(t.Context(), o), "the rollout fails at t = 0.07")
	require.NoFileExists(t, o.out)
	o.out = "in.csv"
	require.ErrorContains(t, run(t.Context(), o), "would replace in.csv")
}
