package kernel

import (
	"bytes"
	"unsafe"
)

// BeforeRepeats returns the length of x without the elements at its end that have the
// same bits as those one period earlier.
func BeforeRepeats[T Float](x []T, period int) int {
	size := int(unsafe.Sizeof(T(0)))
	raw := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), len(x)*size)
	end := len(x)
	for step := 1 << 12; step > 0; step /= 8 {
		for end-step >= period && bytes.Equal(raw[(end-step)*size:end*size], raw[(end-step-period)*size:(end-period)*size]) {
			end -= step
		}
	}
	return end
}
