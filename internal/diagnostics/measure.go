package diagnostics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Estimate is the error of the worst variable of a solution.
type Estimate struct {
	Variable int
	// Error is the distance from the finite-volume solution, and Uncertainty that solution's own error.
	Error, Uncertainty float64
	// Growth is the error over the last third of the time span, divided by that over the first.
	Growth float64
	Cells  []int
}

// GetBound returns the bound on the true error.
func (e Estimate) GetBound() float64 { return e.Error + e.Uncertainty }

// measure is the error measure that a level defines. For each variable v with the reference value r, it is
//
//	mean|v − r| / mean|r − median r|,
//
// so that a lost wave scores about 1, whatever it is superposed on.
type measure struct {
	reference      *Reference
	level, coarser *level
	// wetness weighs each point in the variables marked in needsMass.
	wetness   []float64
	needsMass []bool
	// scales holds the denominator of each variable, and uncertainties the level's own error.
	scales, uncertainties []float64
}

func (r *Reference) newMeasure(index int) *measure {
	variables := r.problem.Spec.Law.Primitive
	m := &measure{reference: r, level: &r.levels[index], coarser: &r.levels[index-1], needsMass: make([]bool, len(variables))}
	if r.problem.HasMass() {
		m.discountDryPoints()
	}
	m.scales = m.computeScales()
	m.uncertainties = m.estimateUncertainties(r.levels[:index+1])
	return m
}

// vanishing is the ratio between two grids below which a quantity counts as an error of the solver.
const vanishing = 0.7

// discountDryPoints weighs the velocities by the mass, up to a twentieth of its maximum, if the solution
// has a dry or a vacuum region. They are undefined there, and converge slowly beside it.
func (m *measure) discountDryPoints() {
	m.wetness = m.getColumn(m.level.states, 0)
	least, most := floats.Min(m.wetness), floats.Max(m.wetness)
	if least > 1e-6*most && (least > 1e-2*most || least > vanishing*floats.Min(m.getColumn(m.coarser.states, 0))) {
		return
	}
	for i, mass := range m.wetness {
		m.wetness[i] = min(1, 20*mass/(most+math.SmallestNonzeroFloat64))
	}
	for j, variable := range m.reference.problem.Spec.Law.Primitive {
		m.needsMass[j] = !variable.Positive
	}
}

func (m *measure) getColumn(states []float64, j int) []float64 {
	column := make([]float64, len(states)/len(m.needsMass))
	for i := range column {
		column[i] = states[i*len(m.needsMass)+j]
	}
	return column
}

// averageMagnitude returns the weighted mean of |values| of variable j, at the first points.
func (m *measure) averageMagnitude(values []float64, j int) (sum float64) {
	for i, value := range values {
		if m.needsMass[j] {
			value *= m.wetness[i]
		}
		sum += math.Abs(value)
	}
	return sum / float64(len(values))
}

func (m *measure) subtractColumns(a, b []float64, j int) []float64 {
	difference := m.getColumn(a, j)
	floats.Sub(difference, m.getColumn(b[:len(a)], j))
	return difference
}

// measureDistances returns the distance of each variable between two lists of states.
func (m *measure) measureDistances(a, b []float64) []float64 {
	distances := make([]float64, len(m.scales))
	for j, scale := range m.scales {
		distances[j] = m.averageMagnitude(m.subtractColumns(a, b, j), j) / scale
	}
	return distances
}

// measureDeviation returns mean|r − median r| of variable j. A depth over a bed gets that of its
// surface if that is less, so that the bed does not hide the waves.
func (m *measure) measureDeviation(states []float64, j int) float64 {
	deviate := func(values []float64) float64 {
		floats.AddConst(-slices.Sorted(slices.Values(values))[len(values)/2], values)
		return m.averageMagnitude(values, j)
	}
	values := m.getColumn(states, j)
	deviation := deviate(values)
	if j == 0 && m.reference.bed != nil {
		floats.Add(values, m.reference.bed)
		deviation = min(deviation, deviate(values))
	}
	return deviation
}

// computeScales returns the deviation of each variable. A constant variable has none, and gets what it
// would have if it varied as much as the others do, relative to its range.
func (m *measure) computeScales() []float64 {
	// A variable is constant below negligible times the activity of the others. Up to suspect, it is
	// also constant if its variation vanishes under refinement, as an error of the solver does.
	const negligible, suspect, rounding = 1e-3, 0.03, 1e-10
	ranges, scales, isVanishing := m.reference.problem.Scales.PrimitiveRange, make([]float64, len(m.needsMass)), make([]bool, len(m.needsMass))
	var variation, evolution float64
	for j, size := range ranges {
		scales[j] = m.measureDeviation(m.level.states, j)
		isVanishing[j] = scales[j] < vanishing*m.measureDeviation(m.coarser.states, j)
		if !isVanishing[j] || scales[j] > suspect*size {
			variation = max(variation, scales[j]/size)
		}
		change := m.averageMagnitude(m.subtractColumns(m.level.states, m.reference.initial, j), j)
		if change > vanishing*m.averageMagnitude(m.subtractColumns(m.coarser.states, m.reference.initial, j), j) {
			evolution = max(evolution, min(change, scales[j])/size)
		}
	}
	activity := 0.25 // That of a uniform state.
	if evolution > rounding {
		activity = evolution
	} else if variation > rounding {
		activity = variation
	}
	for j, size := range ranges {
		if relative := scales[j] / (size * activity); relative < negligible || relative < suspect && isVanishing[j] || scales[j] < rounding*size {
			scales[j] = size * activity
		}
	}
	return scales
}

