package kernel

// Matrix is a view of a matrix whose entry (i, j) is Data[i*RowStride+j*ColStride].
type Matrix[T Float] struct {
	Data                 []T
	Rows, Cols           int
	RowStride, ColStride int
}

// Dense views data as a row-major matrix.
func Dense[T Float](data []T, rows, cols int) Matrix[T] {
	return Matrix[T]{data, rows, cols, cols, 1}
}

// NewMatrix returns a row-major matrix of zeros.
func NewMatrix[T Float](rows, cols int) Matrix[T] {
	return Dense(make([]T, rows*cols), rows, cols)
}

// T returns a view of the transpose.
func (m Matrix[T]) T() Matrix[T] {
	return Matrix[T]{m.Data, m.Cols, m.Rows, m.ColStride, m.RowStride}
}

// RowRange returns a view of the rows from lo up to hi.
func (m Matrix[T]) RowRange(lo, hi int) Matrix[T] {
	m.Data, m.Rows = m.Data[lo*m.RowStride:], hi-lo
	return m
}

// ColRange returns a view of the columns from lo up to hi.
func (m Matrix[T]) ColRange(lo, hi int) Matrix[T] {
	m.Data, m.Cols = m.Data[lo*m.ColStride:], hi-lo
	return m
}

// Row returns row i of a matrix with contiguous rows.
func (m Matrix[T]) Row(i int) []T { return m.Data[i*m.RowStride:][:m.Cols] }

// Repeat views one row as a matrix of equal rows.
func Repeat[T Float](row []T, rows int) Matrix[T] { return Matrix[T]{row, rows, len(row), 0, 1} }

// Copy copies src into the top left corner of dst.
func Copy[T Float](dst, src Matrix[T]) {
	if dst.ColStride == 1 && src.ColStride == 1 && src.Cols >= 8 {
		for i := range src.Rows {
			copy(dst.Row(i), src.Row(i))
		}
		return
	}
	for j := range src.Cols {
		to, from := j*dst.ColStride, j*src.ColStride
		for range src.Rows {
			dst.Data[to] = src.Data[from]
			to, from = to+dst.RowStride, from+src.RowStride
		}
	}
}

// Mul sets c = a·b. The rows of b and c must be contiguous.
func Mul[T Float](c, a, b Matrix[T]) { MulAdd(c, a, b, Matrix[T]{}) }

// MulAdd sets c = start + a·b, where start may be c itself, or the zero Matrix
// for zeros. The rows of b, c and start must be contiguous.
func MulAdd[T Float](c, a, b, start Matrix[T]) {
	if a.Rows == 0 || b.Cols == 0 || a.Cols > 0 && mulAddVector(&c, &a, &b, &start) {
		return
	}
	mulAddPlain(c, a, b, start)
}

func mulAddPlain[T Float](c, a, b, start Matrix[T]) {
	for i := range a.Rows {
		sum := c.Row(i)[:b.Cols]
		if start.Data == nil {
			clear(sum)
		} else {
			copy(sum, start.Row(i))
		}
		for k := range a.Cols {
			factor := a.Data[i*a.RowStride+k*a.ColStride]
			for j, v := range b.Row(k) {
				sum[j] += factor * v
			}
		}
	}
}
