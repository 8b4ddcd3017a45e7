package finitevolume

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/finitevolume/grid"
	"github.com/weakentropy/weakentropy/internal/parallel"
	"github.com/weakentropy/weakentropy/internal/scheme"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// tolerance is the violation of positivity or of a bound that counts as rounding, relative to
// the variable's magnitude.
const tolerance = 1e-11

// stage is a forward Euler step on a grid.
type stage struct {
	problem *Problem
	grid    *grid.Grid
	// rows holds the first cell of each interior line along x.
	rows []int
	work float64

	// conserved holds the cell averages of U, and predicted their values after the fluxes have acted.
	conserved, predicted [][]float64
	// states holds W(mean U), and averages the means of W. Over a bed, each has the surface too.
	states, averages [][]float64
	// lower and upper hold the values at the faces of each cell, along one axis at a time.
	lower, upper [][]float64
	// isInterior is 0 in a ghost, and highOrder is 0 in a cell that has fallen back to first order.
	isInterior, highOrder []float64
	// elevation is the bed, positivity and overshoot judge the predicted state, and speed bounds the waves at each face.
	elevation, positivity, overshoot, speed []float64

	convert, average, predict *grid.Pass
	sweeps                    []*sweep
	faces                     []*face
	source                    *sourceStep // Nil if there is none.
}

// sweep computes the fluxes along one axis. Entry i of a flux is at the upper face of cell i.
type sweep struct {
	reconstruct, computeFlux *grid.Pass
	flux                     [][]float64
	// Over a bed, the momentum also feels the pressure on each side of a step, and the force within the cell.
	stepPressures, bedForce [][]float64
}

// rates holds inverse times.
type rates struct {
	// waves is the inverse of the longest stage that the waves allow, and total that which the source allows too.
	waves, total float64
}

func newStage(p *Problem, g *grid.Grid) (*stage, error) {
	m, width := p.Spec.VariableCount(), p.Spec.VariableCount()
	if p.bed != nil {
		width++
	}
	single := g.NewColumns(6)
	s := &stage{
		problem: p, grid: g, rows: g.ListLines(0, 0),
		conserved: g.NewColumns(m), predicted: g.NewColumns(m), states: g.NewColumns(width), lower: g.NewColumns(width), upper: g.NewColumns(width),
		isInterior: single[0], highOrder: single[1], elevation: single[2], positivity: single[3], overshoot: single[4], speed: single[5],
	}
	for _, row := range s.rows {
		floats.AddConst(1, s.isInterior[row:][:g.Counts[0]])
	}
	floats.AddConst(1, s.highOrder)
	var compiler tape.Compiler
	s.buildPasses(&compiler, parallel.Workers())
	for f := range boundary.Face(len(p.Spec.Faces)) {
		face, err := newFace(&compiler, p, g, f)
		if err != nil {
			return nil, err
		}
		s.faces = append(s.faces, face)
	}
	if p.source != nil {
		s.source = newSourceStep(&compiler, s, parallel.Workers())
	}
	if compiler.Err != nil {
		return nil, fmt.Errorf("reference: %w", compiler.Err)
	}
	return s, s.averageData()
}

func (s *stage) buildPasses(compiler *tape.Compiler, workerCount int) {
	g, variables, m := s.grid, s.problem.variables, len(s.conserved)
	p := grid.NewPass(g.First, g.End)
	w := variables.FromConserved(p.Read(0, s.conserved...))
	if s.problem.bed != nil {
		w = append(w, w[0].Add(p.Read(0, s.elevation)[0]))
	}
	p.Write(s.states, w...)
	s.convert, s.averages = p.Compile(compiler, workerCount), s.states

	if variables.IsNonlinear() {
		p, s.averages = grid.NewPass(g.First, g.End), slices.Concat(g.NewColumns(m), s.states[m:])
		w := p.Read(0, s.states[:m]...)
		p.Write(s.averages, variables.Average(w, p.ReadSlopes(g.Strides, w, s.states[:m]), p.Read(0, s.highOrder)[0])...)
		s.average = p.Compile(compiler, workerCount)
	}

	var corrections [][]float64
	if len(g.Counts) > 1 && s.problem.bed == nil { // Over a bed they would upset the balance.
		corrections = g.NewColumns(m)
	}
	for axis := range g.Counts {
		sweep := &sweep{flux: g.NewColumns(m)}
		if s.problem.bed != nil {
			sweep.stepPressures, sweep.bedForce = g.NewColumns(2), g.NewColumns(1)
		}
		sweep.reconstruct = s.buildReconstruction(axis, sweep, corrections).Compile(compiler, workerCount)
		sweep.computeFlux = s.buildFlux(axis, sweep, corrections).Compile(compiler, workerCount)
		s.sweeps = append(s.sweeps, sweep)
	}
	s.predict = s.buildPrediction().Compile(compiler, workerCount)
}

