package boundary

import "fmt"

// Face is a side of the space domain. The faces are numbered by axis, lower side first.
type Face int

// NewFace returns the lower (side 0) or upper (side 1) face of an axis, where x is 1.
func NewFace(axis, side int) Face { return Face(2*(axis-1) + side) }

// Axis returns the index of the coordinate that is constant on the face, where x is 1.
func (f Face) Axis() int { return int(f)/2 + 1 }

// Side returns 0 for the lower end of the axis and 1 for the upper end.
func (f Face) Side() int { return int(f) % 2 }

// Normal returns the component of the outward unit normal along the face's axis.
func (f Face) Normal() float64 { return float64(2*f.Side() - 1) }

func (f Face) String() string {
	names := [...]string{"XMin", "XMax", "YMin", "YMax", "ZMin", "ZMax"}
	if f < 0 || int(f) >= len(names) {
		return fmt.Sprintf("Face(%d)", int(f))
	}
	return names[f]
}
