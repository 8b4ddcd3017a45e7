package engine_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/operator"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// newToyLoss returns a loss of a prediction u of four rows, with one test function:
//
//	weak = R² + λ·R,   next λ = λ + R,   R = k·(u₀ + 2·u₁),   data = Σ (gathered u)².
func newToyLoss(t *testing.T, gather engine.Gather) (*engine.Evaluator, *engine.Input) {
	var compiler tape.Compiler
	u, adjoint, params := tape.Vars(1), tape.Vars(1), []expr.Expr{expr.Param("k", 3)}
	field, misfit, r := u[0].Mul(params[0]), u[0].Sq(), tape.Vars(5)
	plan := &engine.Plan{
		ArrayCount: 1, ColumnCount: 1, MultiplierCount: 1, ChannelCount: 1, RowCount: 1, Params: params,
		Regions: []engine.Region{{
			Forward: compiler.Program(u, []expr.Expr{field, expr.Const(0)}), Channels: []int{0},
			Backward: compiler.Program(slices.Concat(u, adjoint), expr.Pullback([]expr.Expr{field}, adjoint, slices.Concat(u, params))),
		}, {
			Forward: compiler.Program(u, []expr.Expr{misfit}), Term: engine.Data,
			Backward: compiler.Program(u, expr.Pullback([]expr.Expr{misfit}, []expr.Expr{engine.Data.Adjoint()}, slices.Concat(u, params))),
		}},
		Penalties: []engine.Penalty{{
			Rows: engine.RowRange{Hi: 1}, Program: compiler.Program(r, []expr.Expr{
				r[0].Sq(), expr.Const(0), r[0].Mul(r[4]), r[0].Scale(2).Add(r[4]).Mul(engine.Weak.Adjoint()), r[4].Add(r[0]),
			}),
		}},
		Check: engine.Check{Program: compiler.Program(u, u), NonNegative: []bool{true}, Always: true},
	}
	require.NoError(t, compiler.Err)
	one, noData := []float64{1}, make([][][]float64, 1)
	matrix := &operator.Sparse{Entries: [][]kernel.Entry{{{From: 0, Weight: 1}, {From: 1, Weight: 2}}}}
	return engine.NewEvaluator(engine.NewState(plan, 1, 4)), &engine.Input{
		PointCount: 2, Weights: [engine.TermCount]float64{engine.Weak: 1, engine.Data: 10},
		Regions:   []engine.RegionInput{{Hi: 2, Gathers: []engine.Gather{{}}, Data: noData}, {Lo: 2, Hi: 4, Gathers: []engine.Gather{gather}, Data: noData}},
		Operators: []*operator.Operator{{Matrix: matrix, Weights: one, EntropyWeights: one, Sizes: one}},
	}
}

// For u = (1, 2, 3, 4), R is 15, and the weak term has the gradient (90, 180, 0, 0).
func TestValuesAndGradientsThroughEachGather(t *testing.T) {
	for _, c := range []struct {
		gather   engine.Gather
		misfit   float64
		gradient []float64
	}{
		{engine.Gather{FirstRow: 2}, 25, []float64{90, 180, 60, 80}},
		{engine.SelectRows([]int32{1, 1}), 8, []float64{90, 260, 0, 0}},
		{engine.Gather{Width: 2, Rows: []int32{0, 2, 2, 3}, Weights: []float64{0.5, 0.5, -1, 2}}, 29, []float64{110, 180, -80, 200}},
	} {
		e, input := newToyLoss(t, c.gather)
		require.NoError(t, e.Forward(input, []array.Array{array.Wrap([]float32{1, 2, 3, 4})}))
		require.Equal(t, engine.Values{engine.Weak: 225, engine.Data: c.misfit, engine.TermCount: 225 + 10*c.misfit}, e.Values)
		gradient := []float64{7, 7, 7, 7}
		paramGradients, err := e.Backward([]array.Array{array.Wrap(gradient)}, engine.Values{engine.TermCount: 1})
		require.NoError(t, err)
		require.Equal(t, [][]float64{{150}}, paramGradients)
		require.Equal(t, c.gradient, gradient)
	}
}

func TestMultipliersChangeTheGradientAndKeepTheFirstValue(t *testing.T) {
	e, input := newToyLoss(t, engine.Gather{FirstRow: 2})
	getWeakTerm := func(u0 float64) float64 {
		require.NoError(t, e.Forward(input, []array.Array{array.Wrap([]float64{u0, 2, 0, 0})}))
		return e.Values[engine.Weak]
	}
	getWeakTerm(1)
	e.UpdateMultipliers()
	e.UpdateMultipliers()
	require.Equal(t, [][]float64{{15}}, e.GetMultipliers(input))
	require.InDelta(t, 12*12, getWeakTerm(0), 0)
	require.InDelta(t, 18*18+15*(18-12), getWeakTerm(2), 0)
	gradient := make([]float64, 4)
	_, err := e.Backward([]array.Array{array.Wrap(gradient)}, engine.Values{engine.Weak: 1})
	require.NoError(t, err)
	require.Equal(t, []float64{3 * (2*18 + 15), 6 * (2*18 + 15), 0, 0}, gradient)
}

func TestFailedCheckLocatesThePoint(t *testing.T) {
	e, input := newToyLoss(t, engine.Gather{FirstRow: 2})
	require.Equal(t, &engine.PointError{Point: 3, Value: -4}, e.Forward(input, []array.Array{array.Wrap([]float64{1, 2, 3, -4})}))
	require.False(t, e.HasRunOn(input))
}
