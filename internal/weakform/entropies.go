package weakform

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/scaling"
)

// kruzhkovLevelCount fills the lanes beside a scalar law's own row.
const kruzhkovLevelCount = 3

// kruzhkovSize is the unit of Kruzhkov's entropies, as a fraction of the range. It is small because a jump
// that is a little too strong violates the inequality at few levels.
const kruzhkovSize = 1.0 / 3

// scaledPair is an entropy pair without units: (η − tangent·U)/size, with the
// matching combination of F subtracted from q.
type scaledPair struct {
	pair    entropy.Pair
	tangent []float64
	size    float64
}

// choosePairs sets the pairs, and the names of their resampled levels.
func (f *Form) choosePairs() (err error) {
	defer guard.Recover(&err, "weakloss: an entropy pair")
	law, pairs := f.spec.Law, f.settings.Entropies
	own, hasOwn := law.Law.(entropy.Pair)
	switch {
	case len(pairs) > 0:
	case f.spec.VariableCount() == 1:
		if square, ok := findSquareEntropy(law, f.scales); ok {
			f.pairs = []scaledPair{scalePair(square, f.scales)}
			break
		}
		for k := range kruzhkovLevelCount {
			f.LevelNames = append(f.LevelNames, fmt.Sprint(engine.ReservedPrefix+"level", k))
			pair := entropy.Kruzhkov{Law: law.Law, Level: expr.Param(f.LevelNames[k], f.scales.Mean[0])}
			f.pairs = append(f.pairs, scaledPair{pair, []float64{0}, kruzhkovSize * f.scales.Range[0]})
		}
	case hasOwn:
		pairs = []entropy.Pair{own}
	}
	for _, pair := range pairs {
		if err := CheckPair(law, f.scales, pair); err != nil {
			return err
		}
		f.pairs = append(f.pairs, scalePair(pair, f.scales))
	}
	if len(pairs) > 0 && f.settings.RequireEntropy {
		return checkSelection(law, f.scales, pairs)
	}
	return nil
}

// pairSum is degenerate only if all its pairs are, along the same waves.
type pairSum []entropy.Pair

func (s pairSum) Entropy(u []expr.Expr) (sum expr.Expr) {
	for _, pair := range s {
		sum = sum.Or(0).Add(pair.Entropy(u))
	}
	return sum
}

func (s pairSum) EntropyFlux(u []expr.Expr, axis int) (sum expr.Expr) {
	for _, pair := range s {
		sum = sum.Or(0).Add(pair.EntropyFlux(u, axis))
	}
	return sum
}

// checkSelection returns an error if valid pairs cannot select a solution together.
func checkSelection(law *flux.Compiled, scales *scaling.Scales, pairs pairSum) error {
	if err := checkOnData(law, scales, pairs); errors.Is(err, entropy.ErrDegenerate) {
		return err
	}
	return nil
}

// CheckPair returns an error unless a pair is valid on the data. It may be degenerate.
func CheckPair(law *flux.Compiled, scales *scaling.Scales, pair entropy.Pair) error {
	if err := checkOnData(law, scales, pair); !errors.Is(err, entropy.ErrDegenerate) {
		return err
	}
	return nil
}

// checkOnData runs [entropy.Check] on states of the data. It omits dry and vacuum states,
// at which a pair need not be smooth.
func checkOnData(law *flux.Compiled, scales *scaling.Scales, pair entropy.Pair) error {
	states := slices.DeleteFunc(append(slices.Clone(scales.States), scales.Output.Center), func(state []float64) bool {
		for j, v := range law.Primitive {
			if v.Positive && state[j] == 0 {
				return true
			}
		}
		return false
	})
	return entropy.Check(law.Law, pair, law.Dims, states...)
}

// findSquareEntropy returns the cheapest accurate square entropy, if one entropy suffices.
func findSquareEntropy(law *flux.Compiled, scales *scaling.Scales) (entropy.Pair, bool) {
	if !scales.HasDefiniteCurvature(law) {
		return nil, false
	}
	states := append(scaling.SpanStates(scales.Min[0], scales.Max[0], 5), scales.Output.Center)
	for _, nodeCount := range []int{1, 2, 4, 8} {
		pair := entropy.Square{Law: law.Law, Center: scales.Mean[0], Nodes: nodeCount}
		if entropy.Check(law.Law, pair, law.Dims, states...) == nil {
			return pair, true
		}
	}
	return nil, false
}

// scalePair measures a pair at the mean state. Its size is its mean curvature along
// the rows, or its slope if it has no curvature there.
func scalePair(pair entropy.Pair, scales *scaling.Scales) scaledPair {
	gradient := func(u []expr.Expr) []expr.Expr { return expr.Gradient(pair.Entropy, u) }
	mean, inverse := expr.Consts(scales.Mean...), scales.InverseTransform
	hessian, scaled := expr.Jacobian(gradient, mean), scaledPair{pair: pair}
	var curvature, slope float64
	for j, entry := range gradient(mean) {
		scaled.tangent = append(scaled.tangent, entry.Value())
		slope += cmp.Or(math.Abs(entry.Value()), 1) * scales.Range[j]
		for k, second := range hessian[j] {
			curvature += second.Value() * floats.Dot(inverse.RawRowView(j), inverse.RawRowView(k)) / float64(len(mean))
		}
	}
	scaled.size = cmp.Or(curvature, slope)
	return scaled
}
