package weakloss

import (
	"errors"
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/internal/features"
	"github.com/weakentropy/weakentropy/internal/sampling"
)

// sensors is a node of initial data on a fixed grid.
type sensors struct {
	feed
	sideLength int
}

// Sensors returns the node (B, m·cellsᵈ) of each case's initial data, the input of a
// neural operator. The sensors are at the centres of a grid with the given cells per
// space axis, and never move. The primitive variables vary fastest, then x, y and z.
// Each is measured from its mean in units of half its range.
func (l *Loss) Sensors(cells int) (*G.Node, error) {
	if err := l.checkInitialized(); err != nil {
		return nil, err
	}
	spec := l.objective.Spec
	size := math.Pow(float64(cells), float64(spec.Dims())) * float64(spec.VariableCount())
	if cells < 1 || size*float64(len(spec.Cases)) > sampling.MaxFieldValues {
		return nil, fmt.Errorf("weakloss: %d sensors per axis; use at least 1, and at most %d values in all", cells, sampling.MaxFieldValues)
	}
	if spec.UnknownInitial {
		return nil, errors.New("weakloss: sensors need initial data; set Problem.Initial or Problem.Batch")
	}
	readings, err := features.ReadSensors(spec, l.objective.Scales, cells)
	if err != nil {
		return nil, err
	}
	f := l.newFeed("sensors", len(spec.Cases), int(size))
	f.writeRows(readings)
	l.sensors = append(l.sensors, sensors{f, cells})
	return f.node, nil
}

// SetBatch replaces the cases by as many others, and updates the sensors and the cones. The
// scales stay those of the first batch. If it fails, the old cases stay.
func (l *Loss) SetBatch(batch []Case) error {
	if err := l.checkInitialized(); err != nil {
		return err
	}
	o := l.objective
	if !o.Spec.IsBatch || len(batch) != len(o.Spec.Cases) {
		return fmt.Errorf("weakloss: the batch has %d cases; give equally many as Problem.Batch had, at least one", len(batch))
	}
	spec, err := o.Spec.WithBatch(batch)
	readings := make([][]float64, len(l.sensors))
	for i := 0; err == nil && i < len(readings); i++ {
		readings[i], err = features.ReadSensors(spec, o.Scales, l.sensors[i].sideLength)
	}
	if err != nil {
		return err
	}
	tables, err := l.cones.readTables(spec)
	if err != nil {
		return err
	}
	if err := o.Sampler.SetSpec(spec); err != nil {
		return err
	}
	o.Spec, l.cones.tables = spec, tables
	l.cones.write(o.Sampler.Current().GetEvaluationPoints())
	for _, e := range l.evaluations {
		e.Evaluator.ClearMultipliers()
	}
	for i, s := range l.sensors {
		s.values.Write(readings[i], 0, 1)
	}
	return nil
}
