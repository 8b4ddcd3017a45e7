package upwind

import (
	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// Scalar is a scalar law along one normal. Godunov's flux is the least outward flux between the state U inside
// and G outside if U < G, and otherwise the greatest. Its one coefficient is the critical point of the flux at
// which that extremum lies, or G if it lies at an end.
type Scalar struct{ program *tape.Program }

// NewScalar compiles an outward flux.
func NewScalar(flux func(u expr.Expr) expr.Expr) (*Scalar, error) {
	u := tape.Vars(1)
	program, err := tape.Compile(u, []expr.Expr{flux(u[0]), expr.Gradient(func(u []expr.Expr) expr.Expr { return flux(u[0]) }, u)[0]})
	return &Scalar{program}, err
}

// ComputeScalarFlux returns Godunov's outward flux. Holding the critical point fixed does not change its derivatives.
func ComputeScalarFlux(flux func(u expr.Expr) expr.Expr, inside, outside, critical expr.Expr) expr.Expr {
	critical = critical.Max(inside.Min(outside)).Min(inside.Max(outside))
	sign := inside.Less(outside).Scale(2).Shift(-1)
	return flux(inside).Mul(sign).Min(flux(outside).Mul(sign)).Min(flux(critical).Mul(sign)).Mul(sign)
}

// NewTable implements [Riemann].
func (*Scalar) NewTable(n int) [][]float64 { return tape.Columns(1, n) }

// NewRenewer implements [Riemann].
func (s *Scalar) NewRenewer() Renewer {
	return &scalarSolver{Machine: s.program.Machine(), states: tape.Columns(1, searchCount+1), outputs: tape.Columns(2, searchCount+1)}
}

// searchCount is the number of intervals in which the speed is tested for a change of sign.
const searchCount = 256

type scalarSolver struct {
	*tape.Machine
	states, outputs [][]float64
}

// criticalPoint is a state at which the flux has a local extremum.
type criticalPoint struct{ state, flux float64 }

func (s *scalarSolver) Renew(table, states [][]float64) bool {
	count := len(table[0])
	insides, outsides := states[0][:count], states[1][:count]
	points := s.findCriticalPoints(min(floats.Min(insides), floats.Min(outsides)), max(floats.Max(insides), floats.Max(outsides)))
	for i, inside := range insides {
		best, outside := -1, outsides[i]
		for k, point := range points {
			isBetween := min(inside, outside) < point.state && point.state < max(inside, outside)
			if isBetween && (best < 0 || point.flux < points[best].flux == (inside < outside)) {
				best = k
			}
		}
		if table[0][i] = outside; best >= 0 {
			table[0][i] = points[best].state
		}
	}
	return true
}

func (s *scalarSolver) findCriticalPoints(lo, hi float64) (points []criticalPoint) {
	if !guard.Finite(lo, hi) {
		return nil
	}
	for _, bracket := range s.findBrackets(lo, hi, searchCount) {
		for range 10 { // This narrows a bracket to rounding, as a kink needs.
			if narrower := s.findBrackets(bracket[0], bracket[1], 31); len(narrower) > 0 {
				bracket = narrower[0]
			}
		}
		var values [2]float64
		s.Eval(values[:], bracket[:1])
		points = append(points, criticalPoint{bracket[0], values[0]})
	}
	return points
}

// findBrackets returns those of count equal intervals over which the speed changes its sign.
func (s *scalarSolver) findBrackets(lo, hi float64, count int) (brackets [][2]float64) {
	states, speeds := floats.Span(s.states[0][:count+1], lo, hi), s.outputs[1]
	s.Run(count+1, s.outputs, s.states)
	for i := range count {
		if speeds[i] > 0 && speeds[i+1] <= 0 || speeds[i] < 0 && speeds[i+1] >= 0 {
			brackets = append(brackets, [2]float64{states[i], states[i+1]})
		}
	}
	return brackets
}
