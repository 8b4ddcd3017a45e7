package direct

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/boundary/upwind"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/sampling"
	"github.com/weakentropy/weakentropy/internal/scaling"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/internal/weakform"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Solution is a function at the points of a rule.
type Solution struct {
	// Sample is in the problem's units.
	Sample *quadrature.Sample

	spec      *problem.Spec
	scales    *scaling.Scales
	neighbors []int32
	// states holds the primitive state at each point, and data the values of the initial or
	// boundary data at each point of a face.
	states, data [][]float64
}

// SampleSolution evaluates a predictor and the problem's data at the points of a rule.
func SampleSolution(spec *problem.Spec, rule quadrature.Rule, predict func(points []float64) ([]float64, error)) (_ *Solution, err error) {
	defer guard.Recover(&err, "weakloss: the rule or a data function")
	statistics, err := scaling.CollectStatistics(spec)
	if err != nil {
		return nil, err
	}
	s := &Solution{spec: spec}
	if s.scales, err = scaling.Estimate(spec, statistics); err != nil {
		return nil, err
	}
	var sample sampling.Sample
	if err := sample.Draw(rule, quadrature.Request{Domain: s.scales.ScaleDomain(spec.Domain), Rand: rand.New(&rand.PCG{})}, spec.Domain); err != nil {
		return nil, err
	}
	s.Sample, s.neighbors = sample.Unscale(spec.Domain), opaque.Get(&sample.Quadrature).Neighbors
	states, err := predict(s.Sample.Points)
	if err != nil {
		return nil, err
	}
	s.states = slices.Collect(slices.Chunk(states, spec.VariableCount()))
	for p, state := range s.states {
		for j, variable := range spec.Law.Primitive {
			if variable.Positive && state[j] < 0 {
				return nil, fmt.Errorf("weakloss: the solution has %s = %g at %s; it must not be negative",
					variable.Name, state[j], problem.FormatPoint(s.Sample.Point(p)))
			}
		}
	}
	return s, s.readData()
}

func (s *Solution) readData() (err error) {
	s.data = slices.Clone(s.states)
	for _, f := range s.Sample.Faces {
		for p := f.Lo; err == nil && p < f.Hi; p++ {
			if f.Axis > 0 {
				face := boundary.NewFace(f.Axis, f.Side)
				s.data[p] = make([]float64, s.spec.Faces[face].Traits.ValueCount)
				err = s.spec.ReadBoundary(s.data[p], s.Sample.Point(p), 0, face)
			} else if f.Side == 0 && !s.spec.UnknownInitial {
				s.data[p] = make([]float64, s.spec.VariableCount())
				err = s.spec.ReadInitial(s.data[p], s.Sample.Point(p), 0)
			}
		}
	}
	return err
}

// compile returns the function that evaluates formulas for the concatenation of its arguments.
func compile(compiler *tape.Compiler, variables, formulas []expr.Expr) func(arguments ...[]float64) []float64 {
	machine := compiler.Machine(variables, formulas)
	return func(arguments ...[]float64) []float64 {
		values := make([]float64, len(formulas))
		machine.Eval(values, slices.Concat(arguments...))
		return values
	}
}

// buildFields returns the fields of a density, its flux along each space axis and its source.
// The boundary flux is the solution's own.
func (s *Solution) buildFields(
	compiler *tape.Compiler, density func(u []expr.Expr) []expr.Expr, axisFlux func(u []expr.Expr, axis int) []expr.Expr, source flux.Source,
) Fields {
	state, point := tape.Vars(s.spec.VariableCount()), tape.Vars(s.spec.Domain.Axes())
	u := flux.ToConserved(s.spec.Law.Law, state)
	fluxes := []func(...[]float64) []float64{compile(compiler, state, density(u))}
	for axis := range s.spec.Dims() {
		fluxes = append(fluxes, compile(compiler, state, axisFlux(u, axis)))
	}
	evaluateSource := compile(compiler, slices.Concat(state, point), source(u, point))
	return Fields{
		Flux:         func(p, axis int) []float64 { return fluxes[axis](s.states[p]) },
		Source:       func(p int) []float64 { return evaluateSource(s.states[p], s.Sample.Point(p)) },
		Initial:      func(p int) []float64 { return fluxes[0](s.data[p]) },
		BoundaryFlux: func(p int, face boundary.Face) []float64 { return fluxes[face.Axis()](s.states[p]) },
	}
}

// ComputeEntropyFields returns η, q and η′·s.
func (s *Solution) ComputeEntropyFields(pair entropy.Pair) (Fields, error) {
	if err := weakform.CheckPair(s.spec.Law, s.scales, pair); err != nil {
		return Fields{}, err
	}
	var compiler tape.Compiler
	fields := s.buildFields(&compiler,
		func(u []expr.Expr) []expr.Expr { return []expr.Expr{pair.Entropy(u)} },
		func(u []expr.Expr, axis int) []expr.Expr { return []expr.Expr{pair.EntropyFlux(u, axis)} },
		func(u, point []expr.Expr) []expr.Expr {
			return []expr.Expr{expr.Dot(expr.Gradient(pair.Entropy, u), flux.Total(s.spec.Sources...)(u, point))}
		})
	return fields, compiler.Err
}

// ComputeConservedFields returns U, F(U), s and the flux F* of each boundary condition.
func (s *Solution) ComputeConservedFields() (Fields, error) {
	var compiler tape.Compiler
	fields := s.buildFields(&compiler, func(u []expr.Expr) []expr.Expr { return u }, s.spec.Law.Law.Flux, flux.Total(s.spec.Sources...))
	boundaryFluxes := make([]func(p int) []float64, len(s.spec.Faces))
	for _, f := range s.Sample.Faces[2:] {
		face := boundary.NewFace(f.Axis, f.Side)
		var err error
		if boundaryFluxes[face], err = s.compileBoundaryFlux(&compiler, face); err != nil {
			return Fields{}, err
		}
	}
	fields.BoundaryFlux = func(p int, face boundary.Face) []float64 { return boundaryFluxes[face](p) }
	return fields, compiler.Err
}

func (s *Solution) compileBoundaryFlux(compiler *tape.Compiler, face boundary.Face) (func(p int) []float64, error) {
	law, m, f := s.spec.Law, s.spec.VariableCount(), s.spec.Faces[face]
	variables := tape.Vars(2*m + f.Traits.ValueCount)
	u := flux.ToConserved(law.Law, variables[:m])
	star, err := boundary.NumericalFlux(f.Condition, boundary.Trace{
		Law: law, Face: face, State: u, Flux: law.Law.Flux(u, face.Axis()-1),
		Neighbor: flux.ToConserved(law.Law, variables[m:2*m]), Values: variables[2*m:],
	}, s.scales.BoundaryUnits())
	if err != nil {
		return nil, err
	}
	evaluateStates, evaluateFlux := compile(compiler, variables, star.States), compile(compiler, slices.Concat(variables, star.Coefficients), star.Value)
	var solver upwind.Renewer
	if star.Riemann != nil {
		solver = star.Riemann.NewRenewer()
	}
	return func(p int) []float64 {
		neighbor := p
		if len(s.neighbors) > 0 {
			neighbor = int(s.neighbors[p-s.Sample.Interior])
		}
		arguments := slices.Concat(s.states[p], s.states[neighbor], s.data[p])
		if solver == nil {
			return evaluateFlux(arguments)
		}
		table := star.Riemann.NewTable(1)
		solver.Renew(table, slices.Collect(slices.Chunk(evaluateStates(arguments), 1)))
		return evaluateFlux(arguments, slices.Concat(table[:len(star.Coefficients)]...))
	}, nil
}
