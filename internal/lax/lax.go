// Package lax finds expansion shocks in a solution, and gives the viscosity that opens them.
//
// A jump from U₋ to U₊ with the speed s meets Lax's condition if λₖ(U₋) ≥ s ≥ λₖ(U₊) for
// some wave speed λₖ along its normal. Its violation is
//
//	minₖ max(s − λₖ(U₋), λₖ(U₊) − s),
//
// which is half the rate at which the admissible fan would widen. That is linear in the jump's
// strength, where the entropy production is cubic, and it needs no entropy pair. All is in scaled units.
package lax

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/mesh"
	"github.com/weakentropy/weakentropy/internal/tape"
)

const (
	// A jump has more than minNarrowness of the difference over outerRadius cells within one cell of its centre.
	minNarrowness, outerRadius = 0.6, 4
	// minViolation, relative to a jump's strength, separates expansion shocks from inexact contacts.
	minViolation = 0.05
	// inflowDiscount is the fraction of the speed of waves that enter a jump on one side by which those on the other
	// may leave it. A shock that is attached to a fan meets the condition with equality, so any error would violate it.
	inflowDiscount = 0.15
	// minOscillation is that of the weakest jump of interest.
	minOscillation = 0.003
	// normalError bounds the error of an estimated normal.
	normalError = 0.3
)

// Solution is constant on each leaf of a mesh.
type Solution struct {
	Topology *mesh.Topology
	// Columns holds each variable at the leaves' points, and Oscillation is that of the mesh's cells.
	Columns     [][]float64
	Oscillation []float32
	// Law takes a state and a normal to the flux along the normal, and its Jacobian row by row.
	Law *tape.Machine
}

// Find returns the expansion shocks at up to candidateCount points. Those are spread evenly over the cross
// sections of the leaves, which gives most to jumps, from a shift in [0, 1).
func (s Solution) Find(candidateCount int, shift float64) (shocks []Shock) {
	m := &s.Topology.Mesh
	f, leaves := finder{s, m, s.Topology.ListLeafPoints()}, m.Sites[:s.Topology.LeafCount]
	areas := make([]float64, len(leaves))
	for i, leaf := range leaves {
		if s.Oscillation[leaf.Cell] > minOscillation {
			areas[i] = leaf.Weight / m.Cells[leaf.Cell].Size[1]
		}
	}
	density := float64(candidateCount) / floats.Sum(areas)
	for i, leaf := range leaves {
		if shift += areas[i] * density; shift >= 1 {
			shift -= math.Floor(shift)
			if shock, ok := f.testLeaf(&m.Cells[leaf.Cell]); ok {
				shocks = append(shocks, shock)
			}
		}
	}
	return shocks
}

type finder struct {
	Solution
	mesh *mesh.Mesh
	// points holds the index of each leaf's point.
	points []int32
}

// testLeaf returns the expansion shock in a leaf. The centre of a fan looks the same, so the jump
// must have existed since the start, or for a time in which a fan would have grown to twice its width.
func (f finder) testLeaf(c *mesh.Cell) (Shock, bool) {
	centre, width := c.GetCentre(), slices.Max(c.Size[1:])
	normal := f.estimateNormal(centre, width)
	speed, violation := f.measureJump(centre, normal, width)
	duration := min(max(2/violation, 8)*width, centre[0]-width/2)
	if violation == 0 || duration < 3*width {
		return Shock{}, false
	}
	shock := Shock{Point: centre, Violation: violation}
	floats.ScaleTo(shock.Velocity[:], speed, normal[:])
	for _, time := range []float64{centre[0] - duration/2, centre[0] - duration} {
		if _, earlier := f.measureJump(shock.getPosition(time), normal, 2*width); earlier < violation/2 {
			return Shock{}, false
		}
	}
	return shock, true
}

