package problem

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/boundary"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// Digest summarises the values of one part of a problem. Unlike a hash it allows for rounding, which differs
// between processors.
type Digest = struct {
	Name string
	// Projection is the sum of the values with pseudo-random weights, and Norm that of their magnitudes.
	Projection, Norm float64
}

// Fingerprint identifies a problem. Files store it, so its names, points and weights must never change.
type Fingerprint []Digest

// FindDifference returns the name of a part in which two problems differ, or "".
func (f Fingerprint) FindDifference(other Fingerprint) string {
	for i := range max(len(f), len(other)) {
		switch {
		case i == len(f):
			return other[i].Name
		case i == len(other) || f[i].Name != other[i].Name || !(math.Abs(f[i].Projection-other[i].Projection) <= 1e-11*f[i].Norm):
			return f[i].Name
		}
	}
	return ""
}

// fingerprinter collects the digests of a problem.
type fingerprinter struct {
	spec    *Spec
	rng     *rand.Rand
	digests Fingerprint
}

// ComputeFingerprint reads the data and the formulas at fixed points.
func (s *Spec) ComputeFingerprint() (_ Fingerprint, err error) {
	defer guard.Recover(&err, DataCulprit)
	f := fingerprinter{spec: s, rng: rand.New(rand.NewPCG(1, 1))}
	f.add("the number of cases", 1, float64(len(s.Cases)))
	for axis, ends := range s.Domain.Box {
		f.add("the domain", 2, ends[0], s.Domain.Length(axis))
	}
	for _, param := range slices.SortedFunc(slices.Values(s.Params), func(a, b expr.Expr) int { return strings.Compare(a.Name(), b.Name()) }) {
		f.add(fmt.Sprintf("the parameter %q", param.Name()), 1, param.Value())
	}
	states := slices.Concat(s.Typical...)
	f.add("the typical states", s.VariableCount(), states...)
	if !s.UnknownInitial {
		if states, err = f.addData("the initial data", s.VariableCount(), 0, 0, s.ReadInitial); err != nil {
			return nil, err
		}
	}
	for face := range s.Faces {
		if err := f.addFace(boundary.Face(face)); err != nil {
			return nil, err
		}
	}
	var rows []float64
	for _, m := range s.Measurements {
		rows = append(append(rows, m.Point...), float64(m.Variable), float64(m.Case), m.Value)
	}
	f.add("the observations", s.Domain.Axes()+3, rows...)
	err = f.addFormulas(states)
	return f.digests, err
}

// add appends a digest for each column of some rows. It leaves out values that are not finite.
func (f *fingerprinter) add(name string, width int, rows ...float64) {
	digests := slices.Repeat([]Digest{{Name: name}}, width)
	for i, value := range rows {
		if d, weight := &digests[i%width], 1+f.rng.Float64(); guard.Finite(value) {
			d.Projection, d.Norm = d.Projection+weight*value, d.Norm+math.Abs(value)
		}
	}
	f.digests = append(f.digests, digests...)
}

func (f *fingerprinter) samplePoint() []float64 {
	point := make([]float64, f.spec.Domain.Axes())
	for axis := range point {
		point[axis] = f.spec.Domain.At(axis, f.rng.Float64())
	}
	return point
}

// addData adds the data on one side of an axis, and returns their values.
func (f *fingerprinter) addData(name string, width, axis, side int, read func(dst, point []float64, c int) error) ([]float64, error) {
	caseCount := len(f.spec.Cases)
	pointCount := max(4096, 16*caseCount)
	rows := make([]float64, width*pointCount)
	for i := 0; width > 0 && i < pointCount; i++ {
		point := f.samplePoint()
		point[axis] = f.spec.Domain.Box[axis][side]
		if err := read(rows[i*width:][:width:width], point, i%caseCount); err != nil {
			return nil, err
		}
	}
	f.add(name, width, rows...)
	return rows, nil
}

func (f *fingerprinter) addFace(face boundary.Face) error {
	name, t := fmt.Sprint("the boundary at ", face), f.spec.Faces[face].Traits
	kind := slices.Index([]bool{t.Periodic, t.Reflecting, t.Undetermined, t.PrescribesState, t.PrescribesFlux}, true)
	f.add(name, 1, float64(kind))
	if partial, ok := f.spec.Faces[face].Condition.(boundary.Partial); ok {
		name += fmt.Sprint(" for ", partial.Names)
	}
	_, err := f.addData(name, t.ValueCount, face.Axis(), face.Side(), func(dst, point []float64, c int) error {
		return f.spec.ReadBoundary(dst, point, c, face)
	})
	return err
}

// addFormulas adds the law and the sources, at the given primitive states and at others from 0 to 1.
// Data alone may miss a constant, as every flux of Buckley and Leverett is the same at 0 and 1.
func (f *fingerprinter) addFormulas(states []float64) error {
	const pointCount = 256
	s, m := f.spec, f.spec.VariableCount()
	primitive, point := tape.Vars(m), tape.Vars(s.Domain.Axes())
	u := flux.ToConserved(s.Law.Law, primitive)
	formulas := slices.Concat(flux.Total(s.Sources...)(u, point), u)
	for axis := range s.Dims() {
		formulas = append(formulas, s.Law.Law.Flux(u, axis)...)
	}
	program, err := tape.Compile(slices.Concat(point, primitive), formulas)
	if err != nil {
		return fmt.Errorf("weakloss: the sources: %w", err)
	}
	machine, outputs, others := program.Machine(), make([]float64, len(formulas)), make([]float64, pointCount*m)
	for i := range others {
		others[i] = f.rng.Float64()
	}
	for _, list := range [][]float64{states[:min(len(states), pointCount*m)], others} {
		var sources, law []float64
		for state := range slices.Chunk(list, m) {
			machine.Eval(outputs, append(f.samplePoint(), state...))
			sources, law = append(sources, outputs[:m]...), append(law, outputs[m:]...)
		}
		f.add("the law", len(outputs)-m, law...)
		f.add("the sources", m, sources...)
	}
	return nil
}
