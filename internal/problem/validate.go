package problem

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/formula"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Validate checks a problem, apart from the values of its data, and returns a copy.
func Validate(d Definition) (*Spec, error) {
	s, err := ValidateSteps(d)
	if err != nil {
		return nil, err
	}
	if s.UnknownInitial && !d.UnknownInitial {
		return nil, fmt.Errorf("weakloss: %w", errInitial)
	}
	if s.UnknownInitial && len(s.Measurements) == 0 {
		return nil, errors.New("weakloss: unknown initial data leave the solution undetermined; add Problem.Observations")
	}
	return s, nil
}

var errInitial = errors.New("initial data are missing, or are given though unknown; set either Problem.Initial or Problem.UnknownInitial")

// ValidateSteps is like [Validate] for a problem whose initial state may be given later. It is unknown if there are no data.
func ValidateSteps(d Definition) (*Spec, error) {
	if d.Initial == nil && !slices.ContainsFunc(d.Batch, func(c Case) bool { return c.Initial != nil }) {
		d.UnknownInitial = true
	}
	if err := d.Domain.Validate(); err != nil {
		return nil, err
	}
	law, err := flux.Compile(d.Law, len(d.Domain)-1)
	if err != nil {
		return nil, err
	}
	s := &Spec{
		Law: law, Domain: quadrature.Domain{Box: slices.Clone(d.Domain)},
		IsBatch: len(d.Batch) > 0, UnknownInitial: d.UnknownInitial, defaultInitial: d.Initial,
	}
	for _, stage := range []func() error{
		func() error { return s.setFaces(d) },
		func() error { return s.setCases(d.Batch) },
		func() error { return s.setTypical(d.Typical) },
		func() error { return s.setSources(d.Sources) },
		func() error { return s.setMeasurements(d.Observations) },
	} {
		if err := stage(); err != nil {
			return nil, fmt.Errorf("weakloss: %w", err)
		}
	}
	return s, nil
}

func (s *Spec) setFaces(d Definition) error {
	for face := range d.Faces {
		if face < 0 || face.Axis() > s.Dims() {
			return fmt.Errorf("the domain has no face %v; remove it from Problem.Faces", face)
		}
	}
	for face := range boundary.Face(2 * s.Dims()) {
		handle, isListed := d.Faces[face]
		if !isListed {
			handle = d.Boundary
		}
		condition := boundary.Unwrap(handle)
		if condition == nil {
			return fmt.Errorf("the boundary at %v: it has no condition; set Problem.Boundary or Problem.Faces, to weakloss.Open() for example", face)
		}
		s.Faces = append(s.Faces, Face{condition, condition.Describe(s.VariableCount())})
	}
	for i, f := range s.Faces {
		face := boundary.Face(i)
		err := f.Condition.Validate(s.Law, face)
		switch {
		case f.Traits.Periodic && !s.Faces[face^1].Traits.Periodic:
			err = fmt.Errorf("it is periodic and %v is not; make both periodic or neither", face^1)
		case f.Traits.Undetermined && len(d.Observations) == 0:
			err = errors.New("an unknown boundary leaves the solution undetermined; add Problem.Observations, or use weakloss.Open()")
		}
		if err != nil {
			return fmt.Errorf("the boundary at %v: %w", face, err)
		}
		s.Domain.Periodic[face.Axis()] = f.Traits.Periodic
	}
	return nil
}

func (s *Spec) setCases(batch []Case) error {
	s.Cases = make([]Case, max(1, len(batch)))
	copy(s.Cases, batch)
	for c := range s.Cases {
		if s.Cases[c].Initial == nil {
			s.Cases[c].Initial = s.defaultInitial
		}
		if (s.Cases[c].Initial == nil) != s.UnknownInitial {
			return errInitial
		}
		for face, f := range s.Faces {
			if f.Traits.ValueCount > 0 && s.getBoundaryData(c, boundary.Face(face)) == nil {
				return fmt.Errorf("the boundary at %v: its data are nil; give a function, such as weakloss.Constant(…)", boundary.Face(face))
			}
		}
	}
	return nil
}

