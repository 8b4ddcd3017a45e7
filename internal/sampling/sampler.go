// Package sampling produces the points of each training step, with their test functions
// and data, and holds the training schedule.
package sampling

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/lax"
	"github.com/weakentropy/weakentropy/internal/mesh"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/operator"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/scaling"
	"github.com/weakentropy/weakentropy/internal/weakform"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
)

// MaxFieldValues limits cases × points × (variables + entropies) × channels, and so memory.
const MaxFieldValues = 1 << 27

const culprit = "weakloss: the rule or a family of tests"

// Settings chooses the points and the test functions.
type Settings struct {
	Rule quadrature.Rule
	// Tests is nil for cell averages, which have their own.
	Tests testfn.Family
	// EntropyTests is nil if Tests serves the entropy term too.
	EntropyTests testfn.Family
	Schedule     Schedule
	Seed         uint64
	// Prefetch prepares samples on other goroutines, ahead of their use.
	Prefetch bool
}

// TestSet is a family, the rows that it tests, and the most functions that it has.
type TestSet struct {
	Family   testfn.Family
	Rows     engine.RowRange
	Capacity int
}

// Cursor gives the current sample of a [Sampler], and keeps nothing else reachable.
type Cursor struct{ current *Sample }

// Current returns the current sample. It is valid until it is replaced.
func (c *Cursor) Current() *Sample { return c.current }

// Sampler holds the current sample of a problem. It is not safe for concurrent use.
type Sampler struct {
	*Cursor
	// Domain is the domain in scaled units.
	Domain quadrature.Domain
	// Capacity is the most points at which the rule evaluates a model.
	Capacity int
	TestSets []TestSet

	spec     *problem.Spec
	scales   *scaling.Scales
	form     *weakform.Form
	settings Settings
	// fixed is nil unless the form is for cell averages. All samples then share its points.
	fixed *Sample
	// A new sample is built in an unused one, so that a failure loses nothing.
	pending []pendingSample
	unused  []*Sample
}

// CheckSize returns an error if a problem with rowCount rows on pointCount points is past
// the limit.
func CheckSize(spec *problem.Spec, rowCount, pointCount int) error {
	paddedRowCount := (rowCount + 3) &^ 3
	if limit := MaxFieldValues / paddedRowCount / weakform.CountChannels(spec); pointCount+len(spec.ObservedPoints) > limit/len(spec.Cases) {
		return fmt.Errorf("weakloss: %d cases of %d points and %d observed points are over the limit of %d points in all; "+
			"use fewer points or a smaller batch", len(spec.Cases), pointCount, len(spec.ObservedPoints), limit)
	}
	return nil
}

// ErrRuleMismatch is wrapped by the error of a rule that cannot cover a problem's domain.
var ErrRuleMismatch = errors.New("Settings.Rule does not fit the problem")

// New returns a sampler with the first sample.
func New(spec *problem.Spec, scales *scaling.Scales, form *weakform.Form, settings Settings) (s *Sampler, err error) {
	defer guard.Recover(&err, culprit)
	s = &Sampler{
		Domain: scales.ScaleDomain(spec.Domain), spec: spec, scales: scales, form: form, settings: settings,
		Cursor: &Cursor{&Sample{}},
	}
	if s.Capacity, err = settings.Rule.Capacity(s.Domain); err != nil {
		return nil, fmt.Errorf("weakloss: %w (waves cross the domain %.3g times): %w", ErrRuleMismatch, s.Domain.Length(0), err)
	}
	if form.Grid != nil {
		err = s.fixSample()
	} else {
		err = s.listTestSets()
	}
	if err != nil {
		return nil, err
	}
	schedule := &s.settings.Schedule
	schedule.hasInitialData, schedule.hasObservations = !spec.UnknownInitial, len(spec.Measurements) > 0
	schedule.dims, schedule.capacity, schedule.crossingCount = spec.Dims(), s.Capacity, s.Domain.Length(0)
	schedule.canCover = func(horizon float64) bool {
		capacity, err := settings.Rule.Capacity(truncateDomain(s.Domain, horizon))
		return err == nil && capacity <= s.Capacity
	}
	if err := s.Resample(Key{}); err != nil {
		return nil, err
	}
	schedule.isAdaptive, schedule.hasGrowth = s.usesHatsOnTree(s.current), scales.Growth != nil
	// The cases of a batch share their test functions, so they cannot have viscosities of their own.
	schedule.hasViscosity, schedule.isUpwind = schedule.Viscosity && schedule.isAdaptive && !spec.IsBatch, s.fixed != nil
	s.SetStep(0)
	return s, nil
}

