package weakloss_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
	"github.com/weakentropy/weakentropy/weakloss"
)

// Burgers' shock from 1 to 0 should move at ½. For φ = t, a jump at the speed σ has the residual
// (σ − ½)·∫ t dt, and the physical one dissipates u²/2 at the rate 1/12.
func ExampleWeakResidual() {
	jump := weakloss.Jump(0, []float64{1}, []float64{0})
	p := weakloss.Problem{Law: flux.Burgers{}, Domain: quadrature.Box{{0, 1}, {-1, 1}}, Initial: jump, Boundary: weakloss.Given(jump)}
	shock := func(speed float64) weakloss.Predictor {
		return p.Predictor(func(u, point []float64) { jump(u, []float64{0, point[1] - speed*point[0]}) })
	}
	phi := func(gradient, point []float64) float64 {
		gradient[0] = 1
		return point[0]
	}

	r := must(weakloss.WeakResidual(p, nil, shock(0.75), phi))
	s := must(weakloss.EntropyDissipation(p, nil, shock(0.5), entropy.Square{Law: p.Law}, phi))
	fmt.Printf("R = %.3f, expected %.3f\n", r[0], (0.75-0.5)/2)
	fmt.Printf("S = %.3f, expected %.3f\n", s, 1.0/12/2)
	// Output:
	// R = 0.125, expected 0.125
	// S = 0.042, expected 0.042
}

// newWave returns ψ = exp(a·t + Σ sin(2π·xᵢ + a)).
func newWave(a float64) testfn.Function {
	return func(gradient, point []float64) float64 {
		exponent := a * point[0]
		gradient[0] = a
		for axis := 1; axis < len(point); axis++ {
			sin, cos := math.Sincos(2*math.Pi*point[axis] + a)
			exponent, gradient[axis] = exponent+sin, 2*math.Pi*cos
		}
		floats.Scale(math.Exp(exponent), gradient)
		return math.Exp(exponent)
	}
}

// For a smooth U that meets its data, R_φ is ∬ (U_t + F_x − s)·φ and S_ψ is −∬ η′·(U_t + F_x − s)·ψ.
// With u = t·x, Burgers' flux, s = 3 and φ = x on [0, 2] × [1, 2], those are 17/9 and −17/2.
func TestFormulasAgreeWithTheStrongForm(t *testing.T) {
	solution := func(u, p []float64) { u[0] = p[0] * p[1] }
	p := weakloss.Problem{
		Law: flux.Burgers{}, Domain: quadrature.Box{{0, 2}, {1, 2}}, Initial: solution, Boundary: weakloss.Given(solution),
		Sources: []flux.Source{func(_, _ []expr.Expr) []expr.Expr { return expr.Consts(3) }},
	}
	phi := func(gradient, point []float64) float64 { gradient[1] = 1; return point[1] }
	r, err := weakloss.WeakResidual(p, nil, p.Predictor(solution), phi)
	require.NoError(t, err)
	require.InDelta(t, 17.0/9, r[0], 1e-11)
	s, err := weakloss.EntropyDissipation(p, nil, p.Predictor(solution), entropy.Square{Law: p.Law}, phi)
	require.NoError(t, err)
	require.InDelta(t, -8.5, s, 1e-11)
}

type oracleCase struct {
	problem weakloss.Problem
	pair    entropy.Pair
	// tolerance is relative. Points that are near in state share the coefficients of an upwind flux.
	tolerance float64
}

// arbitrarySolution is positive, and solves none of the problems.
func arbitrarySolution(v, p []float64) {
	for j := range v {
		v[j] = 0.5 + 0.2*math.Sin(float64(j+1)*p[0]+2*math.Pi*floats.Sum(p[1:]))
	}
}

