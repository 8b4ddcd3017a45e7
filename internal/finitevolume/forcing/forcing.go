// Package forcing tabulates all that drives a problem in time: the means of the data over each face, and
// the factors of the source that depend on the time alone. It lets a solver see events that are shorter
// than its steps.
package forcing

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/scaling"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Table holds the signals that vary.
type Table struct {
	spec           *problem.Spec
	scales         *scaling.Scales
	start, spacing float64
	signals        []signal
}

// signal is the values of one quantity at equally spaced times.
type signal struct {
	values []float64
	// extent is the range of the values.
	extent float64
	// The signal changes the primitive variable of this index by unit times its own change. The
	// unit is zero for a factor of the source.
	variable int
	unit     float64
}

// Tabulate reads the boundary data of a single problem, and evaluates factors, which are formulas of the variable time.
func Tabulate(spec *problem.Spec, scales *scaling.Scales, time expr.Expr, factors []expr.Expr) (*Table, error) {
	box := spec.Domain.Box
	intervalCount := 1 << 15
	if spec.Dims() > 1 {
		intervalCount = 1 << 11
	}
	f := &Table{spec: spec, scales: scales, start: box[0][0], spacing: box.Length(0) / float64(intervalCount)}
	times := floats.Span(make([]float64, intervalCount+1), box[0][0], box[0][1])
	for id, face := range spec.Faces {
		if face.Traits.ValueCount == 0 {
			continue
		}
		columns, err := tabulateFace(spec, boundary.Face(id), times)
		if err != nil {
			return nil, err
		}
		m := spec.VariableCount()
		for j, column := range columns {
			unit := 1.0
			if j >= m { // A flux.
				unit = scales.PrimitiveRange[j-m] / scales.Range[j-m] / scales.Speed
			}
			f.addSignal(column, j%m, unit)
		}
	}
	if len(factors) > 0 {
		program, err := tape.Compile([]expr.Expr{time}, factors)
		if err != nil {
			return nil, fmt.Errorf("reference: %w", err)
		}
		columns := tape.Columns(len(factors), len(times))
		program.Machine().Run(len(times), columns, [][]float64{times})
		for _, column := range columns {
			f.addSignal(column, 0, 0)
		}
	}
	return f, nil
}

// tabulateFace returns the means over a face of the exterior state and of any flux difference.
func tabulateFace(spec *problem.Spec, id boundary.Face, times []float64) (columns [][]float64, err error) {
	readExterior, err := spec.NewExteriorReader(id, nil)
	if err != nil {
		return nil, err
	}
	box, m, probeCount := spec.Domain.Box, spec.VariableCount(), 1
	if spec.Dims() > 1 {
		probeCount = 16
	}
	columns = tape.Columns(2*m, len(times))
	sequence, point := quadrature.Kronecker(spec.Dims()), make([]float64, len(box))
	for probe := range probeCount {
		for i, time := range times {
			for axis := 1; axis < len(box); axis++ {
				point[axis] = box.At(axis, sequence(probe, axis-1))
			}
			point[0], point[id.Axis()] = time, box[id.Axis()][id.Side()]
			state, fluxDifference, err := readExterior(point, 0)
			if err != nil {
				return nil, err
			}
			for j, value := range state {
				columns[j][i] += value / float64(probeCount)
			}
			for j, value := range fluxDifference {
				columns[m+j][i] += value / float64(probeCount)
			}
		}
	}
	return columns, nil
}

// addSignal keeps values that vary by more than rounding.
func (f *Table) addSignal(values []float64, variable int, unit float64) {
	if extent := floats.Max(values) - floats.Min(values); extent > 1e-9*floats.Norm(values, math.Inf(1)) && guard.Finite(extent) {
		f.signals = append(f.signals, signal{slices.Clone(values), extent, variable, unit})
	}
}

// LimitStep halves a step until every signal is nearly linear over it, or the table is too coarse to tell.
func (f *Table) LimitStep(time, step float64) float64 {
	const maxDeviation = 0.1 // Of a signal's range.
	isCurved := func(s signal) bool {
		last := len(s.values) - 1
		lo, hi := min(last, int((time-f.start)/f.spacing)), min(last, int((time+step-f.start)/f.spacing)+1)
		for i := lo + 1; i < hi; i++ {
			chord := s.values[lo] + (s.values[hi]-s.values[lo])*float64(i-lo)/float64(hi-lo)
			if math.Abs(s.values[i]-chord) > maxDeviation*s.extent {
				return true
			}
		}
		return false
	}
	for step > 2*f.spacing && slices.ContainsFunc(f.signals, isCurved) {
		step /= 2
	}
	return step
}

// MeasureUnresolvedInflow returns, for each primitive variable, the mean size of the part of the
// boundary data that varies too fast for a grid with the given cells. Any such grid damps that
// part at once, so a comparison of grids does not reveal it.
func (f *Table) MeasureUnresolvedInflow(cells []int) []float64 {
	sizes, width := make([]float64, f.spec.VariableCount()), 0.0
	for axis, count := range cells {
		width = max(width, f.spec.Domain.Length(axis+1)/float64(count))
	}
	radius := int(min(width/f.scales.Speed/f.spacing, float64(1<<20)))
	reach := min(1, f.scales.Speed*f.spec.Domain.Length(0)/f.scales.Length)
	for _, s := range f.signals {
		sums, total := floats.CumSum(make([]float64, len(s.values)), s.values), 0.0
		mean := func(i, radius int) float64 { return (sums[i+radius] - sums[i-radius-1]) / float64(2*radius+1) }
		for i := radius + 1; i < len(sums)-radius; i++ {
			// This combination of two moving averages reproduces a parabola.
			total += math.Abs(s.values[i] - (4*mean(i, radius/2)-mean(i, radius))/3)
		}
		sizes[s.variable] = max(sizes[s.variable], s.unit*reach*total/float64(len(sums)))
	}
	return sizes
}
