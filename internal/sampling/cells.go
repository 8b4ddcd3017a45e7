package sampling

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/cellgrid"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/operator"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/stencil"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/internal/weakform"
	"github.com/weakentropy/weakentropy/quadrature"
)

// This file reads the data columns that [weakform.NewForCells] lists.

// CheckCellCount is like [CheckSize] for some cases of cell averages.
func CheckCellCount(form *weakform.Form, caseCount int) error {
	grid := form.Grid
	cellCount, limit := stencil.CountPaddedCells(grid), MaxFieldValues/form.RowCount()/len(grid.Counts)/2
	if float64(caseCount)*float64(grid.CountSteps())*float64(cellCount) > float64(limit) {
		return fmt.Errorf("weakloss: %d cases of %d steps on %d cells, ghost cells included, are over the limit of %d in all; "+
			"use fewer steps or a smaller batch", caseCount, grid.CountSteps(), cellCount, limit)
	}
	return nil
}

// fixSample sets the part of a sample of cell averages that never changes: its points, its
// test functions and the data of its cells.
func (s *Sampler) fixSample() error {
	grid := s.form.Grid
	if err := CheckCellCount(s.form, len(s.spec.Cases)); err != nil {
		return err
	}
	s.fixed = &Sample{}
	if err := s.fixed.Draw(s.settings.Rule, quadrature.Request{Domain: s.Domain, Rand: rand.New(&rand.PCG{})}, s.spec.Domain); err != nil {
		return err
	}
	weights := slices.Repeat(grid.ListHats().Weights, grid.CountSteps())
	s.TestSets = []TestSet{{Rows: engine.RowRange{Hi: s.form.RowCount()}, Capacity: len(weights)}}
	s.fixed.Input = &engine.Input{
		Regions:   []engine.RegionInput{{Data: [][][]float64{s.readCellData()}}},
		Operators: []*operator.Operator{{Weights: weights, EntropyWeights: weights}},
	}
	return nil
}

func (s *Sampler) readCellData() [][]float64 {
	grid := s.form.Grid
	columns := tape.Columns(len(grid.Counts), grid.CountCells())
	for cell := range columns[0] {
		columns[0][cell] = 1
		for axis := 1; axis < len(columns); axis++ {
			fraction := grid.GetFraction(axis, grid.GetIndex(cell, axis))
			columns[0][cell], columns[axis][cell] = columns[0][cell]*fraction, grid.GetWidth(0)/grid.GetWidth(axis)/fraction
		}
	}
	for id, face := range s.spec.Faces {
		if face.Traits.Undetermined { // Any flux is allowed there, so the cells at the face have no residual.
			for _, cell := range grid.ListFaceCells(boundary.Face(id).Axis(), boundary.Face(id).Side()) {
				columns[0][cell] = 0
			}
		}
	}
	// Neither function returns an error.
	if s.form.Bed != nil {
		table := s.form.Bed.Tabulate()
		elevations, _ := grid.Average(cellgrid.Section{Axis: cellgrid.Start}, 1, sourceReadCount, func(dst, point []float64) error {
			dst[0] = table.GetElevation(point[1:])
			return nil
		})
		columns = append(columns, elevations...)
	}
	machine := s.form.SourceCoefficients.Machine()
	coefficients, _ := grid.Average(cellgrid.Section{Axis: cellgrid.Interior}, s.form.Regions[weakform.Interior].DataColumnCount-len(columns), sourceReadCount,
		func(dst, point []float64) error {
			machine.Eval(dst, point)
			return nil
		})
	return append(columns, coefficients...)
}

// readCellRegion returns a region other than the interior, for all cases.
func (s *Sampler) readCellRegion(spec *problem.Spec, region weakform.Region) (input engine.RegionInput, err error) {
	if region.Kind == weakform.Observed {
		return s.readObservedCells(spec, region), nil
	}
	grid, readCount := s.form.Grid, sourceReadCount/len(spec.Cases)
	var rows []int32
	if region.Kind == weakform.Start {
		for cell := range grid.CountCells() {
			rows = append(rows, int32(cell))
		}
		input.Data, err = s.readInitialCells(spec, readCount)
	} else {
		cells, section := grid.ListFaceCells(region.Face.Axis(), region.Face.Side()), cellgrid.Section{Axis: region.Face.Axis(), Side: region.Face.Side()}
		for i := range grid.CountSteps() * len(cells) {
			rows = append(rows, int32(i/len(cells)*grid.CountCells()+cells[i%len(cells)]))
		}
		input.Data = make([][][]float64, len(spec.Cases))
		for c := 0; err == nil && c < len(spec.Cases); c++ {
			input.Data[c], err = grid.Average(section, region.DataColumnCount, faceReadCount/len(spec.Cases), func(dst, point []float64) error {
				return spec.ReadBoundary(dst, point, c, region.Face)
			})
		}
	}
	input.Hi, input.Gathers = len(rows), []engine.Gather{engine.SelectRows(rows)}
	return input, err
}

// readInitialCells returns, for each case, the primitive variables of the mean of the conserved ones.
func (s *Sampler) readInitialCells(spec *problem.Spec, readCount int) (data [][][]float64, err error) {
	if spec.UnknownInitial {
		return nil, nil
	}
	var compiler tape.Compiler
	state, variables := tape.Vars(spec.VariableCount()), s.form.Variables
	toConserved := compiler.Machine(state, flux.ToConserved(spec.Law.Law, state))
	toPrimitive := compiler.Machine(state, variables.ToPrimitive(variables.FromConserved(state)))
	primitive := make([]float64, len(state))
	for c := range spec.Cases {
		means, err := s.form.Grid.Average(cellgrid.Section{Axis: cellgrid.Start}, len(state), readCount, func(dst, point []float64) error {
			err := spec.ReadInitial(primitive, point, c)
			toConserved.Eval(dst, primitive)
			return err
		})
		if err != nil {
			return nil, err
		}
		data = append(data, tape.Columns(len(state), len(means[0])))
		toPrimitive.Run(len(means[0]), data[c], means)
	}
	return data, compiler.Err
}

// readObservedCells interpolates each observed point from the cells around it. It sorts the points by time.
func (s *Sampler) readObservedCells(spec *problem.Spec, region weakform.Region) engine.RegionInput {
	order := make([]int, len(spec.ObservedPoints))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(spec.ObservedPoints[a][0], spec.ObservedPoints[b][0]) })
	gather := engine.Gather{Width: 1 << spec.Domain.Axes()}
	for _, row := range order {
		gather.Rows, gather.Weights = s.form.Grid.Interpolate(gather.Rows, gather.Weights, spec.ObservedPoints[row])
	}
	input := engine.RegionInput{Hi: len(order), Gathers: []engine.Gather{gather}}
	for c := range spec.Cases {
		columns, sorted := tape.Columns(region.DataColumnCount, len(order)), tape.Columns(region.DataColumnCount, len(order))
		reader{spec: spec, c: c}.readObservations(columns)
		for j, column := range columns {
			for i, row := range order {
				sorted[j][i] = column[row]
			}
		}
		input.Data = append(input.Data, sorted)
	}
	return input
}