func listOracleCases() map[string]oracleCase {
	type faces = map[weakloss.Face]weakloss.Boundary
	line, square, water := quadrature.Box{{1, 1.7}, {0, 3}}, quadrature.Box{{0, 0.4}, {0, 1}, {-2, 1}}, flux.ShallowWater{}
	initial := func(v, p []float64) { arbitrarySolution(v, append([]float64{9}, p[1:]...)) }
	return map[string]oracleCase{
		"scalar": {weakloss.Problem{
			Law: flux.Traffic{}, Domain: line, Initial: initial, Faces: faces{weakloss.XMin: weakloss.Given(weakloss.Constant(0.2)), weakloss.XMax: weakloss.Open()},
		}, entropy.Square{Law: flux.Traffic{}}, 1e-12},
		"sources": {weakloss.Problem{
			Law: water, Domain: square, Initial: initial, Boundary: weakloss.Periodic(),
			Faces:   faces{weakloss.YMin: weakloss.Wall(), weakloss.YMax: weakloss.Flux(weakloss.Constant(1, 2, 3))},
			Sources: []flux.Source{water.Manning(expr.Const(0.1)), water.Bed(func(x []expr.Expr) expr.Expr { return x[1].Sin() })},
		}, water, 1e-12},
		"unknown data": {weakloss.Problem{
			Law: flux.Euler{}, Domain: line, UnknownInitial: true, Boundary: weakloss.Unknown(), Typical: []state{{1, 0, 1}, {0.3, 1, 0.3}},
			Observations: []weakloss.Observation{{Point: state{1, 1}, Variable: "p", Value: 1}},
		}, flux.Euler{}, 1e-12},
		"upwind": {weakloss.Problem{
			Law: flux.Euler{}, Domain: line, Initial: initial,
			Faces: faces{weakloss.XMin: weakloss.Given(weakloss.Constant(1, 0, 1)), weakloss.XMax: weakloss.Partial(weakloss.Constant(0.4), "p")},
		}, flux.Euler{}, 2e-3},
	}
}

// sumDirectly returns R and S for each test function.
func (c oracleCase) sumDirectly(t *testing.T, rule quadrature.Rule, functions ...testfn.Function) (r, s []float64) {
	u := c.problem.Predictor(arbitrarySolution)
	for _, phi := range functions {
		residual, err := weakloss.WeakResidual(c.problem, rule, u, phi)
		require.NoError(t, err)
		dissipation, err := weakloss.EntropyDissipation(c.problem, rule, u, c.pair, phi)
		require.NoError(t, err)
		r, s = append(r, residual...), append(s, dissipation)
	}
	return r, s
}

func requireClose(t *testing.T, expected, actual []float64, tolerance float64) {
	t.Helper()
	require.Len(t, actual, len(expected))
	require.InDeltaSlice(t, expected, actual, tolerance*floats.Norm(expected, math.Inf(1)))
}

func TestNodesAgreeWithDirectSums(t *testing.T) {
	for name, c := range listOracleCases() {
		for dt, rounding := range map[tensor.Dtype]float64{G.Float64: 0, G.Float32: 1e-6} {
			t.Run(fmt.Sprint(name, dt), func(t *testing.T) {
				g, rule := G.NewGraph(), quadrature.Gauss{Cells: slices.Repeat([]int{5}, len(c.problem.Domain)), Order: 3}
				loss, functions := newLoss(t, g, dt, c.problem, &weakloss.Settings{Rule: rule}), []testfn.Function{newWave(1), newWave(-2)}
				law := must(flux.Compile(c.problem.Law, c.problem.Dims()))
				m := len(law.Conserved)
				values := graph.NewArray(dt, loss.Len()*m)
				for i, v := range slices.Collect(slices.Chunk(must(c.problem.Predictor(arbitrarySolution)(loss.Coordinates())), m)) {
					values.Write(must(law.ToConserved(v)), i*m, 1)
				}
				terms := apply(t, loss, graph.Input(g, "u", values, loss.Len(), m))
				actual := testutil.Run(t, G.Must(terms.WeakResidual(functions...)), G.Must(terms.EntropyDissipation(c.pair, functions...)))
				r, s := c.sumDirectly(t, rule, functions...)
				requireClose(t, r, actual[0], c.tolerance+rounding)
				requireClose(t, s, actual[1], 1e-12+rounding)
			})
		}
	}
}

