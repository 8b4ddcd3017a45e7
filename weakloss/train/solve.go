package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/internal/diagnostics"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
)

// Solution is the outcome of [Solve].
type Solution struct {
	*Model
	*Result
}

// ErrInaccurate is wrapped by the error of [Solve] if [Auto] cannot reach or verify the tolerance.
var ErrInaccurate = errors.New("the solution is not within the tolerance")

// Solve trains a network on a problem, in float32, and checks the result. Each [expr.Param] of the
// problem is learned too, from its nominal value and with its sign kept. A nil plan means [Auto], which
// goes on until the error is within the tolerance; [Model.Method] says how it got there. If the run
// ends early or the tolerance is out of reach, Solve returns the best solution so far with the error.
func Solve(ctx context.Context, p weakloss.Problem, plan *Plan) (*Solution, error) {
	plan = cmp.Or(plan, &Plan{})
	if plan.Tolerance != 0 && !guard.Positive(plan.Tolerance) {
		return nil, fmt.Errorf("train: Plan.Tolerance = %v, expected a positive fraction such as 0.01", plan.Tolerance)
	}
	b, err := plan.Effort.budget(p.Dims())
	if err != nil {
		return nil, err
	}
	if ctx == nil {
		return nil, errNoContext
	}
	s := &search{plan: *plan, file: newCheckpointFile(plan.Run), isSettingUp: true}
	p.Initial = s.makeInterruptible(ctx, p.Initial)
	spec, err := problem.Validate(problem.Definition(p))
	if err != nil {
		return nil, err
	}
	if spec.IsBatch {
		return nil, errors.New("train: Solve takes one problem; for a batch, build a model that tells the cases apart and use Run")
	}
	s.problem, s.checker = p, diagnostics.Checker{Spec: spec, Entropies: plan.Loss.Entropies, Tolerance: plan.Tolerance}
	isFree := !plan.isFixed() && spec.HasCompleteData() && len(spec.Params) == 0 && len(spec.Measurements) == 0
	s.isAuto = isFree && plan.Effort.isAuto() && !plan.Run.SkipReport
	allowsWindows := isFree && plan.Effort == Full
	if s.resumed, err = readCheckpoint(plan.Run.Resume, s.isAuto, allowsWindows); err != nil {
		return nil, err
	}
	var solution *Solution
	if err = s.identifyProblem(); err == nil && s.isAuto {
		solution, err = s.run(ctx)
	} else if err == nil {
		solution, err = s.solveOnce(ctx, b, allowsWindows)
	}
	if err != nil && s.isInterrupted {
		err = ctx.Err()
	}
	if solution != nil && solution.Report != nil {
		plan.Run.printReport(*solution.Report)
	}
	return solution, err
}

// makeInterruptible returns data that are NaN if the context ends during a set-up. That reads them up
// to 300,000 times, and stops at the first NaN.
func (s *search) makeInterruptible(ctx context.Context, data weakloss.Data) weakloss.Data {
	if data == nil {
		return nil
	}
	return func(dst, point []float64) {
		if s.isSettingUp && ctx.Err() != nil {
			dst[0], s.isInterrupted = math.NaN(), true
			return
		}
		data(dst, point)
	}
}

// solveOnce trains on a fixed budget, and checks the result.
func (s *search) solveOnce(ctx context.Context, b budget, allowsWindows bool) (_ *Solution, err error) {
	windowCount := 1
	if allowsWindows && (s.resumed == nil || Method(s.resumed.Search.Method) == TimeWindows) {
		if windowCount, err = countWindows(s.checker.Spec); err != nil {
			return nil, err
		}
	}
	var model *Model
	if windowCount == 1 {
		model, err = s.trainOnBudget(ctx, s.problem, b)
	} else {
		s.method = TimeWindows
		if err := s.restore(ctx); err != nil {
			return nil, err
		}
		model, err = s.trainWindows(ctx, windowCount, s.getBudget(Quick).divide(windowCount), nil)
	}
	if model == nil {
		return nil, err
	}
	solution := &Solution{model, &Result{History: s.history}}
	if err == nil && !s.plan.Run.SkipReport && (windowCount == 1 || len(s.windows) == windowCount) {
		solution.Report, err = s.check(ctx, model)
	}
	return solution, err
}

// check returns the report of a model.
func (s *search) check(ctx context.Context, m *Model) (*weakloss.Report, error) {
	params := map[string][]float64{}
	for name, value := range m.Params {
		params[name] = []float64{value}
	}
	report, err := s.checker.Check(ctx, func(points []float64) ([][]float64, error) {
		states, err := m.Predict(points)
		return [][]float64{states}, err
	}, params)
	if err != nil {
		return nil, err
	}
	report.FiniteVolumeBase = m.Method == FiniteVolumeBase
	return new(weakloss.Report(report)), nil
}

// trainNetwork trains a new network by a complete plan, or resumes the one of the checkpoint. It
// returns no model if the run could not start.
func (s *search) trainNetwork(ctx context.Context, p weakloss.Problem, full Plan) (*Model, error) {
	g := G.NewGraph()
	s.isSettingUp = true
	loss, err := weakloss.New(g, G.Float32, p, &full.Loss)
	s.isSettingUp = false
	if err != nil {
		return nil, err
	}
	config := nn.Config{Inputs: loss.InputMap().Len(), Outputs: len(loss.OutputMap().Variables), Width: full.Width, Layers: full.Layers, Seed: full.Seed}
	// The waves from jumps depend on the cone means alone. Skip connections would then only blunt the shocks.
	if config.Shortcuts = opaque.Get(loss.InputMap()).JumpFraction < 0.9; s.resumed != nil {
		config.Shortcuts = hasSkipConnections(s.resumed.Weights, config)
	}
	if err := config.Validate(loss.Len()); err != nil {
		return nil, err
	}
	network, err := nn.NewMLP(g, G.Float32, config)
	if err != nil {
		return nil, err
	}
	outputs, err := network.Forward(loss.Inputs())
	if err != nil {
		return nil, err
	}
	unknowns, err := newUnknowns(g, p)
	if err != nil {
		return nil, err
	}
	job, options := Job{Loss: loss, Params: network.Params()}, []weakloss.Option{weakloss.Raw()}
	for _, u := range unknowns {
		job.Params, options = append(job.Params, u.weight), append(options, weakloss.Bind(u.param, u.value))
	}
	if job.Terms, err = loss.Apply(outputs, options...); err != nil {
		return nil, err
	}
	r, failure := runJob(ctx, job, full.Run, s.resumed, s.encode(), s.file)
	if r == nil {
		return nil, failure
	}
	s.resumed, s.history, s.isStopped = nil, append(s.history, r.history...), r.isStopped
	if !s.isAuto {
		s.checker.PointCount = diagnostics.ChoosePointCount(s.checker.Spec, loss.Len())
	}
	model, err := copyModel(loss, network)
	if err != nil {
		return nil, errors.Join(failure, err)
	}
	model.Params = map[string]float64{}
	for _, u := range unknowns {
		model.Params[u.param.Name()] = u.of(u.array.At(0))
	}
	return model, failure
}
