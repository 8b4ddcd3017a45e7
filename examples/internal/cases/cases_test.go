package cases_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/examples/internal/cases"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/reference"
	"github.com/weakentropy/weakentropy/weakloss/score"
)

// The finite-volume solver shares no formula with the exact solutions, and converges to them.
func TestExactSolutions(t *testing.T) {
	heldOut, err := cases.HeldOut()
	require.NoError(t, err)
	all := []cases.Case{heldOut[0], heldOut[10], heldOut[11]}
	for _, name := range []string{"sine", "disk", "trig"} {
		c, err := cases.Named(name)
		require.NoError(t, err)
		all = append(all, c)
	}
	for i, c := range all {
		var l1 []float64
		for _, cells := range []int{32, 128} {
			solver, err := reference.Predictor(c.Problem, cells)
			require.NoError(t, err)
			errors, err := score.Errors(c.Problem, solver, c.Truth())
			require.NoError(t, err)
			l1 = append(l1, errors[0].L1)
		}
		require.Less(t, l1[1], l1[0]/2.6, "case %d", i)
	}
}

// On the first grids the finite-volume solution of the implosion is further from the exact one than its own
// uncertainty suggests.
func TestExactSolutionPassesWhereTheSolverConvergesSlowly(t *testing.T) {
	all, err := cases.ListStressCases()
	require.NoError(t, err)
	c := all[slices.IndexFunc(all, func(c cases.StressCase) bool { return c.Name == "implosion" })].Case
	report, err := weakloss.Diagnose(c.Problem, nil, 0, c.Truth())
	require.NoError(t, err)
	require.True(t, report.Trustworthy(), report)
}
