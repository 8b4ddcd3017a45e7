package weakloss

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/internal/cellgrid"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/objective"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/sampling"
	"github.com/weakentropy/weakentropy/internal/scaling"
	"github.com/weakentropy/weakentropy/internal/weakform"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
)

// Settings chooses the discretisation. Each zero field has the default that it
// names. More points than the default are more accurate.
type Settings struct {
	// Rule places the points. The default is [quadrature.Tree]. A model that outputs a grid takes [quadrature.CellAverages].
	Rule quadrature.Rule
	// Tests are the functions φ of the weak residual. The default is [testfn.Hats]. Cell averages have
	// hats of their own, and take no others.
	Tests testfn.Family
	// EntropyTests are the functions ψ of the entropy term. The default is Tests if
	// those are nonnegative, and [testfn.Hats] if not.
	EntropyTests testfn.Nonnegative

	// Entropies are the entropy pairs. By default a system uses its own pair. A
	// scalar law uses the square entropy if its flux is convex or concave over the
	// data, and otherwise Kruzhkov's pairs at levels that are resampled with the points. A
	// system with no pair has no entropy term, and relies on the viscosity (see NoViscosity).
	Entropies []entropy.Pair
	// Sign is the sign of the entropy term. The default is the physical one.
	Sign entropy.Sign
	// NoViscosity leaves the choice of the solution to the entropy term alone. By default the law gets a
	// viscosity where the prediction has a jump that violates Lax's condition, until that has opened. The
	// reversed sign, and a zero weight for the entropy term of a pair, turn it off too.
	NoViscosity bool

	// Penalty acts on R, relative to each test's size. The default is Huber{0.001}, or [Square] for cell averages.
	Penalty Penalty
	// EntropyPenalty acts likewise on the negative part of S. The default is Penalty.
	EntropyPenalty Penalty
	// DataPenalty acts on the misfits to initial and boundary data and to
	// observations, relative to each variable's range. The default is Huber{0.01}.
	DataPenalty Penalty
	// Weights multiplies the terms. The default is [DefaultWeights].
	Weights *Weights

	// NoWarmUp turns the warm-up off. In it the points cover a growing part of the time span, unless there are observations,
	// so that a new model learns each time from the one before (see [Loss.Horizon]). And over 800 calls of
	// [Loss.Resample] the total rises from a hundredth of its size, the observations' term from
	// three tenths. That keeps a model from a law under which nothing moves. A trained model needs none of it,
	// and [quadrature.CellAverages] has none.
	NoWarmUp bool

	// Interval is the number of calls of [Loss.Resample] per sample. The default is 32.
	Interval int
	// Seed selects the samples.
	Seed uint64
}

// Weights holds the factor of each term in the total. Zero turns a term off.
type Weights struct{ Weak, Entropy, Initial, Boundary, Data float64 }

// DefaultWeights returns the default weights, for you to change.
func DefaultWeights() *Weights {
	return &Weights{Weak: 1, Entropy: 0.4, Initial: 1, Boundary: 1, Data: 3}
}

func (w *Weights) list() [engine.TermCount]float64 {
	return [...]float64{w.Weak, w.Entropy, w.Initial, w.Boundary, w.Data}
}

// Spectral returns the discretisation of Gao, Huang and Di (arXiv:2608.10389) on a
// uniform grid with the given cells per axis: the trapezoid rule, trigonometric
// tests up to a degree, and the loss mean|R| + mean relu(−S) + the mean squared
// initial misfit. The paper uses degree 32. Give each axis eight cells per degree
// if you can. Fewer than four are refused.
func Spectral(degree int, cells ...int) *Settings {
	return &Settings{
		Rule:           quadrature.Grid{Cells: cells},
		Tests:          testfn.Mean{Family: testfn.Trigonometric{Degree: degree}},
		EntropyTests:   testfn.NonnegativeMean{Family: testfn.RaisedTrigonometric{Degree: degree}},
		Penalty:        Absolute{},
		EntropyPenalty: Absolute{},
		DataPenalty:    Square{},
		NoWarmUp:       true,
		Weights:        &Weights{Weak: 1, Entropy: 1, Initial: 1, Data: 1},
	}
}

