package lax

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/mesh"
)

// Shock is a point on an expansion shock.
type Shock struct {
	Point, Velocity mesh.Point
	Violation       float64
	// Decay is the fraction of its viscosity that has vanished.
	Decay float64
}

// getPosition returns where the shock is at a time.
func (s *Shock) getPosition(time float64) mesh.Point {
	position := s.Point
	floats.AddScaled(position[:], time-position[0], s.Velocity[:])
	position[0] = time
	return position
}

// getAge returns the time over which a shock's fan is opened. It bounds the fan's half width over a long span.
func (s *Shock) getAge() float64 {
	const maxWidth = 0.15
	return min(s.Point[0], maxWidth/s.Violation)
}

// isNear reports whether a point is within twice the half width of a shock's fan, plus a margin.
func (s *Shock) isNear(m *mesh.Mesh, point mesh.Point, margin float64) bool {
	age := s.getAge()
	return math.Abs(point[0]-s.Point[0]) <= age+margin && m.MeasureDistance(point, s.getPosition(point[0])) < 2*s.Violation*min(age, point[0])+margin
}

// ComputeViscosity returns the viscosity that some shocks give to each cell of a mesh that is a leaf. The fan that
// should replace a shock has the half width w = violation·t. Within twice that distance the viscosity is
//
//	(1 − decay)·(violation + weakViolation)·w/2,
//
// which spreads a jump about as fast as that fan.
func ComputeViscosity(shocks []Shock, m *mesh.Mesh) []float64 {
	// weakViolation keeps the viscous flux of a weak jump above the noise of the quadrature.
	const weakViolation = 0.08
	viscosity := make([]float64, len(m.Cells))
	var visit func(id int32, candidates []Shock)
	visit = func(id int32, candidates []Shock) {
		c := &m.Cells[id]
		centre, width := c.GetCentre(), slices.Max(c.Size[:])
		if c.Child == 0 {
			for _, s := range candidates {
				if s.isNear(m, centre, width) {
					viscosity[id] = max(viscosity[id], (1-s.Decay)*(s.Violation+weakViolation)*s.Violation*min(s.getAge(), centre[0])/2)
				}
			}
			return
		}
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(s Shock) bool { return !s.isNear(m, centre, 3*width) })
		for child := int32(0); child < 1<<len(m.Box) && len(candidates) > 0; child++ {
			visit(c.Child+child, candidates)
		}
	}
	for id := int32(0); m.Cells[id].Level == 0; id++ {
		visit(id, shocks)
	}
	return viscosity
}
