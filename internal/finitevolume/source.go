package finitevolume

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/finitevolume/grid"
	"github.com/weakentropy/weakentropy/internal/formula"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/scheme"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// source is the sum of the sources without any bed, as formulas of the state, the time and
// coefficients. The coefficients are its largest parts that depend on the position alone. They are
// averaged over each cell once, so that a source that is narrower than a cell keeps its integral.
type source struct {
	state, point, coefficients, formulas []expr.Expr
	// timeFactors holds the largest parts that depend on the time alone.
	timeFactors []expr.Expr
}

func newSource(spec *problem.Spec, f flux.Source) *source {
	s := &source{state: tape.Vars(spec.VariableCount()), point: tape.Vars(spec.Domain.Axes())}
	s.formulas = f(s.state, s.point)
	s.coefficients, s.timeFactors = formula.FindParts(s.formulas, s.point[1:], true), formula.FindParts(s.formulas, s.point[:1], true)
	return s
}

// evaluate returns the source at the time of a pass.
func (s *source) evaluate(u, coefficients []expr.Expr) []expr.Expr {
	return formula.Substitute(s.formulas, slices.Concat(s.state, s.coefficients, s.point[:1]), slices.Concat(u, coefficients, []expr.Expr{expr.Param(grid.TimeName, 0)}))
}

// sourceStep adds the source to the predicted state U* of a stage:
//
//	U′ = U* + step·((1 − θ)·mean s(U) + θ·s(U′)).
type sourceStep struct {
	stage *stage
	// means holds the cell average of each coefficient, and slopes its slopes along each axis.
	means  [][]float64
	slopes [][][]float64
	// base is U′ without the implicit part, and iterate is the current value of U′ in Newton's method.
	base, iterate [][]float64
	// implicitness is θ, rate limits the step, front is the growth across the jump to the next
	// cell, and change is the size of the last Newton step.
	implicitness, rate, front, change     []float64
	explicit, newton, finish, detectFront *grid.Pass
	iterationCounts                       []int // By block.
}

func newSourceStep(compiler *tape.Compiler, stage *stage, workerCount int) *sourceStep {
	g, m, count := stage.grid, len(stage.conserved), len(stage.problem.source.coefficients)
	single := g.NewColumns(4)
	s := &sourceStep{
		stage: stage, means: g.NewColumns(count), base: g.NewColumns(m), iterate: g.NewColumns(m),
		implicitness: single[0], rate: single[1], front: single[2], change: single[3],
	}
	for range g.Counts {
		s.slopes = append(s.slopes, g.NewColumns(count))
	}
	s.explicit, s.newton, s.finish = s.buildExplicit().Compile(compiler, workerCount), s.buildNewton().Compile(compiler, workerCount), s.buildFinish().Compile(compiler, workerCount)
	s.detectFront = s.buildFrontDetection().Compile(compiler, workerCount)
	s.iterationCounts = make([]int, s.explicit.CountBlocks())
	return s
}

// linearize returns the source and its Jacobian at the admissible state nearest to u.
func (s *sourceStep) linearize(u, coefficients []expr.Expr) (value []expr.Expr, jacobian [][]expr.Expr) {
	p := s.stage.problem
	f := func(u []expr.Expr) []expr.Expr { return p.source.evaluate(u, coefficients) }
	u = p.variables.ToConserved(p.variables.FromConserved(u))
	return f(u), expr.Jacobian(f, u)
}

func (s *sourceStep) buildExplicit() *grid.Pass {
	stage, problem, m := s.stage, s.stage.problem, len(s.base)
	p := grid.NewPass(stage.grid.First, stage.grid.End)
	w, coefficients := p.Read(0, stage.averages[:m]...), p.Read(0, s.means...)
	slopes := p.ReadSlopes(stage.grid.Strides, w, stage.averages[:m])
	for axis := range slopes {
		slopes[axis] = append(slopes[axis], p.Read(0, s.slopes[axis]...)...)
	}
	evaluate := func(arguments []expr.Expr) []expr.Expr {
		return problem.source.evaluate(problem.variables.ToConserved(arguments[:m]), arguments[m:])
	}
	centre, correction := evaluate(slices.Concat(w, coefficients)), scheme.AverageCorrection(evaluate, slices.Concat(w, coefficients), slopes)

	u, predicted, isInterior := p.Read(0, stage.conserved...), p.Read(0, stage.predicted...), p.Read(0, stage.isInterior)[0]
	stiffness, growth, frequency := expr.Const(0), expr.Const(0), expr.Const(0)
	for _, state := range [][]expr.Expr{u, predicted} {
		_, jacobian := s.linearize(state, coefficients)
		stateStiffness, stateGrowth, stateFrequency := scheme.ComputeRates(jacobian)
		stiffness, growth, frequency = stiffness.Max(stateStiffness), growth.Max(stateGrowth), frequency.Max(stateFrequency)
	}
	step := isInterior.Mul(expr.Param(grid.StepName, 0))
	implicitness := scheme.ComputeImplicitness(step, stiffness)
	// Growth and oscillation must be resolved. A step turns an oscillation by a radian on 16 cells, and by less on more.
	stagesPerRadian := stagesPerStep * max(1, math.Sqrt(float64(slices.Max(stage.grid.Counts))/16))
	rate := growth.Scale(1 / scheme.MaxExplicitRate).Max(frequency.Scale(stagesPerRadian))
	for j := range u {
		explicit := centre[j].Add(correction[j]).Mul(expr.Const(1).Sub(implicitness))
		p.Write(s.base[j:], predicted[j].Add(explicit.Mul(step)))
		// A source that has no derivative to show its stiffness may still not overshoot the whole range.
		rate = rate.Max(explicit.Abs().Div(u[j].Abs().Shift(problem.Scales.Range[j])))
	}
	p.Write([][]float64{s.implicitness, s.rate}, implicitness, rate)
	return p
}

