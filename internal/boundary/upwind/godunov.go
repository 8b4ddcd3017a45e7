package upwind

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// pieces is the number of jumps that stand for a rarefaction. The error falls
	// as its inverse square.
	pieces     = 4
	iterations = 40
	converged  = 5e-4
)

// solveRiemann returns the state that stays on the boundary when the two states meet, and the flux there.
// It reports false if the law is not defined on the states between them.
func (s *Solver) solveRiemann(inside, outside []float64, roe waves) (state, flux []float64, ok bool) {
	if state, ok := s.solveChain(inside, outside, roe); ok {
		return state, s.fluxOf(state), true
	}
	return s.solveInStages(inside, outside)
}

// solveChain joins the states by a chain with some pieces for each family, and moves the
// chain until each piece is an eigenvector of its own Roe matrix. Each piece then
// satisfies the Rankine–Hugoniot conditions. It reports whether that has converged.
func (s *Solver) solveChain(inside, outside []float64, roe waves) ([]float64, bool) {
	m, families := s.m, roe.families()
	if len(families) == 1 {
		return nil, false
	}
	total := floats.SubTo(make([]float64, m), outside, inside)
	chain := make([][]float64, len(families)*pieces+1)
	for i := range chain {
		chain[i] = floats.AddScaledTo(make([]float64, m), inside, float64(i)/float64(len(chain)-1), total)
	}
	segments := make([]segment, len(chain)-1)
	for i := range segments {
		segments[i] = roe.segment(families[i/pieces])
	}
	for iteration := range iterations {
		change, ok := s.relax(chain, segments, total)
		if !ok {
			break
		}
		if iteration > 0 && change < converged {
			leaving := slices.IndexFunc(segments, func(l segment) bool { return l.speed >= 0 })
			if leaving < 0 {
				leaving = len(segments)
			}
			return chain[leaving], s.satisfiesJumpConditions(chain, segments)
		}
		for i, f := range families {
			s.updateSegments(segments[i*pieces:][:pieces], chain[i*pieces:][:pieces+1], f)
		}
	}
	return nil, false
}

// satisfiesJumpConditions reports whether the fluxes along a chain differ by its speeds times its jumps. They do
// not if a jump is too strong for the quadrature of the Roe matrix.
func (s *Solver) satisfiesJumpConditions(chain [][]float64, segments []segment) bool {
	const tolerance = 0.01
	var size float64
	for first := 0; first < len(segments); first += pieces {
		defect := floats.SubTo(make([]float64, s.m), s.fluxOf(chain[first+pieces]), s.fluxOf(chain[first]))
		for i := first; i < first+pieces; i++ {
			floats.AddScaled(defect, -segments[i].speed, chain[i+1])
			floats.AddScaled(defect, segments[i].speed, chain[i])
		}
		size += floats.Norm(defect, 2)
	}
	fastest := max(-segments[0].speed, segments[len(segments)-1].speed)
	return size <= tolerance*fastest*floats.Distance(chain[0], chain[len(segments)], 2)
}

// segment is one piece of the chain: its speed, and the projector on its family.
type segment struct {
	speed     float64
	projector []float64
}

func (w waves) segment(f family) segment { return segment{w.speed(f), w.projector(f)} }

// updateSegments updates the pieces of one family: separately if its speed rises along
// them, as in a fan, and otherwise as one shock or contact.
func (s *Solver) updateSegments(segments []segment, states [][]float64, f family) {
	piece := func(lo, hi int) segment { return s.waves(states[lo], states[hi]).segment(f) }
	if floats.Distance(states[0], states[pieces], math.Inf(1)) > weak {
		segments[0], segments[pieces-1] = piece(0, 1), piece(pieces-1, pieces)
		if segments[pieces-1].speed-segments[0].speed > distinct {
			for i := 1; i < pieces-1; i++ {
				segments[i] = piece(i, i+1)
			}
			return
		}
	}
	whole := piece(0, pieces)
	for i := range segments {
		segments[i] = whole
	}
}

// relax moves the chain towards the one whose pieces are Pᵢ·z, for the z that makes
// them add up to the total jump. It goes half of the way, less if the
// states would not stay admissible, and returns the size of the full move.
func (s *Solver) relax(chain [][]float64, segments []segment, total []float64) (change float64, ok bool) {
	m := s.m
	sum, inverse := mat.NewDense(m, m, nil), mat.NewDense(m, m, nil)
	for _, l := range segments {
		floats.Add(sum.RawMatrix().Data, l.projector)
	}
	if !invert(inverse, sum, s.work) {
		return 0, false
	}
	z := make([]float64, m)
	for i := range z {
		z[i] = floats.Dot(inverse.RawRowView(i), total)
	}
	inner, moves := chain[1:len(chain)-1], make([][]float64, len(chain)-2)
	target := slices.Clone(chain[0])
	for k := range inner {
		for i := range target {
			target[i] += floats.Dot(segments[k].projector[i*m:][:m], z)
		}
		moves[k] = floats.SubTo(make([]float64, m), target, inner[k])
		change = max(change, floats.Norm(moves[k], math.Inf(1)))
	}
	step := 0.5 // Full steps overshoot across strong shocks.
	for k := range inner {
		// Going a little further than the step keeps the state off the edge.
		for step > 1e-3 && !s.admissible(floats.AddScaledTo(target, inner[k], 1.1*step, moves[k])) {
			step /= 2
		}
	}
	for k := range inner {
		floats.AddScaled(inner[k], step, moves[k])
	}
	return change, step > 1e-3
}
