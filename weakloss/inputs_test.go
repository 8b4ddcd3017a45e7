package weakloss_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

func TestFunctionsMayChangeTheirPoint(t *testing.T) {
	p := newShockProblem(t)
	jump, points := p.Initial, state{0.5, 0.1}
	translated := func(u, point []float64) {
		point[1] -= point[0] / 2
		jump(u, point)
		point[0], point[1] = math.NaN(), math.NaN()
	}
	expected := evaluate(t, p, tree(500), travelling(state{1}, state{0}, 0.5))
	p.Initial, p.Boundary = translated, weakloss.Given(translated)
	require.Equal(t, expected, evaluate(t, p, tree(500), translated))

	reverse := weakloss.Predictor(func(points []float64) ([]float64, error) { slices.Reverse(points); return points[:1], nil })
	_, err := reverse.At(points, 2, 1)
	require.NoError(t, err)
	require.Equal(t, state{0.5, 0.1}, points)

	r, err := weakloss.WeakResidual(p, nil, p.Predictor(translated), func(_, point []float64) float64 { clear(point); return 1 })
	require.NoError(t, err)
	require.InDelta(t, 0, r[0], 1e-3)
}

func TestParametersThatCannotBeUsedAreRefused(t *testing.T) {
	p := newShockProblem(t)
	p.Law = flux.Advection{Velocity: []expr.Expr{expr.Param("k", 1)}}
	p.Sources = []flux.Source{func(u, _ []expr.Expr) []expr.Expr { return []expr.Expr{u[0].Mul(expr.Param("k", 3))} }}
	_, err := p.Params()
	require.ErrorContains(t, err, `"k" has the nominal values`)

	p.Law, p.Sources = flux.Advection{Velocity: []expr.Expr{expr.Param("k", 1e-40).Scale(1e40)}}, nil
	_, err = train.Solve(t.Context(), p, nil)
	require.ErrorContains(t, err, `write it as expr.Param("k", 1).Scale(1e-40)`)
}

func TestFloat32IsRefusedWhereItMergesPointsOrStates(t *testing.T) {
	p, _ := riemann(t, flux.Advection{Velocity: expr.Consts(1)}, state{1e6 + 1}, state{1e6}, 1)
	p.Domain[0] = [2]float64{1.7e9, 1.7e9 + 1}
	g := G.NewGraph()
	loss := newLoss(t, g, G.Float32, p, tree(200))
	outputs := G.NewVector(g, G.Float32, G.WithName("outputs"), G.WithShape(loss.Len()))
	apply(t, loss, outputs, weakloss.Raw())
	_, err := loss.Apply(outputs)
	require.ErrorContains(t, err, "too few values of u")
	loss.Points()
	_, err = loss.Apply(outputs, weakloss.Raw())
	require.ErrorContains(t, err, "too few values of t")
}

func TestExtremeDataAreAccepted(t *testing.T) {
	implosion := func(v, point []float64) {
		sin, cos := math.Sincos(math.Atan2(point[2], point[1]))
		v[0], v[1], v[2] = 1, -cos, -sin
	}
	newLoss(t, G.NewGraph(), G.Float64, weakloss.Problem{
		Law: flux.Euler{}, Domain: quadrature.Box{{0, 0.6}, {-1, 1}, {-1, 1}}, Initial: implosion, Boundary: weakloss.Given(implosion),
	}, nil)
	for _, boundary := range []weakloss.Boundary{weakloss.Wall(), weakloss.Periodic()} {
		for i := range 21 {
			p := weakloss.Problem{Law: flux.BuckleyLeverett{}, Domain: quadrature.Box{{0, 2}, {0, 1}}, Initial: weakloss.Constant(float64(i) / 20), Boundary: boundary}
			newLoss(t, G.NewGraph(), G.Float64, p, tree(2000))
		}
	}
	film, _ := riemann(t, flux.ShallowWater{}, state{1, 0}, state{1e-33, 0}, 0.1)
	require.InDelta(t, 3e-4, newLoss(t, G.NewGraph(), G.Float64, film, nil).OutputMap().Dry, 1e-12)
}

