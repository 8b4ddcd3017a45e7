package weakloss_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
	"github.com/weakentropy/weakentropy/weakloss"
)

// midpoints is a rule from outside the library, for one space dimension.
type midpoints struct{ side int }

func (m midpoints) Capacity(quadrature.Domain) (int, error) { return m.side * (m.side + 4), nil }

func (m midpoints) Draw(s *quadrature.Sample, r quadrature.Request) error {
	d, side := r.Domain, float64(m.side)
	centre := func(axis, i int) float64 { return d.At(axis, (float64(i)+0.5)/side) }
	s.Reset(d)
	for i := range m.side * m.side {
		s.Add([]float64{centre(0, i/m.side), centre(1, i%m.side)}, d.Volume()/side/side)
	}
	s.Interior = s.Len()
	for k, f := range s.Faces {
		s.Faces[k].Lo, s.Faces[k].Hi = s.Len(), s.Len()+m.side
		for i := range m.side {
			point := []float64{centre(0, i), centre(1, i)}
			point[f.Axis] = d.Box[f.Axis][f.Side]
			s.Add(point, d.Length(1-f.Axis)/side)
		}
	}
	return nil
}

// exponentials is a family from outside the library: φ = exp(a·t + b·x).
type exponentials struct{}

func (exponentials) Nonnegative() {}

func (exponentials) Capacity(quadrature.Domain, int) (int, error) { return 9, nil }

func (exponentials) Operator(r testfn.Request) (testfn.Operator, error) {
	var functions []testfn.Function
	for i := range 9 {
		a, b := float64(i/3-1), float64(i%3-1)
		functions = append(functions, func(gradient, point []float64) float64 {
			value := math.Exp(a*point[0] + b*point[1])
			gradient[0], gradient[1] = a*value, b*value
			return value
		})
	}
	return testfn.Pointwise(r, functions)
}

func TestRuleAndFamilyFromOutside(t *testing.T) {
	solution := func(u, p []float64) { u[0] = p[1] / (1 + p[0]) }
	p := weakloss.Problem{Law: flux.Burgers{}, Domain: quadrature.Box{{0, 1}, {-1, 2}}, Initial: solution, Boundary: weakloss.Given(solution)}
	norm := func(side int) float64 {
		return math.Sqrt(evaluate(t, p, &weakloss.Settings{Rule: midpoints{side}, Tests: exponentials{}, Penalty: weakloss.Square{}}, solution).Weak)
	}
	require.InDelta(t, 4, norm(16)/norm(32), 0.05, "the midpoint rule is of second order")
}