// newObjective validates a problem and its settings, and returns their objective.
func newObjective(p Problem, s *Settings) (*objective.Objective, *scaling.Statistics, error) {
	full, err := s.withDefaults()
	if err != nil {
		return nil, nil, err
	}
	validate := problem.Validate
	if full.usesCellAverages() {
		validate = problem.ValidateSteps
	}
	spec, err := validate(problem.Definition(p))
	if err != nil {
		return nil, nil, err
	}
	return objective.New(spec, full.convert())
}

func (s *Settings) usesCellAverages() bool {
	grid := cellgrid.New(s.Rule, quadrature.Domain{})
	return grid != nil && !grid.IsNodal
}

// convert returns the settings of the stages, for settings that have their defaults.
func (s *Settings) convert() objective.Settings {
	return objective.Settings{
		Form: weakform.Settings{
			Entropies: slices.Clone(s.Entropies), RequireEntropy: s.Weights.Entropy != 0, Sign: s.Sign,
			Penalty: s.Penalty.Of, EntropyPenalty: s.EntropyPenalty.Of, DataPenalty: s.DataPenalty.Of,
		},
		Sampling: sampling.Settings{
			Rule: s.Rule, Tests: s.Tests, EntropyTests: s.EntropyTests, Seed: s.Seed,
			Schedule: sampling.Schedule{
				Interval: s.Interval, WarmUp: !s.NoWarmUp && !s.usesCellAverages(), Viscosity: !s.NoViscosity && s.Sign == entropy.Physical, Weights: s.Weights.list(),
			},
		},
	}
}

// withDefaults returns a checked copy in which only EntropyTests and Entropies may
// be left empty, and Tests if the points are treated as cells.
func (s *Settings) withDefaults() (Settings, error) {
	var full Settings
	if s != nil {
		full = *s
	}
	if full.Rule == nil {
		full.Rule = quadrature.Tree{}
	}
	defaultPenalty := Penalty(Huber{0.001})
	switch _, isNonnegative := full.Tests.(testfn.Nonnegative); {
	case full.Tests == nil && full.EntropyTests == nil && cellgrid.New(full.Rule, quadrature.Domain{}) != nil:
		defaultPenalty = Square{}
	case full.usesCellAverages():
		return full, errors.New("weakloss: quadrature.CellAverages has its own test functions; leave Settings.Tests and Settings.EntropyTests nil")
	case full.Tests == nil:
		full.Tests = testfn.Hats{}
	case !isNonnegative && full.EntropyTests == nil:
		full.EntropyTests = testfn.Hats{}
	}
	if full.Penalty == nil {
		full.Penalty = defaultPenalty
	}
	if full.EntropyPenalty == nil {
		full.EntropyPenalty = full.Penalty
	}
	if full.DataPenalty == nil {
		full.DataPenalty = Huber{0.01}
	}
	weights := *cmp.Or(full.Weights, DefaultWeights())
	full.Weights, full.Interval = &weights, cmp.Or(full.Interval, 32)
	return full, full.validate()
}

func (s *Settings) validate() error {
	if s.Interval < 0 {
		return fmt.Errorf("weakloss: Settings.Interval is %d; make it positive", s.Interval)
	}
	if s.Sign != entropy.Physical && s.Sign != entropy.Reversed {
		return fmt.Errorf("weakloss: Settings.Sign is %d; use entropy.Physical or entropy.Reversed", s.Sign)
	}
	for _, weight := range s.Weights.list() {
		if weight != 0 && !guard.Positive(weight) {
			return fmt.Errorf("weakloss: Settings.Weights is %+v; make each weight finite and not negative", *s.Weights)
		}
	}
	if *s.Weights == (Weights{}) {
		return errors.New("weakloss: all of Settings.Weights are zero; start from weakloss.DefaultWeights()")
	}
	for _, penalty := range []Penalty{s.Penalty, s.EntropyPenalty, s.DataPenalty} {
		if h, ok := penalty.(Huber); ok && !guard.Positive(h.Threshold) {
			return fmt.Errorf("weakloss: Huber.Threshold is %v; make it positive and finite", h.Threshold)
		}
	}
	return nil
}
