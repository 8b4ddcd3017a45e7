package engine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/array"
)

// Layout arranges the residuals of one term as an array (cases, TestCount, rows). Test
// functions beyond those of the operator are rows of zeros.
type Layout struct {
	Term      Term
	TestCount int
}

// GetRows returns the rows of the weak or the entropy term.
func (p *Plan) GetRows(term Term) RowRange {
	if term == Weak {
		return RowRange{0, p.ColumnCount}
	}
	return RowRange{p.ColumnCount, p.RowCount}
}

// FindPenalty returns the index of the penalty that acts on a row.
func (p *Plan) FindPenalty(row int) int {
	return slices.IndexFunc(p.Penalties, func(penalty Penalty) bool { return row < penalty.Rows.Hi })
}

// computeFactors returns the root of each test function's weight in a term, for a row. Those of
// the entropy term are negated, which gives the dissipation.
func (e *Evaluator) computeFactors(term Term, row int) []float64 {
	op := e.State.Input.Operators[e.State.Plan.FindPenalty(row)]
	factors, sign := slices.Clone(op.Weights), 1.0
	if term == Entropy {
		factors, sign = slices.Clone(op.EntropyWeights), -1
	}
	for test, weight := range factors {
		factors[test] = sign * math.Sqrt(weight)
	}
	return factors
}

// ReadResiduals stores the weighted residuals of the last forward pass in dst.
func (e *Evaluator) ReadResiduals(dst array.Array, layout Layout) error {
	dst.Clear(0, dst.Len())
	rows := e.State.Plan.GetRows(layout.Term)
	for row := rows.Lo; row < rows.Hi; row++ {
		factors := e.computeFactors(layout.Term, row)
		residuals := make([]float64, len(factors))
		for c := range e.State.Params {
			if err := e.Executor.ReadResiduals(residuals, c, row); err != nil {
				return err
			}
			floats.Mul(residuals, factors)
			dst.Write(residuals, c*layout.TestCount*rows.Len()+row-rows.Lo, rows.Len())
		}
	}
	return nil
}

// BackwardResiduals is [Evaluator.Backward] for the result of [Evaluator.ReadResiduals].
func (e *Evaluator) BackwardResiduals(gradients []array.Array, adjoints array.Array, layout Layout) (paramGradients [][]float64, err error) {
	e.hasResidualAdjoints = false
	rows := e.State.Plan.GetRows(layout.Term)
	for row := range e.State.Plan.RowCount {
		factors := e.computeFactors(layout.Term, row)
		column := make([]float64, len(factors))
		for c := range e.State.Params {
			if rows.Lo <= row && row < rows.Hi {
				adjoints.Read(column, c*layout.TestCount*rows.Len()+row-rows.Lo, rows.Len())
				floats.Mul(column, factors)
			}
			if err := e.Executor.WriteResidualAdjoints(column, c, row); err != nil {
				return nil, err
			}
		}
	}
	return e.Executor.PullBack(gradients, [TermCount]float64{})
}
