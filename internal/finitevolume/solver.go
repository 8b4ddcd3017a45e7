package finitevolume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/internal/finitevolume/grid"
	"github.com/weakentropy/weakentropy/internal/guard"
)

// MaxUpdates limits cells × steps.
const MaxUpdates = 1 << 36

// ErrWorkLimit is the error of a solver that has reached Settings.MaxWork.
var ErrWorkLimit = errors.New("the finite-volume solver needs too many steps; shorten the time span")

// Settings chooses the resolution of a solver.
type Settings struct {
	// Cells holds the number of cells along each space axis, at least 4.
	Cells []int
	// CourantFraction, if not zero, multiplies the default time step.
	CourantFraction float64
	// MaxWork, if not zero, limits [Solver.Work].
	MaxWork float64
}

// Solver advances cell averages in time. It is not safe for concurrent use.
type Solver struct {
	Time float64
	// Work counts the arithmetic operations so far.
	Work float64

	problem  *Problem
	settings Settings
	grid     *grid.Grid
	stage    *stage
	// start holds the averages at the start of a step, and partial a part of its result.
	start, partial [][]float64
	// rate is the inverse of the longest stable stage, as of the last step.
	rate         float64
	previousStep float64
	stepCount    int
	// unresolvedTime is the time for which a front has been unresolved.
	unresolvedTime float64
}

// NewSolver returns a solver at the start time.
func (p *Problem) NewSolver(settings Settings) (s *Solver, err error) {
	defer guard.Recover(&err, culprit)
	if err := p.checkUpdateCount(settings.Cells); err != nil {
		return nil, err
	}
	g, m := grid.New(p.Spec.Domain.Box, slices.Clone(settings.Cells)), p.Spec.VariableCount()
	s = &Solver{Time: g.Box[0][0], problem: p, settings: settings, grid: g, start: g.NewColumns(m), partial: g.NewColumns(m), previousStep: math.Inf(1)}
	if s.stage, err = newStage(p, g); err != nil {
		return nil, err
	}
	return s, nil
}

// checkUpdateCount applies [MaxUpdates] to the fewest steps that the wave speeds of the data allow.
func (p *Problem) checkUpdateCount(cells []int) error {
	steps, cellCount := 0.0, 1.0
	for axis, count := range cells {
		speeds, domain := p.Scales.SpeedRanges[axis], p.Spec.Domain
		steps += max(-speeds[0], speeds[1]) * domain.Length(0) / domain.Length(1+axis) * float64(count) / stagesPerStep
		cellCount *= float64(count)
	}
	if steps*cellCount > MaxUpdates {
		return fmt.Errorf("reference: the time span needs %.3g steps; use fewer cells or a shorter time", steps)
	}
	return nil
}

// IsFinished reports whether the solver is at the end time.
func (s *Solver) IsFinished() bool { return s.Time == s.grid.Box[0][1] }

// HasUnresolvedFront reports whether a source has been amplifying a front much faster than waves
// cross a cell. Such a front moves at a speed set by the grid, on neighbouring grids alike.
func (s *Solver) HasUnresolvedFront() bool { return s.unresolvedTime > 0.1*s.grid.Box.Length(0) }

// maxFrontRate is the largest growth across a resolved front, in the time of a stage.
const maxFrontRate = 0.5

// stagesPerStep is the ratio of a step to the forward Euler step of each of its ten stages.
const stagesPerStep = 6

// Advance takes one step. It shortens the step until every stage is stable and admissible.
func (s *Solver) Advance(ctx context.Context) (err error) {
	defer guard.Recover(&err, culprit)
	const safety, maxAttempts = 0.92, 40
	duration, end := s.grid.Box.Length(0), s.grid.Box[0][1]
	factor := stagesPerStep * safety * cmp.Or(s.settings.CourantFraction, 1)
	// The last limit makes the step converge with the grid where waves are slow.
	step := min(factor/s.rate, 4*s.previousStep, duration/max(4, float64(slices.Min(s.grid.Counts))/2))
	copyColumns(s.start, s.stage.conserved)
	for range maxAttempts {
		step = s.problem.Forcing.LimitStep(s.Time, step)
		next := s.Time + step
		if remaining := end - s.Time; remaining <= step {
			next = end
		} else if remaining < 2*step { // Interpolation in time needs steps of similar length.
			next = s.Time + remaining/2
		}
		if next == s.Time {
			break
		}
		rates, isAccepted, err := s.tryStep(ctx, next-s.Time)
		if err != nil {
			return err
		}
		if isAccepted {
			if source := s.stage.source; source != nil && rates.waves*duration > 1 && source.measureFrontRate(next) > maxFrontRate*rates.waves {
				s.unresolvedTime += next - s.Time
			}
			s.Time, s.rate, s.previousStep, s.stepCount = next, rates.total, step, s.stepCount+1
			return nil
		}
		if steps := duration * rates.waves / factor; steps*float64(s.grid.Size) > MaxUpdates && s.Time == s.grid.Box[0][0] && step*rates.waves < 1e30 {
			return fmt.Errorf("reference: the time span needs %.3g steps; use fewer cells or a shorter time", steps)
		}
		copyColumns(s.stage.conserved, s.start)
		if step /= 2; rates.total*step > factor/2 { // A stage was unstable, and not only inadmissible.
			step = max(step/8, min(1.8*step, factor/rates.total))
		}
	}
	return fmt.Errorf("reference: no time step keeps the solution finite and admissible at t = %g; "+
		"check that the boundary data and the sources keep it where the law is defined and hyperbolic", s.Time)
}

// tryStep runs the stages E of the method, in the form
//
//	y = E⁵(u),   u′ = u/25 + 9·y/25 + 3·E⁵(3·u/5 + 2·y/5)/5.
//
// It returns the largest rates of any stage.
func (s *Solver) tryStep(ctx context.Context, step float64) (largest rates, isAccepted bool, err error) {
	u := s.stage.conserved
	for i, start := range [...]float64{0, 1, 2, 3, 4, 2, 3, 4, 5, 6} {
		if i == 5 {
			copyColumns(s.partial, u)
			blendColumns(s.partial, s.start, 0.1)
			blendColumns(u, s.start, 0.6)
		}
		r, isAdmissible, err := s.stage.run(s.Time+start*step/stagesPerStep, step/stagesPerStep, i == 0)
		largest = rates{max(largest.waves, r.waves), max(largest.total, r.total)}
		if s.Work = s.stage.work; err == nil && s.settings.MaxWork > 0 && s.projectWork() > s.settings.MaxWork {
			err = ErrWorkLimit
		}
		if err = cmp.Or(err, ctx.Err()); err != nil || !isAdmissible {
			return largest, false, err
		}
	}
	blendColumns(u, s.partial, 0.4)
	return largest, true, nil
}

// projectWork returns a low estimate of the work up to the end time. Steps may lengthen later, so it
// extrapolates cautiously, and only after some steps.
func (s *Solver) projectWork() float64 {
	const caution, minStepCount = 0.1, 100
	if s.stepCount < minStepCount || s.Work < s.settings.MaxWork/100 {
		return s.Work
	}
	return s.Work * max(1, caution/s.grid.Box.Fraction(0, s.Time))
}

func copyColumns(dst, src [][]float64) {
	for j := range src {
		copy(dst[j], src[j])
	}
}

// blendColumns adds weight·(src − dst) to dst, which leaves equal values unchanged to the last bit.
func blendColumns(dst, src [][]float64, weight float64) {
	for j, column := range dst {
		for i, value := range src[j] {
			column[i] += weight * (value - column[i])
		}
	}
}
