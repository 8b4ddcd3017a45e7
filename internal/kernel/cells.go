package kernel

// Cells is a linear map from fields at the centres of some boxes to their corners.
// Along each axis a box adds weight·field to the corners of its lower side, and takes
// as much from those of its upper side.
type Cells struct {
	// Axes is 2, 3 or 4.
	Axes int
	// Corners holds 2^Axes places for each box. Bit a of a corner's number is its side
	// along axis a. The caller must make sure that the places are in range.
	Corners []int32
	// Weights holds one value for each box and axis.
	Weights []float64
}

// Len returns the number of boxes.
func (c *Cells) Len() int { return len(c.Corners) >> c.Axes }

// Spread adds the map of the fields, one for each axis, to the corners.
func (c *Cells) Spread(corners []Lanes, fields [][]Lanes) { c.run(corners, fields, 0, c.Len(), false) }

// Collect sets the fields of the boxes from lo up to hi to the transposed map of the corners.
func (c *Cells) Collect(fields [][]Lanes, corners []Lanes, lo, hi int) {
	c.run(corners, fields, lo, hi, true)
}

func (c *Cells) run(corners []Lanes, fields [][]Lanes, lo, hi int, transposed bool) {
	if lo < hi && !c.runVector(corners, fields, lo, hi, transposed) {
		c.runPlain(corners, fields, lo, hi, transposed)
	}
}

func (c *Cells) runPlain(corners []Lanes, fields [][]Lanes, lo, hi int, transposed bool) {
	for box := lo; box < hi; box++ {
		for axis, weight := range c.Weights[box*c.Axes:][:c.Axes] {
			field := &fields[axis][box]
			if transposed {
				*field = Lanes{}
			}
			for corner, place := range c.Corners[box<<c.Axes:][:1<<c.Axes] {
				signed := weight * float64(1-2*(corner>>axis&1))
				if transposed {
					addScaled(field, signed, corners[place])
				} else {
					addScaled(&corners[place], signed, *field)
				}
			}
		}
	}
}