// buildReconstruction sets the face values. It also sets the corrections, by which the mean of
// the flux over a face exceeds the flux of the mean state.
func (s *stage) buildReconstruction(axis int, sweep *sweep, corrections [][]float64) *grid.Pass {
	g, variables, stride := s.grid, s.problem.variables, s.grid.Strides[axis]
	p := grid.NewPass(g.First-stride, g.End+stride)
	w := p.Read(0, s.averages...)
	stencils, highOrder, flattening := p.ReadStencils(stride, w, s.averages), p.Read(0, s.highOrder)[0], expr.Const(0)
	if len(s.conserved) > 1 {
		isShock, isSlowShock := variables.DetectShock(axis, stencils)
		flattening, highOrder = isShock, highOrder.Sub(highOrder.Mul(isSlowShock))
	} else if !variables.IsConvex { // Second differences of smooth data fall below the threshold as the grid is refined.
		flattening = stencils[0].DetectJump(2 * s.problem.Scales.PrimitiveRange[0] / float64(g.Counts[axis]))
	}
	lower, upper := variables.Reconstruct(stencils, highOrder, flattening)
	p.Write(s.lower, lower...)
	p.Write(s.upper, upper...)
	if s.problem.bed != nil {
		p.Write(sweep.bedForce, variables.ComputeBedForce(axis, lower, w, upper))
	}
	if corrections != nil {
		axisFlux := func(w []expr.Expr) []expr.Expr { return variables.Law.Law.Flux(variables.ToConserved(w), axis) }
		slopes := p.ReadSlopes(slices.Delete(slices.Clone(g.Strides), axis, axis+1), w, s.averages)
		p.Write(corrections, scheme.AverageCorrection(axisFlux, w, slopes)...)
	}
	return p
}

func (s *stage) buildFlux(axis int, sweep *sweep, corrections [][]float64) *grid.Pass {
	variables, stride := s.problem.variables, s.grid.Strides[axis]
	p := grid.NewPass(s.grid.First-stride, s.grid.End)
	left, right := p.Read(0, s.upper...), p.Read(stride, s.lower...)
	if s.problem.bed != nil {
		var stepPressures []expr.Expr
		left, right, stepPressures = variables.ReconstructHydrostatic(axis, left, right)
		p.Write(sweep.stepPressures, stepPressures...)
	}
	hll, speed := variables.ComputeFlux(axis, left, right)
	if corrections != nil {
		highOrder := p.Read(0, s.highOrder)[0].Mul(p.Read(stride, s.highOrder)[0])
		for j, correction := range corrections {
			hll[j] = hll[j].Add(scheme.LimitMean(p.Read(0, correction)[0], p.Read(stride, correction)[0], 2).Mul(highOrder))
		}
	}
	p.Write(sweep.flux, hll...)
	p.Write([][]float64{s.speed}, speed)
	return p
}

func (s *stage) buildPrediction() *grid.Pass {
	g, variables := s.grid, s.problem.variables
	p := grid.NewPass(g.First, g.End)
	u, step := p.Read(0, s.conserved...), p.Read(0, s.isInterior)[0].Mul(expr.Param(grid.StepName, 0))
	predicted := slices.Clone(u)
	for axis, sweep := range s.sweeps {
		stride := g.Strides[axis]
		inflow := tape.Subtract(p.Read(-stride, sweep.flux...), p.Read(0, sweep.flux...))
		if s.problem.bed != nil {
			j := boundary.FindComponent(variables.Law.Conserved, axis)
			inflow[j] = expr.Sum(inflow[j], p.Read(-stride, sweep.stepPressures[1])[0], p.Read(0, sweep.stepPressures[0])[0].Neg(), p.Read(0, sweep.bedForce...)[0])
		}
		for j := range predicted {
			predicted[j] = predicted[j].Add(inflow[j].Mul(step.Scale(1 / g.GetWidth(axis))))
		}
	}
	p.Write(s.predicted, predicted...)
	p.Write([][]float64{s.positivity, s.overshoot}, variables.ComputePositivity(predicted), variables.ComputeOvershoot(u, predicted))
	return p
}

