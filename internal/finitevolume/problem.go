// Package finitevolume solves a problem with complete data by a high-order finite-volume method.
//
// The state is reconstructed to fifth order, and the flux is HLL. Nonlinear functions of cell
// averages are corrected to fourth order, and time is advanced by the ten-stage, fourth-order SSP
// method of Ketcheson (SIAM J. Sci. Comput. 30, 2008). Each stage is a forward Euler step that
// keeps positive variables positive, balances still water over a bed, and is implicit in a
// source where that is stiff. Results do not depend on the number of cores.
package finitevolume

import (
	"slices"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/bed"
	"github.com/weakentropy/weakentropy/internal/finitevolume/forcing"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/scaling"
	"github.com/weakentropy/weakentropy/internal/scheme"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// Problem is a problem with all that its solvers of any resolution share. It is not safe for
// concurrent use.
type Problem struct {
	Spec    *problem.Spec
	Scales  *scaling.Scales
	Forcing *forcing.Table

	variables *scheme.Variables
	bed       *bed.Bed // Nil if no source acts as a bed.
	source    *source  // Nil if there is none.
}

// Prepare analyses a single problem with complete data. Parameters have their nominal values.
func Prepare(spec *problem.Spec) (p *Problem, err error) {
	defer guard.Recover(&err, culprit)
	statistics, err := scaling.CollectStatistics(spec)
	if err != nil {
		return nil, err
	}
	p = &Problem{Spec: spec}
	if p.Scales, err = scaling.Estimate(spec, statistics); err != nil {
		return nil, err
	}
	isConvex := spec.VariableCount() == 1 && p.Scales.HasDefiniteCurvature(spec.Law)
	// A stiff source inflates the ranges by orders of magnitude, so they come from the data where those vary.
	if len(p.Scales.States) > 1 && len(spec.Sources) > 0 {
		unforced := *spec
		unforced.Sources = nil
		if p.Scales, err = scaling.Estimate(&unforced, statistics); err != nil {
			return nil, err
		}
	}
	p.variables, p.bed = scheme.NewVariables(spec.Law, p.Scales.GetMagnitudes(), isConvex), bed.Find(spec, p.Scales.GetMagnitudes())
	source := newSource(spec, func(u, point []expr.Expr) []expr.Expr {
		if p.bed == nil {
			return flux.Total(spec.Sources...)(u, point)
		}
		return tape.Subtract(flux.Total(spec.Sources...)(u, point), p.bed.Force(u, point))
	})
	if len(spec.Sources) > 0 {
		p.source = source
	}
	if p.Forcing, err = forcing.Tabulate(spec, p.Scales, source.point[0], source.timeFactors); err != nil {
		return nil, err
	}
	return p, nil
}

const culprit = "weakloss: the law, a source or a data function"

// HasMass reports whether the first variable is a depth or a density.
func (p *Problem) HasMass() bool { return p.variables.HasMass }

// SampleBed returns the elevation of the bed at each point, up to a constant. It is nil if no
// source acts as a bed.
func (p *Problem) SampleBed(points []float64) []float64 {
	if p.bed == nil {
		return nil
	}
	var elevations []float64
	table := p.bed.Tabulate()
	for point := range slices.Chunk(points, p.Spec.Domain.Axes()) {
		elevations = append(elevations, table.GetElevation(point[1:]))
	}
	return elevations
}
