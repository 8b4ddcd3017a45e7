// Package problem validates a user's problem, and reads its data.
package problem

import (
	"fmt"
	"slices"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Case is identical to weakloss.Case, which documents its fields.
type Case = struct{ Initial, Boundary boundary.Data }

// Observation is identical to weakloss.Observation, which documents its fields.
type Observation = struct {
	Point    []float64
	Variable string
	Value    float64
	Case     int
}

// Definition has the fields of a weakloss.Problem, which converts to it.
type Definition struct {
	Law            flux.Law
	Sources        []flux.Source
	Domain         quadrature.Box
	Initial        boundary.Data
	UnknownInitial bool
	Boundary       boundary.Handle
	Faces          map[boundary.Face]boundary.Handle
	Observations   []Observation
	Batch          []Case
	Typical        [][]float64
}

// Spec is a validated copy of a problem. Its fields must not be changed.
type Spec struct {
	Law     *flux.Compiled
	Sources []flux.Source
	Domain  quadrature.Domain
	// Faces holds the condition of each [boundary.Face].
	Faces []Face
	// Cases holds at least one case. Initial is nil only if UnknownInitial is set, and
	// Boundary is nil unless it replaces the data of the faces.
	Cases          []Case
	IsBatch        bool
	UnknownInitial bool
	Measurements   []Measurement
	// ObservedPoints holds the point of each row that measurements read. Cases share the rows of equal points.
	ObservedPoints [][]float64
	// CaseMeasurements holds the measurements of each case.
	CaseMeasurements [][]Measurement
	Typical          [][]float64
	// Params holds the parameters of the law and the sources.
	Params []expr.Expr

	defaultInitial boundary.Data
}

// Face is a boundary condition with its traits.
type Face struct {
	Condition boundary.Condition
	Traits    boundary.Traits
}

// Measurement is a validated observation.
type Measurement struct {
	Point []float64
	// Variable is an index into the primitive variables followed by the conserved ones.
	Variable, Case int
	Value          float64
	// Row is an index into [Spec.ObservedPoints].
	Row int
}

// Dims returns the number of space dimensions.
func (s *Spec) Dims() int { return s.Domain.Axes() - 1 }

// VariableCount returns the number m of variables.
func (s *Spec) VariableCount() int { return len(s.Law.Conserved) }

// HasCompleteData reports whether the initial and boundary data determine the solution.
func (s *Spec) HasCompleteData() bool {
	return !s.UnknownInitial && !slices.ContainsFunc(s.Faces, func(f Face) bool { return f.Traits.Undetermined })
}

// SelectCase returns the problem of case c alone, without observations.
func (s *Spec) SelectCase(c int) *Spec {
	single := *s
	single.Cases, single.IsBatch = s.Cases[c:c+1], false
	single.Measurements, single.ObservedPoints, single.CaseMeasurements = nil, nil, nil
	return &single
}

// WithBatch returns the problem with other cases.
func (s *Spec) WithBatch(batch []Case) (*Spec, error) {
	next := *s
	if err := next.setCases(batch); err != nil {
		return nil, fmt.Errorf("weakloss: %w", err)
	}
	return &next, nil
}
