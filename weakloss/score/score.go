// Package score compares a solution with an exact or a reference one, at points
// that training never saw.
package score

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/internal/diagnostics"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
)

// Count is the number of scoring points.
const Count = 200_000

// Points returns the coordinates of the scoring points, one point after the other.
// They are the first of the sequence of [quadrature.Kronecker].
func Points(box quadrature.Box) []float64 {
	sequence, points := quadrature.Kronecker(len(box)), make([]float64, 0, Count*len(box))
	for i := range Count {
		for axis := range box {
			points = append(points, box.At(axis, sequence(i, axis)))
		}
	}
	return points
}

// Error is the error of one primitive variable over all of space and time, relative
// to the norm of the true variable. If that is zero, the error is absolute.
type Error struct {
	Variable string
	L1, L2   float64
	// Centered is the L1 error relative to mean|true − median true|, so that a lost wave scores about 1
	// whatever it is superposed on. For a constant variable it is L1.
	Centered float64
}

func (e Error) String() string {
	return fmt.Sprintf("%s: L1 %.4f%%, L2 %.3f%%", e.Variable, 100*e.L1, 100*e.L2)
}

// Errors returns the error of each primitive variable of a model.
func Errors(p weakloss.Problem, model, truth weakloss.Predictor) ([]Error, error) {
	variables, err := p.Variables()
	if err != nil {
		return nil, err
	}
	m, points := len(variables), Points(p.Domain)
	actual, err := model.At(points, len(p.Domain), m)
	if err != nil {
		return nil, err
	}
	expected, err := truth.At(points, len(p.Domain), m)
	if err != nil {
		return nil, err
	}
	errors := make([]Error, m)
	for j, variable := range variables {
		var l1, l2, norm1, norm2, deviation float64
		var values []float64
		for i := j; i < len(expected); i += m {
			difference := actual[i] - expected[i]
			l1, l2, norm1, norm2 = l1+math.Abs(difference), l2+difference*difference, norm1+math.Abs(expected[i]), norm2+expected[i]*expected[i]
			values = append(values, expected[i])
		}
		slices.Sort(values)
		for _, value := range values {
			deviation += math.Abs(value - values[len(values)/2])
		}
		errors[j] = Error{variable.Name, l1 / cmp.Or(norm1, Count), math.Sqrt(l2 / cmp.Or(norm2, Count)), l1 / cmp.Or(deviation, norm1, Count)}
	}
	return errors, nil
}

// Conservation returns the conservation error and the fraction of entropy violations of
// a model, as [weakloss.Report] defines them, on 32,768 validation points.
func Conservation(p weakloss.Problem, model weakloss.Predictor) (conservation, violations float64, err error) {
	spec, err := problem.Validate(problem.Definition(p))
	if err != nil {
		return 0, 0, err
	}
	if len(spec.Cases) > 1 {
		return 0, 0, fmt.Errorf("score: the problem has %d cases; score one at a time", len(spec.Cases))
	}
	checker := diagnostics.Checker{Spec: spec, PointCount: 1 << 15}
	return checker.MeasureConservation(context.Background(), func(points []float64) ([][]float64, error) {
		states, err := model.At(points, spec.Domain.Axes(), spec.VariableCount())
		return [][]float64{states}, err
	})
}
