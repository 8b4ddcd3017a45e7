package testfn

import (
	"cmp"
	"fmt"
	"math"

	"github.com/weakentropy/weakentropy/quadrature"
)

// Splines is the family of products of uniform B-splines, on 1, 2, 4, … intervals
// per axis. It needs a tensor-product rule. A [quadrature.Gauss] rule whose cells
// divide the finest intervals integrates it best.
type Splines struct {
	// Degree is the polynomial degree, from 2 to 7. The default is 2. For degree 1
	// use [Hats].
	Degree int
	// Levels is the number of levels. The default is 5, for up to 16 intervals.
	Levels int
}

// Nonnegative implements [Nonnegative].
func (Splines) Nonnegative() {}

func (s Splines) blocks(d quadrature.Domain) (blocks [][]Basis, tests int, err error) {
	if err := d.Validate(); err != nil {
		return nil, 0, err
	}
	degree, levels := cmp.Or(s.Degree, 2), cmp.Or(s.Levels, 5)
	if degree < 2 || degree > 7 {
		return nil, 0, fmt.Errorf("testfn: Splines.Degree is %d; use 2 to 7", degree)
	}
	total := 0.0
	for level := 0; level < levels && total <= MaxTests; level++ {
		block, count := make([]Basis, d.Axes()), 1.0
		for axis := range block {
			block[axis] = splineBasis(degree, 1<<level, d.Periodic[axis])
			count *= float64(block[axis].Count)
		}
		blocks, total = append(blocks, block), total+count
	}
	tests, err = checkCount("Splines.Levels", levels, total)
	return blocks, tests, err
}

// Capacity implements [Family].
func (s Splines) Capacity(d quadrature.Domain, _ int) (int, error) {
	_, tests, err := s.blocks(d)
	return tests, err
}

// Operator implements [Family].
func (s Splines) Operator(r Request) (Operator, error) {
	if err := r.validate(); err != nil {
		return nil, err
	}
	blocks, _, err := s.blocks(r.Sample.Domain)
	if err != nil {
		return nil, err
	}
	return Separable(r, blocks...)
}

func splineBasis(degree, intervals int, periodic bool) Basis {
	count, m := intervals+degree, float64(intervals)
	if periodic {
		count = intervals
	}
	return Basis{count, func(k int, z float64) (value, slope float64) {
		x, period := z*m+float64(degree-k), math.Inf(1)
		if periodic {
			x, period = x-m*math.Floor(x/m), m
		}
		for ; x < float64(degree+1); x += period {
			value += cardinal(degree, x)
			slope += m * (cardinal(degree-1, x) - cardinal(degree-1, x-1))
		}
		return value, slope
	}}
}

// cardinal returns the B-spline with the knots 0, 1, …, degree + 1.
func cardinal(degree int, x float64) float64 {
	p := float64(degree)
	switch {
	case x < 0 || x >= p+1:
		return 0
	case degree == 0:
		return 1
	}
	return (x*cardinal(degree-1, x) + (p+1-x)*cardinal(degree-1, x-1)) / p
}
