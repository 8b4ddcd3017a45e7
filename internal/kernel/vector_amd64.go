package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

const vectorBytes = 32

func hasVectors() bool { return cpu.X86.HasAVX2 && cpu.X86.HasFMA }

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

func as32[T Float](p *T) *float32 { return (*float32)(unsafe.Pointer(p)) }
func as64[T Float](p *T) *float64 { return (*float64)(unsafe.Pointer(p)) }

// whole returns how many of n elements the vector kernels take.
func whole[T Float](n int) int {
	if !hasVectors() {
		return 0
	}
	return n &^ (vectorBytes/sizeOf[T]() - 1)
}

// checkBounds panics unless the view holds the given number of rows and columns.
func (m *Matrix[T]) checkBounds(rows, cols int) {
	_ = m.Data[(rows-1)*m.RowStride+(cols-1)*m.ColStride]
}

func mulAddVector[T Float](c, a, b, start *Matrix[T]) bool {
	if !hasVectors() {
		return false
	}
	a.checkBounds(a.Rows, a.Cols)
	b.checkBounds(a.Cols, b.Cols)
	c.checkBounds(a.Rows, b.Cols)
	if start.Data != nil {
		start.checkBounds(a.Rows, b.Cols)
	}
	size := sizeOf[T]()
	lanes := vectorBytes / size
	var zeros [16]T
	var mask [8]int32
	for j := 0; j < b.Cols; {
		width := min(b.Cols-j, 2*lanes)
		if width < 2*lanes {
			width = min(width, lanes)
			for i := range width * size / 4 {
				mask[i] = -1
			}
		}
		from := &zeros[0]
		if start.Data != nil {
			from = &start.Data[j]
		}
		pa, pb, pc := &a.Data[0], &b.Data[j], &c.Data[j]
		aRow, aCol, bRow := a.RowStride*size, a.ColStride*size, b.RowStride*size
		cRow, fromRow := c.RowStride*size, start.RowStride*size
		// Calls through a function value would move zeros and mask to the heap.
		switch {
		case size == 4 && width > lanes:
			panelWide32(a.Rows, a.Cols, as32(pa), aRow, aCol, as32(pb), bRow, as32(pc), cRow, as32(from), fromRow, nil)
		case size == 4 && width == lanes:
			panelNarrow32(a.Rows, a.Cols, as32(pa), aRow, aCol, as32(pb), bRow, as32(pc), cRow, as32(from), fromRow, nil)
		case size == 4:
			panelMasked32(a.Rows, a.Cols, as32(pa), aRow, aCol, as32(pb), bRow, as32(pc), cRow, as32(from), fromRow, &mask[0])
		case width > lanes:
			panelWide64(a.Rows, a.Cols, as64(pa), aRow, aCol, as64(pb), bRow, as64(pc), cRow, as64(from), fromRow, nil)
		case width == lanes:
			panelNarrow64(a.Rows, a.Cols, as64(pa), aRow, aCol, as64(pb), bRow, as64(pc), cRow, as64(from), fromRow, nil)
		default:
			panelMasked64(a.Rows, a.Cols, as64(pa), aRow, aCol, as64(pb), bRow, as64(pc), cRow, as64(from), fromRow, &mask[0])
		}
		mask = [8]int32{}
		j += width
	}
	return true
}

func tanhVector[T Float](x []T) int {
	n := whole[T](len(x))
	switch {
	case n == 0:
	case sizeOf[T]() == 4:
		table := tanhTable()
		tanh32(as32(&x[0]), 4*n, &table)
	default:
		tanh64(as64(&x[0]), 8*n)
	}
	return n
}

func tanhGradientVector[T Float](sums, d, h []T, stride int) int {
	n, rows, size := whole[T](min(stride, len(sums))), len(d)/stride, sizeOf[T]()
	for j, lanes := 0, vectorBytes/size; j < n; j += 2 * lanes {
		switch wide := j+lanes < n; {
		case size == 4 && wide:
			tanhGradientWide32(as32(&sums[j]), as32(&d[j]), as32(&h[j]), rows, 4*stride)
		case size == 4:
			tanhGradientNarrow32(as32(&sums[j]), as32(&d[j]), as32(&h[j]), rows, 4*stride)
		case wide:
			tanhGradientWide64(as64(&sums[j]), as64(&d[j]), as64(&h[j]), rows, 8*stride)
		default:
			tanhGradientNarrow64(as64(&sums[j]), as64(&d[j]), as64(&h[j]), rows, 8*stride)
		}
	}
	return n
}

// runVector returns how many instructions it ran: none if the first needs package math.
func runVector(code []Instruction, columns [][]float64, n int) int {
	in := &code[0]
	switch dst, a := &columns[in.Dst][0], &columns[in.A][0]; {
	case in.Op == Exp && exp64(dst, a, 8*n) == 0, in.Op == Log && log64(dst, a, 8*n) == 0:
		return 1
	}
	return len(code) - runArithmetic((*uint8)(&in.Op), len(code), &columns[0], 8*n)
}

func (c *Cells) runVector(corners []Lanes, fields [][]Lanes, lo, hi int, transposed bool) bool {
	if !hasVectors() {
		return false
	}
	kernels := [...]func(*Lanes, *int32, *float64, *Lanes, *Lanes, *Lanes, *Lanes, int){spread2, spread3, spread4}
	if transposed {
		kernels[0], kernels[1], kernels[2] = collect2, collect3, collect4
	}
	var f [4]*Lanes
	for axis := range c.Axes {
		f[axis] = &fields[axis][lo:hi][0]
	}
	places, weights := c.Corners[lo<<c.Axes:hi<<c.Axes], c.Weights[lo*c.Axes:hi*c.Axes]
	kernels[c.Axes-2](&corners[0], &places[0], &weights[0], f[0], f[1], f[2], f[3], vectorBytes*(hi-lo))
	return true
}

func scatterVector(dst, src []Lanes, entries []Entry, transposed bool) bool {
	switch {
	case !hasVectors():
		return false
	case transposed:
		scatterTransposed(&dst[0], &src[0], &entries[len(entries)-1].To, len(entries))
	default:
		scatter(&dst[0], &src[0], &entries[0].To, len(entries))
	}
	return true
}

func shuffleVector(lanes []Lanes, c *[4][]float64, toLanes bool) int {
	n := whole[float64](len(lanes))
	if n == 0 {
		return 0
	}
	c0, c1, c2, c3 := &c[0][:n][0], &c[1][:n][0], &c[2][:n][0], &c[3][:n][0]
	if toLanes {
		interleave(&lanes[0], c0, c1, c2, c3, 8*n)
	} else {
		deinterleave(&lanes[0], c0, c1, c2, c3, 8*n)
	}
	return n
}
