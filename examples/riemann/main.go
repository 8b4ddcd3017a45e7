// Command riemann trains on a Riemann problem of your choice, scores the model against
// the exact solution, and plots both.
//
//	go run ./examples/riemann -law euler -left 1,0,1 -right 0.125,0,0.1 -x 0,1 -jump 0.5 -t 0.2
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weakentropy/weakentropy/examples/internal/cases"
	"github.com/weakentropy/weakentropy/examples/internal/cli"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/weakloss/score"
	"github.com/weakentropy/weakentropy/weakloss/train"
	"github.com/weakentropy/weakentropy/weakloss/viz"
)

const laws = "burgers, advection (speed), lwr (vmax, rhomax), buckley (mobility), shallow-water (g) or euler (gamma)"

func main() {
	plan, params := cli.PlanFlags(train.Auto), map[string]expr.Expr{}
	var r cases.Riemann
	span, jump := []float64{0, 1}, []float64(nil)
	law := flag.String("law", "", laws)
	flag.Func("left", "primitive `state` left of the jump, such as 1,0,1", numbers(&r.Left))
	flag.Func("right", "primitive `state` right of the jump", numbers(&r.Right))
	flag.Func("x", "the `ends` of the domain (default 0,1)", numbers(&span))
	flag.Func("jump", "`position` of the jump (default: the middle)", numbers(&jump))
	flag.Float64Var(&r.Time, "t", 0.2, "final time")
	flag.Func("param", "`name=value` of a parameter of the law; may be repeated", func(text string) error {
		name, value, _ := strings.Cut(text, "=")
		number, err := strconv.ParseFloat(value, 64)
		if params[name] = expr.Const(number); err != nil {
			return errors.New("write a name, = and a number, as in gamma=1.4")
		}
		return nil
	})
	out := flag.String("out", "", "CSV `file` for the model at the scoring points")
	picture := flag.String("plot", "riemann.png", "PNG or SVG `file` for the plot")
	cli.Main(func(ctx context.Context) (err error) {
		if len(span) != 2 || len(jump) > 1 {
			return errors.New("-x takes two numbers and -jump one, as in -x 0,1 -jump 0.5")
		}
		r.From, r.To, r.Jump = span[0], span[1], append(jump, (span[0]+span[1])/2)[0]
		if r.Law, err = namedLaw(*law, params); err != nil {
			return err
		}
		return run(ctx, r, plan, *out, *picture)
	})
}

func numbers(dst *[]float64) func(string) error {
	return func(text string) error {
		*dst = nil
		for field := range strings.SplitSeq(text, ",") {
			number, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
			if err != nil {
				return errors.New("write numbers with commas between them, as in 1,0,0.5")
			}
			*dst = append(*dst, number)
		}
		return nil
	}
}

func namedLaw(name string, params map[string]expr.Expr) (law flux.Law, err error) {
	take := func(param string) expr.Expr {
		defer delete(params, param)
		return params[param]
	}
	switch name {
	case "burgers":
		law = flux.Burgers{}
	case "advection":
		law = flux.Advection{Velocity: []expr.Expr{take("speed").Or(1)}}
	case "lwr":
		law = flux.Traffic{FreeSpeed: take("vmax"), JamDensity: take("rhomax")}
	case "buckley":
		law = flux.BuckleyLeverett{Mobility: take("mobility")}
	case "shallow-water":
		law = flux.ShallowWater{Gravity: take("g")}
	case "euler":
		law = flux.Euler{Gamma: take("gamma")}
	default:
		return nil, fmt.Errorf("-law is %q; use %s", name, laws)
	}
	if len(params) > 0 {
		return nil, fmt.Errorf("%s has no parameter %q; the laws and their parameters are %s", name, slices.Sorted(maps.Keys(params))[0], laws)
	}
	return law, nil
}

func run(ctx context.Context, r cases.Riemann, plan *train.Plan, out, picture string) error {
	c, err := r.Case()
	if err = errors.Join(err, cli.CheckWritable(out), cli.CheckPicture(picture)); err != nil {
		return err
	}
	outcome, err := cli.Solve(ctx, c.Problem, plan, c.Truth())
	if err != nil {
		return err
	}
	outcome.Print("riemann")
	if err := cli.WriteCSV(out, c.Problem, outcome.Predict, score.Points(c.Problem.Domain)); err != nil {
		return err
	}
	figure, err := viz.Profiles(c.Problem, r.Time, viz.Solution{Name: "exact", Predict: c.Truth()}, viz.Solution{Name: "model", Predict: outcome.Predict})
	if err != nil {
		return err
	}
	return cli.Save(figure, picture)
}
