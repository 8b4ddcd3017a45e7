package weakloss_test

import (
	"io"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
	"github.com/weakentropy/weakentropy/weakloss/reference"
	"github.com/weakentropy/weakentropy/weakloss/train"
	"github.com/weakentropy/weakentropy/weakloss/viz"
)

type wideSystem struct{}

func (wideSystem) Flux(u []expr.Expr, _ int) []expr.Expr { return u }
func (wideSystem) Variables(int) []flux.Variable         { return make([]flux.Variable, flux.MaxVariables+1) }

func getError[T any](_ T, err error) error { return err }

// Each call is just past a limit, and would allocate hundreds of megabytes or more if it were accepted.
func TestLimitsAreEnforcedBeforeAllocation(t *testing.T) {
	p := newShockProblem(t)
	batch, wide := p, p
	batch.Batch, wide.Law = make([]weakloss.Case, 2049), wideSystem{}
	build := func(p weakloss.Problem, s *weakloss.Settings) error {
		return getError(weakloss.New(G.NewGraph(), G.Float32, p, s))
	}
	buildNetwork := func(width, layers int) error {
		return getError(nn.NewMLP(G.NewGraph(), G.Float32, nn.Config{Inputs: 3, Outputs: 1, Width: width, Layers: layers}))
	}
	solve := func(plan train.Plan) error { return getError(train.Solve(t.Context(), p, &plan)) }
	for name, call := range map[string]func() error{
		"variables":      func() error { return build(wide, nil) },
		"tree":           func() error { return build(p, tree(quadrature.MaxPoints+1)) },
		"grid":           func() error { return build(p, &weakloss.Settings{Rule: quadrature.Grid{Cells: []int{2048, 2048}}}) },
		"cases × points": func() error { return build(batch, tree(8192)) },
		"cases × cells":  func() error { return build(batch, useCells(128, 60)) },
		"tests × points": func() error { return build(p, &weakloss.Settings{Tests: testfn.Bumps{Count: 1<<14 + 64}}) },
		"sensors":        func() error { return getError(newLoss(t, G.NewGraph(), G.Float32, p, tree(200)).Sensors(1<<27 + 1)) },
		"width":          func() error { return buildNetwork(nn.MaxWidth+1, 2) },
		"layers":         func() error { return buildNetwork(512, nn.MaxLayers+1) },
		"weights":        func() error { return buildNetwork(4096, 5) },
		"activations":    func() error { return solve(train.Plan{Width: 2048, Layers: 16, Effort: train.Full}) },
		"steps":          func() error { return solve(train.Plan{Run: train.Settings{Steps: train.MaxSteps + 1}}) },
		"report": func() error {
			return getError(weakloss.Diagnose(p, nil, quadrature.MaxPoints+1, p.Predictor(p.Initial)))
		},
		"cells":  func() error { return getError(reference.Predictor(p, reference.MaxCells+1)) },
		"export": func() error { return viz.VTK(io.Discard, p, p.Predictor(p.Initial), 0, 1<<24+1) },
		"cells × steps": func() error {
			predict, err := reference.Predictor(p, 1<<21)
			require.NoError(t, err)
			return getError(predict(state{0.5, 0}))
		},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		require.Error(t, call(), name)
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(64<<20), name)
	}
}
