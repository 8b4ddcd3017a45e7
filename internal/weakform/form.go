// Package weakform writes the integrands of the loss as expressions, and assembles them
// into a plan for package engine. With the operator of a test function φ,
//
//	R_φ = −∬ (U·φ_t + F(U)·∇φ + s·φ) − ∫ U₀·φ(0) + ∫ U(T)·φ(T) + ∮ (F*·n)·φ,
//
// the fields are U, F(U) and s in the interior, U₀ at the start, U at the end and F* on a
// face. The fields η, q and η′·s give −S_φ in the same way.
package weakform

import (
	"cmp"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/bed"
	"github.com/weakentropy/weakentropy/internal/cellgrid"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/scaling"
	"github.com/weakentropy/weakentropy/internal/scheme"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// Settings chooses the entropies and the penalties.
type Settings struct {
	// Entropies is empty for the default pairs.
	Entropies []entropy.Pair
	// RequireEntropy makes pairs that cannot select a solution an error.
	RequireEntropy bool
	Sign           entropy.Sign
	// Each penalty takes the square of an error to its cost. Nil is the square itself.
	Penalty, EntropyPenalty, DataPenalty Penalty
}

// Penalty takes the square of an error to its cost.
type Penalty func(square expr.Expr) expr.Expr

func (p Penalty) apply(square expr.Expr) expr.Expr {
	if p == nil {
		return square
	}
	return p(square)
}

// Form is the weak form of a problem.
type Form struct {
	// Regions lists the parts of the domain in the order of a sample's points.
	Regions []Region
	// LevelNames names the parameters that hold Kruzhkov levels, which are resampled.
	LevelNames []string
	// SourceCoefficients takes a point to the values whose means are the data of the interior.
	SourceCoefficients *tape.Program
	// Lake is the still water that the data are close to, or nil.
	Lake *bed.Lake
	// Grid and Variables are nil unless the form is for cell averages. Bed is then that of any source which acts as one.
	Grid      *cellgrid.Grid
	Variables *scheme.Variables
	Bed       *bed.Bed

	spec     *problem.Spec
	scales   *scaling.Scales
	settings Settings
	pairs    []scaledPair
	source   source
	// isPlain keeps the problem's units, and subtracts no mean state.
	isPlain bool
}

// New returns the form in scaled units, on which a model is trained.
func New(spec *problem.Spec, scales *scaling.Scales, settings Settings) (*Form, error) {
	lake, err := bed.FindLake(spec, scales.GetMagnitudes())
	if err != nil {
		return nil, err
	}
	f := &Form{Lake: lake, spec: spec, scales: scales, settings: settings}
	if err := cmp.Or(f.separateSource(), f.choosePairs()); err != nil {
		return nil, err
	}
	f.Regions = f.listRegions()
	return f, nil
}

// Plain returns the form in the problem's units, with the given entropy pairs.
func (f *Form) Plain(pairs ...entropy.Pair) *Form {
	plain := &Form{Regions: f.Regions, Grid: f.Grid, Variables: f.Variables, Bed: f.Bed, spec: f.spec, scales: f.scales, source: f.source, isPlain: true}
	for _, pair := range pairs {
		plain.pairs = append(plain.pairs, scaledPair{pair: pair})
	}
	return plain
}

// RowCount returns the number of rows: the conserved variables and then the entropies.
func (f *Form) RowCount() int { return f.spec.VariableCount() + len(f.pairs) }

// HasEntropy reports whether the form has an entropy pair.
func (f *Form) HasEntropy() bool { return len(f.pairs) > 0 }

// CountChannels returns the number of fields: one for each axis, and any source.
func CountChannels(spec *problem.Spec) int { return spec.Domain.Axes() + min(1, len(spec.Sources)) }
