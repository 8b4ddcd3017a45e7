package quadrature

import (
	"cmp"
	"math"
)

// MonteCarlo draws independent uniform points. Its error falls as 1/√Points.
type MonteCarlo struct {
	// Points is the number of points, faces included. The default is 4096.
	Points int
}

// Capacity implements [Rule].
func (m MonteCarlo) Capacity(d Domain) (int, error) {
	return scatteredCapacity(d, "MonteCarlo.Points", m.Points)
}

// Draw implements [Rule].
func (m MonteCarlo) Draw(dst *Sample, r Request) error {
	return drawScattered(dst, r, m, func(int) func(i, axis int) float64 {
		return func(_, _ int) float64 { return r.Rand.Float64() }
	})
}

// LowDiscrepancy draws randomly shifted points of the sequence of [Kronecker]. For
// smooth integrands its error falls nearly as 1/Points.
type LowDiscrepancy struct {
	// Points is the number of points, faces included. The default is 4096.
	Points int
}

// Capacity implements [Rule].
func (l LowDiscrepancy) Capacity(d Domain) (int, error) {
	return scatteredCapacity(d, "LowDiscrepancy.Points", l.Points)
}

// Draw implements [Rule].
func (l LowDiscrepancy) Draw(dst *Sample, r Request) error {
	return drawScattered(dst, r, l, func(axes int) func(i, axis int) float64 {
		sequence := Kronecker(axes)
		shift := [MaxAxes]float64{r.Rand.Float64(), r.Rand.Float64(), r.Rand.Float64(), r.Rand.Float64()}
		return func(i, axis int) float64 { return fractional(sequence(i, axis) + shift[axis]) }
	})
}

// Kronecker returns the coordinates of a low-discrepancy sequence in the unit cube:
// coordinate a of point i is the fractional part of ½ + i/φ^(a+1), where φ is the
// positive root of φ^(axes+1) = φ + 1. It is NaN on an axis that the cube or a [Box] lacks.
func Kronecker(axes int) func(i, axis int) float64 {
	root := 2.0
	for range 64 {
		root = math.Pow(1+root, 1/float64(axes+1))
	}
	var steps []float64
	for axis := range min(axes, MaxAxes) {
		steps = append(steps, math.Pow(root, -float64(axis+1)))
	}
	return func(i, axis int) float64 {
		if axis < 0 || axis >= len(steps) {
			return math.NaN()
		}
		return fractional(0.5 + float64(i)*steps[axis])
	}
}

func fractional(x float64) float64 { return x - math.Floor(x) }

const fewestScattered = 64

func scatteredCapacity(d Domain, field string, points int) (int, error) {
	if err := d.Validate(); err != nil {
		return 0, err
	}
	points = cmp.Or(points, 4096)
	return points, checkPoints(field, points, fewestScattered)
}

// drawScattered gives a quarter of the points to the faces. A sequence returns
// coordinates in the unit cube with the given number of axes.
func drawScattered(s *Sample, r Request, rule Rule, sequence func(axes int) func(i, axis int) float64) error {
	if err := r.validateRandom(rule, s); err != nil {
		return err
	}
	d := r.Domain
	points, _ := rule.Capacity(d)
	points = max(r.budget(points), fewestScattered)
	s.Reset(d)
	add := func(f Face, count, axes int, measure float64) {
		coordinate, point := sequence(axes), make([]float64, d.Axes())
		for i := range count {
			free := 0
			for axis := range point {
				if axis == f.Axis {
					point[axis] = d.Box[axis][f.Side]
				} else {
					point[axis] = d.At(axis, coordinate(i, free))
					free++
				}
			}
			s.Add(point, measure/float64(count))
		}
	}
	perFace := points / 4 / len(s.Faces)
	s.Interior = points - perFace*len(s.Faces)
	add(Face{Axis: -1}, s.Interior, d.Axes(), d.Volume())
	for i, f := range s.Faces {
		s.Faces[i].Lo, s.Faces[i].Hi = s.Len(), s.Len()+perFace
		add(f, perFace, d.Axes()-1, d.Volume()/d.Length(f.Axis))
	}
	return nil
}
