// Package engine evaluates a loss and its gradient from plain data. It knows neither
// physics nor Gorgonia. A forward pass has five stages, all in float64:
//
//  1. A [Gather] selects the rows of the prediction that each point reads.
//  2. A tape takes those values to the fields and the misfit of the point.
//  3. A linear operator takes the fields to residuals.
//  4. A tape takes the residuals to penalties.
//  5. Penalties and misfits are summed, block by block in a fixed order.
//
// The backward pass runs the transposes.
package engine

import (
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/operator"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// Term numbers the terms of a loss.
type Term int

// The terms. The first two are penalties of residuals, and the others are misfits.
const (
	Weak Term = iota
	Entropy
	Initial
	Boundary
	Data
	TermCount
)

// ReservedPrefix starts the names of the parameters that are not the user's.
const ReservedPrefix = "weakloss."

// Adjoint returns the parameter that holds the derivative of the cost by the term.
func (t Term) Adjoint() expr.Expr { return expr.Param(t.getAdjointName(), 0) }

func (t Term) getAdjointName() string {
	return [...]string{
		ReservedPrefix + "weak", ReservedPrefix + "entropy", ReservedPrefix + "initial", ReservedPrefix + "boundary", ReservedPrefix + "data",
	}[t]
}

// Plan is the arithmetic of a loss. It does not depend on the points.
type Plan struct {
	// A prediction is ArrayCount arrays with ColumnCount columns each.
	ArrayCount, ColumnCount int
	// Each point has ChannelCount fields of RowCount rows. The first ColumnCount rows
	// belong to the weak term, and the others to the entropy term.
	ChannelCount, RowCount int
	// MultiplierCount is the number of rows that have multipliers: the weak rows, or none.
	MultiplierCount int
	Regions         []Region
	Penalties       []Penalty
	// Params lists the parameters by which the loss is differentiated.
	Params []expr.Expr
	Check  Check
}

// Region is the integrand of a range of points. The inputs of its tapes start with the
// columns of each gather, followed by the region's data.
type Region struct {
	// Forward also takes the coefficients. It gives the rows of each of the Channels, and
	// then the misfit, which adds to Term.
	Forward  *tape.Program
	Channels []int
	Term     Term
	// Backward takes the inputs of Forward and the adjoints of the fields. It gives the
	// adjoints of the gathered columns, and then those of the parameters.
	Backward *tape.Program
	// Coefficients is nil if the region has none.
	Coefficients *Coefficients
}

// Coefficients are columns that are computed outside the tapes, and that the gradient
// holds fixed. They persist from one run to the next while the points stay.
type Coefficients struct {
	// Arguments gives the ArgumentCount columns from which Count coefficients are computed.
	Arguments            *tape.Program
	ArgumentCount, Count int
	// NewTable returns the columns for some points: the coefficients, then any further state.
	NewTable  func(pointCount int) [][]float64
	NewSolver func() Solver
}

// Solver computes coefficients. It need not be safe for concurrent use.
type Solver interface {
	Setter
	// Renew updates a table for the arguments, and reports whether it has changed.
	Renew(table, arguments [][]float64) bool
}

// RowRange is the rows from Lo up to Hi.
type RowRange struct{ Lo, Hi int }

// Len returns the number of rows.
func (r RowRange) Len() int { return r.Hi - r.Lo }

// Penalty acts on the residuals of some rows under one operator.
type Penalty struct {
	Rows RowRange
	// Program takes the residual of each row, the weight, the entropy weight and the size of a test
	// function, and the multiplier of each weak row. It gives the [PenaltySums], the residuals' adjoints
	// and the next multipliers. The first penalty has all weak rows.
	Program *tape.Program
}

// PenaltySums holds the weak term, the entropy term, and the multipliers' part of the weak term.
type PenaltySums [3]float64

// Sums holds each term summed over the cases, and last the multipliers' part of the weak term.
type Sums [TermCount + 1]float64

// AddPenalties adds the outputs of a penalty.
func (s *Sums) AddPenalties(p PenaltySums) {
	s[Weak], s[Entropy], s[TermCount] = s[Weak]+p[0], s[Entropy]+p[1], s[TermCount]+p[2]
}

// Check tests a prediction.
type Check struct {
	// Program takes a row of the first array to as many values. They must be finite, and
	// those marked in NonNegative must not be negative.
	Program     *tape.Program
	NonNegative []bool
	// Always runs the check in every pass, and not only to locate a loss that is not finite.
	Always bool
}

// Input is all that changes with the points. An evaluator recognises new points by a new
// address; the data of the regions may change in place.
type Input struct {
	// PointCount is the number of points that have fields.
	PointCount int
	// Regions and Operators hold one element for each region and each penalty of the plan.
	Regions   []RegionInput
	Operators []*operator.Operator
	// Weights holds the factor of each term in the total.
	Weights [TermCount]float64
	// Uniforms holds the values of the reserved parameters.
	Uniforms []Uniform
}

// Uniform is the value of a parameter.
type Uniform struct {
	Name  string
	Value float64
}

// RegionInput is the points from Lo up to Hi. The first region must read the first rows of
// the prediction, through one identity gather.
type RegionInput struct {
	Lo, Hi  int
	Gathers []Gather
	// Data holds the data columns of each case.
	Data [][][]float64
}

// Len returns the number of points.
func (r *RegionInput) Len() int { return r.Hi - r.Lo }
