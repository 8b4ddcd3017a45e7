package finitevolume

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/bed"
	"github.com/weakentropy/weakentropy/internal/finitevolume/grid"
	"github.com/weakentropy/weakentropy/internal/gauss"
	"github.com/weakentropy/weakentropy/internal/parallel"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// line is the quadrature nodes of one line along x through a row of cells.
type line struct {
	firstCell int
	// coordinates holds a column for each space axis. offsets holds the position of the line in its
	// cells along each axis but x, in cell widths.
	coordinates [][]float64
	offsets     []float64
	elevations  []float64 // Set if there is a bed.
}

// visitLines visits all lines of the tensor product of the nodes of each axis, in every cell.
func visitLines(g *grid.Grid, nodes [][]float64, b *bed.Bed, visit func(*line) error) error {
	dims, nodeCount := len(g.Counts), g.Counts[0]*len(nodes[0])
	l := &line{coordinates: tape.Columns(dims, nodeCount), offsets: make([]float64, dims), elevations: make([]float64, nodeCount)}
	position := make([]float64, dims)
	for axis := range position {
		position[axis] = g.GetCoordinate(axis, 0, nodes[axis][0])
	}
	// Each axis walks on a copy of the walker of the axis above it, so every step is short.
	var visitAxis func(axis, cell int, walker bed.Walker) error
	visitAxis = func(axis, cell int, walker bed.Walker) error {
		for k := range g.Counts[axis] * len(nodes[axis]) {
			index := k / len(nodes[axis])
			for lower := range axis {
				position[lower] = g.GetCoordinate(lower, 0, nodes[lower][0])
			}
			l.offsets[axis] = nodes[axis][k%len(nodes[axis])]
			if position[axis] = g.GetCoordinate(axis, index, l.offsets[axis]); b != nil {
				walker.MoveTo(position)
			}
			if axis > 0 {
				if err := visitAxis(axis-1, cell+index*g.Strides[axis], walker); err != nil {
					return err
				}
				continue
			}
			l.firstCell, l.elevations[k] = cell, walker.Elevation
			for a, x := range position {
				l.coordinates[a][k] = x
			}
		}
		if axis > 0 {
			return nil
		}
		return visit(l)
	}
	var walker bed.Walker
	if b != nil {
		walker = b.StartAt(position)
	}
	return visitAxis(dims-1, g.First, walker)
}

// averageData sets the cell averages of the initial data, the bed and the coefficients of the source.
// However coarse the grid, it reads them at least as finely as the scales were derived.
func (s *stage) averageData() error {
	g, spec := s.grid, s.problem.Spec
	nodes, weight := make([][]float64, len(g.Counts)), 1.0
	for axis, count := range g.Counts {
		nodes[axis] = gauss.ListOffsets(parallel.Blocks([...]int{1: 32768, 2: 256, 3: 32}[spec.Dims()], count))
		weight /= float64(len(nodes[axis]))
	}
	var compiler tape.Compiler
	state := tape.Vars(spec.VariableCount())
	toConserved, nodeCount := compiler.Machine(state, flux.ToConserved(spec.Law.Law, state)), g.Counts[0]*len(nodes[0])
	primitive, conserved := tape.Columns(len(state), nodeCount), tape.Columns(len(state), nodeCount)
	coefficients, shore := s.newCoefficientAverager(&compiler, nodes[0], weight), newShoreline(g)
	if compiler.Err != nil {
		return fmt.Errorf("reference: %w", compiler.Err)
	}
	err := visitLines(g, nodes, s.problem.bed, func(l *line) error {
		if err := readInitialLine(primitive, spec, l); err != nil {
			return err
		}
		toConserved.Run(nodeCount, conserved, primitive)
		for j, column := range conserved {
			addToCells(s.conserved[j][l.firstCell:], column, len(nodes[0]), weight)
		}
		if s.problem.bed != nil {
			addToCells(s.elevation[l.firstCell:], l.elevations, len(nodes[0]), weight)
			shore.add(l, conserved[0], len(nodes[0]), weight)
		}
		coefficients.add(l)
		return nil
	})
	if err != nil {
		return err
	}
	shore.lowerBed(s.elevation, s.conserved[0])
	coefficients.limitSlopes()
	// The passes run over ghosts too, which must hold values at which the formulas are defined.
	for _, column := range slices.Concat(s.conserved, coefficients.means) {
		for cell := range column {
			if s.isInterior[cell] == 0 {
				column[cell] = column[g.First]
			}
		}
	}
	return nil
}

