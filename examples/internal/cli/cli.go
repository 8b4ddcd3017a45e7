// Package cli holds what the example commands have in common.
package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"time"

	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/score"
	"github.com/weakentropy/weakentropy/weakloss/train"
	"github.com/weakentropy/weakentropy/weakloss/viz"
)

// Main parses the flags and runs a command until it ends or is interrupted.
func Main(run func(ctx context.Context) error) {
	log.SetFlags(0)
	if flag.Parse(); flag.NArg() > 0 {
		log.Fatalf("%q is not a flag; see -help", flag.Arg(0))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

// PlanFlags defines the flags -effort, with its default, and -seed.
func PlanFlags(effort train.Effort) *train.Plan {
	plan := &train.Plan{}
	flag.StringVar((*string)(&plan.Effort), "effort", cmp.Or(string(effort), "auto"), "quick or full, which never use a finite-volume solution, or auto, which may")
	flag.Uint64Var(&plan.Seed, "seed", 1, "seed of the weights and the points")
	return plan
}

// Outcome is a trained solution with its score.
type Outcome struct {
	*train.Solution
	Errors []score.Error
	// Elapsed covers training and scoring.
	Elapsed time.Duration
}

// Solve trains on a problem, and then scores the model against the truth.
func Solve(ctx context.Context, p weakloss.Problem, plan *train.Plan, truth weakloss.Predictor) (*Outcome, error) {
	start := time.Now()
	solution, err := train.Solve(ctx, p, plan)
	if err != nil {
		return nil, err
	}
	errors, err := score.Errors(p, solution.Predict, truth)
	return &Outcome{solution, errors, time.Since(start)}, err
}

// Print writes the scores to standard output.
func (o *Outcome) Print(name string) {
	fmt.Printf("%s (%v, %.1f s)\n", name, o.Method, o.Elapsed.Seconds())
	for _, e := range o.Errors {
		fmt.Println(" ", e)
	}
	fmt.Println(" ", o.Report)
}

// CheckWritable fails now, and not after training, if a file cannot be written. It
// changes nothing.
func CheckWritable(path string) error {
	if path == "" {
		return nil
	}
	_, absent := os.Lstat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("%w; choose a file in a directory that exists and is writable", err)
	}
	if err = file.Close(); absent != nil {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

// CheckOutputs is like [CheckWritable] for some files. It also keeps them from replacing each other or an input.
func CheckOutputs(outputs []string, inputs ...string) error {
	for i, output := range outputs {
		if err := CheckWritable(output); err != nil {
			return err
		}
		for _, other := range slices.Concat(inputs, outputs[:i]) {
			outputInfo, outputErr := os.Stat(output)
			otherInfo, otherErr := os.Stat(other)
			if output != "" && filepath.Clean(output) == filepath.Clean(other) || outputErr == nil && otherErr == nil && os.SameFile(outputInfo, otherInfo) {
				return fmt.Errorf("the output %s would replace %s; choose another file", output, other)
			}
		}
	}
	return nil
}

// CheckPicture is like [CheckWritable] for the file of a figure.
func CheckPicture(path string) error {
	if !slices.Contains([]string{".png", ".svg"}, filepath.Ext(path)) {
		return fmt.Errorf("-plot is %q; end it in .png or .svg", path)
	}
	return CheckWritable(path)
}

// WriteCSV writes a model at the points, unless the path is empty.
func WriteCSV(path string, p weakloss.Problem, model weakloss.Predictor, points []float64) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(viz.CSV(file, p, model, points), file.Close())
}

// Save writes a figure and says so.
func Save(figure viz.Figure, path string) error {
	if err := figure.Save(path); err != nil {
		return err
	}
	fmt.Println("wrote", path)
	return nil
}
