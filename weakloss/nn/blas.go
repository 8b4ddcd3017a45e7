package nn

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/weakentropy/weakentropy/internal/kernel"
)

// BLAS is Gonum's BLAS with the matrix products of this package. It speeds up
// graphs of stock ops. The choice holds for the whole process, so it is left to you:
//
//	gorgonia.Use(nn.BLAS{})
type BLAS struct{ gonum.Implementation }

// Sgemm sets C = alpha·op(A)·op(B) + beta·C.
func (impl BLAS) Sgemm(tA, tB blas.Transpose, m, n, k int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	if !gemm(operand(tA, m, k, a, lda), operand(tB, k, n, b, ldb), operand(blas.NoTrans, m, n, c, ldc), alpha, beta) {
		impl.Implementation.Sgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Dgemm sets C = alpha·op(A)·op(B) + beta·C.
func (impl BLAS) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if !gemm(operand(tA, m, k, a, lda), operand(tB, k, n, b, ldb), operand(blas.NoTrans, m, n, c, ldc), alpha, beta) {
		impl.Implementation.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// operand views a BLAS argument. It has no rows if it is empty or malformed.
func operand[T kernel.Float](t blas.Transpose, rows, cols int, data []T, stride int) kernel.Matrix[T] {
	if t == blas.Trans {
		return operand(blas.NoTrans, cols, rows, data, stride).T()
	}
	if t != blas.NoTrans || min(rows, cols) < 1 || stride < cols || len(data) < (rows-1)*stride+cols {
		return kernel.Matrix[T]{}
	}
	return kernel.Matrix[T]{Data: data, Rows: rows, Cols: cols, RowStride: stride, ColStride: 1}
}

// gemm does the products that Gorgonia asks for, and reports false for any other.
func gemm[T kernel.Float](a, b, c kernel.Matrix[T], alpha, beta T) bool {
	if min(a.Rows, b.Rows, c.Rows) == 0 || alpha != 1 || beta != 0 && beta != 1 {
		return false
	}
	if b.ColStride != 1 {
		contiguous := kernel.NewMatrix[T](b.Rows, b.Cols)
		kernel.Copy(contiguous, b)
		b = contiguous
	}
	kernel.MulAddParallel(c, a, b, beta == 1)
	return true
}
