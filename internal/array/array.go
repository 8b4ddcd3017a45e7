// Package array gives float64 access to data of either precision.
package array

import "github.com/weakentropy/weakentropy/internal/kernel"

// Array is the row-major data of a value, in one of the two precisions.
type Array struct {
	single []float32
	double []float64
}

// Wrap views a slice as an array.
func Wrap[T kernel.Float](data []T) Array {
	single, _ := any(data).([]float32)
	double, _ := any(data).([]float64)
	return Array{single, double}
}

// Slice returns the data of an array of the precision T, and nil for the other precision.
func (a Array) Slice[T kernel.Float]() []T {
	if data, ok := any(a.single).([]T); ok {
		return data
	}
	data, _ := any(a.double).([]T)
	return data
}

// Len returns the number of elements. It is zero for the zero Array.
func (a Array) Len() int { return len(a.single) + len(a.double) }

// SharesMemory reports whether two arrays that are not empty start at the same address.
func (a Array) SharesMemory(b Array) bool {
	return len(a.single) > 0 && len(b.single) > 0 && &a.single[0] == &b.single[0] ||
		len(a.double) > 0 && len(b.double) > 0 && &a.double[0] == &b.double[0]
}

// At returns element i.
func (a Array) At(i int) float64 {
	if a.single != nil {
		return float64(a.single[i])
	}
	return a.double[i]
}

// Set sets element i.
func (a Array) Set(i int, v float64) {
	if a.single != nil {
		a.single[i] = float32(v)
	} else {
		a.double[i] = v
	}
}

// Clear sets the elements from lo up to hi to zero.
func (a Array) Clear(lo, hi int) {
	if a.single != nil {
		clear(a.single[lo:hi])
	} else {
		clear(a.double[lo:hi])
	}
}

// RepeatRow fills the elements after a row with copies of it.
func (a Array) RepeatRow(offset, width int) {
	if a.single != nil {
		repeat(a.single[offset:], width)
	} else {
		repeat(a.double[offset:], width)
	}
}

func repeat[T kernel.Float](values []T, period int) {
	for filled := period; filled < len(values); filled *= 2 {
		copy(values[filled:], values[:filled])
	}
}

// Read sets dst[i] to element offset + i·stride.
func (a Array) Read(dst []float64, offset, stride int) {
	if a.single != nil {
		convert(dst, 1, a.single[offset:], stride, len(dst))
	} else {
		convert(dst, 1, a.double[offset:], stride, len(dst))
	}
}

// Write sets element offset + i·stride to src[i].
func (a Array) Write(src []float64, offset, stride int) {
	if a.single != nil {
		convert(a.single[offset:], stride, src, 1, len(src))
	} else {
		convert(a.double[offset:], stride, src, 1, len(src))
	}
}

func convert[To, From kernel.Float](dst []To, dstStride int, src []From, srcStride, n int) {
	for i := range n {
		dst[i*dstStride] = To(src[i*srcStride])
	}
}

// Floats returns a copy of the elements.
func (a Array) Floats() []float64 {
	values := make([]float64, a.Len())
	a.Read(values, 0, 1)
	return values
}
