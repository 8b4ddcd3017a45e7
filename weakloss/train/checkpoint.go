package train

import (
	"fmt"
	"os"
	"slices"

	"github.com/weakentropy/weakentropy/internal/atomicfile"
	"github.com/weakentropy/weakentropy/internal/checkpoint"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
)

// checkpointFile is where one call of [Run] or [Solve] saves.
type checkpointFile struct {
	path string
	// isOwned says that any file at the path holds an earlier state of the same run.
	isOwned bool
}

func newCheckpointFile(s Settings) *checkpointFile {
	destination, destinationErr := os.Stat(s.Checkpoint)
	source, sourceErr := os.Stat(s.Resume)
	return &checkpointFile{s.Checkpoint, destinationErr == nil && sourceErr == nil && os.SameFile(source, destination)}
}

func (f *checkpointFile) write(state checkpoint.Run) error {
	if !f.isOwned {
		if err := atomicfile.MoveAside(f.path); err != nil {
			return fmt.Errorf("train: writing %s: %w", f.path, err)
		}
		f.isOwned = true
	}
	return checkpoint.Write(f.path, state)
}

// captureState returns the state of the run, apart from its weights. It is valid until the next update.
func (r *run) captureState() *checkpoint.Run {
	snapshot := r.job.Loss.Snapshot()
	return &checkpoint.Run{
		SolverSteps: r.settings.Solver.steps, SolverState: r.settings.Solver.state(),
		Sampler: *opaque.Get(&snapshot), History: convertHistory[checkpoint.Values](r.history), Search: r.search,
	}
}

func convertHistory[To, From weakloss.Values | checkpoint.Values](history []From) (converted []To) {
	for _, values := range history {
		converted = append(converted, To(values))
	}
	return converted
}

// readCheckpoint returns nil for an empty path. It refuses the checkpoint of a later stage of the automatic effort
// unless isAuto is set, and that of the full effort's time windows unless allowsWindows is.
func readCheckpoint(path string, isAuto, allowsWindows bool) (*checkpoint.Run, error) {
	if path == "" {
		return nil, nil
	}
	stored, err := checkpoint.Read[checkpoint.Run](path)
	method, effort, isAllowed := Method(stored.Search.Method), "automatic", isAuto
	if stored.Search.Best == nil {
		effort, isAllowed = "full", allowsWindows
	}
	if err == nil && method != OneNetwork && !isAllowed {
		err = fmt.Errorf("train: %s is from the stage %q of the %s effort; resume it with Solve and the plan that wrote it", path, method, effort)
	}
	return &stored, err
}

// hasSkipConnections reports whether stored weights are those of a network with them.
func hasSkipConnections(weights [][]float64, config nn.Config) bool {
	if config.Layers < 1 || len(weights) <= config.Layers {
		return false
	}
	width := len(weights[0]) / (config.Inputs + 1)
	return len(weights[config.Layers]) > (width+1)*config.Outputs
}

func (r *run) resume(c *checkpoint.Run) error {
	if err := r.keepWeights(); err != nil {
		return err
	}
	fits := func(have, stored []float64) bool { return len(have) == len(stored) && guard.Finite(stored...) }
	state := r.settings.Solver.state()
	if !slices.EqualFunc(r.validWeights, c.Weights, fits) || !slices.EqualFunc(state, c.SolverState, fits) || c.SolverSteps < 0 {
		return fmt.Errorf("train: %s holds another model or solver; resume with those that wrote it", r.settings.Resume)
	}
	var snapshot weakloss.Snapshot
	*opaque.Get(&snapshot) = c.Sampler
	if err := r.job.Loss.Restore(snapshot); err != nil {
		return fmt.Errorf("train: %s: %w", r.settings.Resume, err)
	}
	for i, array := range state {
		copy(array, c.SolverState[i])
	}
	r.settings.Solver.steps = c.SolverSteps
	r.history = append(r.history, convertHistory[weakloss.Values](c.History)...)
	return r.setWeights(c.Weights)
}
