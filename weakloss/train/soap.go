package train

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/weakentropy/weakentropy/internal/kernel"
)

// maxRotated is the longest side of a matrix that SOAP rotates.
const maxRotated = 512

// refreshInterval is the number of steps between two updates of the bases.
const refreshInterval = 10

// side is the preconditioner of the rows or of the columns of a matrix.
type side struct {
	// The rows of basis follow the eigenvectors of covariance.
	covariance, basis, transposed kernel.Matrix[float64]
	work                          []float64
}

func newSide(n int) *side {
	matrix := func() kernel.Matrix[float64] { return kernel.NewMatrix[float64](n, n) }
	s := &side{matrix(), matrix(), matrix(), make([]float64, 65*n)}
	for i := range n {
		s.basis.Row(i)[i], s.transposed.Row(i)[i] = 1, 1
	}
	return s
}

// refresh does one step of orthogonal iteration.
func (s *side) refresh() {
	n, next := s.basis.Rows, s.transposed
	trace := 1e-300
	for i := range n {
		trace += s.covariance.Row(i)[i]
	}
	kernel.Mul(next, s.basis, s.covariance)
	floats.Scale(1/trace, next.Data)
	floats.AddScaledTo(s.basis.Data, next.Data, 1e-7, s.basis.Data) // This keeps the rank full.
	rows, tau, work := blas64.General{Rows: n, Cols: n, Stride: n, Data: s.basis.Data}, s.work[:n], s.work[n:]
	lapack64.Gelqf(rows, tau, work, len(work))
	lapack64.Orglq(rows, tau, work, len(work))
	kernel.Copy(s.transposed, s.basis.T())
}

// observe adds the gradient to the covariances. Their scale does not matter.
func (m *moments) observe(decay float64, refresh bool) {
	g := m.gradient
	for i, s := range m.sides {
		if s == nil {
			continue
		}
		right := g
		if i == 0 {
			right = kernel.Dense(m.scratch.Data, g.Cols, g.Rows)
			kernel.Copy(right, g.T())
		}
		floats.Scale(decay, s.covariance.Data)
		kernel.MulAdd(s.covariance, right.T(), right, s.covariance)
		if refresh {
			s.refresh()
		}
	}
}

// turn rotates a matrix into the bases, or back.
func (m *moments) turn(x *kernel.Matrix[float64], back bool) {
	for i, s := range m.sides {
		switch {
		case s == nil:
			continue
		case i == 0 && back:
			kernel.Mul(m.scratch, s.transposed, *x)
		case i == 0:
			kernel.Mul(m.scratch, s.basis, *x)
		case back:
			kernel.Mul(m.scratch, *x, s.basis)
		default:
			kernel.Mul(m.scratch, *x, s.transposed)
		}
		*x, m.scratch = m.scratch, *x
	}
}
