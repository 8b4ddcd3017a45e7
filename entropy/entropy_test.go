package entropy_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/testutil"
)

func TestBuiltInPairs(t *testing.T) {
	rng := testutil.Rand(1)
	states := func(m int) (all [][]float64) {
		for range 10 {
			state := testutil.Normal(rng, m)
			state[0], state[m-1] = rng.Float64(), rng.Float64()
			all = append(all, state)
		}
		return all
	}
	for dims := 1; dims <= 3; dims++ {
		require.NoError(t, entropy.Check(flux.Euler{}, flux.Euler{}, dims, states(dims+2)...))
		require.NoError(t, entropy.Check(flux.ShallowWater{}, flux.ShallowWater{}, dims, states(dims+1)...))
		for _, law := range []flux.Law{flux.Burgers{}, flux.Traffic{}, flux.BuckleyLeverett{}} {
			require.NoError(t, entropy.Check(law, entropy.Square{Law: law, Center: 0.5}, dims, states(1)...))
			require.NoError(t, entropy.Check(law, entropy.Kruzhkov{Law: law, Level: expr.Const(0.4)}, dims, states(1)...))
		}
	}
}

// negated is compatible if its pair is, and concave.
type negated struct{ entropy.Pair }

func (n negated) Entropy(u []expr.Expr) expr.Expr { return n.Pair.Entropy(u).Neg() }
func (n negated) EntropyFlux(u []expr.Expr, axis int) expr.Expr {
	return n.Pair.EntropyFlux(u, axis).Neg()
}

func TestCheckFindsFaults(t *testing.T) {
	gas, scalar := [][]float64{{1, 0.3, 1}, {0.1, -1, 2}}, [][]float64{{0}, {1}}
	require.ErrorContains(t, entropy.Check(flux.Euler{}, negated{flux.Euler{}}, 1, gas...), "not convex")
	require.ErrorContains(t, entropy.Check(flux.Euler{}, flux.Euler{Gamma: expr.Const(1.5)}, 1, gas...), "q′ ≠ η′·F′")
	kink := negated{entropy.Kruzhkov{Law: flux.Burgers{}, Level: expr.Const(0.4)}}
	require.ErrorContains(t, entropy.Check(flux.Burgers{}, kink, 1, scalar...), "not convex")
	require.ErrorContains(t, entropy.Check(flux.Burgers{}, entropy.Square{}, 1, scalar...), "unset")
	require.ErrorContains(t, entropy.Check(flux.Burgers{}, flux.Euler{}, 1, scalar...), "panicked")
	require.ErrorContains(t, entropy.Check(flux.Burgers{}, nil, 1, scalar...), "give a pair")
	require.ErrorContains(t, entropy.Check(flux.Euler{}, flux.Euler{}, 1, scalar...), "give 3")
}

func ExampleCheck() {
	states := [][]float64{{-1}, {2}}
	fmt.Println(entropy.Check(flux.Burgers{}, entropy.Square{Law: flux.Burgers{}}, 1, states...))
	fmt.Println(entropy.Check(flux.Burgers{}, entropy.Square{Law: flux.Traffic{}}, 1, states...))
	// Output:
	// <nil>
	// entropy: q′ ≠ η′·F′ along axis 0 at the conserved state [-1]: ∂q/∂u is -3, not 1; correct EntropyFlux
}
