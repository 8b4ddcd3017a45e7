package weakloss

import (
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Problem is a balance law U_t + div F(U) = s with its data, in any units.
// All data are given in the law's primitive variables.
type Problem struct {
	Law flux.Law
	// Sources are added up to make s.
	Sources []flux.Source
	// Domain holds the range of t, then those of x, y and z.
	Domain quadrature.Box

	// Initial gives the state at the start.
	Initial Data
	// UnknownInitial says that there are no initial data, and that the
	// observations must make up for them.
	UnknownInitial bool

	// Boundary is the condition on each face that Faces does not list.
	Boundary Boundary
	Faces    map[Face]Boundary

	Observations []Observation

	// Batch, if not empty, makes this several problems that share their points.
	Batch []Case

	// Typical lists further states that the solution takes. Scales are derived from
	// the data, so it is needed only where those say too little.
	Typical [][]float64
}

// Data stores the values at a point (t, x, y, z) in dst, which holds zeros on entry.
// It is called from one goroutine at a time. It may change the point, and must not keep either slice.
type Data = func(dst, point []float64)

// Constant returns data that have the same values everywhere.
func Constant(values ...float64) Data { return Jump(0, values, values) }

// Jump returns the data of a Riemann problem: left where x < position, else right.
// They are NaN, which is refused, if a state has the wrong length or the position is NaN.
func Jump(position float64, left, right []float64) Data {
	left, right = slices.Clone(left), slices.Clone(right)
	return func(dst, point []float64) {
		switch {
		case len(left) != len(dst) || len(right) != len(dst) || len(point) < 2 || !guard.Finite(position):
			for i := range dst {
				dst[i] = math.NaN()
			}
		case point[1] < position:
			copy(dst, left)
		default:
			copy(dst, right)
		}
	}
}

// Case is one problem of a batch. A nil field is taken from the [Problem].
type Case = struct {
	Initial Data
	// Boundary replaces the data of every face that has some.
	Boundary Data
}

// Observation is a measurement of one variable.
type Observation = struct {
	// Point holds t, x, y and z.
	Point []float64
	// Variable names a primitive or a conserved variable. A scalar law needs no name.
	Variable string
	Value    float64
	// Case is the index in the batch.
	Case int
}

// Dims returns the number of space dimensions.
func (p *Problem) Dims() int { return len(p.Domain) - 1 }

func (p *Problem) validate() (*problem.Spec, error) { return problem.Validate(problem.Definition(*p)) }

// Variables checks the problem, apart from the values of its data, and returns the
// primitive variables, in which data and results are given.
func (p *Problem) Variables() ([]flux.Variable, error) {
	spec, err := p.validate()
	if err != nil {
		return nil, err
	}
	return spec.Law.Primitive, nil
}

// Params returns the parameters of the law and the sources.
func (p *Problem) Params() ([]expr.Expr, error) {
	spec, err := p.validate()
	if err != nil {
		return nil, err
	}
	return spec.Params, nil
}
