package weakform

import (
	"cmp"
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/bed"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/cellgrid"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/scaling"
	"github.com/weakentropy/weakentropy/internal/scheme"
	"github.com/weakentropy/weakentropy/internal/stencil"
)

// NewForCells returns the form for cell averages on a grid. Its regions have other data columns:
//
//   - Interior has the fraction of a full cell that is tested, Δt/Δx along each space axis, any elevation
//     of the bed, and the means of the source's coefficients.
//   - Start has the primitive variables of the mean initial state, if that is known.
//   - Boundary has the means of the condition's values. Only a face with data or a prescribed flux has a region.
func NewForCells(spec *problem.Spec, scales *scaling.Scales, settings Settings, grid *cellgrid.Grid) (*Form, error) {
	var courant float64
	for axis, speeds := range scales.SpeedRanges {
		courant += max(-speeds[0], speeds[1]) * grid.GetWidth(0) / grid.GetWidth(axis+1)
	}
	if courant > 1+1e-6 {
		return nil, stencil.DescribeCourant(grid, courant)
	}
	f := &Form{Grid: grid, Bed: bed.FindFixed(spec, scales.GetMagnitudes()), spec: spec, scales: scales, settings: settings}
	if err := cmp.Or(f.separateSource(), f.choosePairs()); err != nil {
		return nil, err
	}
	m := spec.VariableCount()
	f.Variables = scheme.NewVariables(spec.Law, scales.GetMagnitudes(), m == 1 && scales.HasDefiniteCurvature(spec.Law))
	f.Regions = []Region{{Kind: Interior, DataColumnCount: spec.Domain.Axes() + len(f.source.coefficients)}, {Kind: Start}}
	if f.Bed != nil {
		f.Regions[Interior].DataColumnCount++
	}
	if !spec.UnknownInitial {
		f.Regions[Start].DataColumnCount = m
	}
	for id, face := range spec.Faces {
		if face.Traits.ValueCount > 0 || face.Traits.PrescribesFlux {
			f.Regions = append(f.Regions, Region{Kind: Boundary, Face: boundary.Face(id), DataColumnCount: face.Traits.ValueCount})
		}
	}
	f.Regions = append(f.Regions, f.listObservedRegions()...)
	return f, nil
}

// raiseFloors returns variables in which the fluxes of an inadmissible prediction, such as an untrained model's, are
// those of a nearby admissible state. The residual still has the prediction itself, and pulls it back. The floors are
// far below all positive data.
func (f *Form) raiseFloors() *scheme.Variables {
	if f.spec.VariableCount() == 1 {
		return f.Variables
	}
	getLimit := func(j int, ofMagnitude, ofLeast float64) float64 {
		return min(ofMagnitude*f.Variables.Magnitudes[j], ofLeast*cmp.Or(max(0, f.scales.Min[j]), math.Inf(1)))
	}
	floors := make([]float64, f.spec.VariableCount())
	for j := range floors {
		floors[j] = getLimit(j, 1e-8, 1e-3)
	}
	return f.Variables.WithFloors(floors, getLimit(0, 1e-3, 1e-2))
}

// computeCourant returns the Courant number of a cell for its conserved state and its data. It discounts the speeds
// where there is little mass, as small errors make them large there.
func (f *Form) computeCourant(variables *scheme.Variables, u, data []expr.Expr) expr.Expr {
	const dryFraction = 0.05
	w, courant := variables.FromConserved(u), expr.Const(0)
	for axis := range f.spec.Dims() {
		courant = courant.Add(f.Variables.BoundSpeed(axis, w).Scale(f.Grid.GetWidth(0) / f.Grid.GetWidth(axis+1)))
	}
	isCounted := expr.Const(0).Less(data[0])
	if f.Variables.HasMass {
		isCounted = isCounted.Mul(expr.Const(dryFraction * f.Variables.Magnitudes[0]).Less(u[0]))
	}
	return courant.Mul(isCounted)
}

// listGhosts returns the stage that continues the columns of W, and of any surface, beyond a face.
func (f *Form) listGhosts(face boundary.Face, columns []stencil.Column) *stencil.Ghosts {
	traits, m := f.spec.Faces[face].Traits, f.spec.VariableCount()
	ghosts := &stencil.Ghosts{
		Face: face, Traits: traits, Columns: columns, Factors: slices.Repeat([]float64{1}, len(columns)), Offsets: make([]float64, len(columns)),
	}
	copy(ghosts.Factors, f.Variables.ListParities(f.spec.Faces[face].Condition, face))
	if traits.Periodic && f.Bed != nil {
		ghosts.Offsets[m] = face.Normal() * f.Bed.MeasureRise(face.Axis()-1)
	}
	return ghosts
}
