package sampling

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/scaling"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/internal/weakform"
	"github.com/weakentropy/weakentropy/quadrature"
)

// However coarse a tree, the data of a face and the sources are read at about these numbers of points.
const faceReadCount, sourceReadCount = 1 << 12, 1 << 15

// readRegions divides a sample into the form's regions, and reads their data columns, which
// [weakform.RegionKind] lists. It keeps any interior that the sample has, as that does not depend on the cases.
func (s *Sampler) readRegions(spec *problem.Spec, sample *Sample) (inputs []engine.RegionInput, oscillation []float32, err error) {
	defer guard.Recover(&err, problem.DataCulprit)
	oscillation = make([]float32, sample.Quadrature.Len()-sample.Quadrature.Interior)
	inputs = slices.Clone(sample.Input.Regions[:min(1, len(sample.Input.Regions))])
	for i := len(inputs); i < len(s.form.Regions); i++ {
		region := s.form.Regions[i]
		if s.fixed != nil {
			input, err := s.readCellRegion(spec, region)
			if err != nil {
				return nil, nil, err
			}
			inputs = append(inputs, input)
			continue
		}
		input := sample.locateRegion(i, region, len(spec.ObservedPoints))
		for c := range spec.Cases {
			if region.Kind == weakform.Interior && c > 0 {
				input.Data = append(input.Data, input.Data[0])
				continue
			}
			r := reader{spec, s.scales, s.form, s.Domain, sample, c, input.Lo, input.Hi, oscillation}
			columns, err := r.readRegion(region)
			if err != nil {
				return nil, nil, err
			}
			input.Data = append(input.Data, columns)
		}
		inputs = append(inputs, input)
	}
	return inputs, oscillation, nil
}

// reader reads the data of case c at the points from lo up to hi.
type reader struct {
	spec         *problem.Spec
	scales       *scaling.Scales
	form         *weakform.Form
	scaledDomain quadrature.Domain
	sample       *Sample
	c, lo, hi    int
	// oscillation is the future [Sample.DataOscillation].
	oscillation []float32
}

func (r reader) readRegion(region weakform.Region) (columns [][]float64, err error) {
	columns = tape.Columns(region.DataColumnCount, r.hi-r.lo)
	switch {
	case len(columns) == 0:
	case region.Kind == weakform.Interior:
		r.readSource(columns)
	case region.Kind == weakform.Start:
		err = r.readStart(columns)
	case region.Kind == weakform.Boundary:
		err = r.readFace(columns, region.Face)
	case region.Kind == weakform.Observed:
		r.readObservations(columns)
	}
	if err != nil || region.DepthColumnCount == 0 {
		return columns, err
	}
	depths := tape.Columns(region.DepthColumnCount, r.hi-r.lo)
	return append(columns, depths...), r.readDepths(depths)
}

// getDensity returns the number of lattice points for each unit of weight that gives readCount in all.
func (r reader) getDensity(readCount int) float64 {
	return float64(readCount) / floats.Sum(r.sample.Quadrature.Weights[r.lo:r.hi])
}

// readSource sets the means of the source's coefficients, so that a narrow source keeps its integral.
func (r reader) readSource(means [][]float64) {
	const blockSize = 256
	n, density, machine := r.spec.Domain.Axes(), r.getDensity(sourceReadCount), r.form.SourceCoefficients.Machine()
	point, points, values := make([]float64, n), tape.Columns(n, blockSize), tape.Columns(len(means), blockSize)
	owners, weights := make([]int, 0, blockSize), make([]float64, blockSize)
	flush := func() {
		machine.Run(len(owners), values, points)
		for j, column := range values {
			for i, p := range owners {
				means[j][p] += weights[i] * column[i]
			}
		}
		owners = owners[:0]
	}
	for p := range r.hi {
		for l, k := r.getLattice(p, 2, density), 0; k < l.count; k++ {
			l.setPoint(point, k)
			for axis, x := range point {
				points[axis][len(owners)] = x
			}
			if weights[len(owners)], owners = 1/float64(l.count), append(owners, p); len(owners) == blockSize {
				flush()
			}
		}
	}
	flush()
}

func (r reader) readObservations(columns [][]float64) {
	for _, m := range r.spec.CaseMeasurements[r.c] {
		columns[0][m.Row] = float64(len(r.spec.Cases)) / float64(len(r.spec.Measurements))
		columns[1][m.Row], columns[2+m.Variable][m.Row] = m.Value, 1
	}
}
