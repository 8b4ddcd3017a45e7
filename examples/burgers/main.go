// Command burgers solves the three Riemann problems of Burgers' equation: a standing
// shock, a moving shock and a rarefaction. With -compare it sets the loss against
// other ways to train the same network.
package main

import (
	"context"
	"flag"
	"fmt"

	"github.com/weakentropy/weakentropy/examples/internal/cases"
	"github.com/weakentropy/weakentropy/examples/internal/cli"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/score"
	"github.com/weakentropy/weakentropy/weakloss/train"
	"github.com/weakentropy/weakentropy/weakloss/viz"
)

// experiment is a case, and where its shock is at the final time.
type experiment struct {
	cases.Case
	name     string
	hasShock bool
	position float64
}

const finalTime = 0.45

func experiments() ([]experiment, error) {
	all := []experiment{{name: "standing", hasShock: true}, {name: "moving", hasShock: true, position: finalTime / 2}, {name: "rarefaction"}}
	for i := range all {
		var err error
		if all[i].Case, err = cases.Named(all[i].name); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func main() {
	seed := flag.Uint64("seed", 1, "seed of the weights and the points")
	comparing := flag.Bool("compare", false, "compare six ways to train; takes several minutes")
	cli.Main(func(ctx context.Context) error {
		all, err := experiments()
		if err != nil {
			return err
		}
		if *comparing {
			return compare(ctx, all, *seed)
		}
		return solve(ctx, all, *seed)
	})
}

func solve(ctx context.Context, all []experiment, seed uint64) error {
	if err := cli.CheckWritable("burgers.png"); err != nil {
		return err
	}
	var figure viz.Figure
	fmt.Printf("| Case | %s\n|---%s\n", scoreHeader, scoreRule)
	for _, e := range all {
		solution, err := train.Solve(ctx, e.Problem, &train.Plan{Effort: train.Quick, Seed: seed, Run: train.Settings{SkipReport: true}})
		if err != nil {
			return err
		}
		scores, err := e.scores(solution.Predict)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %s\n", e.name, scores)
		model := viz.Solution{Name: "model", Predict: solution.Predict}
		profile, err := e.profile(model)
		if err != nil {
			return err
		}
		diagram, err := viz.Diagrams(e.Problem, model)
		if err != nil {
			return err
		}
		figure = viz.Beside(figure, append(profile, diagram...))
	}
	return cli.Save(figure, "burgers.png")
}

func (e experiment) withExact(models ...viz.Solution) []viz.Solution {
	return append([]viz.Solution{{Name: "exact", Predict: e.Truth()}}, models...)
}

func (e experiment) profile(models ...viz.Solution) (viz.Figure, error) {
	figure, err := viz.Profiles(e.Problem, finalTime, e.withExact(models...)...)
	if err == nil {
		figure[0][0].Title.Text = e.name + ": " + figure[0][0].Title.Text
	}
	return figure, err
}

const (
	scoreHeader = "L1, % | L2, % | Shock position error | Shock width | Conservation error | Entropy violations, % |"
	scoreRule   = "|---|---|---|---|---|---|"
)

// scores returns the cells of a model's row in a table.
func (e experiment) scores(model weakloss.Predictor) (string, error) {
	errors, err := score.Errors(e.Problem, model, e.Truth())
	if err != nil {
		return "", err
	}
	shockCells := "– | –"
	if e.hasShock {
		shock, err := score.ShockIn(e.Problem, model, score.Window{Time: finalTime, From: -1, To: 1})
		if err != nil {
			return "", err
		}
		shockCells = fmt.Sprintf("%+.5f | %.5f", shock.Position-e.position, shock.Width)
	}
	conservation, violations, err := score.Conservation(e.Problem, model)
	return fmt.Sprintf("%.3g | %.3g | %s | %.1e | %.2g |", 100*errors[0].L1, 100*errors[0].L2, shockCells, conservation, 100*violations), err
}
