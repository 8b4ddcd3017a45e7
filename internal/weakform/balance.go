package weakform

import (
	"fmt"
	"slices"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/scheme"
	"github.com/weakentropy/weakentropy/internal/stencil"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// balance writes the stages of the loss for cell averages. If φ is the indicator of one cell and one step, the weak
// residual of the reconstructed field, per volume of a cell, is
//
//	R = U′ − U + Δt·Σₐ (F*₊ − F*₋)/Δxₐ − Δt·s.
//
// F* and s are those of the state (U + U′)/2. This implicit midpoint rule is of second order, and makes no new
// extrema up to a Courant number of 1. With η and the matching entropy flux in place of U and F*, it gives −S.
type balance struct {
	builder
	variables *scheme.Variables
	plan      *stencil.Plan
	passes    []*stencil.Pass
	// integrands holds that of each region which has a patch.
	integrands map[int]*integrand

	// densities holds U and each η. states holds W at the middle of a step, and then any surface.
	densities, states []stencil.Column
	// isAdmissible is 1 or 0 for a system. An inadmissible cell has no entropy, and so no entropy residual.
	isAdmissible []stencil.Column
	// For each space axis, fluxes holds the rows through the upper face of a cell, and bedForces the
	// pressures on the two sides of the step there and the force within the cell.
	fluxes, bedForces [][]stencil.Column
}

// AssembleCells is [Form.Assemble] for cell averages. The level at the start has a representation of its own, unless it is predicted.
func (f *Form) AssembleCells(predicted, start Representation, arrayCount int) (plan *engine.Plan, stages *stencil.Plan, err error) {
	defer guard.Recover(&err, assemblyCulprit)
	m := f.spec.VariableCount()
	b := balance{
		builder: builder{f, Prediction{}, f.spec.Law.Law, m}, variables: f.raiseFloors(),
		plan: &stencil.Plan{Grid: f.Grid}, integrands: map[int]*integrand{},
	}
	b.plan.Values, b.plan.Data = b.plan.NewColumns(m), b.plan.NewColumns(f.Regions[Interior].DataColumnCount)
	b.densities, b.plan.Residuals = b.plan.NewColumns(f.RowCount()), b.plan.NewColumns(f.RowCount())
	if m > 1 && !f.isPlain {
		b.isAdmissible = b.plan.NewColumns(1)
	}
	b.plan.Conserved = b.densities[:m]
	b.addDensities(stencil.GivenLevel, start)
	b.addDensities(stencil.PredictedLevels, predicted)
	b.addStates()
	for axis := range f.spec.Dims() {
		if err := b.addFluxes(axis); err != nil {
			return nil, nil, err
		}
	}
	b.addResiduals()
	b.addMisfits()
	plan = &engine.Plan{ArrayCount: arrayCount, ColumnCount: m, RowCount: f.RowCount(), Regions: make([]engine.Region, len(f.Regions))}
	return plan, b.plan, b.compile(plan, predicted)
}

func (b *balance) compile(plan *engine.Plan, predicted Representation) error {
	var outputs []expr.Expr
	for _, pass := range b.passes {
		outputs = append(outputs, pass.Formulas...)
	}
	plan.Params = listParams(outputs)
	var compiler tape.Compiler
	for _, pass := range b.passes {
		pass.Compile(&compiler, plan.Params)
	}
	for i, in := range b.integrands {
		plan.Regions[i] = in.compile(&compiler, plan.Params)
	}
	u, data := tape.Vars(b.m), tape.Vars(len(b.plan.Data))
	b.plan.Courant = compiler.Program(slices.Concat(u, data), []expr.Expr{b.form.computeCourant(b.variables, u, data)})
	plan.Penalties, plan.Check = []engine.Penalty{b.form.compileCellPenalty(&compiler)}, b.form.compileCheck(&compiler, predicted)
	if compiler.Err != nil {
		return fmt.Errorf("weakloss: %w", compiler.Err)
	}
	return nil
}

func (b *balance) addPass(span stencil.Span) *stencil.Pass {
	pass := &stencil.Pass{Span: span}
	b.passes, b.plan.Stages = append(b.passes, pass), append(b.plan.Stages, pass)
	return pass
}

func (b *balance) addPatch(patch *stencil.Patch, in *integrand) {
	b.integrands[patch.Region], b.plan.Stages = in, append(b.plan.Stages, patch)
}

// computeLeastValue returns the lower bound of a positive variable j. A mass must be enough for its momentum to cross
// at most two cells in a step, as an untrained model's velocities would otherwise be unbounded.
func (b *balance) computeLeastValue(u []expr.Expr, j int) expr.Expr {
	grid, least := b.form.Grid, expr.Const(0)
	for axis := 0; j == 0 && b.variables.HasMass && axis < b.form.spec.Dims(); axis++ {
		if k := boundary.FindComponent(b.form.spec.Law.Conserved, axis); k >= 0 {
			least = least.Add(u[k].Abs().Scale(grid.GetWidth(0) / grid.GetWidth(axis+1) / 2))
		}
	}
	return least
}

// convert returns W of the admissible state near a conserved one.
func (b *balance) convert(u []expr.Expr) []expr.Expr {
	if b.variables.HasMass {
		u = slices.Concat([]expr.Expr{u[0].Max(b.computeLeastValue(u, 0))}, u[1:])
	}
	return b.variables.FromConserved(u)
}

func (b *balance) project(u []expr.Expr) []expr.Expr { return b.variables.ToConserved(b.convert(u)) }

// computeRows returns F(u) and each q(u) along an axis, where those of axis 0 are u and each η(u).
func (b *balance) computeRows(u []expr.Expr, axis int) []expr.Expr {
	rows := slices.Clone(b.computeFlux(u, axis))
	for _, p := range b.form.pairs {
		rows = append(rows, computeEntropyFlux(p.pair, u, axis))
	}
	return rows
}

// appendEntropyChanges appends η′(u)·change for each entropy.
func (b *balance) appendEntropyChanges(change, u []expr.Expr) []expr.Expr {
	for _, p := range b.form.pairs {
		change = append(change, expr.Dot(expr.Gradient(p.pair.Entropy, u), change[:b.m]))
	}
	return change
}

func (b *balance) addDensities(span stencil.Span, representation Representation) {
	p := b.addPass(span)
	u := b.form.ComputeConserved(representation, p.Read(stencil.Shift{}, b.plan.Values...))
	if b.isAdmissible == nil {
		p.Write(b.densities, slices.Concat(u, b.computeRows(b.project(u), 0)[b.m:])...)
		return
	}
	isAdmissible := expr.Const(1)
	for j, value := range flux.ToPrimitive(b.law, u) {
		if b.form.spec.Law.Primitive[j].Positive {
			isAdmissible = isAdmissible.Mul(b.computeLeastValue(u, j).Less(value))
		}
	}
	p.Write(slices.Concat(b.densities, b.isAdmissible), append(b.computeRows(u, 0), isAdmissible)...)
}

var nextLevel = stencil.Shift{Distance: 1}

func (b *balance) addStates() {
	p := b.addPass(stencil.Steps)
	w := b.convert(averageRows([][]expr.Expr{p.Read(stencil.Shift{}, b.plan.Conserved...), p.Read(nextLevel, b.plan.Conserved...)}))
	if b.form.Bed != nil {
		w = append(w, w[0].Add(p.ReadData(b.plan.Data[b.form.spec.Domain.Axes()])[0]))
	}
	b.states = b.plan.NewColumns(len(w))
	p.Write(b.states, w...)
	for face := range boundary.Face(len(b.form.spec.Faces)) {
		b.plan.Stages = append(b.plan.Stages, b.form.listGhosts(face, b.states))
	}
}

// addFluxes reconstructs the values at the faces along a space axis, and takes the flux between them.
func (b *balance) addFluxes(axis int) error {
	behind, ahead := stencil.Shift{Axis: axis + 1, Distance: -1}, stencil.Shift{Axis: axis + 1, Distance: 1}
	lowers, uppers := b.plan.NewColumns(len(b.states)), b.plan.NewColumns(len(b.states))
	p := b.addPass(stencil.Steps)
	before, w, after := p.Read(behind, b.states...), p.Read(stencil.Shift{}, b.states...), p.Read(ahead, b.states...)
	var lower, upper []expr.Expr
	for j := range w {
		offset := b.variables.ComputeLinearOffset(scheme.Stencil{1: before[j], 2: w[j], 3: after[j]})
		lower, upper = append(lower, w[j].Sub(offset)), append(upper, w[j].Add(offset))
	}
	p.Write(slices.Concat(lowers, uppers), slices.Concat(lower, upper)...)
	if b.form.Bed != nil {
		b.bedForces = append(b.bedForces, b.plan.NewColumns(3))
		p.Write(b.bedForces[axis][2:], b.variables.ComputeBedForce(axis, lower, w, upper))
	}

	p, b.fluxes = b.addPass(stencil.Steps), append(b.fluxes, b.plan.NewColumns(b.form.RowCount()))
	left, right := p.Read(stencil.Shift{}, uppers...), p.Read(ahead, lowers...)
	if b.form.Bed != nil {
		var stepPressures []expr.Expr
		left, right, stepPressures = b.variables.ReconstructHydrostatic(axis, left, right)
		p.Write(b.bedForces[axis][:2], stepPressures...)
	}
	left, right = b.variables.ToConserved(left), b.variables.ToConserved(right)
	waves := b.variables.EstimateWaves(axis, left, right)
	leftRows, rightRows, leftFlux, rightFlux := b.computeRows(left, 0), b.computeRows(right, 0), b.computeRows(left, axis+1), b.computeRows(right, axis+1)
	for row := range leftRows {
		p.Write(b.fluxes[axis][row:row+1], waves.ComputeFlux(leftRows[row], rightRows[row], leftFlux[row], rightFlux[row]))
	}

	for i, r := range b.form.Regions {
		if r.Kind == Boundary && r.Face.Axis() == axis+1 {
			patch := &stencil.Patch{Region: i, Reads: uppers[:b.m], Writes: b.fluxes[axis]}
			if r.Face.Side() == 0 {
				patch.Reads, patch.Shift = lowers[:b.m], behind
			}
			if err := b.addBoundaryFlux(patch, r); err != nil {
				return err
			}
		}
	}
	return nil
}

// addBoundaryFlux replaces the flux through a face by the F* of its condition, and q by q + η′·(F* − F).
func (b *balance) addBoundaryFlux(patch *stencil.Patch, r Region) (err error) {
	in := &integrand{values: tape.Vars(b.m), data: tape.Vars(r.DataColumnCount), misfit: expr.Const(0), term: engine.Boundary}
	u := b.variables.ToConserved(in.values)
	rows := b.computeRows(u, r.Face.Axis())
	trace := boundary.Trace{Law: b.form.spec.Law, Face: r.Face, State: u, Flux: rows[:b.m], Values: in.data}
	if in.boundaryFlux, err = boundary.NumericalFlux(b.form.spec.Faces[r.Face].Condition, trace, b.form.scales.BoundaryUnits()); err != nil {
		return err
	}
	changes := b.appendEntropyChanges(tape.Subtract(in.boundaryFlux.Value, trace.Flux), u)
	for row := range changes {
		changes[row] = changes[row].Add(rows[row])
	}
	in.addField(r.Face.Axis(), changes)
	b.addPatch(patch, in)
	return nil
}

func (b *balance) addResiduals() {
	p := b.addPass(stencil.Steps)
	data, end := p.ReadData(b.plan.Data...), p.Read(nextLevel, b.densities...)
	volume, ratios := data[0], data[1:]
	rows, change := tape.Subtract(end, p.Read(stencil.Shift{}, b.densities...)), expr.Consts(make([]float64, b.m)...)
	for axis, columns := range b.fluxes {
		behind := stencil.Shift{Axis: axis + 1, Distance: -1}
		for row, outflow := range tape.Subtract(p.Read(stencil.Shift{}, columns...), p.Read(behind, columns...)) {
			rows[row] = rows[row].Add(outflow.Mul(ratios[axis]))
		}
		if b.form.Bed != nil {
			own := p.Read(stencil.Shift{}, b.bedForces[axis][0], b.bedForces[axis][2])
			force := p.Read(behind, b.bedForces[axis][1])[0].Sub(own[0]).Add(own[1])
			change[boundary.FindComponent(b.form.spec.Law.Conserved, axis)] = force.Mul(ratios[axis])
		}
	}
	if len(b.form.spec.Sources) > 0 {
		u := b.variables.ToConserved(p.Read(stencil.Shift{}, b.states[:b.m]...))
		for j, s := range b.computeSource(u, b.project(end[:b.m]), data[len(data)-len(b.form.source.coefficients):]) {
			change[j] = change[j].Add(s.Scale(b.form.Grid.GetWidth(0)))
		}
		rows = tape.Subtract(rows, b.appendEntropyChanges(change, u))
	}
	isAdmissible := expr.Dot(p.Read(stencil.Shift{}, b.isAdmissible...), p.Read(nextLevel, b.isAdmissible...))
	for row, residual := range b.scaleResiduals(rows) {
		if row >= b.m && b.isAdmissible != nil {
			residual = tape.Mask(residual, isAdmissible)
		}
		p.Write(b.plan.Residuals[row:row+1], residual.Mul(volume))
	}
}

// computeSource returns the source, without any bed, for the states in the middle and at the end of a step. Where it
// is stiff it moves towards that at the end, just far enough for a decaying mode to keep its sign.
func (b *balance) computeSource(middle, end, coefficients []expr.Expr) []expr.Expr {
	evaluate := func(u []expr.Expr) []expr.Expr {
		if b.form.Bed == nil {
			return b.form.source.evaluate(u, coefficients)
		}
		return tape.Subtract(b.form.source.evaluate(u, coefficients), b.form.source.evaluateForce(u, coefficients))
	}
	stiffness, _, _ := scheme.ComputeRates(expr.Jacobian(evaluate, middle))
	implicitness := scheme.ComputeImplicitness(expr.Const(b.form.Grid.GetWidth(0)*scheme.MaxExplicitRate/2), stiffness)
	source := evaluate(middle)
	for j, difference := range tape.Subtract(evaluate(end), source) {
		source[j] = source[j].Add(difference.Mul(implicitness))
	}
	return source
}

// scaleResiduals removes the units of the rows, as [builder.computeFields] does.
func (b *balance) scaleResiduals(rows []expr.Expr) []expr.Expr {
	if b.form.isPlain {
		return rows
	}
	scaled := b.transform(rows[:b.m], 1)
	for k, p := range b.form.pairs {
		scaled = append(scaled, rows[b.m+k].Sub(expr.Dot(expr.Consts(p.tangent...), rows[:b.m])).Scale(1/p.size))
	}
	return scaled
}

// addMisfits adds the misfits to the observations, and to the initial data if the first level is predicted.
func (b *balance) addMisfits() {
	for i, r := range b.form.Regions {
		in := &integrand{values: tape.Vars(b.m), data: tape.Vars(r.DataColumnCount)}
		switch {
		case r.Kind == Observed:
			b.buildObserved(in)
		case r.Kind == Start && b.form.Grid.IsNodal && len(in.data) > 0:
			errors := b.transform(tape.Subtract(in.values, flux.ToConserved(b.law, in.data)), 1)
			in.term, in.misfit = engine.Initial, b.computeMisfit(expr.Const(1/float64(b.form.Grid.CountCells())), errors)
		default:
			continue
		}
		b.addPatch(&stencil.Patch{Region: i, Reads: b.plan.Conserved}, in)
	}
}
