package finitevolume

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/finitevolume/grid"
	"github.com/weakentropy/weakentropy/internal/gauss"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/quadrature"
)

// face applies the condition of one face of the domain.
type face struct {
	problem *Problem
	grid    *grid.Grid
	id      boundary.Face
	traits  boundary.Traits
	// outward is the stride from an interior cell to its ghost.
	outward int
	// cells holds the interior cells at the face, and ghostLines also those in the ghosts of lower axes.
	cells, ghostLines []int
	// parities holds the factor, 1 or −1, of each variable of W in a mirror image.
	parities []float64
	// bedRise is the rise of the bed over one period, outward.
	bedRise float64

	// values holds the mean of the data over the face of each cell, and nodes the offsets at which they are read.
	values [][]float64
	nodes  [][]float64
	// exterior takes W and the values to the conserved state outside and inside, and toState
	// takes a conserved state to W.
	exterior, toState *tape.Machine
	// prescribed takes the values to any prescribed flux.
	prescribed *tape.Machine
	riemann    *riemannCorrection // Nil unless the face prescribes the state of a system.
}

func newFace(compiler *tape.Compiler, p *Problem, g *grid.Grid, id boundary.Face) (f *face, err error) {
	axis, m, condition := id.Axis()-1, p.Spec.VariableCount(), p.Spec.Faces[id]
	f = &face{
		problem: p, grid: g, id: id, traits: condition.Traits, outward: int(id.Normal()) * g.Strides[axis],
		cells: g.ListLines(axis, 0), ghostLines: g.ListLines(axis, axis), nodes: listFaceNodes(len(g.Counts), axis),
	}
	for _, cells := range [][]int{f.cells, f.ghostLines} {
		for i := range cells {
			cells[i] += id.Side() * (g.Counts[axis] - 1) * g.Strides[axis]
		}
	}
	f.values = tape.Columns(len(f.cells), f.traits.ValueCount)
	inputs := tape.Vars(m + f.traits.ValueCount)
	trace := boundary.Trace{Law: p.Spec.Law, Face: id, State: p.variables.ToConserved(inputs[:m]), Values: inputs[m:]}
	f.exterior = compiler.Machine(inputs, slices.Concat(condition.Condition.ComputeExterior(trace), trace.State))
	f.toState = compiler.Machine(inputs[:m], p.variables.FromConserved(inputs[:m]))
	if f.traits.PrescribesFlux {
		f.prescribed = compiler.Machine(inputs[m:], condition.Condition.ComputeFlux(boundary.Trace{Law: p.Spec.Law, Face: id, State: inputs[:m], Values: inputs[m:]}))
	}
	f.parities = append(p.variables.ListParities(condition.Condition, id), 1)
	if f.traits.Periodic && p.bed != nil {
		f.bedRise = id.Normal() * p.bed.MeasureRise(axis)
	}
	if f.traits.PrescribesState && m > 1 {
		f.riemann, err = newRiemannCorrection(p, g, id, len(f.cells))
	}
	return f, err
}

// listFaceNodes returns the offsets along each space axis of a rule on the face of a cell.
func listFaceNodes(dims, normalAxis int) [][]float64 {
	nodes := [][]float64{make([]float64, dims)}
	for axis := range dims {
		if axis == normalAxis {
			continue
		}
		var extended [][]float64
		for _, offset := range gauss.ListOffsets([...]int{2: 4, 3: 1}[dims]) {
			for _, node := range nodes {
				extended = append(extended, slices.Replace(slices.Clone(node), axis, axis+1, offset))
			}
		}
		nodes = extended
	}
	return nodes
}

// columnKind says how columns continue outside the domain.
type columnKind int

const (
	// stateColumns are W, followed by any surface.
	stateColumns columnKind = iota
	// flagColumns are copied.
	flagColumns
)

