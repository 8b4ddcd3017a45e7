package bed

import "github.com/weakentropy/weakentropy/quadrature"

// Walker gives the elevation along a path of short steps.
type Walker struct {
	// Elevation is that of the last position.
	Elevation float64

	bed      *Bed
	position [quadrature.MaxAxes - 1]float64
	// compensation holds the rounding error of the elevation, as in Kahan's summation.
	compensation float64
}

// StartAt returns a walker at any position.
func (b *Bed) StartAt(position []float64) Walker {
	w := Walker{bed: b, Elevation: b.integrate(b.origin, position)}
	copy(w.position[:], position)
	return w
}

// MoveTo goes to a nearby position.
func (w *Walker) MoveTo(position []float64) {
	rise := w.bed.integratePiece(w.position[:len(position)], position, 0, 1) - w.compensation
	elevation := w.Elevation + rise
	w.Elevation, w.compensation = elevation, elevation-w.Elevation-rise
	copy(w.position[:], position)
}

// Table gives the elevation at any position, from a walker at the centre of each cell of a grid.
type Table struct {
	box        quadrature.Box
	sideLength int
	// walkers is ordered with x fastest.
	walkers []Walker
}

// Tabulate returns the table of the bed. It is computed once.
func (b *Bed) Tabulate() *Table {
	if b.table != nil {
		return b.table
	}
	dims := len(b.origin)
	t := &Table{box: b.box, sideLength: [...]int{1: 4096, 2: 128, 3: 32}[dims]}
	position := make([]float64, dims)
	getCentre := func(axis, index int) float64 { return b.box.At(axis+1, (float64(index)+0.5)/float64(t.sideLength)) }
	for axis := range position {
		position[axis] = getCentre(axis, 0)
	}
	t.walkers = []Walker{b.StartAt(position)}
	for axis := range dims { // Each layer along an axis follows from the one before.
		for i, layerSize := 0, len(t.walkers); i < layerSize*(t.sideLength-1); i++ {
			walker := t.walkers[i]
			copy(position, walker.position[:])
			position[axis] = getCentre(axis, i/layerSize+1)
			walker.MoveTo(position)
			t.walkers = append(t.walkers, walker)
		}
	}
	b.table = t
	return t
}

// GetElevation returns the elevation at a position.
func (t *Table) GetElevation(position []float64) float64 {
	cell := 0
	for axis := len(position) - 1; axis >= 0; axis-- {
		cell = cell*t.sideLength + max(0, min(t.sideLength-1, int(t.box.Fraction(axis+1, position[axis])*float64(t.sideLength))))
	}
	walker := t.walkers[cell]
	walker.MoveTo(position)
	return walker.Elevation
}
