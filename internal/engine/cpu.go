package engine

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/parallel"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// BlockSize is the number of points or test functions in one parallel task, and in one
// call of [Solver.Renew].
const BlockSize = 512

// laneCount is the number of rows that pass through an operator together.
const laneCount = len(kernel.Lanes{})

// cpu is the [Executor] that runs blocks of points on all cores.
type cpu struct {
	state *State
	// revision is that of the state when its input was divided into blocks.
	revision    int
	pointBlocks []pointBlock
	testBlocks  []testBlock
	groups      []group
	workers     []*worker
}

func newCPU(state *State) *cpu {
	e := &cpu{state: state}
	for c := range state.Params {
		for i, penalty := range state.Plan.Penalties {
			for lo := penalty.Rows.Lo; lo < penalty.Rows.Hi; lo += laneCount {
				e.groups = append(e.groups, group{c: c, penalty: i, rows: RowRange{lo, min(penalty.Rows.Hi, lo+laneCount)}})
			}
		}
	}
	return e
}

// pointBlock is some points of one region in one case.
type pointBlock struct {
	c, region, lo, hi int
	// values and adjoints have one column for each gather, array and column of the prediction.
	values, adjoints [][]float64
	table            [][]float64
	misfit           float64
	paramAdjoints    []float64
	err              error
}

// testBlock is some test functions of one penalty in one case.
type testBlock struct {
	c, penalty, lo, hi int
	terms              PenaltySums
}

// group is up to laneCount rows of one penalty in one case.
type group struct {
	c, penalty                  int
	rows                        RowRange
	fields, fieldAdjoints       [][]kernel.Lanes
	residuals, residualAdjoints []kernel.Lanes
}

// selectLanes returns the group's rows among columns that start at firstRow. Unused lanes
// get the padding column.
func (g *group) selectLanes(columns [][]float64, firstRow int, padding []float64) [laneCount][]float64 {
	lanes := [laneCount][]float64{padding, padding, padding, padding}
	copy(lanes[:], columns[g.rows.Lo-firstRow:g.rows.Hi-firstRow])
	return lanes
}

func (e *cpu) getGroups(c int) []group {
	count := len(e.groups) / len(e.state.Params)
	return e.groups[c*count:][:count]
}

// resize returns a slice of length n, in the same memory if the capacity suffices.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// divideInput divides new points into blocks.
func (e *cpu) divideInput() {
	if e.revision == e.state.Revision {
		return
	}
	input := e.state.Input
	e.revision = e.state.Revision
	e.pointBlocks, e.testBlocks = e.pointBlocks[:0], e.testBlocks[:0]
	for c := range e.state.Params {
		for i, region := range input.Regions {
			for lo := region.Lo; lo < region.Hi; lo += BlockSize {
				e.addPointBlock(c, i, lo, min(region.Hi, lo+BlockSize))
			}
		}
		for i, op := range input.Operators {
			for lo := 0; lo < op.Len(); lo += BlockSize {
				e.testBlocks = append(e.testBlocks, testBlock{c: c, penalty: i, lo: lo, hi: min(op.Len(), lo+BlockSize)})
			}
		}
	}
	for i := range e.groups {
		g := &e.groups[i]
		testCount, channelCount := input.Operators[g.penalty].Len(), e.state.Plan.ChannelCount
		g.residuals, g.residualAdjoints = resize(g.residuals, testCount), resize(g.residualAdjoints, testCount)
		g.fields, g.fieldAdjoints = resize(g.fields, channelCount), resize(g.fieldAdjoints, channelCount)
		for k := range g.fields {
			g.fields[k], g.fieldAdjoints[k] = resize(g.fields[k], input.PointCount), resize(g.fieldAdjoints[k], input.PointCount)
		}
	}
}

func (e *cpu) addPointBlock(c, region, lo, hi int) {
	e.pointBlocks = slices.Grow(e.pointBlocks, 1)[:len(e.pointBlocks)+1]
	b := &e.pointBlocks[len(e.pointBlocks)-1]
	firstPoint := lo - e.state.Input.Regions[region].Lo
	b.c, b.region, b.lo, b.hi, b.table = c, region, lo, hi, SelectPoints(e.state.Tables[c][region], firstPoint, firstPoint+hi-lo)
	columnCount := len(e.state.Input.Regions[region].Gathers) * e.state.Plan.ArrayCount * e.state.Plan.ColumnCount
	b.values, b.adjoints = resize(b.values, columnCount), resize(b.adjoints, columnCount)
	for j := range b.values {
		b.values[j], b.adjoints[j] = resize(b.values[j], hi-lo), resize(b.adjoints[j], hi-lo)
	}
	b.paramAdjoints = resize(b.paramAdjoints, len(e.state.Plan.Params))
}

