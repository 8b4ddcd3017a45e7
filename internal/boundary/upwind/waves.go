package upwind

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/weakentropy/weakentropy/internal/guard"
)

// distinct is the least difference between the speeds of two families. Closer speeds are
// one family, whose eigenvectors may be ill defined but whose span is not.
const distinct = 0.01

// waves is the eigendecomposition of a Roe matrix, by increasing speed.
type waves struct {
	speeds      []float64
	right, left *mat.Dense // Eigenvectors in columns, and the inverse of that.
}

// family is a range of waves.
type family struct{ lo, hi int }

// waves decomposes the Roe matrix of two states. If it has no basis of
// eigenvectors, as at a dry state, the result is one family at the mean speed.
func (s *Solver) waves(a, b []float64) waves {
	m := s.m
	roe, vectors := mat.NewDense(m, m, nil), mat.NewDense(m, m, nil)
	s.roe.Eval(roe.RawMatrix().Data, slices.Concat(a, b))
	mean := mat.Trace(roe) / float64(m)
	w := waves{make([]float64, m), mat.NewDense(m, m, nil), mat.NewDense(m, m, nil)}
	if guard.Finite(roe.RawMatrix().Data...) && lapack64.Geev(lapack.LeftEVNone, lapack.RightEVCompute, roe.RawMatrix(),
		w.speeds, make([]float64, m), w.left.RawMatrix(), vectors.RawMatrix(), s.work, len(s.work)) == 0 {
		order := make([]int, m)
		floats.Argsort(w.speeds, order)
		for i := range m {
			for j, from := range order {
				w.right.Set(i, j, vectors.At(i, from))
			}
		}
		if invert(w.left, w.right, s.work) {
			return w
		}
	}
	w.right.Zero()
	for i := range m {
		w.speeds[i] = mean
		w.right.Set(i, i, 1)
	}
	w.left = w.right
	return w
}

// invert sets dst to the inverse of a, and reports whether that is of moderate size.
func invert(dst, a *mat.Dense, work []float64) bool {
	dst.Copy(a)
	raw := dst.RawMatrix()
	pivots := make([]int, raw.Rows)
	return lapack64.Getrf(raw, pivots) && lapack64.Getri(raw, pivots, work, len(work)) && floats.Norm(raw.Data, 1) < 1e8
}

func (w waves) families() []family {
	families := []family{{0, 1}}
	for i := 1; i < len(w.speeds); i++ {
		if w.speeds[i]-w.speeds[i-1] > distinct {
			families = append(families, family{lo: i})
		}
		families[len(families)-1].hi = i + 1
	}
	return families
}

func (w waves) speed(f family) float64 { return floats.Sum(w.speeds[f.lo:f.hi]) / float64(f.hi-f.lo) }

// projector returns the matrix, row by row, that keeps a jump's part in a family.
func (w waves) projector(f family) []float64 {
	m := len(w.speeds)
	p := make([]float64, m*m)
	for i := range m {
		for k := f.lo; k < f.hi; k++ {
			floats.AddScaled(p[i*m:][:m], w.right.At(i, k), w.left.RawRowView(k))
		}
	}
	return p
}
