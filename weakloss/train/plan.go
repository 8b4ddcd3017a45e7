package train

import (
	"cmp"
	"fmt"
	"math"

	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
)

// Effort is a budget of points and steps.
type Effort string

const (
	// Auto is the default. It trains at the quick effort, and compares the result with a finite-volume
	// solution. While the error is above [Plan.Tolerance], it goes on to the next [Method]. It needs a
	// forward problem: one with complete data, and no parameters or observations. For any other, and
	// for a plan that sets the steps or the rule or skips the report, it is Quick.
	// The text "auto" means the same.
	Auto Effort = ""
	// Quick takes a few seconds. Like Full it is a fixed budget, and no finite-volume value reaches training.
	Quick Effort = "quick"
	// Full takes about a minute, and is several times more accurate. If waves cross the domain of a forward
	// problem more than 1.5 times, and the plan sets neither the steps nor the rule, it trains [TimeWindows].
	Full Effort = "full"
)

// Plan controls [Solve]. What it leaves at zero follows from the effort, or has
// its usual default.
type Plan struct {
	Effort Effort
	// Tolerance is the largest error that passes, in the measure of [weakloss.Report]. The default is
	// 0.02, 0.05 and 0.1 in one, two and three space dimensions.
	Tolerance float64
	// Seed selects the initial weights and the points.
	Seed uint64
	// Width and Layers are the shape of the network.
	Width, Layers int
	Loss          weakloss.Settings
	Run           Settings
}

// budget is what an effort spends, and the settings that suit it.
type budget struct {
	points, steps, layers int
	share                 Schedule
	// Rates above 0.03 make the network erratic.
	rate float64
	// rateSchedule is nil for the default.
	rateSchedule Schedule
	// The penalty's threshold is higher where cells are coarser. Below 0.001 it favours jumps.
	threshold float64
}

func (e Effort) isAuto() bool { return e == Auto || e == "auto" }

// isFixed reports whether the plan describes a single run.
func (p Plan) isFixed() bool { return p.Run.Steps != 0 || p.Loss.Rule != nil }

func (e Effort) budget(dims int) (budget, error) {
	switch quick := e == Quick || e.isAuto(); {
	case quick && dims > 1:
		return budget{points: 24576, steps: 1400, layers: 10, share: Growth(0.1, 4), rate: 0.02, threshold: 0.004}, nil
	case quick:
		return budget{points: 16384, steps: 2400, layers: 10, share: Growth(0.05, 4), rate: 0.02, threshold: 0.001}, nil
	case e == Full && dims > 1:
		return budget{points: 262144, steps: 4000, layers: 12, share: Growth(0.03, 6), rate: 0.02, threshold: 0.003}, nil
	case e == Full:
		return budget{points: 98304, steps: 8000, layers: 12, share: Growth(0.03, 8), rate: 0.017, threshold: 0.001}, nil
	}
	return budget{}, fmt.Errorf("train: the effort is %q; use %q, %q or %q", e, "auto", Quick, Full)
}

// divide takes the quick budget to that of one of count time windows. All together take about as long as the
// full effort. A run this short sharpens its shocks only at a high rate.
func (b budget) divide(count int) budget {
	factor := math.Sqrt(maxWindowCount / float64(count))
	b.points, b.steps = int(2*factor*float64(b.points)), int(0.6*factor*float64(b.steps))
	b.share, b.rate, b.rateSchedule = Growth(0.075, 8), 0.03, holdAndDecay(0.55)
	return b
}

// complete fills in what follows from a budget.
func (p Plan) complete(b budget) Plan {
	p.Run.Steps, p.Run.Solver = cmp.Or(p.Run.Steps, b.steps), cmp.Or(p.Run.Solver, NewSOAP(b.rate))
	p.Layers, p.Loss.Seed = cmp.Or(p.Layers, b.layers), cmp.Or(p.Loss.Seed, p.Seed)
	if p.Run.Rate == nil {
		p.Run.Rate = b.rateSchedule
	}
	if p.Loss.Rule == nil {
		p.Loss.Rule = quadrature.Tree{Points: b.points}
	}
	if tree, isTree := p.Loss.Rule.(quadrature.Tree); !isTree || tree.Points < b.points {
		return p // The rest is made for a tree with at least the effort's points.
	}
	if p.Run.Share == nil {
		p.Run.Share = b.share
	}
	if p.Loss.Penalty == nil {
		p.Loss.Penalty = weakloss.Huber{Threshold: b.threshold}
	}
	return p
}