// estimateNormal returns the unit vector along which the state differs most from that at the centre.
func (f finder) estimateNormal(centre mesh.Point, width float64) (normal mesh.Point) {
	state, counts := f.readState(centre, normal, 0), [mesh.MaxAxes]int32{1, 5, 5, 5}
	mesh.EachIndex(counts[:len(f.mesh.Box)], func(index [mesh.MaxAxes]int32) {
		var offset mesh.Point
		for axis := 1; axis < len(f.mesh.Box); axis++ {
			offset[axis] = float64(index[axis]-2) / 2
		}
		if floats.Norm(offset[:], 2) < 1.2 {
			floats.AddScaled(normal[:], floats.Distance(state, f.readState(centre, offset, outerRadius*width), 2), offset[:])
		}
	})
	floats.Scale(1/max(floats.Norm(normal[:], 2), math.SmallestNonzeroFloat32), normal[:])
	return normal
}

// readState returns the state at point + distance·direction.
func (f finder) readState(point, direction mesh.Point, distance float64) []float64 {
	floats.AddScaled(point[:], distance, direction[:])
	index, state := f.points[f.mesh.FindLeaf(point)], make([]float64, len(f.Columns))
	for j, column := range f.Columns {
		state[j] = column[index]
	}
	return state
}

// measureJump returns the speed and the violation of the jump within radius of a point. Both are
// zero unless there is one that violates Lax's condition along every plausible normal.
func (f finder) measureJump(point, normal mesh.Point, radius float64) (speed, violation float64) {
	behind, ahead := f.readState(point, normal, -radius), f.readState(point, normal, radius)
	strength := floats.Distance(behind, ahead, 2)
	if strength <= minNarrowness*floats.Distance(f.readState(point, normal, -outerRadius*radius), f.readState(point, normal, outerRadius*radius), 2) {
		return 0, 0
	}
	speed, violation, defect := f.computeViolation(behind, ahead, normal)
	if !(violation > minViolation*strength && defect < violation) {
		return 0, 0
	}
	for i := 2; i < 2*len(f.mesh.Box) && len(f.mesh.Box) > 2; i++ {
		tilted := normal
		tilted[i/2] += normalError * float64(2*(i%2)-1)
		if _, other, _ := f.computeViolation(behind, ahead, tilted); !(other > 0) {
			return 0, 0
		}
	}
	return speed, violation
}

// computeViolation also returns the speed s that best fits [F] = s·[U], and the defect |[F] − s·[U]|/|[U]|.
func (f finder) computeViolation(behind, ahead []float64, normal mesh.Point) (speed, violation, defect float64) {
	fluxBehind, speedsBehind := f.computeWaves(behind, normal)
	fluxAhead, speedsAhead := f.computeWaves(ahead, normal)
	if speedsBehind == nil || speedsAhead == nil {
		return 0, 0, 0
	}
	jump, fluxJump := floats.SubTo(make([]float64, len(ahead)), ahead, behind), floats.SubTo(fluxAhead, fluxAhead, fluxBehind)
	speed, violation = floats.Dot(fluxJump, jump)/floats.Dot(jump, jump), math.Inf(1)
	for k := range speedsBehind {
		outflowBehind, outflowAhead := speed-speedsBehind[k], speedsAhead[k]-speed
		violation = min(violation, max(outflowBehind, outflowAhead)+inflowDiscount*min(0, outflowBehind, outflowAhead))
	}
	floats.AddScaled(fluxJump, -speed, jump)
	return speed, violation, floats.Norm(fluxJump, 2) / floats.Norm(jump, 2)
}

// computeWaves returns the flux and the sorted wave speeds along a normal, or nil where the law is not defined.
func (f finder) computeWaves(state []float64, normal mesh.Point) (flux, speeds []float64) {
	m := len(state)
	values := make([]float64, m+m*m)
	f.Law.Eval(values, slices.Concat(state, normal[1:len(f.mesh.Box)]))
	var eigen mat.Eigen
	if !guard.Finite(values...) || !eigen.Factorize(mat.NewDense(m, m, values[m:]), mat.EigenNone) {
		return nil, nil
	}
	for _, value := range eigen.Values(nil) {
		speeds = append(speeds, real(value))
	}
	slices.Sort(speeds)
	return values[:m], speeds
}
