package diagnostics

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/finitevolume"
	"github.com/weakentropy/weakentropy/internal/finitevolume/grid"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/quadrature"
)

// MaxWork is the budget for the finite-volume solutions of one problem, in arithmetic operations. It counts
// work and not time, so that a verdict does not depend on the machine. Two cores need about a minute for it.
const MaxWork = 6e11

// minLevelCount is the number of grids from which the order of convergence is estimated.
const minLevelCount = 3

// Reference holds finite-volume solutions of one problem on grids that double in resolution, at
// fixed points. Each is computed when a comparison first needs it. It is not safe for concurrent use.
type Reference struct {
	// Points holds the coordinates at which solutions are compared.
	Points []float64

	problem *finitevolume.Problem
	// initial holds the initial data at the position of each point, and bed any elevation there.
	initial, bed []float64
	levels       []level
}

// level is the solution on one grid.
type level struct {
	settings finitevolume.Settings
	// states is at the points, and startStates at the start time and the positions of the first of them.
	states, startStates []float64
	hasUnresolvedFront  bool
	// work includes that of the coarser levels.
	work float64
}

// ListPoints returns count low-discrepancy points of a box.
func ListPoints(box quadrature.Box, count int) []float64 {
	sequence, points := quadrature.Kronecker(len(box)), make([]float64, 0, count*len(box))
	for i := range count {
		for axis := range box {
			points = append(points, box.At(axis, sequence(i+1, axis)))
		}
	}
	return points
}

