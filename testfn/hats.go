package testfn

import (
	"errors"
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/mesh"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/operator"
	"github.com/weakentropy/weakentropy/internal/parallel"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Hats is the default family: the multilinear hat of each vertex on every level of
// a rule's mesh, boundary vertices included. It needs a rule with cells:
// [quadrature.Tree], [quadrature.Gauss] or [quadrature.Grid].
//
// A coarse hat is a weighted sum of finer ones, so all residuals together cost time
// in proportion to the number of points. A hat counts if its level has all the
// cells of its support. One of size H in n axes has the weight H^(2−n), which makes
// Σ weight·R² an estimate of the squared H⁻¹ norm of the residual. The constants below
// adjust that weight.
type Hats struct{}

const (
	// finestWeight discounts the hats that see only a few points.
	finestWeight = 0.3
	// startWeight is the extra weight at the start, since errors there travel on.
	startWeight = 3
	// A weight is divided by min(1, oscillation + smoothest). The quadrature is far
	// more accurate where the solution is smooth, so residuals there mean more. The entropy
	// term gets no such factor: a model would escape it by turning a fan into a jump.
	smoothest = 0.03
)

// Nonnegative implements [Nonnegative].
func (Hats) Nonnegative() {}

// Capacity implements [Family]. A split makes at most 3ⁿ vertices and at least
// 2ⁿ − 1 further points, and a root has at most 2ⁿ vertices.
func (Hats) Capacity(d quadrature.Domain, points int) (int, error) {
	n := float64(d.Axes())
	return int(float64(points)*math.Pow(3, n)/(math.Pow(2, n)-1) + math.Pow(2, n)), nil
}

// Operator implements [Family].
func (Hats) Operator(r Request) (Operator, error) {
	if err := r.validate(); err != nil {
		return nil, err
	}
	m := &opaque.Get(r.Sample).Mesh
	if len(m.Sites) == 0 {
		return nil, errors.New("testfn: hats need a rule with cells, as scattered points would drown the small ones in noise; " +
			"use quadrature.Tree, Gauss or Grid, or use testfn.Bumps")
	}
	s := r.newSparse()
	op := r.newOperator(s)
	s.SortedByPoint = slices.IsSortedFunc(m.Sites, func(a, b mesh.Site) int { return int(a.Point - b.Point) })
	parallel.For(parallel.Workers(), 2, func(_, task int) {
		if task > 0 {
			addCentres(s, r.Sample)
			for channel := range s.Entries {
				addSites(s, r.Sample, channel)
			}
			return
		}
		weighHats(&op, r.Sample)
		s.Restriction = slices.Grow(s.Restriction, len(m.Links))
		for _, link := range slices.Backward(m.Links) {
			s.Restriction = append(s.Restriction, kernel.Entry{To: link.Coarse, From: link.Fine, Weight: link.Value})
		}
	})
	if viscosities := opaque.Get(&r).Viscosity; viscosities != nil {
		addViscosity(s, opaque.Get(r.Sample), viscosities)
	}
	return opaque.New(op), nil
}

func weighHats(op *operator.Operator, sample *quadrature.Sample) {
	m, n := &opaque.Get(sample).Mesh, float64(sample.Domain.Axes())
	count := len(m.Vertices)
	op.Weights, op.EntropyWeights, op.Sizes = slices.Grow(op.Weights, count), slices.Grow(op.EntropyWeights, count), slices.Grow(op.Sizes, count)
	var weights, sizes []float64
	width := m.ComputeRootWidth()
	for _, v := range m.Vertices {
		for ; len(weights) <= int(v.Level); width /= 2 {
			weights, sizes = append(weights, math.Pow(width, 2-n)), append(sizes, math.Pow(width, n-1))
		}
		weight := weights[v.Level] * (1 + startWeight*float64(1-v.Time))
		if v.Missing > 0 {
			weight = 0
		} else if v.Finest {
			weight *= finestWeight
		}
		op.Weights = append(op.Weights, weight/min(1, float64(v.Oscillation)+smoothest))
		op.Sizes, op.EntropyWeights = append(op.Sizes, sizes[v.Level]), append(op.EntropyWeights, weight)
	}
}

// cornerValue is what a site gives to one corner of its leaf.
type cornerValue struct {
	corner int32
	value  float64
}

// hatValues returns the corners' hats at a node of the unit cell, or their
// derivatives along an axis. Zeros are left out.
func hatValues(node [quadrature.MaxAxes]float64, n, derivative int) []cornerValue {
	var values []cornerValue
	for corner := range int32(1) << n {
		value := 1.0
		for axis := range n {
			side := float64(corner >> axis & 1)
			if axis == derivative {
				value *= 2*side - 1
			} else {
				value *= 1 - math.Abs(side-node[axis])
			}
		}
		if value != 0 {
			values = append(values, cornerValue{corner, value})
		}
	}
	return values
}

// addCentres takes the first sites as cells, for as long as each has its own point at
// the centre of a leaf. There the slopes of all corners' hats differ in sign only.
func addCentres(s *operator.Sparse, sample *quadrature.Sample) {
	m, n := &opaque.Get(sample).Mesh, sample.Domain.Axes()
	if slices.ContainsFunc(m.Nodes[0][:n], func(z float64) bool { return z != 0.5 }) {
		return
	}
	s.Stencil = kernel.Cells{Axes: n, Corners: slices.Grow(s.Stencil.Corners, sample.Interior<<n), Weights: slices.Grow(s.Stencil.Weights, sample.Interior*n)}
	fraction := 2 / float64(int(1)<<n)
	for i, site := range m.Sites {
		if int(site.Point) != i || site.Node != 0 {
			return
		}
		s.Stencil.Corners = append(s.Stencil.Corners, m.Corners[site.Cell<<n:][:1<<n]...)
		for _, size := range m.Cells[site.Cell].Size[:n] {
			s.Stencil.Weights = append(s.Stencil.Weights, fraction*site.Weight/size)
		}
	}
}

// addSites adds the remaining weights from one field to the corners of the leaves.
func addSites(s *operator.Sparse, sample *quadrature.Sample, channel int) {
	m, n := &opaque.Get(sample).Mesh, sample.Domain.Axes()
	entries, sites := s.Entries[channel], m.Sites
	if channel < n {
		sites = sites[s.Stencil.Len():]
	}
	tables := make([][]cornerValue, len(m.Nodes))
	face := quadrature.Face{Axis: -1, Hi: sample.Interior}
	faces := sample.Faces
	for _, site := range sites {
		for int(site.Point) >= face.Hi {
			face, faces = faces[0], faces[1:]
		}
		weight, derivative := -site.Weight, -1
		switch {
		case face.Axis == channel:
			weight *= -face.Outward()
		case face.Axis >= 0:
			continue
		case channel < n:
			weight, derivative = weight/m.Cells[site.Cell].Size[channel], channel
		}
		if tables[site.Node] == nil {
			tables[site.Node] = hatValues(m.Nodes[site.Node], n, derivative)
		}
		corners := m.Corners[site.Cell<<n:]
		for _, c := range tables[site.Node] {
			entries = append(entries, kernel.Entry{To: corners[c.corner], From: site.Point, Weight: weight * c.value})
		}
	}
	s.Entries[channel] = entries
}
