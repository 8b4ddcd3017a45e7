package mesh

// Topology is what the built-in rules record about a sample, beside its points and weights.
type Topology struct {
	Mesh Mesh
	// Neighbors holds, for each face point, the adjacent interior point along the normal.
	Neighbors []int32
	// Duplicates holds, for each face point, an interior point with the same coordinates.
	// If it is set, a model is evaluated at the interior points only.
	Duplicates []int32
	// InitialWidths holds, for each point of the first face of a tensor-product rule and each axis, the width
	// over which initial data are averaged.
	InitialWidths []float64
	// An adaptive sample starts with one point for each of LeafCount leaves. The points
	// from there up to InitialEnd lie on the first face. Both are zero for other samples.
	LeafCount, InitialEnd int
}

// Emptied returns an empty topology of a box, in the memory of t.
func (t *Topology) Emptied(box [][2]float64, periodic [MaxAxes]bool) Topology {
	return Topology{Mesh: t.Mesh.Emptied(box, periodic), Neighbors: t.Neighbors[:0], Duplicates: t.Duplicates[:0], InitialWidths: t.InitialWidths[:0]}
}

// ListLeafPoints returns, for each cell of an adaptive sample that is a leaf, the index of its point.
func (t *Topology) ListLeafPoints() []int32 {
	points := make([]int32, len(t.Mesh.Cells))
	for _, leaf := range t.Mesh.Sites[:t.LeafCount] {
		points[leaf.Cell] = leaf.Point
	}
	return points
}
