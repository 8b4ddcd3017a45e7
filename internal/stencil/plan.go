// Package stencil is the executor of a loss on cell averages. Like package engine it knows neither physics nor Gorgonia.
//
// A variable is a column over some levels of some cases. Each level is padded with ghost cells, so a neighbour in space
// or time is the same column, shifted by a stride. A forward pass runs a list of stages on the columns, applies the
// test functions and sums the penalties. The backward pass runs the transposes in reverse.
package stencil

import (
	"slices"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/cellgrid"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// Column is the index of a column.
type Column int

// Shift is a distance along an axis, in levels for axis 0 and otherwise in cells.
type Shift struct{ Axis, Distance int }

// The first two regions of an input hold data for the cells. Each further one belongs to a [Patch].
const (
	// CellRegion has a column for each of Plan.Data, over all steps or over one level.
	CellRegion = iota
	// StartRegion has a column for each of Plan.Values, over one level. It is read if no array holds the first level.
	StartRegion
)

// Plan is the arithmetic of a loss. The engine's plan has its penalty, its parameters and the regions of its patches.
type Plan struct {
	Grid        *cellgrid.Grid
	ColumnCount int
	// Values receives the prediction, and Data the columns of [CellRegion].
	Values, Data []Column
	Stages       []Stage
	// Conserved holds the conserved variables of each level, and Residuals each row's residual in each step.
	Conserved, Residuals []Column
	// Courant takes Conserved and Data to the Courant number of a cell.
	Courant *tape.Program
}

// NewColumns returns count further columns.
func (p *Plan) NewColumns(count int) (columns []Column) {
	for range count {
		columns, p.ColumnCount = append(columns, Column(p.ColumnCount)), p.ColumnCount+1
	}
	return columns
}

// Stage is a [*Pass], a [*Ghosts] or a [*Patch].
type Stage interface {
	forward(w *worker, c *chunk)
	backward(w *worker, c *chunk)
}

// Span selects the levels on which a pass runs.
type Span int

// The spans. Steps is all levels but the last, each of which stands for the step that follows it.
const (
	Steps Span = iota
	GivenLevel
	PredictedLevels
)

// Pass evaluates formulas on all cells. It is built by reading columns, which gives variables, and writing
// formulas of those to other columns.
type Pass struct {
	Span Span

	reads                    []read
	data, writes             []Column
	variables, dataVariables []expr.Expr
	// Formulas holds the formula of each written column, until the pass is compiled.
	Formulas                        []expr.Expr
	forwardProgram, backwardProgram *tape.Program
}

type read struct {
	column Column
	shift  Shift
}

// Read returns the values of columns at a shift from the current cell.
func (p *Pass) Read(shift Shift, columns ...Column) []expr.Expr {
	variables := tape.Vars(len(columns))
	for _, column := range columns {
		p.reads = append(p.reads, read{column, shift})
	}
	p.variables = append(p.variables, variables...)
	return variables
}

// ReadData returns the values of columns by which the loss is not differentiated.
func (p *Pass) ReadData(columns ...Column) []expr.Expr {
	variables := tape.Vars(len(columns))
	p.data, p.dataVariables = append(p.data, columns...), append(p.dataVariables, variables...)
	return variables
}

// Write sets columns, which the pass must not read, to formulas.
func (p *Pass) Write(columns []Column, formulas ...expr.Expr) {
	p.writes, p.Formulas = append(p.writes, columns...), append(p.Formulas, formulas...)
}

// Compile ends the building of a pass.
func (p *Pass) Compile(compiler *tape.Compiler, params []expr.Expr) {
	inputs, adjoints := slices.Concat(p.variables, p.dataVariables), tape.Vars(len(p.Formulas))
	p.forwardProgram = compiler.Program(inputs, p.Formulas)
	p.backwardProgram = compiler.Program(slices.Concat(inputs, adjoints), expr.Pullback(p.Formulas, adjoints, slices.Concat(p.variables, params)))
	p.variables, p.dataVariables, p.Formulas = nil, nil, nil
}

// Ghosts continues columns beyond a face: periodically, as a mirror image or with the value of the last cell.
type Ghosts struct {
	Face    boundary.Face
	Traits  boundary.Traits
	Columns []Column
	// A ghost is Factors[j]·value + Offsets[j] for column j.
	Factors, Offsets []float64
}

// Patch evaluates a region of the engine's plan at some points of each step. The region's gather holds rows of the
// grid, and is sorted by the level of each point's first row.
type Patch struct {
	Region int
	Reads  []Column
	// Writes receives the region's fields, at a shift from the first row of each point.
	Writes []Column
	Shift  Shift
}

// Prediction says where the levels of a prediction are.
type Prediction struct {
	CaseCount int
	// Start locates the conserved variables at the start. It is nil if they are data, or are predicted.
	Start *cellgrid.View
	// Levels locates each predicted level.
	Levels []cellgrid.View
	// TrustsStart says that the first level is no output of a model, so that its Courant number must be within the limit.
	TrustsStart bool
}

// getRegion returns the program and the points of a patch.
func (p *Patch) getRegion(s *engine.State) (*engine.Region, *engine.RegionInput) {
	return &s.Plan.Regions[p.Region], &s.Input.Regions[p.Region]
}
