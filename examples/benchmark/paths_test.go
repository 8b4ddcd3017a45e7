package main

import (
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/blas/gonum"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/weakentropy/weakentropy/examples/internal/cases"
	"github.com/weakentropy/weakentropy/examples/internal/cli"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
	"github.com/weakentropy/weakentropy/weakloss/reference"
	"github.com/weakentropy/weakentropy/weakloss/score"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

// path prepares one use of the library on about n points, and returns the work to time.
type path struct {
	name    string
	prepare func(b *testing.B, n int) func()
}

// BenchmarkPaths times each way of using the library, per point, and weighs what it keeps. Most are a training
// step with a 4 × 16 network and SOAP, averaged over one interval of resampling.
func BenchmarkPaths(b *testing.B) {
	for _, p := range slices.Concat(lawPaths(b), discretizationPaths(b), modelPaths(b), otherPaths(b)) {
		for _, n := range []int{1e3, 1e4, 1e5, 1e6} {
			b.Run(fmt.Sprintf("%s/points=%d", p.name, n), func(b *testing.B) {
				before := liveBytes()
				work, steps := p.prepare(b, n), 32
				if slices.Contains([]string{"setup", "predict", "diagnose", "stock", "stock+blas"}, p.name) {
					steps = 1
				}
				loop(b, func() {
					for range steps {
						work()
					}
				})
				b.ReportMetric(float64(b.Elapsed())/float64(steps*b.N*n), "ns/point")
				b.ReportMetric((liveBytes()-before)/float64(n), "live-B/point")
				runtime.KeepAlive(work)
			})
		}
	}
}

func tree(n int) *weakloss.Settings { return &weakloss.Settings{Rule: quadrature.Tree{Points: n}} }

func training(name string, dt tensor.Dtype, p weakloss.Problem, settings func(n int) *weakloss.Settings) path {
	return path{name, func(b *testing.B, n int) func() {
		loss := newLoss(b, G.NewGraph(), dt, p, settings(n))
		y, params := newMLP(b, loss.Inputs(), len(loss.OutputMap().Variables), 16, 4)
		return stepper(b, loss, y, params, train.NewSOAP(0.01), weakloss.Raw())
	}}
}

// cubic is a user's law.
type cubic struct{}

func (cubic) Flux(u []expr.Expr, _ int) []expr.Expr { return []expr.Expr{u[0].Sq().Mul(u[0])} }

func lawPaths(b *testing.B) (paths []path) {
	for _, name := range []string{"moving", "buckley", "dam", "sod"} {
		paths = append(paths, training(name, G.Float32, named(b, name), tree))
	}
	for _, law := range []flux.Law{flux.Advection{Velocity: expr.Consts(1)}, flux.Traffic{}, cubic{}} {
		p := named(b, "moving")
		p.Law = law
		paths = append(paths, training(fmt.Sprintf("%T", law), G.Float32, p, tree))
	}
	paths = append(paths, training("trig", G.Float32, named(b, "trig"), func(n int) *weakloss.Settings { return tree(max(n, 2000)) }))
	river := named(b, "dam")
	river.Sources = []flux.Source{flux.ShallowWater{}.Manning(expr.Const(0.03))}
	paths = append(paths, training("friction", G.Float32, river, tree))
	for dims := 2; dims <= 3; dims++ {
		p := weakloss.Problem{Law: flux.Euler{}, Domain: slices.Repeat(quadrature.Box{{0, 1}}, 1+dims), Initial: func(v, x []float64) {
			v[0], v[len(v)-1] = 1, 0.4+0.2*math.Copysign(1, 1-x[1]-x[2])
		}}
		p.Boundary = weakloss.Given(p.Initial)
		paths = append(paths, training(fmt.Sprintf("euler%dd", dims), G.Float32, p, func(n int) *weakloss.Settings { return tree(max(n, 1296)) }))
	}
	return append(paths, training("float64", G.Float64, named(b, "moving"), tree))
}

func discretizationPaths(b *testing.B) (paths []path) {
	cells := func(n, order int) []int {
		return slices.Repeat([]int{int(math.Round(math.Sqrt(float64(n))/float64(4*order))) * 4}, 2)
	}
	gauss := func(n int) quadrature.Rule { return quadrature.Gauss{Cells: cells(n, 2)} }
	for _, c := range []struct {
		name   string
		rule   func(n int) quadrature.Rule
		family testfn.Family
	}{
		{"grid", func(n int) quadrature.Rule { return quadrature.Grid{Cells: cells(n, 1)} }, nil},
		{"gauss", gauss, testfn.Hats{}},
		{"splines", gauss, testfn.Splines{}},
		{"legendre", gauss, testfn.Legendre{}},
		{"trigonometric", gauss, testfn.Trigonometric{Degree: 8}},
		{"montecarlo", func(n int) quadrature.Rule { return quadrature.MonteCarlo{Points: n} }, testfn.Bumps{}},
		{"lowdiscrepancy", func(n int) quadrature.Rule { return quadrature.LowDiscrepancy{Points: n} }, testfn.Bumps{}},
	} {
		paths = append(paths, training(c.name, G.Float32, named(b, "moving"), func(n int) *weakloss.Settings {
			return &weakloss.Settings{Rule: c.rule(n), Tests: c.family}
		}))
	}
	return paths
}

// stockStep trains a network of stock ops with the stock solver.
func stockStep(b *testing.B, n int) func() {
	g, rng := G.NewGraph(), testutil.Rand(1)
	loss := newLoss(b, g, G.Float32, named(b, "moving"), tree(n))
	y, params := loss.Points(), G.Nodes{}
	for _, out := range []int{32, 32, 32, 1} {
		w, bias := testutil.Input(g, G.Float32, rng, 0.2, y.Shape()[1], out), testutil.Input(g, G.Float32, rng, 0.2, 1, out)
		if y, params = G.Must(G.BroadcastAdd(G.Must(G.Mul(y, w)), bias, nil, []byte{0})), append(params, w, bias); out > 1 {
			y = G.Must(G.Tanh(y))
		}
	}
	return stepper(b, loss, y, params, G.NewAdamSolver())
}

func modelPaths(b *testing.B) []path {
	moving := named(b, "moving")
	batch := func(b *testing.B, n int) *weakloss.Loss {
		p := moving
		p.Batch, p.Typical = make([]weakloss.Case, n/1000), [][]float64{{0}, {1}}
		return newLoss(b, G.NewGraph(), G.Float32, p, tree(1000))
	}
	return []path{
		{"stock", stockStep},
		{"stock+blas", func(b *testing.B, n int) func() {
			G.Use(nn.BLAS{})
			b.Cleanup(func() { G.Use(gonum.Implementation{}) })
			return stockStep(b, n)
		}},
		{"deeponet", func(b *testing.B, n int) func() {
			loss := batch(b, n)
			branch, first := newMLP(b, G.Must(loss.Sensors(8)), 16, 16, 4)
			trunk, second := newMLP(b, loss.Inputs(), 16, 16, 4)
			return stepper(b, loss, G.Must(nn.Combine(branch, trunk)), append(first, second...), train.NewSOAP(0.01))
		}},
		{"cells", func(b *testing.B, n int) func() {
			p := moving
			p.Batch, p.Domain = make([]weakloss.Case, n/1000), quadrature.Box{{0, 0.02}, {-1, 1}}
			loss := newLoss(b, G.NewGraph(), G.Float32, p, &weakloss.Settings{Rule: quadrature.CellAverages{Cells: []int{4, 250}}})
			y, params := newMLP(b, G.Must(nn.Pairs(G.Must(loss.Sensors(2)), loss.Inputs())), 1, 16, 4)
			return stepper(b, loss, y, params, train.NewSOAP(0.01))
		}},
		{"cones", func(b *testing.B, n int) func() {
			loss := batch(b, n)
			y, params := newMLP(b, G.Must(loss.Cones()), 1, 16, 4)
			return stepper(b, loss, G.Must(loss.FromCones(y)), params, train.NewSOAP(0.01))
		}},
		{"pairs", func(b *testing.B, n int) func() {
			loss := batch(b, n)
			y, params := newMLP(b, G.Must(nn.Pairs(G.Must(loss.Sensors(2)), loss.Inputs())), 1, 16, 4)
			return stepper(b, loss, y, params, train.NewSOAP(0.01))
		}},
		{"inverse", func(b *testing.B, n int) func() {
			p, g, speed := moving, G.NewGraph(), expr.Param("speed", 1)
			p.Law, p.Observations = flux.Traffic{FreeSpeed: speed}, slices.Repeat([]weakloss.Observation{{Point: []float64{0.1, 0.5}}}, n/10)
			loss, value := newLoss(b, g, G.Float32, p, tree(n-n/10)), G.NewScalar(g, G.Float32, G.WithName("speed"), G.WithValue(float32(1)))
			y, params := newMLP(b, loss.Inputs(), 1, 16, 4)
			return stepper(b, loss, y, append(params, value), train.NewSOAP(0.01), weakloss.Bind(speed, value))
		}},
		{"learnedflux", func(b *testing.B, n int) func() {
			loss := newLoss(b, G.NewGraph(), G.Float32, named(b, "sine"), tree(n))
			y, first := newMLP(b, loss.Inputs(), 1, 16, 4)
			f, second := newMLP(b, y, 1, 16, 2)
			return stepper(b, loss, y, append(first, second...), train.NewSOAP(0.01), weakloss.LearnedFlux(f))
		}},
	}
}

func otherPaths(b *testing.B) []path {
	p := named(b, "sod")
	solution, err := train.Solve(b.Context(), p, &train.Plan{Run: train.Settings{Steps: 100, SkipReport: true}})
	require.NoError(b, err)
	return []path{
		{"setup", func(b *testing.B, n int) func() {
			return func() { newLoss(b, G.NewGraph(), G.Float32, p, tree(n)).Inputs() }
		}},
		{"predict", func(b *testing.B, n int) func() {
			points := slices.Repeat(score.Points(p.Domain), 5)[:2*n]
			return func() { _, err := solution.Predict(points); require.NoError(b, err) }
		}},
		{"diagnose", func(b *testing.B, n int) func() {
			return func() { _, err := weakloss.Diagnose(p, nil, n, solution.Predict); require.NoError(b, err) }
		}},
	}
}

// BenchmarkFiles times a one-step run that resumes and saves, and saving and loading its model.
func BenchmarkFiles(b *testing.B) {
	for _, width := range []int{16, 256} {
		path := filepath.Join(b.TempDir(), "run")
		plan := train.Plan{Width: width, Run: train.Settings{Steps: 1, Checkpoint: path, SkipReport: true}}
		solution, err := train.Solve(b.Context(), named(b, "sod"), &plan)
		require.NoError(b, err)
		plan.Run.Resume = path
		b.Run(fmt.Sprint("checkpoint/width=", width), func(b *testing.B) {
			loop(b, func() { _, err := train.Solve(b.Context(), named(b, "sod"), &plan); require.NoError(b, err) })
		})
		b.Run(fmt.Sprint("model/width=", width), func(b *testing.B) {
			loop(b, func() {
				require.NoError(b, solution.Save(path+".model"))
				_, err := train.Load(path + ".model")
				require.NoError(b, err)
			})
		})
	}
}

// BenchmarkFiniteVolumes reports the time and the error of the reference solver, scoring included.
func BenchmarkFiniteVolumes(b *testing.B) {
	for name, grids := range map[string][]int{
		"moving": {1000, 4000}, "sine": {250, 1000}, "sod": {250, 1000}, "toro3": {250, 1000}, "disk": {50, 100}, "trig": {50, 100},
	} {
		for _, cells := range grids {
			b.Run(fmt.Sprintf("%s/cells=%d", name, cells), func(b *testing.B) {
				c, err := cases.Named(name)
				require.NoError(b, err)
				solver, err := reference.Predictor(c.Problem, cells)
				require.NoError(b, err)
				var errors []score.Error
				for b.Loop() {
					errors, err = score.Errors(c.Problem, solver, c.Truth())
					require.NoError(b, err)
				}
				b.ReportMetric(100*errors[0].L1, "L1%")
				b.ReportMetric(100*errors[0].L2, "L2%")
			})
		}
	}
}

// BenchmarkSpectral trains the same network for about the same time with the default
// discretisation and with that of arXiv:2608.10389, and reports the errors.
func BenchmarkSpectral(b *testing.B) {
	for _, name := range []string{"moving", "rarefaction", "sine", "sod"} {
		for i, settings := range []*weakloss.Settings{{}, weakloss.Spectral(8, 64, 96)} {
			b.Run(name+[]string{"/default", "/spectral"}[i], func(b *testing.B) {
				c, err := cases.Named(name)
				require.NoError(b, err)
				for b.Loop() {
					outcome, err := cli.Solve(b.Context(), c.Problem, &train.Plan{Effort: train.Quick, Seed: 1, Loss: *settings}, c.Truth())
					require.NoError(b, err)
					b.ReportMetric(100*outcome.Errors[0].L1, "L1%")
				}
			})
		}
	}
}
