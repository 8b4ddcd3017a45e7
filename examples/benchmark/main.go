// Command benchmark trains on the benchmark cases and scores them against their
// exact solutions. Without -case it prints the table of docs/benchmarks.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/weakentropy/weakentropy/examples/internal/cases"
	"github.com/weakentropy/weakentropy/examples/internal/cli"
	"github.com/weakentropy/weakentropy/weakloss/score"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

func main() {
	plan := cli.PlanFlags(train.Quick)
	name := flag.String("case", "", "one of "+strings.Join(cases.Names(), ", ")+"; all by default")
	out := flag.String("out", "", "CSV `file` for the model at the scoring points")
	seeds := flag.Int("seeds", 1, "number of seeds for each row of the table")
	heldOut := flag.Bool("heldout", false, "run the fifteen problems that nothing was tuned on")
	isStress := flag.Bool("stress", false, "run the problems that test the verification; use it with -effort auto")
	flag.IntVar(&plan.Run.Steps, "steps", 0, "training steps, in place of the effort's")
	cli.Main(func(ctx context.Context) error {
		switch {
		case *seeds < 1 || *seeds > 100:
			return fmt.Errorf("-seeds is %d; use 1 to 100", *seeds)
		case *isStress && (*heldOut || *seeds > 1 || *out != ""):
			return errors.New("-stress takes -case, -effort and -seed; omit -heldout, -seeds and -out")
		case *isStress:
			return runStress(ctx, plan, *name)
		case *name != "" && (*heldOut || *seeds > 1):
			return errors.New("-heldout and -seeds are for the table; leave them or -case out")
		case *name != "":
			return runCase(ctx, *name, plan, *out)
		case *out != "":
			return errors.New("-out holds one case; choose it with -case")
		case *heldOut:
			return runHeldOut(ctx, *plan, *seeds)
		}
		return runTable(ctx, *plan, *seeds)
	})
}

func runCase(ctx context.Context, name string, plan *train.Plan, out string) error {
	c, err := cases.Named(name)
	if err = errors.Join(err, cli.CheckWritable(out)); err != nil {
		return err
	}
	outcome, err := cli.Solve(ctx, c.Problem, plan, c.Truth())
	if err != nil {
		return err
	}
	outcome.Print(name)
	return cli.WriteCSV(out, c.Problem, outcome.Predict, score.Points(c.Problem.Domain))
}

const header = "| Case | L1, % | Worst L1 | L2, % | Seconds | Estimated error, % | Check |\n|---|---|---|---|---|---|---|"

func runTable(ctx context.Context, plan train.Plan, seeds int) error {
	fmt.Println(header)
	for _, name := range cases.Names() {
		c, err := cases.Named(name)
		if err == nil {
			_, err = runRow(ctx, name, c, plan, seeds)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func runHeldOut(ctx context.Context, plan train.Plan, seeds int) error {
	all, err := cases.HeldOut()
	if err != nil {
		return err
	}
	fmt.Println(header)
	l1 := make([]float64, len(all))
	for i, c := range all {
		if l1[i], err = runRow(ctx, fmt.Sprintf("%d %T", i, c.Problem.Law), c, plan, seeds); err != nil {
			return err
		}
	}
	fmt.Printf("\nL1 of the first variable. Riemann: median %.3g%%, worst %.3g%%. Smooth: median %.3g%%, worst %.3g%%.\n",
		median(l1[:10]), slices.Max(l1[:10]), median(l1[10:]), slices.Max(l1[10:]))
	return nil
}

// runRow prints the medians over some seeds, and returns that of the first L1 error.
func runRow(ctx context.Context, name string, c cases.Case, plan train.Plan, seeds int) (float64, error) {
	var outcomes []*cli.Outcome
	for range seeds {
		outcome, err := cli.Solve(ctx, c.Problem, &plan, c.Truth())
		if err != nil {
			return 0, err
		}
		outcomes = append(outcomes, outcome)
		plan.Seed++
	}
	column := func(of func(*cli.Outcome) float64) (values []float64) {
		for _, o := range outcomes {
			values = append(values, of(o))
		}
		return values
	}
	var l1, l2 []string
	for j := range outcomes[0].Errors {
		l1 = append(l1, fmt.Sprintf("%.3g", median(column(func(o *cli.Outcome) float64 { return 100 * o.Errors[j].L1 }))))
		l2 = append(l2, fmt.Sprintf("%.3g", median(column(func(o *cli.Outcome) float64 { return 100 * o.Errors[j].L2 }))))
	}
	first, check := column(func(o *cli.Outcome) float64 { return 100 * o.Errors[0].L1 }), "passed"
	if slices.ContainsFunc(outcomes, func(o *cli.Outcome) bool { return !o.Report.Trustworthy() }) {
		check = "failed"
	}
	if slices.ContainsFunc(outcomes, func(o *cli.Outcome) bool { return o.Report.FiniteVolumeBase }) {
		check += ", finite-volume base solution"
	}
	fmt.Printf("| `%s` | %s | %.3g | %s | %.1f | %.2g ± %.2g | %s |\n", name, strings.Join(l1, ", "), slices.Max(first), strings.Join(l2, ", "),
		median(column(func(o *cli.Outcome) float64 { return o.Elapsed.Seconds() })),
		median(column(func(o *cli.Outcome) float64 { return 100 * o.Report.Error })),
		median(column(func(o *cli.Outcome) float64 { return 100 * o.Report.Uncertainty })), check)
	return median(first), nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
