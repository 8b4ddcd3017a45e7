package quadrature

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/mesh"
	"github.com/weakentropy/weakentropy/internal/opaque"
)

// Rule chooses quadrature points. A rule holds no state: equal requests give
// equal samples. A rule of your own has no cells, so it needs tests such as testfn.Bumps:
// the default testfn.Hats refuse it.
type Rule interface {
	// Capacity returns the largest value of [Sample.Distinct] on the domain, or
	// the reason why the rule cannot cover it.
	Capacity(d Domain) (int, error)
	// Draw fills dst, which it begins by passing to [Sample.Reset].
	Draw(dst *Sample, r Request) error
}

// Request is what a rule may take into account.
type Request struct {
	Domain Domain
	Rand   *rand.Rand
	// Share asks for a part of the rule's points, from 0 to 1. Zero asks for all.
	// A rule may ignore it.
	Share float64

	indicator //nolint:unused // It is read through opaque.Get.
}

type (
	indicator = opaque.Field[mesh.Indicator] //nolint:unused // It is read through opaque.Get.
	topology  = opaque.Field[mesh.Topology]
)

func (r Request) budget(points int) int {
	if r.Share > 0 && r.Share < 1 {
		return int(r.Share * float64(points))
	}
	return points
}

// validateRandom is validate for a rule that needs the generator.
func (r Request) validateRandom(rule Rule, dst *Sample) error {
	if r.Rand == nil {
		return errors.New("quadrature: Request.Rand is nil; set a seeded generator")
	}
	return r.validate(rule, dst)
}

func (r Request) validate(rule Rule, dst *Sample) error {
	if dst == nil {
		return errors.New("quadrature: the sample is nil; pass the address of one to fill")
	}
	if !(r.Share >= 0 && r.Share <= 1) {
		return fmt.Errorf("quadrature: Request.Share is %v; use 0 to 1", r.Share)
	}
	_, err := rule.Capacity(r.Domain)
	return err
}

// Face is the range of a sample's points that lie on one face of the box.
type Face struct {
	// Side is 0 at the lower end of the axis and 1 at the upper end.
	Axis, Side int
	// The face has the points from Lo up to Hi.
	Lo, Hi int
}

// Outward returns the component of the outward normal along the face's axis.
func (f Face) Outward() float64 { return float64(2*f.Side - 1) }

// Sample is a set of weighted points. The interior points come first. Then follow
// the faces, in the order of the axes and with the lower side first: t = start,
// t = end, and those of each space axis that is not periodic.
type Sample struct {
	Domain Domain
	// Points holds the coordinates, point after point.
	Points []float64
	// Weights holds a volume for each interior point and an area for each other.
	Weights []float64
	// Interior is the number of interior points.
	Interior int
	Faces    []Face
	// Lines is optional, and holds the factors of a tensor-product rule. The points of the
	// interior, and those of each face, are then in row-major order.
	Lines []Line

	topology
}

// Line is a rule on one axis.
type Line struct{ Nodes, Weights []float64 }

// Reset empties the sample and keeps its memory.
func (s *Sample) Reset(d Domain) {
	*s = Sample{Domain: d, Points: s.Points[:0], Weights: s.Weights[:0], Faces: d.faces(), topology: s.topology}
	*opaque.Get(s) = opaque.Get(s).Emptied(d.Box, d.Periodic)
}

// Add appends a point.
func (s *Sample) Add(point []float64, weight float64) {
	s.Points = append(s.Points, point...)
	s.Weights = append(s.Weights, weight)
}

// addPatches has addPatch add the interior, as a face of axis −1, and then each face. It records their ranges.
func (s *Sample) addPatches(addPatch func(Face)) {
	addPatch(Face{Axis: -1})
	s.Interior = s.Len()
	for i, f := range s.Faces {
		s.Faces[i].Lo = s.Len()
		addPatch(f)
		s.Faces[i].Hi = s.Len()
	}
}

// Len returns the number of points.
func (s *Sample) Len() int { return len(s.Weights) }

// Distinct returns the number of points at which a model is evaluated: the first ones.
func (s *Sample) Distinct() int {
	if len(opaque.Get(s).Duplicates) > 0 {
		return s.Interior
	}
	return s.Len()
}

// Point returns the coordinates of point i, or nil if there is none.
func (s *Sample) Point(i int) []float64 {
	n := s.Domain.Axes()
	if i < 0 || i >= s.Len() || (i+1)*n > len(s.Points) {
		return nil
	}
	return s.Points[i*n:][:n]
}

// Validate returns an error if the fields of a sample disagree with each other.
func (s *Sample) Validate() error {
	if err := s.Domain.Validate(); err != nil {
		return err
	}
	end, want := s.Interior, s.Domain.faces()
	ordered := end > 0 && len(s.Faces) == len(want)
	for i := 0; ordered && i < len(want); i++ {
		f := s.Faces[i]
		ordered, end = f == Face{want[i].Axis, want[i].Side, end, f.Hi} && f.Hi > end, f.Hi
	}
	if !ordered || end != s.Len() || len(s.Points) != end*s.Domain.Axes() {
		return fmt.Errorf("quadrature: a sample of %d points has %d interior ones and the faces %v; "+
			"add interior points, then points for each face in turn, and set Interior, Lo and Hi", s.Len(), s.Interior, s.Faces)
	}
	if !guard.Finite(s.Points...) || !guard.Finite(s.Weights...) {
		return errors.New("quadrature: a sample has a point or a weight that is NaN or infinite; make them finite")
	}
	if t := opaque.Get(s); len(t.Mesh.Sites) > 0 && (len(t.Neighbors) != end-s.Interior || int(t.Mesh.Sites[len(t.Mesh.Sites)-1].Point) >= end) {
		return errors.New("quadrature: the sample holds the mesh of other points; call Sample.Reset before adding points")
	}
	return nil
}

func checkPoints(field string, points, least int) error {
	if points < least || points > MaxPoints {
		return fmt.Errorf("quadrature: %s is %d; on this domain use %d to %d", field, points, least, MaxPoints)
	}
	return nil
}
