package operator

import (
	"slices"
	"sync"

	"github.com/weakentropy/weakentropy/internal/kernel"
)

// Separable is a sum of Kronecker products, applied one axis at a time.
type Separable struct {
	Products []Product
	scratch  sync.Pool
}

// Product is the Kronecker product of its factors. It maps the points of one field
// from FirstPoint on to the test functions from FirstFunction on.
type Product struct {
	Channel, FirstPoint, FirstFunction int
	Factors                            []kernel.Matrix[float64]
}

// Apply implements [Matrix].
func (s *Separable) Apply(residuals []kernel.Lanes, fields [][]kernel.Lanes) {
	clear(residuals)
	for _, p := range s.Products {
		s.accumulate(residuals[p.FirstFunction:], fields[p.Channel][p.FirstPoint:], p.Factors, false)
	}
}

// Transpose implements [Matrix].
func (s *Separable) Transpose(fields [][]kernel.Lanes, residuals []kernel.Lanes) {
	for _, field := range fields {
		clear(field)
	}
	for _, p := range s.Products {
		s.accumulate(fields[p.Channel][p.FirstPoint:], residuals[p.FirstFunction:], p.Factors, true)
	}
}

// accumulate adds the Kronecker product of the factors, applied to src, to dst.
func (s *Separable) accumulate(dst, src []kernel.Lanes, factors []kernel.Matrix[float64], transposed bool) {
	buffers, ok := s.scratch.Get().(*[2][]float64)
	if !ok {
		buffers = new([2][]float64)
	}
	defer s.scratch.Put(buffers)
	if transposed {
		factors = slices.Clone(factors)
		for axis := range factors {
			factors[axis] = factors[axis].T()
		}
	}
	outer, inner := 1, len(kernel.Lanes{})
	for _, f := range factors {
		inner *= f.Cols
	}
	in := kernel.Flat(src)
	for axis, f := range factors {
		inner /= f.Cols
		out, size := kernel.Flat(dst), outer*f.Rows*inner
		if axis < len(factors)-1 {
			buffers[axis%2] = append(buffers[axis%2][:0], make([]float64, size)...)
			out = buffers[axis%2]
		}
		for i := range outer {
			c := kernel.Dense(out[i*f.Rows*inner:], f.Rows, inner)
			kernel.MulAdd(c, f, kernel.Dense(in[i*f.Cols*inner:], f.Cols, inner), c)
		}
		in, outer = out, outer*f.Rows
	}
}
