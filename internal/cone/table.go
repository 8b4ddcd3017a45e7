package cone

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// Table holds the initial data of one case on equal cells.
type Table struct {
	*Map
	// The domain has cellCount cells, and the data continue for marginCount more on each side.
	cellCount, marginCount int
	// amplitudes and speeds hold the running sums of those of each family.
	amplitudes, speeds [][]float64
	// speedRanges holds the least and the greatest speed of each family.
	speedRanges [][2]float64
	// curve is the speed of a scalar law.
	curve speedCurve
}

// NewTable reads the initial data of case c of a problem with the map's law and domain, at the centres of some cells.
func (c *Map) NewTable(spec *problem.Spec, caseIndex, cellCount int) (t *Table, err error) {
	defer guard.Recover(&err, problem.DataCulprit)
	primitive, state, point := tape.Columns(c.m, cellCount+2), make([]float64, c.m), make([]float64, 2)
	for i := 0; err == nil && i < cellCount+2; i++ { // The last two are the states outside the faces.
		if i < cellCount {
			spec.SetCellCentre(point, cellCount, i)
			err = spec.ReadInitial(state, point, caseIndex)
		} else if !spec.Domain.Periodic[1] {
			state, err = readExterior(spec, caseIndex, i-cellCount)
		}
		for j, value := range state {
			primitive[j][i] = value
		}
	}
	if err != nil {
		return nil, err
	}
	z, columns := tape.Columns(c.m, cellCount+2), tape.Columns(2*c.m, cellCount+2)
	c.coordinates.Machine().Run(cellCount+2, z, primitive)
	c.characteristics.Machine().Run(cellCount+2, columns, z)
	t = &Table{Map: c, cellCount: cellCount}
	for _, speeds := range columns[c.m:] {
		t.speedRanges = append(t.speedRanges, [2]float64{slices.Min(speeds), slices.Max(speeds)})
	}
	if c.m == 1 {
		lo, hi := slices.Min(z[0]), slices.Max(z[0])
		t.curve = c.newSpeedCurve(lo, hi)
		t.speedRanges[0] = t.curve.getRange(widen([2]float64{lo, hi}))
	}
	return t, t.accumulate(columns)
}

// accumulate sets the running sums of the columns, as far as a cone can reach.
func (t *Table) accumulate(columns [][]float64) error {
	const maxCrossingCount = 16
	domain, fastest := t.spec.Domain, t.speed
	for _, speeds := range t.speedRanges {
		fastest = max(fastest, -speeds[0], speeds[1])
	}
	crossingCount := fastest * domain.Length(0) / domain.Length(1)
	if !(crossingCount <= maxCrossingCount) {
		return fmt.Errorf("weakloss: waves cross the domain %.3g times, expected at most %d for cones; shorten the time span", crossingCount, maxCrossingCount)
	}
	t.marginCount = 2 + int(1.5*crossingCount*float64(t.cellCount))
	sums := tape.Columns(len(columns), t.cellCount+2*t.marginCount+1)
	for i := range len(sums[0]) - 1 {
		cell := i - t.marginCount
		switch {
		case domain.Periodic[1]:
			cell = (cell%t.cellCount + t.cellCount) % t.cellCount
		case cell < 0:
			cell = t.cellCount
		case cell >= t.cellCount:
			cell = t.cellCount + 1
		}
		for k, column := range columns {
			sums[k][i+1] = sums[k][i] + column[cell]
		}
	}
	t.amplitudes, t.speeds = sums[:t.m], sums[t.m:]
	return nil
}

func readExterior(spec *problem.Spec, caseIndex, side int) ([]float64, error) {
	read, err := spec.NewExteriorReader(boundary.NewFace(1, side), nil)
	if err != nil {
		return nil, err
	}
	state, _, err := read([]float64{spec.Domain.Box[0][0], spec.Domain.Box[1][side]}, caseIndex)
	return state, err
}

// speedCurve is the speed of a scalar law at equally spaced amplitudes. A jump has the speeds of all states between its sides.
type speedCurve struct {
	first, step float64
	speeds      []float64
	// extrema holds the indices of the local extrema.
	extrema []int
}

func (c *Map) newSpeedCurve(lo, hi float64) speedCurve {
	const count = 257
	hi = max(hi, lo+1e-6)
	columns := tape.Columns(2, count)
	c.characteristics.Machine().Run(count, columns, [][]float64{floats.Span(make([]float64, count), lo, hi)})
	curve := speedCurve{first: lo, step: (hi - lo) / (count - 1), speeds: columns[1]}
	for i := 1; i < count-1; i++ {
		if (curve.speeds[i]-curve.speeds[i-1])*(curve.speeds[i+1]-curve.speeds[i]) < 0 {
			curve.extrema = append(curve.extrema, i)
		}
	}
	return curve
}

// getSpeed interpolates or extrapolates the speed at an amplitude.
func (s *speedCurve) getSpeed(amplitude float64) float64 {
	return interpolate(s.speeds, (amplitude-s.first)/s.step)
}

// getRange returns the least and the greatest speed for the amplitudes around a middle.
func (s *speedCurve) getRange(middle, halfRange float64) [2]float64 {
	first, last := s.getSpeed(middle-halfRange), s.getSpeed(middle+halfRange)
	speeds := [2]float64{min(first, last), max(first, last)}
	for _, i := range s.extrema {
		if math.Abs(s.first+float64(i)*s.step-middle) < halfRange {
			speeds = [2]float64{min(speeds[0], s.speeds[i]), max(speeds[1], s.speeds[i])}
		}
	}
	return speeds
}
