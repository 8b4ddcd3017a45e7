package scaling

import (
	"fmt"
	"math"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/quadrature"
)

// estimateForcing returns how far sources and prescribed fluxes move each conserved
// variable. For a scalar law it widens the bounds and the speed instead.
func (s *Scales) estimateForcing(spec *problem.Spec, statistics *Statistics) ([]float64, error) {
	mean, peak, err := measureSources(spec, s.PrimitiveMean)
	if err != nil {
		return nil, err
	}
	duration, change := spec.Domain.Length(0), make([]float64, len(mean))
	if len(change) == 1 {
		return change, s.widenScalarRange(spec, statistics.demands)
	}
	for j := range change {
		change[j] = math.Abs(mean[j])*duration + peak[j]*min(duration, s.Length/s.Speed/8) + statistics.fluxDifference[j]/s.Speed
	}
	return change, nil
}

// measureSources returns the mean and the largest magnitude of the source over the
// domain, at one primitive state.
func measureSources(spec *problem.Spec, state []float64) (mean, peak []float64, err error) {
	const sampleCount = 1024
	m, x := len(state), tape.Vars(spec.Domain.Axes())
	program, err := tape.Compile(x, flux.Total(spec.Sources...)(flux.ToConserved(spec.Law.Law, expr.Consts(state...)), x))
	if err != nil {
		return nil, nil, fmt.Errorf("weakloss: the sources: %w", err)
	}
	mean, peak = make([]float64, m), make([]float64, m)
	machine, sequence := program.Machine(), quadrature.Kronecker(len(x))
	point, values := make([]float64, len(x)), make([]float64, m)
	for i := 0; i < sampleCount && len(spec.Sources) > 0; i++ {
		for axis := range point {
			point[axis] = spec.Domain.At(axis, sequence(i, axis))
		}
		if machine.Eval(values, point); !guard.Finite(values...) {
			return nil, nil, fmt.Errorf("weakloss: the source is %v at %s; define it on the whole domain", values, problem.FormatPoint(point))
		}
		for j, v := range values {
			mean[j], peak[j] = mean[j]+v/sampleCount, max(peak[j], math.Abs(v))
		}
	}
	return mean, peak, nil
}