func readInitialLine(dst [][]float64, spec *problem.Spec, l *line) error {
	point, state := make([]float64, spec.Domain.Axes()), make([]float64, len(dst))
	for k := range dst[0] {
		point[0] = spec.Domain.Box[0][0]
		for axis, column := range l.coordinates {
			point[1+axis] = column[k]
		}
		if err := spec.ReadInitial(state, point, 0); err != nil {
			return err
		}
		for j, value := range state {
			dst[j][k] = value
		}
	}
	return nil
}

// addToCells adds weight times the sum of each run of nodeCount values to the next cell.
func addToCells(cells, values []float64, nodeCount int, weight float64) {
	for i := range len(values) / nodeCount {
		cells[i] += weight * floats.SumCompensated(values[i*nodeCount:][:nodeCount])
	}
}

// shoreline finds the cells that start partly wet. Their mean depth plus their mean bed is above the
// surface, so still water would flow out of them.
type shoreline struct {
	size int
	// wetFraction and surface are sums over the wet nodes of each cell.
	wetFraction, surface []float64
}

func newShoreline(g *grid.Grid) *shoreline { return &shoreline{size: g.Size} }

func (s *shoreline) add(l *line, depths []float64, nodeCount int, weight float64) {
	if s.surface == nil {
		s.wetFraction, s.surface = make([]float64, s.size), make([]float64, s.size)
	}
	for k, depth := range depths {
		if cell := l.firstCell + k/nodeCount; depth > 0 {
			s.wetFraction[cell] += weight
			s.surface[cell] += weight * (depth + l.elevations[k])
		}
	}
}

// lowerBed lowers the bed of each such cell until its surface is that of its wet part.
func (s *shoreline) lowerBed(elevation, depth []float64) {
	for cell, fraction := range s.wetFraction {
		if fraction > 0 && fraction < 1-1e-9 {
			elevation[cell] = min(elevation[cell], s.surface[cell]/fraction-depth[cell])
		}
	}
}

// coefficientAverager accumulates the means and the slopes of a source's coefficients.
type coefficientAverager struct {
	machine               *tape.Machine
	nodes                 []float64
	weight                float64
	values                [][]float64
	means, minima, maxima [][]float64
	slopes                [][][]float64
}

func (s *stage) newCoefficientAverager(compiler *tape.Compiler, nodes []float64, weight float64) *coefficientAverager {
	if s.source == nil {
		return &coefficientAverager{}
	}
	source, count := s.problem.source, len(s.source.means)
	a := &coefficientAverager{
		machine: compiler.Machine(source.point[1:], source.coefficients), nodes: nodes, weight: weight,
		values: tape.Columns(count, s.grid.Counts[0]*len(nodes)),
		means:  s.source.means, slopes: s.source.slopes, minima: s.grid.NewColumns(count), maxima: s.grid.NewColumns(count),
	}
	for i := range count {
		floats.AddConst(math.Inf(1), a.minima[i])
		floats.AddConst(math.Inf(-1), a.maxima[i])
	}
	return a
}

func (a *coefficientAverager) add(l *line) {
	if len(a.values) == 0 {
		return
	}
	a.machine.Run(len(a.values[0]), a.values, l.coordinates)
	offsets := slices.Clone(l.offsets)
	for i, column := range a.values {
		addToCells(a.means[i][l.firstCell:], column, len(a.nodes), a.weight)
		for k, value := range column {
			cell := l.firstCell + k/len(a.nodes)
			a.minima[i][cell], a.maxima[i][cell] = min(a.minima[i][cell], value), max(a.maxima[i][cell], value)
			offsets[0] = a.nodes[k%len(a.nodes)]
			for axis, offset := range offsets {
				a.slopes[axis][i][cell] += 12 * a.weight * offset * value
			}
		}
	}
}

// limitSlopes keeps each coefficient within its range over the cell, at the Gauss nodes.
func (a *coefficientAverager) limitSlopes() {
	for _, slopes := range a.slopes {
		for i, column := range slopes {
			for cell, mean := range a.means[i] {
				limit := math.Sqrt(12) * max(0, min(a.maxima[i][cell]-mean, mean-a.minima[i][cell]))
				column[cell] = max(-limit, min(limit, column[cell]))
			}
		}
	}
}