// fillGhosts sets the ghosts of the columns. Faces must be filled in the order of their axes.
func (f *face) fillGhosts(columns [][]float64, kind columnKind) {
	out, m := f.outward, len(f.parities)-1
	period := out * f.grid.Counts[f.id.Axis()-1]
	for j, column := range columns {
		parity, rise, lower, upper := f.parities[j], f.bedRise, math.Inf(-1), math.Inf(1)
		if j < m {
			rise, lower, upper = 0, f.problem.variables.Lower[j], f.problem.variables.Upper[j]
		}
		if kind == flagColumns {
			parity = 1
		}
		for _, cell := range f.ghostLines {
			var slope, curvature float64
			if f.traits.ValueCount > 0 && kind == stateColumns {
				slope, curvature = extrapolate(column[cell], column[cell-out], column[cell-2*out], column[cell-3*out])
			}
			for layer := 1; layer <= grid.GhostCount; layer++ {
				switch ghost, k := cell+layer*out, float64(layer); {
				case f.traits.Periodic:
					column[ghost] = column[ghost-period] + rise
				case f.traits.Reflecting:
					column[ghost] = parity * column[cell-(layer-1)*out]
				default:
					edge := column[cell]
					column[ghost] = max(min(lower, edge), min(max(upper, edge), edge+k*(slope+(k+1)/2*curvature)))
				}
			}
		}
	}
}

// extrapolate returns the first and the second difference at the end of a line, from its last
// four values. They are limited, so that a jump is not continued.
func extrapolate(last, second, third, fourth float64) (slope, curvature float64) {
	d0, d1, d2 := last-second, second-third, third-fourth
	return grid.Minmod(d0, 2*d1), grid.Minmod(d0-d1, d1-d2)
}

// readData sets the values for a time.
func (f *face) readData(time float64) error {
	if f.traits.ValueCount == 0 {
		return nil
	}
	var buffer [quadrature.MaxAxes]float64
	point, values := buffer[:len(f.grid.Box)], make([]float64, f.traits.ValueCount)
	for i, cell := range f.cells {
		clear(f.values[i])
		for _, node := range f.nodes {
			for axis, offset := range node {
				point[1+axis] = f.grid.GetCoordinate(axis, f.grid.GetIndex(cell, axis), offset)
			}
			point[0], point[f.id.Axis()] = min(time, f.grid.Box[0][1]), f.grid.Box[f.id.Axis()][f.id.Side()]
			if err := f.problem.Spec.ReadBoundary(values, point, 0, f.id); err != nil {
				return err
			}
			floats.AddScaled(f.values[i], 1/float64(len(f.nodes)), values)
		}
	}
	return nil
}

// setExterior replaces the reconstructed state outside a face that has data by that of its
// condition. It returns the approximate number of operations.
func (f *face) setExterior(lower, upper [][]float64, renews bool) (work float64) {
	if f.traits.ValueCount == 0 || f.traits.PrescribesFlux {
		return 0
	}
	inside, outside, m := lower, upper, f.problem.Spec.VariableCount()
	if f.id.Side() == 1 {
		inside, outside = upper, lower
	}
	buffer := make([]float64, 4*m+f.traits.ValueCount)
	w, conserved, inputs := buffer[:m], buffer[m:3*m], buffer[3*m:]
	for i, cell := range f.cells {
		for j := range m {
			inputs[j] = inside[j][cell]
		}
		copy(inputs[m:], f.values[i])
		f.exterior.Eval(conserved, inputs)
		if f.riemann != nil {
			work += f.riemann.correct(i, conserved[:m], conserved[m:], renews)
		}
		f.toState.Eval(w, conserved[:m])
		for j, value := range w {
			outside[j][cell+f.outward] = value
		}
		if len(inside) > m { // The bed is continuous across the face.
			outside[m][cell+f.outward] = inside[m][cell] + (w[0] - inside[0][cell])
		}
	}
	const workPerPoint = 2000 // Reading the data and evaluating formulas at one point is scalar code.
	return work + workPerPoint*float64(len(f.cells))
}

// setFlux replaces the flux through a face whose condition prescribes it.
func (f *face) setFlux(fluxes [][]float64) {
	if !f.traits.PrescribesFlux {
		return
	}
	values := make([]float64, len(fluxes))
	for i, cell := range f.cells {
		f.prescribed.Eval(values, f.values[i])
		for j, value := range values {
			fluxes[j][min(cell, cell+f.outward)] = value
		}
	}
}