func (s *Sampler) listTestSets() (err error) {
	m, rowCount := s.spec.VariableCount(), s.form.RowCount()
	if err := CheckSize(s.spec, rowCount, s.Capacity); err != nil {
		return err
	}
	s.TestSets = []TestSet{{Family: s.settings.Tests, Rows: engine.RowRange{Hi: rowCount}}}
	if s.settings.EntropyTests != nil && rowCount > m {
		s.TestSets[0].Rows.Hi = m
		s.TestSets = append(s.TestSets, TestSet{Family: s.settings.EntropyTests, Rows: engine.RowRange{Lo: m, Hi: rowCount}})
	}
	for i := 0; err == nil && i < len(s.TestSets); i++ {
		s.TestSets[i].Capacity, err = s.TestSets[i].Family.Capacity(s.Domain, s.Capacity)
	}
	return err
}

func (s *Sampler) usesHatsOnTree(sample *Sample) bool {
	switch s.settings.Tests.(type) {
	case testfn.Hats, *testfn.Hats:
		return opaque.Get(&sample.Quadrature).LeafCount > 0
	}
	return false
}

// IsAdaptive reports whether the schedule follows feedback. The first test functions are then the hats of a tree.
func (s *Sampler) IsAdaptive() bool { return s.settings.Schedule.isAdaptive }

// UsesViscosity reports whether expansion shocks are opened by a viscosity.
func (s *Sampler) UsesViscosity() bool { return s.settings.Schedule.hasViscosity }

// RowsPerCase returns the number of points at which a model is evaluated, with padding.
func (s *Sampler) RowsPerCase() int {
	if s.fixed != nil { // Observations are interpolated.
		return s.Capacity
	}
	return s.Capacity + len(s.spec.ObservedPoints)
}

// prepare sets all of a sample but the data of its regions. It reads no field of s that changes.
func (s *Sampler) prepare(dst *Sample, key Key, spec *problem.Spec) (err error) {
	defer guard.Recover(&err, culprit)
	rng := rand.New(rand.NewPCG(s.settings.Seed, uint64(key.Index)+1))
	if s.fixed != nil {
		dst.Quadrature, dst.Points = s.fixed.Quadrature, s.fixed.Points
	} else if err := s.samplePoints(dst, key, spec, rng); err != nil {
		return err
	}
	input := &engine.Input{
		PointCount: dst.Quadrature.Len(), Weights: s.settings.Schedule.getWeights(key.Index, 0),
		Uniforms: append(s.sampleLevels(rng),
			engine.Uniform{Name: weakform.MultiplierRetention, Value: multiplierRetention}, engine.Uniform{Name: weakform.MultiplierRate, Value: key.MultiplierRate}),
	}
	if s.fixed != nil {
		input.Regions, input.Operators = s.fixed.Input.Regions, s.fixed.Input.Operators
	} else if input.Operators, err = s.buildOperators(dst, key, spec, rng); err != nil {
		return err
	}
	dst.Key, dst.Input, dst.Features = key, input, dst.Features[:0]
	return nil
}

// SetStep sets the weights of the terms for the number of steps taken on the current sample.
func (s *Sampler) SetStep(step int) {
	s.current.Input.Weights = s.settings.Schedule.getWeights(s.current.Key.Index, step)
}

// SetSpec replaces the problem by one that differs in its cases alone, and reads its data on
// the current points. If it fails, the old problem stays.
func (s *Sampler) SetSpec(spec *problem.Spec) error {
	regions, oscillation, err := s.readRegions(spec, s.current)
	if err == nil {
		s.spec, s.current.DataOscillation = spec, oscillation
		copy(s.current.Input.Regions, regions)
	}
	return err
}