// estimateUncertainties extrapolates the differences between the last grids. If they fall by a ratio ρ,
// those that remain add up to difference/(ρ − 1).
func (m *measure) estimateUncertainties(levels []level) []float64 {
	// A higher ratio may not last, as shocks converge at 2. A lower one is mostly noise.
	const minRatio, maxRatio = 1.4, 2.5
	levels = levels[max(0, len(levels)-4):]
	last := len(levels) - 1
	differences, dataErrors := make([][]float64, len(levels)), make([][]float64, len(levels))
	for k := range levels {
		differences[k] = m.measureDistances(levels[k].states, levels[min(k+1, last)].states)
		dataErrors[k] = m.measureDistances(levels[k].startStates, m.reference.initial)
		for j, size := range m.reference.problem.Forcing.MeasureUnresolvedInflow(levels[k].settings.Cells) {
			dataErrors[k][j] = max(dataErrors[k][j], size/m.scales[j])
		}
	}
	uncertainties := make([]float64, len(m.scales))
	for j := range uncertainties {
		ratio := max(minRatio, min(maxRatio, differences[last-2][j]/(differences[last-1][j]+math.SmallestNonzeroFloat64)))
		// Short waves in the data that every grid misses or damps leave no trace in the differences. They
		// show as an error of the initial state or the inflow that no later difference accounts for. At a jump, where
		// that error falls by 2 and may soon leave the domain, only the last counts.
		unresolved, laterDifferences := dataErrors[last][j], 0.0
		for k := last - 1; k >= 0 && dataErrors[last-1][j] > 2.4*dataErrors[last][j]; k-- {
			laterDifferences += differences[k][j]
			unresolved = max(unresolved, dataErrors[k][j]-laterDifferences)
		}
		if uncertainties[j] = max(differences[last-1][j]/(ratio-1), unresolved); m.coarser.hasUnresolvedFront {
			uncertainties[j] = max(1, uncertainties[j])
		}
	}
	return uncertainties
}

// measureLead returns how far variable j of some states is ahead of the level, in the direction in which
// refinement has moved that. This part of their distance is the level's error, and not theirs: without it, a
// shock that is sharper than the level's would count twice. A point counts no more than twice the last move.
func (m *measure) measureLead(states []float64, j int) float64 {
	lead, move := m.subtractColumns(states, m.level.states, j), m.subtractColumns(m.level.states, m.coarser.states, j)
	for i, limit := range move {
		lead[i] = max(min(0, 2*limit), min(max(0, 2*limit), lead[i]))
	}
	const discount = 0.8 // Some of the lead may be overshoot.
	return discount * min(m.averageMagnitude(lead, j)/m.scales[j], m.uncertainties[j])
}

// isApproaching reports whether refinement brings variable j of the finite-volume solution closer to some states.
// Their distance may then be the solver's error, however slowly that converges.
func (m *measure) isApproaching(states, coarserStates []float64, j int) bool {
	const slowestRatio = 0.85
	return m.measureDistances(states, m.level.states)[j] < slowestRatio*m.measureDistances(coarserStates, m.coarser.states)[j]
}

// estimate returns the estimate of the variable with the largest bound on its error, and a lower bound
// on the largest error.
func (m *measure) estimate(states []float64) (e Estimate, lowerBound float64) {
	e.Error = math.Inf(-1)
	for j, distance := range m.measureDistances(states, m.level.states) {
		lead := m.measureLead(states, j)
		if candidate := (Estimate{Variable: j, Error: distance - lead, Uncertainty: m.uncertainties[j] - lead}); candidate.GetBound() > e.GetBound() {
			e = candidate
		}
		lowerBound = max(lowerBound, distance-m.uncertainties[j])
	}
	box := m.reference.problem.Spec.Domain.Box
	var thirds [3]float64
	for i, difference := range m.subtractColumns(states, m.level.states, e.Variable) {
		thirds[min(2, int(3*box.Fraction(0, m.reference.Points[i*len(box)])))] += math.Abs(difference)
	}
	e.Growth, e.Cells = thirds[2]/(thirds[0]+math.SmallestNonzeroFloat64), m.level.settings.Cells
	return e, lowerBound
}
