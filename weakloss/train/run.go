// Package train has solvers, schedules and checkpoints, and two ready loops.
//
// [Solve] takes a problem to a trained model in one call. [Run] trains any model
// whose loss you have built. Neither is needed: the loss works in your own loop,
// with any Gorgonia solver, and [Solver] works in any graph.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"
	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/internal/checkpoint"
	"github.com/weakentropy/weakentropy/weakloss"
)

// MaxSteps is the longest run.
const MaxSteps = 1 << 24

var (
	// ErrDiverged is wrapped by the error of a run whose loss blew up.
	ErrDiverged = errors.New("training diverged")
	// ErrStop ends a run without an error when a callback returns it.
	ErrStop = errors.New("stop training")

	errNoContext = errors.New("train: the context is nil; pass context.Background()")
)

// Job is a graph to train. [Run] calls Grad on it, so the caller must not.
type Job struct {
	Loss   *weakloss.Loss
	Terms  *weakloss.Terms
	Params G.Nodes
	// Cost is the scalar to minimise. The default is the total of the terms.
	Cost *G.Node
}

// Settings controls a run. Each zero field has the default that it names.
type Settings struct {
	// Steps is the length of the run. The default is 4000.
	Steps int
	// Solver is a new solver, whose rate is the peak. The default is NewSOAP(0.02).
	Solver *Solver
	// Rate multiplies the solver's rate. The default is [WarmHoldDecay].
	Rate Schedule
	// Share is the least fraction of the rule's points in use. The default is Growth(0.1, 4).
	Share Schedule

	// Callback is called after each step, with the number of steps done. An error
	// ends the run.
	Callback func(steps int, values weakloss.Values) error
	// Patience, if not zero, ends the run when the mean total over that many steps is
	// no lower than over as many before. Use it with a constant share, and make it
	// longer than the warm-up of the loss, as both more points and its end raise the total.
	// No run ends this way before [weakloss.Loss.Horizon] has reached the end time.
	Patience int

	// Checkpoint, if not empty, is the file to which the run is saved: at the start,
	// every CheckpointInterval steps (default 1000), and when it ends, is cancelled or
	// gets an error from data or a callback. Diverged weights are never saved.
	// An existing file that is not Resume is first renamed
	// to NAME.1, or to the next unused number.
	Checkpoint         string
	CheckpointInterval int
	// Resume, if not empty, is a checkpoint to go on from. With the same job and
	// settings, the result is that of an uninterrupted run, bit for bit. That of
	// another problem is refused.
	Resume string

	// Quiet hides the progress bar and the report, which otherwise go to standard
	// error if that is a terminal.
	Quiet bool
	// SkipReport leaves out the final check. Under [Auto], the first network is then the result.
	SkipReport bool
}

// Result is the record of a run.
type Result struct {
	// History holds the terms at each step.
	History []weakloss.Values
	// Report judges the final model on validation points. It is nil if it was skipped, if the
	// run failed, or for a model that cannot be checked (see [weakloss.ErrNoPredictor]).
	Report *weakloss.Report
}

// Run trains a job. If the context ends, it returns the result so far with the
// context's error. If training diverges, it puts back the last weights whose loss
// was valid and returns an error that wraps [ErrDiverged].
func Run(ctx context.Context, job Job, s *Settings) (*Result, error) {
	settings := *cmp.Or(s, &Settings{})
	resumed, err := readCheckpoint(settings.Resume, false, false)
	if err != nil {
		return nil, err
	}
	r, err := runJob(ctx, job, settings, resumed, checkpoint.Search{}, newCheckpointFile(settings))
	if r == nil {
		return nil, err
	}
	result := &Result{History: r.history}
	if err != nil || settings.SkipReport {
		return result, err
	}
	report, err := job.Terms.DiagnoseContext(ctx)
	if errors.Is(err, weakloss.ErrNoPredictor) {
		return result, nil
	} else if err != nil {
		return result, err
	}
	result.Report = &report
	settings.printReport(report)
	return result, nil
}

// runJob trains a job, from a checkpoint if resumed is not nil. Its own checkpoints include search.
// It returns no run if it could not start.
func runJob(ctx context.Context, job Job, s Settings, resumed *checkpoint.Run, search checkpoint.Search, file *checkpointFile) (*run, error) {
	if ctx == nil {
		return nil, errNoContext
	}
	r, err := newRun(job, s, resumed)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.machine.Close() }() // Closing frees nothing but memory.
	r.search, r.file = search, file
	return r, r.loop(ctx)
}

func (s *Settings) isVisible() bool { return !s.Quiet && term.IsTerminal(int(os.Stderr.Fd())) }

func (s *Settings) printReport(report weakloss.Report) {
	if s.isVisible() {
		fmt.Fprintln(os.Stderr, report)
	}
}