func (s *Sampler) samplePoints(dst *Sample, key Key, spec *problem.Spec, rng *rand.Rand) error {
	q, request := &dst.Quadrature, quadrature.Request{Domain: truncateDomain(s.Domain, key.Horizon), Rand: rng, Share: key.Fraction}
	*opaque.Get(&request) = key.Indicator
	if err := dst.Draw(s.settings.Rule, request, truncateDomain(spec.Domain, key.Horizon)); err != nil {
		return err
	}
	if q.Distinct() > s.Capacity {
		return fmt.Errorf("weakloss: the rule gave %d points; keep to its capacity of %d", q.Distinct(), s.Capacity)
	}
	readsNeighbor := func(r weakform.Region) bool { return r.ReadsNeighbor }
	if len(opaque.Get(q).Neighbors) == 0 && slices.ContainsFunc(s.form.Regions, readsNeighbor) {
		return errors.New("weakloss: an open boundary needs a rule with cells; use quadrature.Tree, Gauss or Grid, or give boundary data")
	}
	for _, point := range spec.ObservedPoints {
		dst.Points = append(dst.Points, point...)
	}
	return nil
}

// sampleLevels returns Kruzhkov levels that are stratified over the range of the data.
func (s *Sampler) sampleLevels(rng *rand.Rand) (levels []engine.Uniform) {
	lo, hi, shift := s.scales.ConservedInterval[0], s.scales.ConservedInterval[1], rng.Float64()
	for k, name := range s.form.LevelNames {
		levels = append(levels, engine.Uniform{Name: name, Value: lo + (hi-lo)*(float64(k)+shift)/float64(len(s.form.LevelNames))})
	}
	return levels
}

func (s *Sampler) buildOperators(sample *Sample, key Key, spec *problem.Spec, rng *rand.Rand) ([]*operator.Operator, error) {
	var viscosity []float64
	if len(key.Shocks) > 0 && s.IsAdaptive() {
		viscosity = lax.ComputeViscosity(key.Shocks, &opaque.Get(&sample.Quadrature).Mesh)
	}
	operators := make([]*operator.Operator, len(s.TestSets))
	for i, set := range s.TestSets {
		request := testfn.Request{Sample: &sample.Quadrature, Rand: rng, Source: len(spec.Sources) > 0}
		opaque.Get(&request).Viscosity = viscosity
		if sample.Input != nil {
			opaque.Get(&request).Buffer = *sample.Input.Operators[i]
		}
		holder, err := set.Family.Operator(request)
		if err != nil {
			return nil, err
		}
		op := opaque.Get(holder)
		if op.Len() > set.Capacity || op.PointCount != sample.Quadrature.Len() || op.ChannelCount != weakform.CountChannels(spec) {
			return nil, fmt.Errorf("weakloss: %T made %d test functions on %d points; keep to its capacity of %d, and pass its request on unchanged",
				set.Family, op.Len(), op.PointCount, set.Capacity)
		}
		if i == 0 && s.scales.Growth != nil && s.usesHatsOnTree(sample) {
			s.followGrowth(op, &opaque.Get(&sample.Quadrature).Mesh)
		}
		floats.Scale(cmp.Or(key.SizeFactor, 1), op.Sizes)
		operators[i] = op
	}
	return operators, nil
}

// followGrowth measures the residual of each hat relative to the solution's amplitude at the end of its support.
func (s *Sampler) followGrowth(hats *operator.Operator, m *mesh.Mesh) {
	horizon := m.Box[0][1] / s.Domain.Length(0)
	for i, vertex := range m.Vertices {
		end := min(1, float64(vertex.Time)+1/float64(m.Layout.Roots[0]<<vertex.Level))
		amplitude := s.scales.GetAmplitude(horizon * end)
		hats.Sizes[i] *= amplitude
		hats.Weights[i] /= amplitude * amplitude
	}
}