// locate returns the gather behind column j of a block, the column of the arrays that it
// reads, and the index of the block's first point in its region.
func (e *cpu) locate(b *pointBlock, j int, arrays []array.Array) (g *Gather, source column, firstPoint int) {
	m, region := e.state.Plan.ColumnCount, &e.state.Input.Regions[b.region]
	source = column{arrays[j/m%len(arrays)], b.c*e.state.RowsPerCase*m + j%m, m}
	return &region.Gathers[j/m/len(arrays)], source, b.lo - region.Lo
}

func (e *cpu) runParallel(count int, task func(w *worker, i int)) {
	for len(e.workers) < parallel.Workers() {
		e.workers = append(e.workers, &worker{executor: e})
	}
	parallel.For(len(e.workers), count, func(w, i int) { task(e.workers[w], i) })
}

func (e *cpu) Forward(prediction []array.Array) (sums Sums, err error) {
	e.divideInput()
	e.runParallel(len(e.pointBlocks), func(w *worker, i int) { w.computeFields(&e.pointBlocks[i], prediction) })
	for i := range e.pointBlocks {
		b := &e.pointBlocks[i]
		if b.err != nil {
			return sums, b.err
		}
		sums[e.state.Plan.Regions[b.region].Term] += b.misfit
	}
	e.runParallel(len(e.groups), func(_ *worker, i int) {
		g := &e.groups[i]
		e.state.Input.Operators[g.penalty].Matrix.Apply(g.residuals, g.fields)
	})
	err = e.Penalize()
	for _, b := range e.testBlocks {
		sums.AddPenalties(b.terms)
	}
	return sums, err
}

func (e *cpu) Locate([]array.Array) error {
	for i := range e.pointBlocks {
		b := &e.pointBlocks[i]
		if err := e.workers[0].checkValues(b); err != nil {
			return err
		}
		for p := b.lo; p < b.hi; p++ {
			for _, g := range e.getGroups(b.c) {
				for _, channel := range e.state.Plan.Regions[b.region].Channels {
					if !guard.Finite(g.fields[channel][p][:]...) {
						return &PointError{Case: b.c, Point: p, Column: -1}
					}
				}
			}
		}
	}
	return guard.ErrNotFinite
}

func (e *cpu) Penalize() error {
	e.runParallel(len(e.testBlocks), func(w *worker, i int) { w.penalize(&e.testBlocks[i]) })
	return nil
}

func (e *cpu) PullBack(gradients []array.Array, misfitAdjoints [TermCount]float64) (paramGradients [][]float64, err error) {
	s := e.state
	e.runParallel(len(e.groups), func(_ *worker, i int) {
		g := &e.groups[i]
		s.Input.Operators[g.penalty].Matrix.Transpose(g.fieldAdjoints, g.residualAdjoints)
	})
	m := s.Plan.ColumnCount
	for _, gradient := range gradients {
		for c := 0; c < len(s.Params) && gradient.Len() > 0; c++ {
			gradient.Clear((c*s.RowsPerCase+s.Input.Regions[0].Hi)*m, (c+1)*s.RowsPerCase*m)
		}
	}
	e.runParallel(len(e.pointBlocks), func(w *worker, i int) { w.pullBackFields(&e.pointBlocks[i], gradients, misfitAdjoints) })
	paramGradients = tape.Columns(len(s.Params), len(s.Plan.Params))
	for i := range e.pointBlocks {
		b := &e.pointBlocks[i]
		floats.Add(paramGradients[b.c], b.paramAdjoints)
		if b.region == 0 {
			continue // The workers have written its rows, to which other regions may add.
		}
		for j, adjoints := range b.adjoints {
			if gather, dst, firstPoint := e.locate(b, j, gradients); dst.values.Len() > 0 {
				gather.addTranspose(dst, adjoints, firstPoint)
			}
		}
	}
	return paramGradients, nil
}

// findLane returns the group and the lane that hold a row of case c.
func (e *cpu) findLane(c, row int) (*group, int) {
	groups := e.getGroups(c)
	g := &groups[slices.IndexFunc(groups, func(g group) bool { return row < g.rows.Hi })]
	return g, row - g.rows.Lo
}

func (e *cpu) ReadField(dst []float64, c, channel, row int) error {
	g, lane := e.findLane(c, row)
	array.Wrap(kernel.Flat(g.fields[channel])).Read(dst, lane, laneCount)
	return nil
}

func (e *cpu) ReadResiduals(dst []float64, c, row int) error {
	g, lane := e.findLane(c, row)
	array.Wrap(kernel.Flat(g.residuals)).Read(dst, lane, laneCount)
	return nil
}

func (e *cpu) WriteResidualAdjoints(src []float64, c, row int) error {
	g, lane := e.findLane(c, row)
	array.Wrap(kernel.Flat(g.residualAdjoints)).Write(src, lane, laneCount)
	return nil
}