// NewReference prepares a single problem with complete data.
func NewReference(spec *problem.Spec, points []float64) (r *Reference, err error) {
	defer guard.Recover(&err, problem.DataCulprit)
	r = &Reference{Points: points}
	if r.problem, err = finitevolume.Prepare(spec); err != nil {
		return nil, err
	}
	n, m := spec.Domain.Axes(), spec.VariableCount()
	r.bed, r.initial = r.problem.SampleBed(points), make([]float64, len(points)/n*m)
	for i, point := range slices.Collect(slices.Chunk(r.moveToStart(points), n)) {
		if err := spec.ReadInitial(r.initial[i*m:][:m], point, 0); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// CountCrossings returns how often the fastest wave of the data crosses the domain along x.
func (r *Reference) CountCrossings() float64 {
	return r.problem.Scales.ScaleDomain(r.problem.Spec.Domain).Length(0)
}

// moveToStart returns the points with the start time.
func (r *Reference) moveToStart(points []float64) []float64 {
	box, moved := r.problem.Spec.Domain.Box, slices.Clone(points)
	for i := 0; i < len(moved); i += len(box) {
		moved[i] = box[0][0]
	}
	return moved
}

// getSettings returns the grid of a level. Its cells are nearly square, within limits.
func (r *Reference) getSettings(index int) finitevolume.Settings {
	domain, dims := r.problem.Spec.Domain, r.problem.Spec.Dims()
	meanLength := math.Pow(domain.Volume()/domain.Length(0), 1/float64(dims))
	coarsest := [...]float64{1: 64, 2: 16, 3: 8}[dims]
	// A front that moves by a cell in each stage has another speed under another Courant number.
	settings := finitevolume.Settings{CourantFraction: [2]float64{1, 0.9}[index%2]}
	for axis := 1; axis <= dims; axis++ {
		count := max(4, min(4*coarsest, math.Round(coarsest*domain.Length(axis)/meanLength)))
		settings.Cells = append(settings.Cells, int(count)<<index)
	}
	return settings
}

// computeLevel computes a level, given those below it, unless that is done. It returns
// [finitevolume.ErrWorkLimit] if the levels up to it are likely to exceed maxWork.
func (r *Reference) computeLevel(ctx context.Context, index int, maxWork float64) error {
	spec, settings := r.problem.Spec, r.getSettings(index)
	growth, spent := math.Exp2(float64(spec.Domain.Axes())), 0.0
	if index > 0 {
		spent = r.levels[index-1].work
	}
	// The limit on values keeps the memory of the finest grid near that of a run at the quick effort.
	const maxValues = 3 << 19
	if index >= minLevelCount && (spent*growth > maxWork || countCells(settings.Cells)*float64(spec.VariableCount()) > maxValues) {
		return finitevolume.ErrWorkLimit
	}
	if index < len(r.levels) {
		return nil
	}
	settings.MaxWork = 2 * MaxWork / math.Pow(growth, float64(max(0, minLevelCount-1-index)))
	solver, err := r.problem.NewSolver(settings)
	if err != nil {
		return err
	}
	startPointCount := len(r.Points) / spec.Domain.Axes() / 4
	states, err := solver.Sample(ctx, slices.Concat(r.Points, r.moveToStart(r.Points[:startPointCount*spec.Domain.Axes()])))
	if err != nil {
		return err
	}
	r.levels = append(r.levels, level{settings, states[:len(r.initial)], states[len(r.initial):], solver.HasUnresolvedFront(), spent + solver.Work})
	return nil
}

func countCells(cells []int) float64 {
	size := 1.0
	for _, count := range cells {
		size *= float64(count)
	}
	return size
}

// refine visits the measures of ever finer levels, until one is sufficient or the next cannot be computed
// within maxWork. It returns an error if it has visited none, or if the context has ended.
func (r *Reference) refine(ctx context.Context, maxWork float64, isSufficient func(*measure) bool) error {
	for index := 0; ; index++ {
		if err := r.computeLevel(ctx, index, maxWork); err != nil {
			if index < minLevelCount {
				return err
			}
			return ctx.Err()
		}
		if index+1 >= minLevelCount && isSufficient(r.newMeasure(index)) {
			return nil
		}
	}
}

// EstimateError compares primitive states at the points with the finite-volume solution, on which they may depend.
// It refines that only until the verdict against the tolerance is certain.
func (r *Reference) EstimateError(ctx context.Context, getStates func(reference []float64) []float64, tolerance, maxWork float64) (Estimate, error) {
	estimate := Estimate{Error: math.Inf(1)}
	err := r.refine(ctx, maxWork, func(m *measure) bool {
		previous, states := estimate.GetBound(), getStates(m.level.states)
		var lowerBound float64
		estimate, lowerBound = m.estimate(states)
		// A bound that has nearly stopped falling will not reach the tolerance. One so near it that further
		// refinement would hardly decide counts as above it.
		bound := estimate.GetBound()
		hasSettled := estimate.Uncertainty < estimate.Error/2 && bound-2*math.Abs(previous-bound) > tolerance
		isLikelyWrong := estimate.Error > max(tolerance, 1.25*estimate.Uncertainty) && !m.isApproaching(states, getStates(m.coarser.states), estimate.Variable)
		return bound <= tolerance || lowerBound > 1.25*tolerance || isLikelyWrong || hasSettled || slices.Max(m.uncertainties) < tolerance/8
	})
	return estimate, err
}

// sufficientUncertainty is the fraction of the tolerance at which a level can serve as a solution.
const sufficientUncertainty = 0.8

// IsWrongBefore reports whether the error of a solution up to a time is certainly above the tolerance.
// It calls predict on the points up to that time.
func (r *Reference) IsWrongBefore(ctx context.Context, end float64, predict func([]float64) ([]float64, error), tolerance float64) (isWrong bool, err error) {
	n, width := r.problem.Spec.Domain.Axes(), r.problem.Spec.VariableCount()
	var points []float64
	var indices []int
	for i := range len(r.Points) / n {
		if r.Points[i*n] <= end {
			points, indices = append(points, r.Points[i*n:][:n]...), append(indices, i)
		}
	}
	early, err := predict(points)
	if err != nil {
		return false, err
	}
	err = r.refine(ctx, MaxWork, func(m *measure) bool {
		states := slices.Clone(m.level.states)
		for k, i := range indices {
			copy(states[i*width:], early[k*width:][:width])
		}
		distances := m.measureDistances(states, m.level.states)
		floats.Scale(float64(len(r.Points))/float64(len(points)), distances)
		isWrong = slices.Max(floats.SubTo(make([]float64, width), distances, m.uncertainties)) > tolerance
		return isWrong || slices.Max(m.uncertainties) <= sufficientUncertainty*tolerance
	})
	return isWrong, err
}

// Tabulate returns a table of the solution whose uncertainty is sufficient, or as small as
// [MaxWork] allows.
func (r *Reference) Tabulate(ctx context.Context, tolerance float64) (*grid.Table[float32], error) {
	var m *measure
	err := r.refine(ctx, MaxWork, func(next *measure) bool {
		if m == nil || slices.Max(next.uncertainties) <= slices.Max(m.uncertainties) {
			m = next
		}
		return slices.Max(m.uncertainties) <= sufficientUncertainty*tolerance
	})
	if err != nil {
		return nil, err
	}
	settings := m.level.settings
	settings.MaxWork = 0 // The same steps have been taken once.
	solver, err := r.problem.NewSolver(settings)
	if err != nil {
		return nil, err
	}
	const maxValueCount = 1 << 25
	table, err := solver.Tabulate(ctx, maxValueCount)
	if err != nil {
		return nil, err
	}
	// Keep no more frames than the tolerance needs.
	allowance := min(tolerance/4, (tolerance-slices.Max(m.uncertainties))/2)
	for thinned := table.Thin(); thinned != nil; thinned = table.Thin() {
		if slices.Max(m.measureDistances(thinned.Predict(r.Points), m.level.states)) > allowance {
			break
		}
		table = thinned
	}
	return table, nil
}