func TestRefusalOfANarrowChannelNamesItsSides(t *testing.T) {
	p := newShockProblem(t)
	p.Domain = quadrature.Box{{0, 50}, {0, 100}, {0, 1}}
	_, err := weakloss.New(G.NewGraph(), G.Float32, p, nil)
	require.ErrorContains(t, err, "one side is 100 times as long")
}

func TestCasesShareTheRowsOfTheirObservedPoints(t *testing.T) {
	const caseCount = 5
	p := newShockProblem(t)
	p.Batch = make([]weakloss.Case, caseCount)
	var expected float64
	var solutions []weakloss.Predictor
	for c := range caseCount {
		for _, x := range []float64{0.5, -0.5, 0.5, 0.9}[:1+c%4] { // A case may be measured twice at one point.
			p.Observations = append(p.Observations, weakloss.Observation{Point: state{0.1, x}, Value: 0.5, Case: c})
			expected += math.Pow(0.1*float64(c)*x-0.5, 2)
		}
		solutions = append(solutions, p.Predictor(func(u, point []float64) { u[0] = float64(c) * point[0] * point[1] }))
	}
	settings := &weakloss.Settings{Rule: quadrature.Tree{Points: 200}, DataPenalty: weakloss.Square{}}
	require.Equal(t, 204, newLoss(t, G.NewGraph(), G.Float64, p, settings).Len())
	result, err := weakloss.Evaluate(p, settings, solutions...)
	require.NoError(t, err)
	require.InEpsilon(t, expected/float64(len(p.Observations)), result.Data, 1e-12)
}

// percentLaw is the law of Buckley and Leverett, with data and results in percent.
type percentLaw struct{}

func (percentLaw) Flux(u []expr.Expr, axis int) []expr.Expr {
	return flux.BuckleyLeverett{}.Flux(u, axis)
}
func (percentLaw) Variables(int) []flux.Variable         { return []flux.Variable{{Name: "u"}} }
func (percentLaw) Primitives(int) []flux.Variable        { return []flux.Variable{{Name: "percent"}} }
func (percentLaw) ToPrimitive(u []expr.Expr) []expr.Expr { return []expr.Expr{u[0].Scale(100)} }
func (percentLaw) ToConserved(v []expr.Expr) []expr.Expr { return []expr.Expr{v[0].Scale(0.01)} }

func TestScalarLossDoesNotDependOnThePrimitiveVariable(t *testing.T) {
	evaluateWrongShock := func(law flux.Law, full float64) []float64 {
		data := weakloss.Jump(0, state{full}, state{0})
		v := evaluate(t, weakloss.Problem{
			Law: law, Domain: quadrature.Box{{0, 0.5}, {-1, 1}}, Initial: data, Boundary: weakloss.Given(data),
			Sources:      []flux.Source{func(u, _ []expr.Expr) []expr.Expr { return []expr.Expr{u[0].Sub(u[0].Sq())} }},
			Observations: []weakloss.Observation{{Point: state{0.1, 0.5}, Variable: "u", Value: 0.5}},
		}, nil, travelling(state{full}, state{0}, 1))
		return []float64{v.Weak, v.Entropy, v.Data}
	}
	require.InEpsilonSlice(t, evaluateWrongShock(flux.BuckleyLeverett{}, 1), evaluateWrongShock(percentLaw{}, 100), 1e-3)
}

func TestTermsDoNotDependOnTheUnitsOfLengthAndTime(t *testing.T) {
	evaluateReversed := func(length, duration float64) []float64 {
		pressure := length * length / (duration * duration)
		left, right := state{1, 0, pressure}, state{0.125, 0, 0.1 * pressure}
		data := weakloss.Jump(0.5*length, left, right)
		p := weakloss.Problem{Law: flux.Euler{}, Domain: quadrature.Box{{0, 0.2 * duration}, {0, length}}, Initial: data, Boundary: weakloss.Given(data)}
		v := evaluate(t, p, nil, weakloss.Jump(0.5*length, right, left))
		return []float64{v.Weak, v.Entropy, v.Initial, v.Boundary}
	}
	expected := evaluateReversed(1, 1)
	for _, length := range []float64{1e-3, 0.7, 1e4} {
		for _, duration := range []float64{1e-6, 0.03, 7, 1e9} {
			assert.InEpsilonSlice(t, expected, evaluateReversed(length, duration), 1e-6, "%g, %g", length, duration)
		}
	}
}
