package main

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/examples/internal/cases"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/weakloss/score"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

func sod() cases.Riemann {
	return cases.Riemann{Law: flux.Euler{}, Left: []float64{1, 0, 1}, Right: []float64{0.125, 0, 0.1}, To: 1, Jump: 0.5, Time: 0.2}
}

func TestWritesScoringPointsAndPlot(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, run(t.Context(), sod(), &train.Plan{Run: train.Settings{Steps: 5}}, "out.csv", "out.svg"))
	require.FileExists(t, "out.svg")
	data, err := os.ReadFile("out.csv")
	require.NoError(t, err)
	require.True(t, bytes.HasPrefix(data, []byte("t,x,rho,u,p\n")))
	require.Equal(t, 1+score.Count, bytes.Count(data, []byte("\n")))
}

func TestBadFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("out.csv", []byte("kept"), 0o600))
	for want, spoil := range map[string]func(*cases.Riemann){
		"give 3":      func(r *cases.Riemann) { r.Left = nil },
		"rho is -1":   func(r *cases.Riemann) { r.Right[0] = -1 },
		"jump is at":  func(r *cases.Riemann) { r.Jump = math.NaN() },
		"0 to 0 in t": func(r *cases.Riemann) { r.Time = 0 },
		"waves cross": func(r *cases.Riemann) { r.Time = 1e6 },
	} {
		r := sod()
		spoil(&r)
		require.ErrorContains(t, run(t.Context(), r, nil, "out.csv", "out.png"), want)
	}
	require.ErrorContains(t, run(t.Context(), sod(), nil, filepath.Join("absent", "out.csv"), "out.png"), "directory that exists")
	kept, err := os.ReadFile("out.csv")
	require.NoError(t, err)
	require.Equal(t, "kept", string(kept))
	require.NoFileExists(t, "out.png")

	_, err = namedLaw("euler", map[string]expr.Expr{"g": expr.Const(1)})
	require.ErrorContains(t, err, `no parameter "g"`)
	_, err = namedLaw("", nil)
	require.ErrorContains(t, err, "use burgers")
}
