package weakloss_test

import (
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
	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/reference"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

func useCells(counts ...int) *weakloss.Settings {
	return &weakloss.Settings{Rule: quadrature.CellAverages{Cells: counts}}
}

func newInput(g *G.ExprGraph, values []float64, shape ...int) *G.Node {
	return graph.Input(g, "values", array.Wrap(slices.Clone(values)), shape...)
}

// averageSolution returns the means of the conserved variables over an interval of some width around each point, in one dimension.
func averageSolution(t *testing.T, p weakloss.Problem, solution weakloss.Predictor, centres []float64, width float64) []float64 {
	const nodeCount = 32
	var points []float64
	for centre := range slices.Chunk(centres, 2) {
		for k := range nodeCount {
			points = append(points, centre[0], max(p.Domain[1][0], min(p.Domain[1][1], centre[1]+width*((float64(k)+0.5)/nodeCount-0.5))))
		}
	}
	states, err := solution(points)
	require.NoError(t, err)
	law, err := flux.Compile(p.Law, 1)
	require.NoError(t, err)
	m := len(law.Conserved)
	means := make([]float64, len(states)/nodeCount)
	for i := range len(states) / m {
		u, err := law.ToConserved(states[i*m:][:m])
		require.NoError(t, err)
		floats.AddScaled(means[i/nodeCount*m:][:m], 1.0/nodeCount, u)
	}
	return means
}

// minimize returns the averages of a solution, and the free values that minimise the loss from there.
func minimize(t *testing.T, p weakloss.Problem, s *weakloss.Settings, cellCount int, solution weakloss.Predictor) (start, end []float64) {
	g := G.NewGraph()
	loss := newLoss(t, g, G.Float64, p, s)
	start = averageSolution(t, p, solution, loss.Coordinates(), p.Domain.Length(1)/float64(cellCount))
	u := newInput(g, start, loss.Len(), len(start)/loss.Len())
	terms := apply(t, loss, u)
	result, err := train.Run(t.Context(), train.Job{Loss: loss, Terms: terms, Params: G.Nodes{u}},
		&train.Settings{Steps: 3000, Solver: train.NewAdam(0.005), SkipReport: true})
	require.NoError(t, err)
	require.Less(t, terms.Values().Weak, 0.05*result.History[0].Weak, "the minimiser is not reached")
	return start, testutil.Floats(t, u.Value())
}

func selectColumn(rows []float64, j, m int) (column []float64) {
	for row := range slices.Chunk(rows, m) {
		column = append(column, row[j])
	}
	return column
}

func measureL1(actual, expected []float64) float64 {
	return floats.Distance(actual, expected, 1) / floats.Norm(expected, 1)
}

// pulseProblem has 1 from x = 0.25 to 0.5, and so a fan and a shock, which do not meet.
func pulseProblem() (weakloss.Problem, weakloss.Predictor) {
	solution := func(u, p []float64) {
		if t, x := p[0], p[1]; x > 0.25 && x < 0.5+t/2 {
			u[0] = min(1, (x-0.25)/t)
		}
	}
	p := weakloss.Problem{Law: flux.Burgers{}, Domain: quadrature.Box{{0, 0.375}, {0, 1}}, Initial: solution, Boundary: weakloss.Periodic()}
	return p, p.Predictor(solution)
}

func TestMinimizerOnAGridMakesNoNewExtrema(t *testing.T) {
	p, solution := pulseProblem()
	for name, rule := range map[string]quadrature.Rule{
		"averages":           quadrature.CellAverages{Cells: []int{48, 64}},
		"the largest step":   quadrature.CellAverages{Cells: []int{24, 64}},
		"values at vertices": quadrature.Grid{Cells: []int{48, 64}},
	} {
		t.Run(name, func(t *testing.T) {
			expected, actual := minimize(t, p, &weakloss.Settings{Rule: rule}, 64, solution)
			require.Greater(t, slices.Min(actual), -0.01)
			require.Less(t, slices.Max(actual), 1.01)
			require.Less(t, measureL1(actual[len(actual)-64:], expected[len(actual)-64:]), 0.04)
		})
	}
}

func TestMinimizerOnSodsTube(t *testing.T) {
	p, solution := riemann(t, flux.Euler{}, state{1, 0, 1}, state{0.125, 0, 0.1}, 0.4)
	expected, actual := minimize(t, p, useCells(56, 64), 64, p.Predictor(solution))
	for j, bounds := range map[int][2]float64{0: {0.125, 1}, 2: {0.25, 2.5}} {
		column, margin := selectColumn(actual, j, 3), 0.01*(bounds[1]-bounds[0])
		require.Greater(t, slices.Min(column), bounds[0]-margin)
		require.Less(t, slices.Max(column), bounds[1]+margin)
	}
	require.Less(t, measureL1(actual[len(actual)-3*64:], expected[len(actual)-3*64:]), 0.02)
}

// cubicLaw is a user's law with a flux that is not convex.
type cubicLaw struct{}

func (cubicLaw) Flux(u []expr.Expr, _ int) []expr.Expr {
	return []expr.Expr{u[0].Sq().Mul(u[0]).Scale(1.0 / 3)}
}

func TestMinimizerFollowsTheFiniteVolumeSolver(t *testing.T) {
	type faces = map[weakloss.Face]weakloss.Boundary
	water, box := flux.ShallowWater{Gravity: expr.Const(1)}, quadrature.Box{{0, 1}, {0, 1}}
	dam, wave := weakloss.Jump(0.5, state{1, 0}, state{0.4, 0}), func(u, p []float64) { u[0] = 0.5 + 0.3*math.Sin(6*p[0]+2*p[1]) }
	decay := func(u, p []expr.Expr) []expr.Expr { return []expr.Expr{p[1].Sub(u[0]).Scale(2000)} }
	for name, c := range map[string]struct {
		problem   weakloss.Problem
		tolerance float64
	}{
		"a shock leaves": {weakloss.Problem{Law: water, Initial: dam, Boundary: weakloss.Given(dam)}, 0.02},
		"wall and open":  {weakloss.Problem{Law: water, Initial: dam, Faces: faces{weakloss.XMin: weakloss.Open(), weakloss.XMax: weakloss.Wall()}}, 0.02},
		"river": {weakloss.Problem{
			Law: water, Initial: weakloss.Constant(0.7, 0),
			Sources: []flux.Source{water.Bed(func(x []expr.Expr) expr.Expr { return x[0].Scale(5).Sin().Scale(0.1) }), water.Manning(expr.Const(0.5))},
			Faces:   faces{weakloss.XMin: weakloss.Partial(weakloss.Constant(0.2), "hu"), weakloss.XMax: weakloss.Partial(weakloss.Constant(0.7), "h")},
		}, 0.02},
		"dry bed":      {weakloss.Problem{Law: water, Initial: weakloss.Jump(0.3, state{0.5, 0}, state{0, 0}), Boundary: weakloss.Wall()}, 0.045},
		"inflow":       {weakloss.Problem{Law: flux.Burgers{}, Initial: wave, Boundary: weakloss.Given(wave)}, 0.02},
		"fluxes":       {weakloss.Problem{Law: flux.Traffic{}, Initial: weakloss.Constant(0.2), Faces: faces{weakloss.XMin: weakloss.Flux(weakloss.Constant(0.21)), weakloss.XMax: weakloss.Wall()}}, 0.02},
		"not convex":   {weakloss.Problem{Law: cubicLaw{}, Initial: weakloss.Jump(0.2, state{1}, state{-1}), Boundary: weakloss.Open()}, 0.05},
		"stiff source": {weakloss.Problem{Law: flux.Burgers{}, Sources: []flux.Source{decay}, Initial: wave, Boundary: weakloss.Open()}, 0.02},
	} {
		t.Run(name, func(t *testing.T) {
			c.problem.Domain = box
			solution, err := reference.Predictor(c.problem, 320)
			require.NoError(t, err)
			expected, actual := minimize(t, c.problem, useCells(56, 32), 32, solution)
			require.Less(t, measureL1(actual, expected), c.tolerance)
		})
	}
}

// A manufactured solution has a residual of second order in the width of a cell, per unit time.
func TestCellResidualConverges(t *testing.T) {
	getPhase := func(p []expr.Expr) expr.Expr { return expr.Sum(p...).Scale(2 * math.Pi) }
	for dims, cellCount := range map[int]int{1: 64, 2: 32, 3: 16} {
		solution := func(u, p []float64) { u[0] = 1 + 0.3*math.Sin(2*math.Pi*floats.Sum(p)) }
		source := func(_, p []expr.Expr) []expr.Expr {
			u := getPhase(p).Sin().Scale(0.3).Shift(1)
			return []expr.Expr{u.Scale(float64(dims)).Shift(1).Mul(getPhase(p).Cos()).Scale(0.6 * math.Pi)}
		}
		measure := func(count int) float64 {
			step := 0.1 / float64(count)
			p := weakloss.Problem{
				Law: flux.Burgers{}, Sources: []flux.Source{source}, Initial: solution, Boundary: weakloss.Periodic(),
				Domain: append(quadrature.Box{{0, step}}, slices.Repeat(quadrature.Box{{0, 1}}, dims)...),
			}
			damping := math.Pow(math.Sin(math.Pi/float64(count))/(math.Pi/float64(count)), float64(dims))
			r := evaluate(t, p, useCells(append([]int{1}, slices.Repeat([]int{count}, dims)...)...), func(u, p []float64) {
				solution(u, p)
				u[0] = 1 + (u[0]-1)*damping
			}).R[:int(math.Pow(float64(count), float64(dims)))]
			return floats.Norm(r, 1) / math.Sqrt(float64(len(r))) / step
		}
		require.InDelta(t, 2, math.Log2(measure(cellCount)/measure(2*cellCount)), 0.25, "%d dimensions", dims)
	}
}

func TestStillWaterOnCellsHasNoResidual(t *testing.T) {
	water := flux.ShallowWater{}
	elevation := func(x []expr.Expr) expr.Expr { return x[0].Scale(0.3).Add(x[0].Mul(x[1]).Scale(0.4)) }
	lake := func(u, p []float64) { u[0] = 1 - elevation(expr.Consts(p[1:]...)).Value() }
	p := weakloss.Problem{Law: water, Sources: []flux.Source{water.Bed(elevation)}, Domain: quadrature.Box{{0, 0.01}, {0, 1}, {0, 1}}, Initial: lake, Boundary: weakloss.Wall()}
	require.Less(t, evaluate(t, p, useCells(2, 7, 5), lake).Total, 1e-24)
}

func TestCellResidualsSumToTheDefects(t *testing.T) {
	p, _ := pulseProblem()
	p.Domain[0][1] = 0.05
	g, one := G.NewGraph(), func(_, _ []float64) float64 { return 1 }
	values := testutil.Normal(testutil.Rand(1), 3*3*10)
	floats.Scale(0.2, values)
	terms, err := newLoss(t, g, G.Float64, p, useCells(2, 10)).ApplySteps(
		G.Nodes{newInput(g, values[30:60], 3, 10), newInput(g, values[60:], 3, 10)}, weakloss.InitialState(newInput(g, values[:30], 3, 10)))
	require.NoError(t, err)
	results := testutil.Run(t, G.Must(terms.WeakResidual(one)), G.Must(terms.EntropyDissipation(entropy.Square{Law: p.Law}, one)), G.Must(terms.R()), terms.Weak())
	for c := range 3 {
		first, last := values[10*c:][:10], values[60+10*c:][:10]
		require.InDelta(t, (floats.Sum(last)-floats.Sum(first))/10, results[0][c], 1e-15)
		require.InDelta(t, (floats.Dot(first, first)-floats.Dot(last, last))/20, results[1][c], 1e-15)
	}
	require.InEpsilon(t, results[3][0], floats.Dot(results[2], results[2])/3, 1e-12)
}

// Both jumps stand still. One produces the entropy 2/3 per unit time, and the other dissipates it.
func TestCellEntropyTermTellsShocksApart(t *testing.T) {
	for _, left := range []float64{-1, 1} {
		p, _ := riemann(t, flux.Burgers{}, state{left}, state{-left}, 0.25)
		result := evaluate(t, p, useCells(1, 8), p.Initial)
		// In units of the range of 2, on the 8 cells of the first level, each of which has the weight 4/8.
		require.InDelta(t, left*2.0/3/4*math.Sqrt(0.5), floats.Sum(result.S[:8]), 1e-12)
		require.Equal(t, left < 0, result.Entropy > 0)
		require.Equal(t, left < 0, result.Weak > 0)
	}
}

func TestGradientsOfCells(t *testing.T) {
	type faces = map[weakloss.Face]weakloss.Boundary
	param := expr.Param("k", 1.5)
	water, gas := flux.ShallowWater{Gravity: expr.Const(1)}, weakloss.Jump(0.4, state{1, 0.2, 0.1, 1}, state{0.5, 0, -0.3, 0.4})
	slope := water.Bed(func(x []expr.Expr) expr.Expr { return x[0].Sin().Scale(0.1) })
	for name, c := range map[string]struct {
		problem weakloss.Problem
		counts  []int
	}{
		"levels in several chunks": {weakloss.Problem{Law: flux.Burgers{}, Typical: [][]float64{{-1}, {1}}, Boundary: weakloss.Periodic()}, []int{5, 701}},
		"three dimensions":         {weakloss.Problem{Law: cubicLaw{}, Typical: [][]float64{{-1}, {1}}, Boundary: weakloss.Open(), Faces: faces{weakloss.YMin: weakloss.Wall()}}, []int{2, 3, 1, 4}},
		"road": {weakloss.Problem{
			Law: flux.Traffic{FreeSpeed: param}, Typical: [][]float64{{0.1}, {0.9}}, Batch: make([]weakloss.Case, 3),
			Faces:        faces{weakloss.XMin: weakloss.Given(weakloss.Constant(0.4)), weakloss.XMax: weakloss.Unknown()},
			Observations: []weakloss.Observation{{Point: state{0.001, 1}, Value: 0.3, Case: 2}, {Point: state{0.0002, 0.3}, Value: 0.6}},
		}, []int{3, 9}},
		"river": {weakloss.Problem{
			Law: water, Sources: []flux.Source{slope, water.Manning(param.Scale(100))}, Initial: weakloss.Constant(1, 0.3),
			Faces: faces{weakloss.XMin: weakloss.Partial(weakloss.Constant(0.4), "hu"), weakloss.XMax: weakloss.Wall()},
		}, []int{2, 6}},
		"gas": {weakloss.Problem{
			Law: flux.Euler{Gamma: param}, Initial: gas, Boundary: weakloss.Given(gas),
			Faces: faces{weakloss.YMin: weakloss.Wall(), weakloss.YMax: weakloss.Flux(weakloss.Constant(0, 0, 1, 0))},
		}, []int{2, 4, 3}},
	} {
		t.Run(name, func(t *testing.T) {
			c.problem.Domain = append(quadrature.Box{{0, 0.001}}, slices.Repeat(quadrature.Box{{0, 1}}, len(c.counts)-1)...)
			params, err := (&weakloss.Problem{Law: c.problem.Law, Sources: c.problem.Sources, Domain: c.problem.Domain, Initial: gas, Boundary: weakloss.Open()}).Params()
			require.NoError(t, err)
			testutil.CheckGradient(t, func(g *G.ExprGraph, dt tensor.Dtype) (*G.Node, G.Nodes) {
				loss, rng, caseCount := newLoss(t, g, dt, c.problem, useCells(c.counts...)), testutil.Rand(1), 1
				m, options, nodes := len(loss.OutputMap().Variables), []weakloss.Option{weakloss.Raw()}, G.Nodes{}
				if c.problem.Initial == nil {
					caseCount, nodes = 3, G.Nodes{testutil.Input(g, dt, rng, 0.3, 3, loss.Len()/c.counts[0])}
					options = append(options, weakloss.InitialState(G.Must(loss.Primitive(nodes[0]))))
				}
				if len(params) > 0 {
					nodes = append(nodes, constant(g, dt, state{1.375, 1.25, 1.5}[:caseCount]...))
					options = append(options, weakloss.Bind(param, nodes[len(nodes)-1]))
				}
				y := testutil.Input(g, dt, rng, 0.3, caseCount, loss.Len(), m)
				terms := apply(t, loss, y, options...)
				projection := G.Must(terms.WeakResidual(func(_, point []float64) float64 { return 1 + point[0] }))
				return G.Must(G.ReduceAdd(G.Nodes{terms.Total(), G.Must(G.Mean(G.Must(G.Sin(G.Must(terms.S()))))), G.Must(G.Mean(projection))})), append(nodes, y)
			})
		})
	}
}

func TestInadmissibleCellsArePulledBack(t *testing.T) {
	p, _ := riemann(t, flux.Euler{}, state{1, 0, 1}, state{0.5, 0, 0.4}, 0.05)
	p.Boundary = weakloss.Periodic()
	g := G.NewGraph()
	loss := newLoss(t, g, G.Float32, p, useCells(2, 8))
	u := testutil.Input(g, G.Float32, testutil.Rand(1), 0.3, 2, 3, 8)
	result, err := train.Run(t.Context(), train.Job{Loss: loss, Terms: apply(t, loss, u), Params: G.Nodes{u}}, &train.Settings{Steps: 3000, Solver: train.NewAdam(0.02), SkipReport: true})
	require.NoError(t, err)
	require.Less(t, result.History[2999].Total, 1e-5)
	require.InDelta(t, 1, testutil.Floats(t, u.Value())[3*8+2], 0.01)
}

func TestLayoutsOfCellsAgree(t *testing.T) {
	p := weakloss.Problem{
		Law: flux.ShallowWater{}, Domain: quadrature.Box{{0, 0.01}, {0, 1}, {0, 2}}, Boundary: weakloss.Wall(), Typical: [][]float64{{0.5, -1, -1}, {2, 1, 1}},
	}
	// The axes are the case, the level, x, y and the variable.
	values := tensor.New(tensor.WithShape(6, 3, 4, 5, 3), tensor.WithBacking(testutil.Normal(testutil.Rand(1), 1080)))
	floats.Scale(0.1, values.Float64s())
	floats.AddConst(1, values.Float64s())
	evaluate := func(permutation []int, isStepwise bool, with ...weakloss.Option) float64 {
		g := G.NewGraph()
		selectLevels := func(lo, hi int) *G.Node {
			var data []float64
			for c := range 6 {
				data = append(data, values.Float64s()[(3*c+lo)*60:(3*c+hi)*60]...)
			}
			levels := tensor.New(tensor.WithShape(6, hi-lo, 4, 5, 3), tensor.WithBacking(data))
			transposed, err := tensor.Transpose(levels, permutation...)
			require.NoError(t, err)
			return newInput(g, transposed.Data().([]float64), transposed.Shape()...)
		}
		loss, start := newLoss(t, g, G.Float64, p, useCells(2, 4, 5)), weakloss.InitialState(selectLevels(0, 1))
		if !isStepwise {
			return testutil.Run(t, apply(t, loss, selectLevels(1, 3), append(with, start)...).Total())[0][0]
		}
		terms, err := loss.ApplySteps(G.Nodes{selectLevels(1, 2), selectLevels(2, 3)}, append(with, start)...)
		require.NoError(t, err)
		return testutil.Run(t, terms.Total())[0][0]
	}
	expected := evaluate([]int{0, 1, 2, 3, 4}, false)
	require.Positive(t, expected)
	for _, isStepwise := range []bool{false, true} {
		require.Equal(t, expected, evaluate([]int{0, 1, 4, 2, 3}, isStepwise))
		require.Equal(t, expected, evaluate([]int{0, 4, 1, 2, 3}, isStepwise))
		require.Equal(t, expected, evaluate([]int{1, 0, 4, 3, 2}, isStepwise, weakloss.AxisOrder("tbcyx")))
	}
}

func TestObservationsOfCellsAreInterpolated(t *testing.T) {
	plane := func(u, p []float64) { u[0] = 0.1 + 2*p[0] + 0.3*p[1] - 0.2*p[2] }
	p := weakloss.Problem{Law: flux.Burgers{}, Domain: quadrature.Box{{0, 0.1}, {0, 1}, {0, 1}}, Initial: plane, Boundary: weakloss.Open()}
	for _, point := range [][]float64{{0.1, 0.4, 0.7}, {0.01, 0.8, 0.2}, {0, 0.5, 0.5}, {-1e-9, 0.5, 0.4}} {
		value := make([]float64, 1)
		plane(value, point)
		p.Observations = append(p.Observations, weakloss.Observation{Point: point, Value: value[0]})
	}
	require.Equal(t, 3*4*5, newLoss(t, G.NewGraph(), G.Float64, p, useCells(3, 4, 5)).Len())
	require.Less(t, evaluate(t, p, useCells(3, 4, 5), plane).Data, 1e-15)
	p.Observations[1].Value += 0.1
	require.Greater(t, evaluate(t, p, useCells(3, 4, 5), plane).Data, 1e-4)
}

func TestLongStepsAreRefused(t *testing.T) {
	p, _ := pulseProblem()
	for _, rule := range []quadrature.Rule{quadrature.CellAverages{Cells: []int{3, 64}}, &quadrature.Grid{Cells: []int{3, 64}}} {
		_, err := weakloss.New(G.NewGraph(), G.Float32, p, &weakloss.Settings{Rule: rule})
		require.ErrorContains(t, err, "waves cross 8 cells in a time step of 0.125, expected at most 1; the largest allowed step is 0.0156")
	}

	g := G.NewGraph()
	fast := slices.Repeat([]float64{4}, 64)
	terms := apply(t, newLoss(t, g, G.Float64, p, useCells(48, 64)), newInput(g, make([]float64, 48*64), 48, 64), weakloss.InitialState(newInput(g, fast, 64)))
	terms.Total()
	require.Error(t, G.NewTapeMachine(g).RunAll())
	require.ErrorContains(t, terms.Err(), "the largest allowed step is 0.00391")

	// An untrained model may output a constant that is too fast.
	g = G.NewGraph()
	constant := apply(t, newLoss(t, g, G.Float64, p, useCells(48, 64)), newInput(g, slices.Repeat(fast, 48), 48, 64))
	require.Positive(t, testutil.Run(t, constant.Total())[0][0])

	// The waves of Sod's tube are almost twice as fast as those of its data.
	tube, solution := riemann(t, flux.Euler{}, state{1, 0, 1}, state{0.125, 0, 0.1}, 0.4)
	g = G.NewGraph()
	loss := newLoss(t, g, G.Float64, tube, useCells(16, 64))
	u := newInput(g, averageSolution(t, tube, tube.Predictor(solution), loss.Coordinates(), 2.0/64), 16, 64, 3)
	_, err := train.Run(t.Context(), train.Job{Loss: loss, Terms: apply(t, loss, u), Params: G.Nodes{u}}, &train.Settings{Steps: 1000, Solver: train.NewAdam(0.003)})
	require.ErrorContains(t, err, "the largest allowed step is 0.01")
}

func TestMisuseOfCellsIsNamed(t *testing.T) {
	p := weakloss.Problem{Law: flux.Euler{}, Domain: quadrature.Box{{0, 0.01}, {0, 1}}, Boundary: weakloss.Periodic(), Typical: [][]float64{{1, 0, 1}, {2, 1, 2}}}
	g := G.NewGraph()
	loss := newLoss(t, g, G.Float64, p, useCells(3, 8))
	newOnes := func(shape ...int) *G.Node {
		return newInput(g, slices.Repeat([]float64{1}, int(graph.Size(shape...))), shape...)
	}
	start := weakloss.InitialState(newOnes(2, 8, 3))
	getError := func(_ *weakloss.Terms, err error) error { return err }
	for expected, err := range map[string]error{
		"pass a node with weakloss.InitialState":       getError(loss.Apply(newOnes(3, 8, 3))),
		"expected (b = 2, t = 3, x = 8, c = 3)":        getError(loss.Apply(newOnes(2, 4, 8, 3), start)),
		"on either of two axes":                        getError(loss.Apply(newOnes(2, 3, 3, 8), start)),
		"the axis order must name once":                getError(loss.Apply(newOnes(2, 3, 8, 3), start, weakloss.AxisOrder("btx"))),
		"the initial state: the node is nil":           getError(loss.Apply(newOnes(2, 3, 8, 3), weakloss.InitialState(nil))),
		"the initial state: the shape is [2 9 3]":      getError(loss.Apply(newOnes(2, 3, 8, 3), weakloss.InitialState(newOnes(2, 9, 3)))),
		"expected one for each of the rule's 3 steps":  getError(loss.ApplySteps(G.Nodes{newOnes(2, 8, 3)}, start)),
		"a learned flux has no upwind flux":            getError(loss.Apply(newOnes(2, 3, 8, 3), start, weakloss.LearnedFlux(newOnes(2, 3, 8, 3)))),
		"set Settings.Rule to quadrature.CellAverages": getError(newLoss(t, g, G.Float64, newShockProblem(t), tree(200)).Apply(newOnes(200), start)),
	} {
		require.ErrorContains(t, err, expected)
	}

	for position, expected := range map[int]string{5: "the initial state of case 0 is NaN in cell 1", 24 + 27: "the predicted rho is not finite (NaN) at t = 0.00666"} {
		g, values := G.NewGraph(), slices.Repeat([]float64{1}, 4*24)
		values[position] = math.NaN()
		terms := apply(t, newLoss(t, g, G.Float64, p, useCells(3, 8)), newInput(g, values[24:], 3, 8, 3), weakloss.InitialState(newInput(g, values[:24], 8, 3)))
		terms.Total()
		require.Error(t, G.NewTapeMachine(g).RunAll())
		require.ErrorContains(t, terms.Err(), expected)
	}
}

func TestReportOfCellAverages(t *testing.T) {
	p, solution := riemann(t, flux.Euler{}, state{1, 0, 1}, state{0.125, 0, 0.1}, 0.4)
	g, rule := G.NewGraph(), quadrature.CellAverages{Cells: []int{28, 32}}
	loss := newLoss(t, g, G.Float64, p, &weakloss.Settings{Rule: rule})
	start := averageSolution(t, p, p.Predictor(p.Initial), loss.Coordinates()[:2*32], 2.0/32)
	exact := averageSolution(t, p, p.Predictor(solution), loss.Coordinates(), 2.0/32)
	terms := apply(t, loss, newInput(g, exact, 28, 32, 3))
	_, err := terms.Diagnose()
	require.ErrorContains(t, err, "run the graph first")
	testutil.Run(t, terms.Total())
	report, err := terms.Diagnose()
	require.NoError(t, err)
	require.True(t, report.Trustworthy(), report)

	// The second case does not move, so its velocity is lost.
	p.Initial = nil
	report, err = weakloss.DiagnoseAverages(t.Context(), p, rule, slices.Concat(start, exact))
	require.NoError(t, err)
	require.True(t, report.Trustworthy(), report)
	report, err = weakloss.DiagnoseAverages(t.Context(), p, rule, slices.Concat(start, exact, slices.Repeat(start, 29)))
	require.NoError(t, err)
	require.False(t, report.Trustworthy())
	require.InDelta(t, 1, report.Error, 0.1)
	_, err = weakloss.DiagnoseAverages(t.Context(), p, rule, exact)
	require.ErrorContains(t, err, "expected 2784 for each case")
}
