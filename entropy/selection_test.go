package entropy_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
)

// formulas is a pair of two functions.
type formulas struct{ entropy, flux func(u []expr.Expr) expr.Expr }

func (f formulas) Entropy(u []expr.Expr) expr.Expr            { return f.entropy(u) }
func (f formulas) EntropyFlux(u []expr.Expr, _ int) expr.Expr { return f.flux(u) }

// newPower returns Burgers' pair with η = uⁿ.
func newPower(n int) formulas {
	raise := func(u expr.Expr, n int) expr.Expr {
		product := expr.Const(1)
		for range n {
			product = product.Mul(u)
		}
		return product
	}
	return formulas{
		func(u []expr.Expr) expr.Expr { return raise(u[0], n) },
		func(u []expr.Expr) expr.Expr { return raise(u[0], n+1).Scale(float64(n) / float64(n+1)) },
	}
}

// traffic is the Aw–Rascle–Zhang law of ρ and ρ·w, with the velocity w − ρ. Its slow waves keep w, and have shocks.
// Its fast ones are contacts.
type traffic struct{}

func (traffic) Variables(int) []flux.Variable {
	return []flux.Variable{{Name: "rho", Positive: true}, {Name: "y"}}
}

func getVelocity(u []expr.Expr) expr.Expr { return u[1].Div(u[0]).Sub(u[0]) }

func (traffic) Flux(u []expr.Expr, _ int) []expr.Expr {
	return []expr.Expr{u[0].Mul(getVelocity(u)), u[1].Mul(getVelocity(u))}
}

// newCarried returns the pair η = ρ·w², which the traffic carries across every jump.
func newCarried() formulas {
	getEntropy := func(u []expr.Expr) expr.Expr { return u[1].Sq().Div(u[0]) }
	return formulas{getEntropy, func(u []expr.Expr) expr.Expr { return getEntropy(u).Mul(getVelocity(u)) }}
}

func TestDegeneratePairsAreRejected(t *testing.T) {
	err := entropy.Check(flux.Burgers{}, newPower(1), 1, []float64{-1}, []float64{2})
	require.ErrorIs(t, err, entropy.ErrDegenerate)
	require.ErrorContains(t, err, "wave 1 of 1, counted from the slowest on axis 0, at the conserved state [-1]")
	for _, unit := range []float64{1e-4, 1, 1e4} {
		err = entropy.Check(traffic{}, newCarried(), 1, []float64{0.8 * unit, 0.8 * unit * unit}, []float64{0.2 * unit, 0.3 * unit * unit})
		require.ErrorIs(t, err, entropy.ErrDegenerate)
		require.ErrorContains(t, err, "wave 1 of 2")
	}
}

// uncoupled is Burgers' equation beside linear advection.
type uncoupled struct{}

func (uncoupled) Variables(int) []flux.Variable { return []flux.Variable{{Name: "u"}, {Name: "v"}} }

func (uncoupled) Flux(u []expr.Expr, _ int) []expr.Expr {
	return []expr.Expr{u[0].Sq().Scale(0.5), u[1].Scale(5)}
}

func TestPairsThatAreFlatWhereItDoesNotMatterPass(t *testing.T) {
	require.NoError(t, entropy.Check(uncoupled{}, newPower(2), 1, []float64{-1, 0}, []float64{2, 1}), "along a contact")
	require.NoError(t, entropy.Check(flux.Burgers{}, newPower(4), 1, []float64{0}, []float64{1}), "at one of the states")
	require.NoError(t, entropy.Check(flux.Burgers{}, newPower(4), 1, []float64{0}), "at the only state")
}

func TestLossNeedsOnePairThatSelects(t *testing.T) {
	jump := weakloss.Jump(0, []float64{-1}, []float64{1})
	build := func(weight float64, pairs ...entropy.Pair) error {
		p := weakloss.Problem{Law: flux.Burgers{}, Domain: quadrature.Box{{0, 1}, {-1, 1}}, Initial: jump, Boundary: weakloss.Given(jump)}
		_, err := weakloss.New(G.NewGraph(), G.Float32, p, &weakloss.Settings{Entropies: pairs, Weights: &weakloss.Weights{Weak: 1, Entropy: weight}})
		return err
	}
	require.ErrorIs(t, build(1, newPower(1)), entropy.ErrDegenerate)
	require.NoError(t, build(1, newPower(1), newPower(2)))
	require.NoError(t, build(0, newPower(1)))
}