func (s *sourceStep) buildNewton() *grid.Pass {
	p := grid.NewPass(s.stage.grid.First, s.stage.grid.End)
	u, weight := p.Read(0, s.stage.predicted...), p.Read(0, s.implicitness)[0].Mul(expr.Param(grid.StepName, 0))
	value, jacobian := s.linearize(u, p.Read(0, s.means...))
	change := expr.Const(0)
	for j, correction := range scheme.ComputeNewtonStep(u, p.Read(0, s.base...), value, jacobian, weight) {
		p.Write(s.iterate[j:], u[j].Add(correction))
		change = change.Max(correction.Abs().Scale(1 / s.stage.problem.Scales.Range[j]))
	}
	p.Write([][]float64{s.change}, change)
	return p
}

// buildFinish stores the result. A sink takes no more of a positive variable than there is.
func (s *sourceStep) buildFinish() *grid.Pass {
	p, variables := grid.NewPass(s.stage.grid.First, s.stage.grid.End), s.stage.problem.variables
	u := p.Read(0, s.stage.predicted...)
	sum := expr.Sum(u...)
	for j, variable := range variables.Law.Conserved {
		if variable.Positive {
			u[j] = u[j].Max(expr.Const(0))
		}
	}
	p.Write(s.stage.conserved, u...)
	p.Write([][]float64{s.stage.positivity}, variables.ComputePositivity(u).Add(sum.Sub(sum)))
	return p
}

// buildFrontDetection varies each variable across its jump to the next cell, with the others at their
// means. It finds the steepest rise of that variable's source, relative to its magnitude. Differences
// see a threshold of ignition, which derivatives do not.
func (s *sourceStep) buildFrontDetection() *grid.Pass {
	const intervalCount = 4
	stage, problem, m := s.stage, s.stage.problem, len(s.base)
	p := grid.NewPass(stage.grid.First, stage.grid.End)
	u, coefficients, front := problem.variables.ToConserved(p.Read(0, stage.states[:m]...)), p.Read(0, s.means...), expr.Const(0)
	for _, stride := range stage.grid.Strides {
		jump, middle := tape.Subtract(problem.variables.ToConserved(p.Read(stride, stage.states[:m]...)), u), make([]expr.Expr, m)
		for j := range middle {
			middle[j] = u[j].Add(jump[j].Scale(0.5))
		}
		for j := range u {
			factor := jump[j].Sign().Scale(intervalCount).Div(middle[j].Abs().Shift(problem.Scales.Range[j]))
			evaluate := func(k int) expr.Expr {
				value, _ := s.linearize(slices.Replace(slices.Clone(middle), j, j+1, u[j].Add(jump[j].Scale(float64(k)/intervalCount))), coefficients)
				return value[j]
			}
			for k := range intervalCount {
				front = front.Max(evaluate(k + 1).Sub(evaluate(k)).Mul(factor))
			}
		}
	}
	p.Write([][]float64{s.front}, front)
	return p
}

// measureFrontRate returns the largest rate at which the source steepens a jump, as of the last stage.
func (s *sourceStep) measureFrontRate(time float64) float64 {
	s.stage.work += s.detectFront.Run(time, 0)
	return s.stage.findMaximum(s.front)
}

// run sets the stage's conserved variables. The waves allow a stage of 1/waveRate.
func (s *sourceStep) run(time, step, waveRate float64) (r rates, isAdmissible bool) {
	stage := s.stage
	stage.work += s.explicit.Run(time, step)
	if r = (rates{waveRate, max(waveRate, stage.findMaximum(s.rate))}); r.total*step > 1 {
		return r, false
	}
	s.newton.ForEachBlock(func(worker, block int) { s.solveBlock(worker, block, time, step) })
	for _, count := range s.iterationCounts {
		stage.work += float64(count*grid.BlockSize) * s.newton.GetWorkPerCell()
	}
	stage.work += s.finish.Run(time, step)
	for _, row := range stage.rows {
		if slices.ContainsFunc(stage.positivity[row:][:stage.grid.Counts[0]], func(least float64) bool { return !(least >= -tolerance) }) {
			return r, false
		}
	}
	return r, true
}

// solveBlock replaces the predicted state by U′. Every iterate of Newton's method keeps the linear
// invariants of the source, so the last one serves if a discontinuous source makes them cycle.
func (s *sourceStep) solveBlock(worker, block int, time, step float64) {
	const maxIterations, convergedChange = 30, 1e-10
	lo, hi := s.newton.GetBlock(block)
	accept := func(columns [][]float64) {
		for j, column := range columns {
			copy(s.stage.predicted[j][lo:hi], column[lo:hi])
		}
	}
	accept(s.base)
	count, isPending := 0, floats.Max(s.implicitness[lo:hi]) > 0
	for ; isPending && count < maxIterations; count++ {
		s.newton.RunBlock(worker, block, time, step)
		accept(s.iterate)
		isPending = floats.Max(s.change[lo:hi]) > convergedChange
	}
	s.iterationCounts[block] = count
}
