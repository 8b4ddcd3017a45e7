// Package reference is a finite-volume solver for any law. For one forward problem it is far
// cheaper than training a network.
//
// It is of fourth to fifth order where the solution is smooth. It keeps positive variables positive,
// keeps still water at rest over a bed, is stable for stiff sources, and runs on all cores.
package reference

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/weakentropy/weakentropy/internal/finitevolume"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/weakloss"
)

// Limits on the cells of a grid, and on cells × steps.
const (
	MaxCells   = 1 << 24
	MaxUpdates = finitevolume.MaxUpdates
)

// Predictor returns the solution on a grid with the given cells per space axis. It
// stores no history: each call solves the problem anew, up to the latest time
// requested, so request all points at once. Parameters have their nominal values.
func Predictor(p weakloss.Problem, cells int) (weakloss.Predictor, error) {
	spec, err := problem.Validate(problem.Definition(p))
	if err != nil {
		return nil, err
	}
	if cells < 4 || math.Pow(float64(cells), float64(spec.Dims())) > MaxCells {
		return nil, fmt.Errorf("reference: %d cells per axis; use at least 4, and at most %d in all", cells, MaxCells)
	}
	if spec.IsBatch || !spec.HasCompleteData() {
		return nil, errors.New("reference: the problem is a batch or has unknown data; give one problem with all its data")
	}
	var mutex sync.Mutex // The law and the data are not safe for concurrent use.
	return func(points []float64) ([]float64, error) {
		if err := spec.Domain.Check(points); err != nil {
			return nil, err
		}
		mutex.Lock()
		defer mutex.Unlock()
		prepared, err := finitevolume.Prepare(spec.SelectCase(0))
		if err != nil {
			return nil, err
		}
		solver, err := prepared.NewSolver(finitevolume.Settings{Cells: slices.Repeat([]int{cells}, spec.Dims())})
		if err != nil {
			return nil, err
		}
		return solver.Sample(context.Background(), points)
	}, nil
}
