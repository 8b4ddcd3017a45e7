package engine

import (
	"slices"

	"github.com/weakentropy/weakentropy/internal/array"
)

// Gather is a sparse linear map from the rows of a prediction to the points of a region:
//
//	value[p] = Σₖ Weights[p·Width + k]·prediction[Rows[p·Width + k]],   0 ≤ k < Width.
//
// If Width is zero it is an identity, and value[p] = prediction[FirstRow + p].
type Gather struct {
	FirstRow, Width int
	Rows            []int32
	Weights         []float64
}

// SelectRows returns the gather that reads one row for each point.
func SelectRows(rows []int32) Gather {
	return Gather{Width: 1, Rows: rows, Weights: slices.Repeat([]float64{1}, len(rows))}
}

// column is the elements offset + row·stride of an array.
type column struct {
	values         array.Array
	offset, stride int
}

// apply sets dst to the values of the points from firstPoint on.
func (g *Gather) apply(dst []float64, src column, firstPoint int) {
	if g.Width == 0 {
		src.values.Read(dst, src.offset+(g.FirstRow+firstPoint)*src.stride, src.stride)
		return
	}
	clear(dst)
	for p := range dst {
		for k := (firstPoint + p) * g.Width; k < (firstPoint+p+1)*g.Width; k++ {
			dst[p] += g.Weights[k] * src.values.At(src.offset+int(g.Rows[k])*src.stride)
		}
	}
}

// addTranspose adds the transpose of apply, applied to src, to dst.
func (g *Gather) addTranspose(dst column, src []float64, firstPoint int) {
	add := func(row int, value float64) {
		i := dst.offset + row*dst.stride
		dst.values.Set(i, dst.values.At(i)+value)
	}
	for p, value := range src {
		if g.Width == 0 {
			add(g.FirstRow+firstPoint+p, value)
		}
		for k := (firstPoint + p) * g.Width; k < (firstPoint+p+1)*g.Width; k++ {
			add(int(g.Rows[k]), g.Weights[k]*value)
		}
	}
}
