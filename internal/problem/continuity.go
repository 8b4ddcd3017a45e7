package problem

import (
	"fmt"
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/quadrature"
)

// checkContinuity returns an error if a function of the point has a jump along a space axis. The derivative of a
// formula does not see a jump, so a source would ignore a step in its bed.
func checkContinuity(box quadrature.Box, point []expr.Expr, elevation expr.Expr) error {
	program, err := tape.Compile(point, []expr.Expr{elevation})
	if err != nil {
		return err
	}
	machine, sequence := program.Machine(), quadrature.Kronecker(len(box))
	position, value := make([]float64, len(box)), make([]float64, 1)
	lineCount := min(32, 1+31*(len(box)-2))
	for i := range lineCount * (len(box) - 1) {
		axis := 1 + i/lineCount
		for a := range position {
			position[a] = box.At(a, sequence(i, a))
		}
		height := findJump(func(fraction float64) float64 {
			position[axis] = box.At(axis, fraction)
			machine.Eval(value, position)
			return value[0]
		})
		if height > 0 {
			return fmt.Errorf("the bed has a step of %.3g at %s, which no source can hold; join its levels by a short ramp", height, FormatPoint(position))
		}
	}
	return nil
}

// findJump returns the height of a jump of f within (0, 1), or zero. Its last call of f is at that jump.
func findJump(f func(float64) float64) float64 {
	const count = 4096
	values := make([]float64, count)
	for i := range values {
		values[i] = f((float64(i) + 0.5) / count)
	}
	var worst int
	var largest float64
	for i := 1; i+2 < count; i++ { // A third difference ignores the slope, and is largest across a jump.
		if difference := math.Abs(values[i+2] - 3*values[i+1] + 3*values[i] - values[i-1]); difference > largest {
			worst, largest = i, difference
		}
	}
	lo, hi := (float64(worst)+0.5)/count, (float64(worst)+1.5)/count
	for range 40 {
		if middle := (lo + hi) / 2; math.Abs(f(middle)-f(lo)) > math.Abs(f(hi)-f(middle)) {
			hi = middle
		} else {
			lo = middle
		}
	}
	if height := math.Abs(f(hi) - f(lo)); height > 1e-3*(slices.Max(values)-slices.Min(values))+1e-12*math.Abs(values[0]) {
		return height
	}
	return 0
}
