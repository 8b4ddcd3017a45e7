package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weakentropy/weakentropy/examples/internal/cases"
	"github.com/weakentropy/weakentropy/weakloss/score"
	"github.com/weakentropy/weakentropy/weakloss/train"
)

// runStress prints the true and the estimated error of each stress case, or of the named one. It
// fails if a solution is trusted although its error is above the tolerance.
func runStress(ctx context.Context, plan *train.Plan, name string) error {
	all, err := cases.ListStressCases()
	if err != nil {
		return err
	}
	if all = slices.DeleteFunc(all, func(c cases.StressCase) bool { return name != "" && c.Name != name }); len(all) == 0 {
		return fmt.Errorf("there is no stress case %q; omit -case to run all", name)
	}
	var failures error
	fmt.Println("| Case | Method | Error, % | Estimate, % | Trusted | Seconds |\n|---|---|---|---|---|---|")
	for _, c := range all {
		start := time.Now()
		solution, err := train.Solve(ctx, c.Case.Problem, plan)
		if err != nil && !errors.Is(err, train.ErrInaccurate) {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		elapsed, report := time.Since(start), solution.Report
		scores, err := score.Errors(c.Case.Problem, solution.Predict, c.Case.Truth())
		if err != nil {
			return err
		}
		actual := scores[c.Variable].Centered
		fmt.Printf("| `%s` | %v | %.2g | %.2g ± %.2g (%s) | %v | %.0f |\n",
			c.Name, solution.Method, 100*actual, 100*report.Error, 100*report.Uncertainty, report.Variable, report.Trustworthy(), elapsed.Seconds())
		if report.Trustworthy() && actual > report.Tolerance {
			failures = errors.Join(failures, fmt.Errorf("%s is trusted with an error of %.2g%%", c.Name, 100*actual))
		}
	}
	return failures
}
