package sampling

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/weakform"
	"github.com/weakentropy/weakentropy/quadrature"
)

// Sample is a set of points with all that depends on it.
type Sample struct {
	Key Key
	// Quadrature is in scaled units.
	Quadrature quadrature.Sample
	// Points holds the coordinates of the quadrature's points and then of the observations,
	// in the problem's units.
	Points []float64
	// Features holds a model's inputs at the evaluation points, or is empty if they are not encoded yet.
	Features []float64
	Input    *engine.Input
	// DataOscillation holds, for each point on a face, how much the data vary over its cell.
	DataOscillation []float32
}

// Draw sets the quadrature from a rule, and maps its points to a domain in the problem's units.
func (s *Sample) Draw(rule quadrature.Rule, request quadrature.Request, domain quadrature.Domain) error {
	if err := rule.Draw(&s.Quadrature, request); err != nil {
		return err
	}
	if err := s.Quadrature.Validate(); err != nil {
		return err
	}
	s.Points = append(s.Points[:0], s.Quadrature.Points...)
	for axis, n := 0, domain.Axes(); axis < n; axis++ {
		for i := axis; i < len(s.Points); i += n {
			s.Points[i] = domain.At(axis, s.Points[i]/request.Domain.Box[axis][1])
		}
	}
	return nil
}

// GetPoint returns the coordinates of point p in the problem's units.
func (s *Sample) GetPoint(p int) []float64 {
	n := s.Quadrature.Domain.Axes()
	return s.Points[p*n:][:n:n]
}

// GetEvaluationPoints returns the coordinates of the points at which a model is evaluated.
func (s *Sample) GetEvaluationPoints() []float64 {
	q := &s.Quadrature
	if n := q.Domain.Axes(); q.Distinct() < q.Len() {
		return slices.Concat(s.Points[:q.Distinct()*n], s.Points[q.Len()*n:])
	}
	return s.Points
}

// truncateDomain returns the part of a domain before the horizon of a [Key].
func truncateDomain(d quadrature.Domain, horizon float64) quadrature.Domain {
	if horizon != 0 {
		d.Box = slices.Clone(d.Box)
		d.Box[0][1] = d.At(0, horizon)
	}
	return d
}

// Unscale returns the quadrature in the units of a problem with the given domain.
func (s *Sample) Unscale(domain quadrature.Domain) *quadrature.Sample {
	q := &s.Quadrature
	domain = truncateDomain(domain, s.Key.Horizon)
	unscaled := &quadrature.Sample{
		Domain: domain, Points: s.Points[:len(q.Points)], Interior: q.Interior, Faces: q.Faces,
		Weights: floats.ScaleTo(make([]float64, q.Len()), domain.Volume()/q.Domain.Volume(), q.Weights),
	}
	for _, face := range q.Faces {
		floats.Scale(q.Domain.Length(face.Axis)/domain.Length(face.Axis), unscaled.Weights[face.Lo:face.Hi])
	}
	return unscaled
}

// locateRegion returns the points of region i, and the rows of a prediction that they read.
func (s *Sample) locateRegion(i int, region weakform.Region, observationCount int) engine.RegionInput {
	q, topology := &s.Quadrature, opaque.Get(&s.Quadrature)
	switch region.Kind {
	case weakform.Interior:
		return engine.RegionInput{Hi: q.Interior, Gathers: []engine.Gather{{}}}
	case weakform.Observed:
		return engine.RegionInput{Lo: q.Len(), Hi: q.Len() + observationCount, Gathers: []engine.Gather{{FirstRow: q.Distinct()}}}
	}
	face := q.Faces[i-1]
	gathers := []engine.Gather{{FirstRow: face.Lo}}
	if len(topology.Duplicates) > 0 {
		gathers[0] = engine.SelectRows(topology.Duplicates[face.Lo-q.Interior : face.Hi-q.Interior])
	}
	if region.ReadsNeighbor {
		gathers = append(gathers, engine.SelectRows(topology.Neighbors[face.Lo-q.Interior:face.Hi-q.Interior]))
	}
	return engine.RegionInput{Lo: face.Lo, Hi: face.Hi, Gathers: gathers}
}
