package kernel

import "unsafe"

// Lanes is four independent values that pass through a linear map together.
type Lanes = [4]float64

// Entry is one nonzero of a sparse matrix.
type Entry struct {
	To, From int32
	Weight   float64
}

// Scatter does dst[e.To] += e.Weight·src[e.From] for each entry in order. With
// dst equal to src, later entries see the sums of earlier ones. The caller must
// make sure that the indices are in range.
func Scatter(dst, src []Lanes, entries []Entry) {
	if len(entries) > 0 && !scatterVector(dst, src, entries, false) {
		scatterPlain(dst, src, entries, false)
	}
}

// ScatterTransposed is the transpose of [Scatter]: it does
// dst[e.From] += e.Weight·src[e.To] for each entry, last first.
func ScatterTransposed(dst, src []Lanes, entries []Entry) {
	if len(entries) > 0 && !scatterVector(dst, src, entries, true) {
		scatterPlain(dst, src, entries, true)
	}
}

func scatterPlain(dst, src []Lanes, entries []Entry, transposed bool) {
	for i, e := range entries {
		if transposed {
			e = entries[len(entries)-1-i]
			e.To, e.From = e.From, e.To
		}
		addScaled(&dst[e.To], e.Weight, src[e.From])
	}
}

func addScaled(dst *Lanes, weight float64, src Lanes) {
	for lane, v := range src {
		dst[lane] += weight * v
	}
}

// Interleave sets lanes[i][k] = columns[k][i].
func Interleave(lanes []Lanes, columns [4][]float64) {
	shufflePlain(lanes, &columns, shuffleVector(lanes, &columns, true), true)
}

// Deinterleave sets columns[k][i] = lanes[i][k].
func Deinterleave(columns [4][]float64, lanes []Lanes) {
	shufflePlain(lanes, &columns, shuffleVector(lanes, &columns, false), false)
}

func shufflePlain(lanes []Lanes, columns *[4][]float64, from int, toLanes bool) {
	for i := from; i < len(lanes); i++ {
		for k, column := range columns {
			if toLanes {
				lanes[i][k] = column[i]
			} else {
				column[i] = lanes[i][k]
			}
		}
	}
}

// Flat views lanes as consecutive numbers.
func Flat(lanes []Lanes) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(lanes))), 4*len(lanes))
}
