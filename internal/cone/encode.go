package cone

import (
	"math"

	"github.com/weakentropy/weakentropy/internal/parallel"
)

const (
	// meanCount is the number of means across a cone, and passCount the number of times that it is narrowed.
	meanCount, passCount = 16, 3
	// Means understate a range, so half of it is multiplied by margin, and gains leastAmplitude.
	margin, leastAmplitude = 1.1, 0.005
	// shapeCount is the number of speeds that describe a scalar flux within a cone.
	shapeCount = 5
)

// Encoding holds a row for each point. The coordinates z of the solution are Offsets + Scales·(a model's outputs).
type Encoding struct{ Inputs, Offsets, Scales []float64 }

// isLocal reports whether the initial data in a point's cones determine the solution there.
func (c *Map) isLocal() bool { return c.spec.Domain.Periodic[1] && len(c.spec.Sources) == 0 }

// Len returns the number of inputs.
func (c *Map) Len() int {
	count := meanCount + shapeCount
	if c.m > 1 {
		count = c.m * (meanCount + 3 + c.m)
	}
	if !c.isLocal() {
		count += 4
	}
	return count
}

// NewEncoding allocates the rows of some points.
func (c *Map) NewEncoding(pointCount int) Encoding {
	return Encoding{make([]float64, pointCount*c.Len()), make([]float64, pointCount*c.m), make([]float64, pointCount*c.m)}
}

// Encode sets the rows of dst from firstRow on, for points in the domain.
func (t *Table) Encode(dst Encoding, firstRow int, points []float64) {
	const blockSize = 256
	parallel.For(parallel.Workers(), parallel.Blocks(len(points)/2, blockSize), func(_, block int) {
		lo, hi := parallel.Block(len(points)/2, blockSize, block)
		for i := lo; i < hi; i++ {
			row := firstRow + i
			t.encodePoint(dst.Inputs[row*t.Len():][:t.Len()], dst.Offsets[row*t.m:][:t.m], dst.Scales[row*t.m:][:t.m], points[2*i], points[2*i+1])
		}
	})
}

// interval is where a cone meets the start time, in cells of the running sums.
type interval struct{ centre, radius float64 }

// interpolate returns the value at a position among equally spaced values. For running sums it is the integral of the data.
func interpolate(values []float64, position float64) float64 {
	i := max(0, min(len(values)-2, int(position)))
	return values[i] + (position-float64(i))*(values[i+1]-values[i])
}

// average sets the means of data over the parts of an interval, and returns the least and the greatest.
func (t *Table) average(means *[meanCount]float64, sums []float64, v interval) [2]float64 {
	lo, hi, previous, inverse := math.Inf(1), math.Inf(-1), interpolate(sums, v.centre-v.radius), 1/v.radius
	for i := range means {
		sum := interpolate(sums, v.centre+v.radius*t.ends[i])
		mean := (sum - previous) * inverse * t.inverseWidths[i]
		means[i], previous, lo, hi = mean, sum, min(lo, mean), max(hi, mean)
	}
	return [2]float64{lo, hi}
}

// widen returns the middle of some means and half their range, which they understate.
func widen(ends [2]float64) (middle, halfRange float64) {
	return (ends[0] + ends[1]) / 2, margin*(ends[1]-ends[0])/2 + leastAmplitude
}

// family is the narrowed cone of one family.
type family struct {
	interval
	// The amplitudes are within halfRange of middle.
	middle, halfRange float64
	speeds            [2]float64
}

// findCone sets the means of the amplitudes of family k. Duration is the number of cells that speed 1 has crossed.
// The cone of a scalar law has just the speeds of its amplitudes.
func (t *Table) findCone(means *[meanCount]float64, k int, position, duration float64) (f family) {
	f.speeds = t.speedRanges[k]
	for pass := 0; pass <= passCount; pass++ {
		if t.m > 1 { // Other waves change the speed of a family.
			slack := (margin-1)*(f.speeds[1]-f.speeds[0])/2 + 0.1*t.speed
			f.speeds = [2]float64{f.speeds[0] - slack, f.speeds[1] + slack}
		}
		f.interval = interval{position - duration*(f.speeds[0]+f.speeds[1])/2, max(1e-3, duration*(f.speeds[1]-f.speeds[0])/2)}
		switch {
		case pass == passCount:
		case t.m == 1:
			f.middle, f.halfRange = widen(t.average(means, t.amplitudes[0], f.interval))
			f.speeds = t.curve.getRange(f.middle, f.halfRange)
		default:
			f.speeds = t.average(means, t.speeds[k], f.interval)
		}
	}
	if ends := t.average(means, t.amplitudes[k], f.interval); t.m > 1 {
		f.middle, f.halfRange = widen(ends)
	}
	return f
}

// encodePoint gives each family its means, and then what else the solution in its cone depends on.
func (t *Table) encodePoint(inputs, offsets, scales []float64, time, x float64) {
	box, families := t.spec.Domain.Box, make([]family, 0, 4)
	position := float64(t.marginCount) + box.Fraction(1, x)*float64(t.cellCount)
	inputs = inputs[:0]
	for k := range t.m {
		var means [meanCount]float64
		f := t.findCone(&means, k, position, (time-box[0][0])*float64(t.cellCount)/box.Length(1))
		for _, mean := range &means {
			inputs = append(inputs, (mean-f.middle)/f.halfRange)
		}
		families = append(families, f)
	}
	var interaction float64
	if !t.isLocal() { // Sources and boundaries change the solution as time passes.
		inputs = append(inputs, 2*box.Fraction(0, time)-1, 2*box.Fraction(1, x)-1, families[0].middle, families[0].halfRange)
		interaction = 0.5 * box.Fraction(0, time)
	}
	if t.m == 1 {
		t.describeFlux(inputs[len(inputs):][:shapeCount], families[0])
	} else {
		interaction += t.describeInteraction(inputs, families)
	}
	for j := range offsets {
		offsets[j], scales[j] = 0, interaction
		for k, entry := range t.right.RawRowView(j) {
			offsets[j], scales[j] = offsets[j]+entry*families[k].middle, scales[j]+math.Abs(entry)*families[k].halfRange
		}
	}
}

// describeFlux sets dst to the speeds across the amplitudes of a cone, from −1 to 1. With the means they determine the
// solution in its units. The amplitudes themselves would let a model learn that weak shocks, which have few points, are wide.
func (t *Table) describeFlux(dst []float64, f family) {
	halfWidth := (f.speeds[1]-f.speeds[0])/2 + 1e-9*t.speed + math.SmallestNonzeroFloat32
	for i := range dst {
		speed := t.curve.getSpeed(f.middle + f.halfRange*(2*float64(i)/(shapeCount-1)-1))
		dst[i] = (speed - (f.speeds[0]+f.speeds[1])/2) / halfWidth
	}
}

// describeInteraction appends each family's amplitudes and speeds, and the difference that its cone makes to the amplitudes of
// the others. The families interact in proportion to those differences, as the eigenvectors are those of one state. It returns their size.
func (t *Table) describeInteraction(inputs []float64, families []family) (size float64) {
	for k, f := range families {
		inputs = append(inputs, f.middle, f.halfRange, (f.speeds[0]+f.speeds[1])/2/t.speed, (f.speeds[1]-f.speeds[0])/t.speed)
		for i, sums := range t.amplitudes {
			if i != k {
				difference := (interpolate(sums, f.centre+f.radius)-interpolate(sums, f.centre-f.radius))/(2*f.radius) - families[i].middle
				inputs, size = append(inputs, difference), size+0.25*math.Abs(difference)
			}
		}
	}
	return size
}
