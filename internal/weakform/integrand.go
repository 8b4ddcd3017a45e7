package weakform

import (
	"fmt"
	"slices"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// openLength is the fraction of the domain over which an open boundary measures slopes.
const openLength = 0.1

// integrand is what one region adds to the loss.
type integrand struct {
	// The variables: the gathered prediction, the region's data, and the depths of any lake.
	values, data, depths []expr.Expr
	// fields holds the rows of each of the channels.
	channels []int
	fields   [][]expr.Expr
	// misfit is summed to give term.
	misfit expr.Expr
	term   engine.Term
	// boundaryFlux is set on a boundary.
	boundaryFlux boundary.Flux
}

func (in *integrand) addField(channel int, rows []expr.Expr) {
	in.channels, in.fields = append(in.channels, channel), append(in.fields, rows)
}

func (in *integrand) listOutputs() []expr.Expr { return append(slices.Concat(in.fields...), in.misfit) }

func (b builder) buildIntegrand(r Region) (*integrand, error) {
	spec := b.form.spec
	in := &integrand{values: tape.Vars(b.m * b.countArrays()), data: tape.Vars(r.DataColumnCount), misfit: expr.Const(0)}
	in.depths = tape.Vars(r.DepthColumnCount)
	switch {
	case r.Kind == Interior:
		for axis := range spec.Domain.Axes() {
			in.addField(axis, b.computeOwnFields(in.values, axis))
		}
		if u := b.computeState(in.values); len(spec.Sources) > 0 {
			in.addField(spec.Domain.Axes(), b.computeSourceFields(u, b.form.source.evaluate(u, in.data)))
		}
	case r.Kind == Start && !spec.UnknownInitial:
		b.buildStart(in)
		return in, nil
	case r.Kind == Boundary:
		if err := b.buildBoundary(in, r); err != nil {
			return nil, err
		}
	case r.Kind == Observed:
		b.buildObserved(in)
	default:
		in.addField(0, b.computeOwnFields(in.values, 0))
	}
	for k, channel := range in.channels {
		in.fields[k] = b.subtractLake(in.fields[k], channel, in.depths, in.data)
	}
	return in, nil
}

// computeMisfit returns the weighted penalty of scaled errors.
func (b builder) computeMisfit(weight expr.Expr, errors []expr.Expr) expr.Expr {
	sum := expr.Const(0)
	for _, e := range errors {
		sum = sum.Add(b.form.settings.DataPenalty.apply(e.Sq()))
	}
	return sum.Mul(weight)
}

// buildStart uses the mean of the initial data over each cell.
func (b builder) buildStart(in *integrand) {
	weight, subsamples := in.data[0], in.data[1:]
	var parts [][]expr.Expr
	for state := range slices.Chunk(subsamples, b.m) {
		u := flux.ToConserved(b.law, state)
		parts = append(parts, b.computeFields(0, u, u, u))
	}
	split := min(1, len(in.depths))
	own, mean := b.subtractLake(b.computeOwnFields(in.values, 0), 0, in.depths[:split], nil), b.subtractLake(averageRows(parts), 0, in.depths[split:], nil)
	in.addField(0, mean)
	in.term, in.misfit = engine.Initial, b.computeMisfit(weight, tape.Subtract(own, mean)[:b.m])
}

func (b builder) buildObserved(in *integrand) {
	weight, observed, isSelected := in.data[0], in.data[1], in.data[2:]
	ranges, difference := slices.Concat(b.form.scales.PrimitiveRange, b.form.scales.Range), expr.Const(0)
	primitive := b.form.ComputePrimitive(b.prediction.Representation, in.values[:b.m])
	for j, value := range slices.Concat(primitive, b.computeState(in.values)) {
		difference = difference.Add(value.Sub(observed).Scale(1 / ranges[j]).Mul(isSelected[j]))
	}
	in.term, in.misfit = engine.Data, b.computeMisfit(weight, []expr.Expr{difference})
}

// buildBoundary replaces the prediction's own flux by the flux F* of the condition. Their
// difference is the misfit. It is zero wherever the condition is met, as on an outflow, so
// data are never forced.
func (b builder) buildBoundary(in *integrand, r Region) (err error) {
	face, axis := b.form.spec.Faces[r.Face], r.Face.Axis()
	if b.prediction.HasFlux && !face.Traits.PrescribesFlux && !face.Traits.Undetermined {
		return fmt.Errorf("weakloss: the condition at %v needs the flux outside, which a learned flux does not give; "+
			"use a periodic, a flux or an unknown boundary, and pass boundary data as observations", r.Face)
	}
	weight, inverseDistance, misfitFactor := in.data[0], in.data[1], expr.Const(1)
	trace := boundary.Trace{
		Law: b.form.spec.Law, Face: r.Face, State: b.computeState(in.values), Flux: b.computeFlux(in.values, axis),
	}
	if count := face.Traits.ValueCount; count > 0 {
		trace.OtherWeight, trace.Values, trace.OtherValues = in.data[2], in.data[3:3+count], in.data[3+count:]
	}
	if r.ReadsNeighbor { // The misfit is then the normal derivative of the incoming waves.
		neighbor := tape.Vars(len(in.values))
		in.values, trace.Neighbor, misfitFactor = append(in.values, neighbor...), b.computeState(neighbor), inverseDistance.Scale(openLength)
	}
	if in.boundaryFlux, err = boundary.NumericalFlux(face.Condition, trace, b.form.scales.BoundaryUnits()); err != nil {
		return err
	}
	in.addField(axis, b.computeFields(axis, trace.State, trace.Flux, in.boundaryFlux.Mean))
	difference := b.transform(tape.Subtract(in.boundaryFlux.Value, trace.Flux), b.getFluxUnit(axis))
	for j := range difference {
		difference[j] = difference[j].Mul(misfitFactor)
	}
	in.term, in.misfit = engine.Boundary, b.computeMisfit(weight, difference)
	return nil
}
