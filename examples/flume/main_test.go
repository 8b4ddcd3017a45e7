package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/examples/internal/table"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

func TestWritesThePointsInOrder(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("at.csv", []byte("X;T;H\n30;9,5;0,1\n2;1;\n"), 0o600))
	plan := &train.Plan{Run: train.Settings{Steps: 5}}
	require.NoError(t, run(t.Context(), plan, paths{"at.csv", "out.csv", "out.svg"}))
	require.FileExists(t, "out.svg")
	out, err := table.Read("out.csv", []string{"t", "x", "h", "u"})
	require.NoError(t, err)
	require.Equal(t, [][]float64{{9.5, 1}, {30, 2}}, [][]float64{out.Columns["t"], out.Columns["x"]})

	require.ErrorContains(t, run(t.Context(), plan, paths{"at.csv", "./at.csv", "out.svg"}), "choose another file")
	require.NoError(t, os.WriteFile("at.csv", []byte("t,x\n1,2\n41,2\n"), 0o600))
	require.ErrorContains(t, run(t.Context(), plan, paths{"at.csv", "", "out.svg"}), "line 3")
}

func TestCompareGroupsReadingsByGauge(t *testing.T) {
	p := newProblem()
	gauges, err := compare(p.Predictor(weakloss.Constant(0.5, 0)), []reading{{1, 20, 0.25}, {2, 10, 0.5}, {3, 20, 0.625}})
	require.NoError(t, err)
	require.Equal(t, "[x = 10 m: mean difference 0.0 cm x = 20 m: mean difference 18.8 cm]", fmt.Sprint(gauges))
}