// The residuals on which a model is trained are the plain ones, times the scales and the root of the weight.
func TestTrainedResidualsAgreeWithDirectSums(t *testing.T) {
	const length, duration, dataRange, mean = 4, 2, 4, 1
	jump := weakloss.Jump(2, state{3}, state{-1})
	c := oracleCase{
		problem: weakloss.Problem{Law: flux.Burgers{}, Domain: quadrature.Box{{0, duration}, {0, length}}, Initial: jump, Boundary: weakloss.Given(jump)},
		pair:    entropy.Square{Law: flux.Burgers{}, Center: mean},
	}
	// One cell has four hats, each with the weight ¼ in the mean.
	rule := quadrature.Gauss{Cells: []int{1, 1}, Order: 8}
	var hats []testfn.Function
	for corner := range 4 {
		hats = append(hats, func(gradient, point []float64) float64 {
			factor := func(axis int, extent float64) (value, slope float64) {
				sign := float64(corner>>axis&1)*2 - 1
				return 0.5 + sign*(point[axis]/extent-0.5), sign / extent
			}
			a, da := factor(0, duration)
			b, db := factor(1, length)
			gradient[0], gradient[1] = da*b, a*db
			return a * b
		})
	}
	r, _ := c.sumDirectly(t, rule, hats...)
	floats.Scale(math.Sqrt(0.25)/length/dataRange, r)
	actual := evaluate(t, c.problem, &weakloss.Settings{Rule: rule, Tests: testfn.NonnegativeMean{Family: testfn.Hats{}}}, arbitrarySolution).R[:4]
	slices.Sort(r)
	slices.Sort(actual)
	requireClose(t, r, actual, 1e-12)
}

func TestGradientsOfFormulas(t *testing.T) {
	gravity := expr.Param("g", 2)
	water := flux.ShallowWater{Gravity: gravity}
	p := weakloss.Problem{
		Law: water, Domain: quadrature.Box{{0, 0.5}, {0, 1}}, Sources: []flux.Source{water.Manning(expr.Const(0.3))}, Boundary: weakloss.Wall(),
		Batch: []weakloss.Case{{Initial: arbitrarySolution}, {Initial: weakloss.Constant(1, 0)}},
	}
	testutil.CheckGradient(t, func(g *G.ExprGraph, dt tensor.Dtype) (*G.Node, G.Nodes) {
		loss := newLoss(t, g, dt, p, tree(300))
		y, k := testutil.Input(g, dt, testutil.Rand(1), 0.3, 2, loss.Len(), 2), constant(g, dt, 2.25, 1.5)
		terms := apply(t, loss, y, weakloss.Raw(), weakloss.Bind(gravity, k))
		r, s := G.Must(terms.WeakResidual(newWave(1), newWave(2))), G.Must(terms.EntropyDissipation(water, newWave(3)))
		return G.Must(G.Add(G.Must(G.Sum(G.Must(G.Square(r)))), G.Must(G.Sum(s)))), G.Nodes{y, k}
	})
}

func TestFormulaNodesFollowResampling(t *testing.T) {
	g := G.NewGraph()
	p := weakloss.Problem{Law: flux.Advection{Velocity: expr.Consts(1)}, Domain: quadrature.Box{{0, 2}, {0, 3}}, Initial: weakloss.Constant(0), Boundary: weakloss.Periodic()}
	loss := newLoss(t, g, G.Float64, p, &weakloss.Settings{Interval: 1})
	terms := apply(t, loss, G.Must(G.Slice(loss.Points(), nil, G.S(0))))
	// For u = t and φ = t, R is ∬ t up to the horizon.
	residual := G.Must(terms.WeakResidual(func(gradient, point []float64) float64 { gradient[0] = 1; return point[0] }))
	for range 3 {
		require.InDelta(t, 1.5*loss.Horizon()*loss.Horizon(), testutil.Run(t, residual)[0][0], 1e-12)
		require.NoError(t, loss.SetShare(0.3))
		require.NoError(t, loss.Resample())
	}
}

func TestBadTestFunctions(t *testing.T) {
	p := weakloss.Problem{Law: flux.Burgers{}, Domain: quadrature.Box{{0, 1}, {0, 1}}, Initial: weakloss.Constant(1), Boundary: weakloss.Periodic()}
	loss, pair := newLoss(t, G.NewGraph(), G.Float64, p, tree(200)), entropy.Square{Law: p.Law}
	terms := apply(t, loss, G.Must(G.Slice(loss.Points(), nil, G.S(0))))
	for expected, psi := range map[string]testfn.Function{
		"is nil":           nil,
		"make it periodic": func(_, point []float64) float64 { return point[1] },
		"nowhere negative": func(_, point []float64) float64 { return point[0] - 0.5 },
		"whole domain":     func(_, _ []float64) float64 { return math.NaN() },
		"panicked":         func(_, point []float64) float64 { return point[2] },
	} {
		_, err := weakloss.EntropyDissipation(p, nil, p.Predictor(p.Initial), pair, psi)
		require.ErrorContains(t, err, expected)
		_, err = terms.EntropyDissipation(pair, psi)
		require.ErrorContains(t, err, expected)
	}
}
