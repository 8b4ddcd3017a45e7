// Command worldmodel trains a next-step model on cell averages with no solution data, and rolls it out on any grid.
// With no flags it also shows the loss as a regulariser beside noisy data.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"

	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/examples/internal/cli"
	"github.com/weakentropy/weakentropy/examples/internal/table"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/atomicfile"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/weakloss/nn"
)

// maxRowCount limits cells × steps of a rollout.
const maxRowCount = 1 << 24

type options struct {
	law, save, load, initial, out, plot string
	end                                 float64
	stepCount                           int
	seed                                uint64
}

func main() {
	var o options
	flag.StringVar(&o.law, "law", "burgers", "burgers, traffic, shallow-water or euler")
	flag.StringVar(&o.save, "save", "", "`file` for the trained model")
	flag.StringVar(&o.load, "load", "", "`file` of a model to use in place of training one")
	flag.StringVar(&o.initial, "initial", "", "CSV `file` with x and the primitive variables: the centres and averages of equal cells over one period")
	flag.Float64Var(&o.end, "t", 0, "end time of the rollout")
	flag.StringVar(&o.out, "out", "", "CSV `file` for every cell after every step")
	flag.StringVar(&o.plot, "plot", "worldmodel.png", "`file` for the picture of rollouts, drawn unless there is -save or -initial")
	flag.IntVar(&o.stepCount, "steps", 0, "training steps; by default 5000 for each variable of the law")
	flag.Uint64Var(&o.seed, "seed", 1, "seed of the weights and the data")
	G.Use(nn.BLAS{})
	cli.Main(func(ctx context.Context) error { return run(ctx, o) })
}

func run(ctx context.Context, o options) error {
	if hasRollout := o.initial != ""; hasRollout != (o.out != "") || hasRollout != (o.end != 0) || hasRollout && !guard.Positive(o.end) {
		return errors.New("-initial, -t and -out go together; give all three or none, and a positive -t")
	}
	if err := cli.CheckOutputs([]string{o.save, o.out}, o.load, o.initial); err != nil {
		return err
	}
	if err := cli.CheckPicture(o.plot); err != nil && o.initial == "" && o.save == "" {
		return err
	}
	m, err := prepareModel(&o)
	if err != nil {
		return err
	}
	var cells *table.Cells
	if o.initial != "" {
		if cells, err = table.ReadCells(o.initial, flux.Names(m.compiled.Primitive), m.ranges); err != nil {
			return err
		}
		if stepCount := m.countSteps(cells.Width, o.end); stepCount*float64(len(cells.Centres)) > maxRowCount {
			return fmt.Errorf("-t %g needs %g steps of %d cells, expected at most %d rows in all; use a shorter time or fewer cells", o.end, stepCount, len(cells.Centres), maxRowCount)
		}
	}
	if o.load == "" {
		if err := m.train(ctx, cmp.Or(o.stepCount, 5000*len(m.ranges)), o.seed); err != nil {
			return err
		}
	}
	if err := cli.SaveNetwork(o.save, cli.Network{Command: "worldmodel", Task: o.law, Weights: m.weights}); err != nil {
		return err
	}
	if cells != nil {
		return m.writeRollout(ctx, o.out, cells, o.end)
	}
	if err := m.printScores(ctx, o.law); err != nil || o.save != "" {
		return err
	}
	return m.draw(ctx, o)
}

// prepareModel returns a model with any stored weights, and then sets the law of the options to its law.
func prepareModel(o *options) (*model, error) {
	families := listFamilies()
	names, stored := slices.Sorted(maps.Keys(families)), cli.Network{Task: o.law}
	if !slices.Contains(names, o.law) {
		return nil, fmt.Errorf("-law is %q, expected one of %v", o.law, names)
	}
	if o.load != "" {
		var err error
		if stored, err = cli.LoadNetwork(o.load, "worldmodel", names); err != nil {
			return nil, err
		}
	}
	m, err := newModel(families[stored.Task])
	if sizes := stored.Weights.Sizes; o.load != "" && (sizes[0] != m.countInputs() || sizes[len(sizes)-1] != len(m.ranges)) {
		return nil, fmt.Errorf("%s has a network of the sizes %v, which does not fit %s; write one with -save", o.load, sizes, stored.Task)
	}
	o.law, m.weights = stored.Task, stored.Weights
	return m, err
}

// writeRollout writes nothing if the rollout fails.
func (m *model) writeRollout(ctx context.Context, path string, cells *table.Cells, end float64) error {
	var text bytes.Buffer
	writer, row := csv.NewWriter(&text), append([]string{"t", "x"}, flux.Names(m.compiled.Primitive)...)
	err := writer.Write(row)
	err = cmp.Or(err, m.rollOut(ctx, cells.States, cells.Width, end, func(time float64, l level) (err error) {
		row[0] = strconv.FormatFloat(time, 'g', -1, 64)
		for i := 0; err == nil && i < len(cells.Centres); i++ {
			row[1] = strconv.FormatFloat(cells.Centres[i], 'g', -1, 64)
			for j := range m.ranges {
				row[2+j] = strconv.FormatFloat(l.primitive[i*len(m.ranges)+j], 'g', 10, 64)
			}
			err = writer.Write(row)
		}
		return err
	}))
	if writer.Flush(); err != nil {
		return err
	}
	return atomicfile.Write(path, text.Bytes())
}

func (m *model) printScores(ctx context.Context, law string) error {
	const caseCount = 16
	modelError, firstOrderError, err := m.scoreRollouts(ctx, caseCount)
	if err != nil {
		return err
	}
	fmt.Printf("%s, %d unseen cases on 128 cells: L1 error %.2f%% after 200 steps; a first-order scheme has %.2f%%\n", law, caseCount, 100*modelError, 100*firstOrderError)
	if law == "traffic" {
		meanSquare, err := m.scoreTraffic(ctx, 100)
		if err != nil {
			return err
		}
		fmt.Printf("benchmark of arXiv:2505.23702: mean squared error %.2e\n", meanSquare)
	}
	return nil
}
