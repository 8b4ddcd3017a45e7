package mesh_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weakentropy/weakentropy/internal/mesh"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/testutil"
	"github.com/weakentropy/weakentropy/quadrature"
)

func drawMesh(t *rapid.T, d quadrature.Domain) *mesh.Mesh {
	return &opaque.Get(testutil.Sample(t, d, quadrature.Tree{Points: 12 * int(math.Pow(10, float64(d.Axes()-1)))})).Mesh
}

func TestEachLeafHoldsItsCentre(t *testing.T) {
	testutil.Check(t, func(t *rapid.T) {
		d := testutil.Domain(t)
		m := drawMesh(t, d)
		for id := range m.Cells {
			point := m.Cells[id].GetCentre()
			if d.Periodic[1] {
				point[1] -= 3 * d.Length(1)
			}
			if m.Cells[id].Child == 0 {
				require.Equal(t, int32(id), m.FindLeaf(point))
			}
		}
	})
}

// listRootValues returns a function at the vertices of the roots, and zero at the others.
func listRootValues(m *mesh.Mesh, f func(mesh.Point) float64) []float64 {
	n, values := len(m.Box), make([]float64, len(m.Vertices))
	for id, c := range m.Cells {
		for corner := 0; c.Level == 0 && corner < 1<<n; corner++ {
			point := c.Lower
			for axis := range n {
				point[axis] += float64(corner>>axis&1) * c.Size[axis]
			}
			values[m.Corners[id<<n+corner]] = f(point)
		}
	}
	return values
}

func TestTransferKeepsTheValuesAtTheVertices(t *testing.T) {
	testutil.Check(t, func(t *rapid.T) {
		d := testutil.Domain(t)
		from, to := drawMesh(t, d), drawMesh(t, d)
		constant := func(mesh.Point) float64 { return 3 }
		actual := make([]float64, len(to.Vertices))
		to.Transfer([][]float64{actual}, from, [][]float64{listRootValues(from, constant)}, math.MaxInt32)
		require.InDeltaSlice(t, listRootValues(to, constant), actual, 1e-12)

		// A function in the form that Transfer gives is a fixed point on its own mesh.
		once, twice := make([]float64, len(to.Vertices)), make([]float64, len(to.Vertices))
		to.Transfer([][]float64{once}, from, [][]float64{testutil.Normal(testutil.Rand(1), len(from.Vertices))}, math.MaxInt32)
		to.Transfer([][]float64{twice}, to, [][]float64{slices.Clone(once)}, math.MaxInt32)
		require.InDeltaSlice(t, once, twice, 1e-9)
		require.NotZero(t, slices.Max(once[len(once)/2:]))
	})
}