func (s *Spec) setTypical(states [][]float64) error {
	for i, state := range states {
		if err := s.Law.Check(state); err != nil {
			return fmt.Errorf("typical state %d: %w", i, err)
		}
		s.Typical = append(s.Typical, slices.Clone(state))
	}
	return nil
}

// setSources also lists the parameters.
func (s *Spec) setSources(sources []flux.Source) (err error) {
	defer guard.Recover(&err, "a source")
	s.Sources = slices.Clone(sources)
	u, point := tape.Vars(s.VariableCount()), tape.Vars(s.Domain.Axes())
	for i, source := range sources {
		if source == nil || len(source(u, point)) != len(u) {
			return fmt.Errorf("source %d is nil or has the wrong length; return %d values, for %v", i, len(u), flux.Names(s.Law.Conserved))
		}
	}
	formulas := slices.Concat(flux.ToConserved(s.Law.Law, u), flux.Total(sources...)(u, point))
	for axis := range s.Dims() {
		formulas = append(formulas, s.Law.Law.Flux(u, axis)...)
	}
	for _, elevation := range formula.FindContinuous(formulas) {
		if err := checkContinuity(s.Domain.Box, point, elevation); err != nil {
			return err
		}
	}
	s.Params = expr.Params(formulas...)
	return checkNominalValues(formulas)
}

// checkNominalValues returns an error if two parameters of one name have different nominal values.
func checkNominalValues(formulas []expr.Expr) error {
	values := map[string]float64{}
	for _, n := range formula.Sorted(formulas) {
		if n.Kind != formula.Parameter {
			continue
		}
		if value, isKnown := values[n.Name]; isKnown && value != n.Value && guard.Finite(value) {
			return fmt.Errorf("the parameter %q has the nominal values %v and %v; give it one, or use two names", n.Name, value, n.Value)
		}
		values[n.Name] = n.Value
	}
	return nil
}

func (s *Spec) setMeasurements(observations []Observation) error {
	for i, o := range observations {
		if o.Variable == "" && s.VariableCount() == 1 {
			o.Variable = s.Law.Primitive[0].Name
		}
		variable, err := s.Law.FindVariable(o.Variable)
		switch {
		case err != nil:
		case !guard.Finite(o.Value):
			err = fmt.Errorf("the value is %v; leave out missing measurements", o.Value)
		case o.Case < 0 || o.Case >= len(s.Cases):
			err = fmt.Errorf("there is no case %d; use 0 to %d", o.Case, len(s.Cases)-1)
		case len(o.Point) != s.Domain.Axes():
			err = fmt.Errorf("the point is %v; give t and each space coordinate", o.Point)
		default:
			err = s.Domain.Check(o.Point)
		}
		if err != nil {
			return fmt.Errorf("observation %d: %w", i, err)
		}
		s.Measurements = append(s.Measurements, Measurement{Point: slices.Clone(o.Point), Variable: variable, Case: o.Case, Value: o.Value})
	}
	s.assignRows()
	return nil
}

// assignRows gives each measurement a row that no other of its case has.
func (s *Spec) assignRows() {
	type key struct {
		point [quadrature.MaxAxes]float64
		// index is a case in counts, and in rows the number of earlier measurements of a case at the point.
		index int
	}
	counts, rows := map[key]int{}, map[key]int{}
	s.CaseMeasurements = make([][]Measurement, len(s.Cases))
	for i := range s.Measurements {
		m := &s.Measurements[i]
		inCase := key{index: m.Case}
		copy(inCase.point[:], m.Point)
		occurrence := key{inCase.point, counts[inCase]}
		counts[inCase]++
		if _, isKnown := rows[occurrence]; !isKnown {
			rows[occurrence], s.ObservedPoints = len(s.ObservedPoints), append(s.ObservedPoints, m.Point)
		}
		m.Row = rows[occurrence]
		s.CaseMeasurements[m.Case] = append(s.CaseMeasurements[m.Case], *m)
	}
}