// run advances the conserved variables from a time by a step. If the step is unstable or its
// result inadmissible, they are left undefined.
func (s *stage) run(time, step float64, isFirst bool) (r rates, isAdmissible bool, err error) {
	for _, f := range s.faces {
		if err := f.readData(time); err != nil {
			return r, false, err
		}
	}
	// Cells whose result is inadmissible fall back to first order, and the fluxes are recomputed.
	const maxAttempts = 4
	for attempt := 1; ; attempt++ {
		s.computeAverages()
		r.waves = s.computeFluxes(isFirst && attempt == 1) / scheme.MaxCourant
		if r.total = r.waves; r.waves*step > 1 {
			break
		}
		s.work += s.predict.Run(time, step)
		var hasFallback bool
		if isAdmissible, hasFallback = s.markFallbacks(); !hasFallback || attempt == maxAttempts {
			break
		}
		isAdmissible = false
		s.fillGhosts([][]float64{s.highOrder}, flagColumns)
	}
	for i := range s.highOrder {
		s.highOrder[i] = 1
	}
	switch {
	case !isAdmissible:
	case s.source != nil:
		r, isAdmissible = s.source.run(time, step, r.waves)
	default:
		for j, column := range s.conserved {
			copy(column[s.grid.First:s.grid.End], s.predicted[j][s.grid.First:])
		}
	}
	return r, isAdmissible, nil
}

func (s *stage) computeAverages() {
	s.work += s.convert.Run(0, 0)
	s.fillGhosts(s.states, stateColumns)
	if s.average != nil {
		s.work += s.average.Run(0, 0)
		s.fillGhosts(s.averages[:len(s.conserved)], stateColumns)
	}
}

// computeFluxes returns the most cells that waves cross per unit time, summed over the axes.
func (s *stage) computeFluxes(renewsExterior bool) (frequency float64) {
	for axis, sweep := range s.sweeps {
		faces := s.faces[2*axis:][:2]
		s.work += sweep.reconstruct.Run(0, 0)
		for _, f := range faces {
			s.work += f.setExterior(s.lower, s.upper, renewsExterior)
		}
		s.work += sweep.computeFlux.Run(0, 0)
		fastest := s.findMaximum(s.speed)
		for _, cell := range faces[0].cells {
			if speed := s.speed[cell-s.grid.Strides[axis]]; speed > fastest {
				fastest = speed
			}
		}
		for _, f := range faces {
			f.setFlux(sweep.flux)
		}
		frequency += fastest / s.grid.GetWidth(axis)
	}
	return frequency
}

// findMaximum returns the largest value in an interior cell, or zero. It leaves a NaN to the check of the result.
func (s *stage) findMaximum(column []float64) (largest float64) {
	for _, row := range s.rows {
		for _, value := range column[row:][:s.grid.Counts[0]] {
			if value > largest {
				largest = value
			}
		}
	}
	return largest
}

// markFallbacks lowers the order around each cell whose predicted state is not positive or is out
// of bounds. It reports whether all are positive, and whether it has changed a cell.
func (s *stage) markFallbacks() (isPositive, hasFallback bool) {
	isPositive = true
	mark := func(cell int) {
		hasFallback = hasFallback || s.highOrder[cell]*s.isInterior[cell] == 1
		s.highOrder[cell] = 0
	}
	for _, row := range s.rows {
		for cell := row; cell < row+s.grid.Counts[0]; cell++ {
			if s.positivity[cell] >= -tolerance && s.overshoot[cell] <= tolerance {
				continue
			}
			isPositive = isPositive && s.positivity[cell] >= -tolerance
			mark(cell)
			for axis, stride := range s.grid.Strides {
				for _, side := range []int{-1, 1} {
					neighbor := cell + side*stride
					if s.isInterior[neighbor] == 0 && s.problem.Spec.Domain.Periodic[axis+1] {
						neighbor -= side * stride * s.grid.Counts[axis]
					}
					mark(neighbor)
				}
			}
		}
	}
	return isPositive, hasFallback
}

func (s *stage) fillGhosts(columns [][]float64, kind columnKind) {
	for _, f := range s.faces {
		f.fillGhosts(columns, kind)
	}
}
