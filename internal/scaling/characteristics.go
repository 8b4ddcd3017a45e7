package scaling

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Each of curveCount characteristics takes curveStepCount steps.
const curveCount, curveStepCount = 64, 2048

// envelope describes the values that a scalar solution takes along characteristics.
type envelope struct {
	lo, hi float64
	// maxima holds the greatest value up to each step.
	maxima []float64
	// amplification is the largest factor by which the source has multiplied a perturbation of the data.
	amplification float64
}

// computeGrowth returns [Scales.Growth].
func (e envelope) computeGrowth() []float64 {
	const minFactor = 10
	if e.lo <= 0 || e.hi < minFactor*e.maxima[0] || e.amplification < minFactor {
		return nil
	}
	return floats.ScaleTo(make([]float64, len(e.maxima)), 1/slices.Max(e.maxima), e.maxima)
}

// followCharacteristics returns the envelope of the solutions of x′ = F′(u), u′ = s(u, t, x) that start from lo or hi
// anywhere in the domain.
func followCharacteristics(spec *problem.Spec, lo, hi float64) (envelope, error) {
	program, err := compileCharacteristicStep(spec, spec.Domain.Length(0)/curveStepCount)
	if err != nil {
		return envelope{}, fmt.Errorf("weakloss: the sources: %w", err)
	}
	values, perturbations := traceCurves(spec, program.Machine(), slices.Repeat([]float64{lo, hi}, curveCount/2))
	e := envelope{lo: lo, maxima: slices.Repeat([]float64{hi}, curveStepCount+1)}
	for i, curve := range values {
		if !guard.Finite(curve...) { // A shock may absorb a curve before that blows up.
			continue
		}
		e.lo, e.amplification = min(e.lo, slices.Min(curve)), max(e.amplification, perturbations[i])
		for step, u := range curve {
			e.maxima[step+1] = max(e.maxima[step+1], e.maxima[step], u)
		}
	}
	lowerBound, upperBound := getConservedBounds(spec.Law)
	e.lo, e.hi = max(e.lo, lowerBound), min(e.maxima[curveStepCount], upperBound)
	return e, nil
}

// traceCurves returns the values after each step along a curve from each of the starts, and the largest size of a unit
// perturbation on it. A curve that leaves through a face starts anew from the opposite one.
func traceCurves(spec *problem.Spec, machine *tape.Machine, starts []float64) (values [][]float64, perturbations []float64) {
	n, sequence := spec.Domain.Axes(), quadrature.Kronecker(spec.Dims())
	current, next := tape.Columns(n+2, curveCount), tape.Columns(n+2, curveCount)
	values, perturbations = tape.Columns(curveCount, curveStepCount), make([]float64, curveCount)
	for i := range curveCount {
		current[0][i], current[n][i], current[n+1][i] = spec.Domain.Box[0][0], starts[i], 1
		for axis := 1; axis < n; axis++ {
			current[axis][i] = spec.Domain.At(axis, sequence(i/2, axis-1))
		}
	}
	for step := range curveStepCount {
		machine.Run(curveCount, next, current)
		current, next = next, current
		for i, u := range current[n] {
			values[i][step], perturbations[i] = u, max(perturbations[i], current[n+1][i])
			for axis := 1; axis < n; axis++ {
				fraction := spec.Domain.Fraction(axis, current[axis][i])
				if turns := math.Floor(fraction); turns != 0 {
					if current[axis][i] = spec.Domain.At(axis, fraction-turns); !spec.Domain.Periodic[axis] {
						current[n][i], current[n+1][i] = starts[i], 1
					}
				}
			}
		}
	}
	return values, perturbations
}

// compileCharacteristicStep returns the program that takes (t, x, u) and a perturbation of u through one step of
// Euler's method, which is linearly implicit where the source damps.
func compileCharacteristicStep(spec *problem.Spec, step float64) (*tape.Program, error) {
	point, u, perturbation := tape.Vars(spec.Domain.Axes()), tape.Vars(1), tape.Vars(1)
	next := []expr.Expr{point[0].Shift(step)}
	for axis, x := range point[1:] {
		speed := expr.Gradient(func(u []expr.Expr) expr.Expr { return spec.Law.Law.Flux(u, axis)[0] }, u)[0]
		next = append(next, x.Add(speed.Scale(step)))
	}
	source := func(u []expr.Expr) expr.Expr { return flux.Total(spec.Sources...)(u, point)[0] }
	slope := expr.Gradient(source, u)[0].Scale(step)
	damping := slope.Neg().Max(expr.Const(0)).Shift(1)
	next = append(next, u[0].Add(source(u).Scale(step).Div(damping)), perturbation[0].Mul(slope.Div(damping).Shift(1)))
	return tape.Compile(slices.Concat(point, u, perturbation), next)
}
