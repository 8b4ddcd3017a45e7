package weakform

import "github.com/weakentropy/weakentropy/internal/boundary"

// SubsampleCount is the number of parts of a cell that have a mean of the initial data each.
const SubsampleCount = 8

// RegionKind tells the parts of the domain apart.
type RegionKind int

// The kinds of region, each with the data columns that its integrand reads.
const (
	// Interior has the means of the source's coefficients.
	Interior RegionKind = iota
	// Start has the weight and each subsample of the initial state, if that is known.
	Start
	// End has none.
	End
	// Boundary has the weight, the inverse distance to the adjacent interior point, and then
	// the OtherWeight, the Values and the OtherValues of a [boundary.Trace].
	Boundary
	// Observed has the weight, the value, and a 0 or 1 for each primitive and conserved variable.
	Observed
)

// Region is a set of points that share an integrand.
type Region struct {
	Kind RegionKind
	// Face is set for a boundary.
	Face            boundary.Face
	DataColumnCount int
	// ReadsNeighbor says that a second gather gives the adjacent interior point.
	ReadsNeighbor bool
	// DepthColumnCount is the number of further columns, which hold the depth of a lake: at the point, and
	// at the start also its mean over each part of the cell.
	DepthColumnCount int
}

func (f *Form) listRegions() []Region {
	spec := f.spec
	m, regions := spec.VariableCount(), []Region{{Kind: Interior}, {Kind: Start}, {Kind: End}}
	regions[Interior].DataColumnCount = len(f.source.coefficients)
	if !spec.UnknownInitial {
		regions[Start].DataColumnCount = 1 + SubsampleCount*m
	}
	for id, face := range spec.Faces {
		if !face.Traits.Periodic {
			regions = append(regions, Region{
				Kind: Boundary, Face: boundary.Face(id), DataColumnCount: 3 + 2*face.Traits.ValueCount, ReadsNeighbor: face.Traits.ReadsNeighbor,
			})
		}
	}
	if f.Lake != nil {
		for i := range regions {
			regions[i].DepthColumnCount = 1
		}
		regions[Start].DepthColumnCount += SubsampleCount
	}
	return append(regions, f.listObservedRegions()...)
}

func (f *Form) listObservedRegions() []Region {
	if len(f.spec.Measurements) == 0 {
		return nil
	}
	return []Region{{Kind: Observed, DataColumnCount: 2 + 2*f.spec.VariableCount()}}
}
