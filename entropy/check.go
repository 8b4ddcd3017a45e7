package entropy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// tolerance is the error allowed in either condition, relative to its terms.
const tolerance = 1e-6

// Check tests that a pair belongs to a law in dims space dimensions, and returns
// the first fault. At the given primitive states and at points between them, it tests
// q′ = η′·F′, the convexity of η, and last that the pair is not degenerate (see [ErrDegenerate]).
func Check(law flux.Law, pair Pair, dims int, states ...[]float64) (err error) {
	defer guard.Recover(&err, fmt.Sprintf("entropy: the pair %T", pair))
	compiled, err := flux.Compile(law, dims)
	if err != nil {
		return err
	}
	if pair == nil || len(states) == 0 {
		return errors.New("entropy: nothing to check; give a pair and at least one state")
	}
	// Terms may cancel at one state, as in critical flow or at the centre of a square. A state nearby shows their size.
	for _, shift := range []float64{-0.001, 0.001} {
		nearby := slices.Clone(states[0])
		for j := range nearby {
			nearby[j] *= 1 + shift*float64(j+1)
		}
		if compiled.Check(nearby) == nil {
			states = append(slices.Clip(states), nearby)
			break
		}
	}
	var points [][]float64
	for i, v := range states {
		if err := compiled.Check(v); err != nil {
			return fmt.Errorf("entropy: state %d: %w", i, err)
		}
		u, err := compiled.ToConserved(v)
		if err != nil {
			return err
		}
		points = append(points, u)
	}
	for i := range len(states) - 1 {
		for _, share := range []float64{0.23, 0.52, 0.81} {
			between := slices.Clone(points[i])
			for j := range between {
				between[j] += share * (points[i+1][j] - between[j])
			}
			points = append(points, between)
		}
	}
	if err := checkCompatible(compiled, pair, points); err != nil {
		return err
	}
	if err := checkConvex(pair, points); err != nil {
		return err
	}
	return checkSelective(compiled, pair, points)
}

// evaluate returns the formulas' values at each point.
func evaluate(u, formulas []expr.Expr, points [][]float64) ([][]float64, error) {
	program, err := tape.Compile(u, formulas)
	if err != nil {
		return nil, fmt.Errorf("entropy: %w", err)
	}
	machine, values := program.Machine(), tape.Columns(len(points), len(formulas))
	for i, point := range points {
		if machine.Eval(values[i], point); !guard.Finite(values[i]...) {
			return nil, fmt.Errorf("entropy: the pair is not finite at the conserved state %v; define it for all data", point)
		}
	}
	return values, nil
}

func checkCompatible(law *flux.Compiled, pair Pair, points [][]float64) error {
	u := tape.Vars(len(law.Conserved))
	slope := expr.Gradient(pair.Entropy, u)
	for axis := range law.Dims {
		jacobian := expr.Jacobian(func(u []expr.Expr) []expr.Expr { return law.Law.Flux(u, axis) }, u)
		for j, got := range expr.Gradient(func(u []expr.Expr) expr.Expr { return pair.EntropyFlux(u, axis) }, u) {
			want, size := expr.Const(0), got.Abs()
			for i, row := range jacobian {
				term := slope[i].Mul(row[j])
				want, size = want.Add(term), size.Add(term.Abs())
			}
			values, err := evaluate(u, []expr.Expr{got, want, size}, points)
			if err != nil {
				return err
			}
			largest := slices.MaxFunc(values, func(a, b []float64) int { return cmp.Compare(a[2], b[2]) })[2]
			for i, v := range values {
				if math.Abs(v[0]-v[1]) > tolerance*largest {
					return fmt.Errorf("entropy: q′ ≠ η′·F′ along axis %d at the conserved state %v: ∂q/∂%s is %.8g, not %.8g; correct EntropyFlux",
						axis, points[i], law.Conserved[j].Name, v[0], v[1])
				}
			}
		}
	}
	return nil
}

// checkConvex tests that the Hessian is positive semidefinite at each point, and
// that the slope does not fall from one point to the next, which catches kinks.
func checkConvex(pair Pair, points [][]float64) error {
	m := len(points[0])
	u := tape.Vars(m)
	slope := func(u []expr.Expr) []expr.Expr { return expr.Gradient(pair.Entropy, u) }
	values, err := evaluate(u, append(slope(u), slices.Concat(expr.Jacobian(slope, u)...)...), points)
	if err != nil {
		return err
	}
	for i, v := range values {
		next := (i + 1) % len(points)
		var rise, size float64
		for j := range m {
			step := points[next][j] - points[i][j]
			rise += (values[next][j] - v[j]) * step
			size += math.Abs(v[j] * step)
		}
		if rise < -tolerance*size || !(findLeastEigenvalue(v[m:], m) >= -tolerance) {
			return fmt.Errorf("entropy: η is not convex near the conserved state %v; if it is a thermodynamic entropy, negate η and q", points[i])
		}
	}
	return nil
}

// findLeastEigenvalue returns that of a Hessian whose diagonal is scaled to one, which removes
// the units of the variables. It is NaN if the factorization fails.
func findLeastEigenvalue(hessian []float64, m int) float64 {
	scaled := mat.NewSymDense(m, nil)
	unit := func(i int) float64 { return cmp.Or(math.Sqrt(math.Abs(hessian[i*m+i])), 1) }
	for i := range m {
		for j := i; j < m; j++ {
			scaled.SetSym(i, j, hessian[i*m+j]/unit(i)/unit(j))
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(scaled, false) {
		return math.NaN()
	}
	return eigen.Values(nil)[0]
}
