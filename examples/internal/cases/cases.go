// Package cases holds the problems that the examples score, with their exact solutions.
package cases

import (
	"fmt"
	"math"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/exact"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
)

// Case is a problem with its solution, which serves for scoring only.
type Case struct {
	Problem weakloss.Problem
	Exact   weakloss.Data
}

// Truth returns the exact solution as a predictor.
func (c Case) Truth() weakloss.Predictor { return c.Problem.Predictor(c.Exact) }

// Riemann is a problem with one jump. The boundary data are the two states.
type Riemann struct {
	Law            flux.Law
	Left, Right    []float64
	From, To, Jump float64
	Time           float64
}

// Case returns the problem and its solution.
func (r Riemann) Case() (Case, error) {
	domain := quadrature.Box{{0, r.Time}, {r.From, r.To}}
	if err := domain.Validate(); err != nil {
		return Case{}, err
	}
	if !(r.Jump >= r.From && r.Jump <= r.To) {
		return Case{}, fmt.Errorf("the jump is at %v; put it between %v and %v", r.Jump, r.From, r.To)
	}
	fan, err := exact.Riemann(r.Law, r.Left, r.Right)
	if err != nil {
		return Case{}, err
	}
	return Case{weakloss.Problem{
		Law: r.Law, Domain: domain, Initial: weakloss.Jump(r.Jump, r.Left, r.Right),
		Faces: map[weakloss.Face]weakloss.Boundary{
			weakloss.XMin: weakloss.Given(weakloss.Constant(r.Left...)),
			weakloss.XMax: weakloss.Given(weakloss.Constant(r.Right...)),
		},
	}, fan.From(0, r.Jump)}, nil
}

// Names lists the benchmark cases.
func Names() []string {
	return []string{"standing", "moving", "rarefaction", "sine", "buckley", "dam", "sod", "lax", "toro2", "toro3", "disk", "trig"}
}

// Named returns a benchmark case.
func Named(name string) (Case, error) {
	type state = []float64
	if r, ok := map[string]Riemann{
		"standing":    {flux.Burgers{}, state{1}, state{-1}, -1, 1, 0, 0.45},
		"moving":      {flux.Burgers{}, state{1}, state{0}, -1, 1, 0, 0.45},
		"rarefaction": {flux.Burgers{}, state{-1}, state{1}, -1, 1, 0, 0.45},
		"buckley":     {flux.BuckleyLeverett{}, state{1}, state{0}, -1, 1, 0, 0.5},
		"dam":         {flux.ShallowWater{}, state{0.005, 0}, state{0.001, 0}, 0, 10, 5, 6},
		"sod":         {flux.Euler{}, state{1, 0, 1}, state{0.125, 0, 0.1}, 0, 1, 0.5, 0.2},
		"lax":         {flux.Euler{}, state{0.445, 0.698, 3.528}, state{0.5, 0, 0.571}, 0, 1, 0.5, 0.13},
		"toro2":       {flux.Euler{}, state{1, -2, 0.4}, state{1, 2, 0.4}, 0, 1, 0.5, 0.15},
		"toro3":       {flux.Euler{}, state{1, 0, 1000}, state{1, 0, 0.01}, 0, 1, 0.5, 0.012},
	}[name]; ok {
		return r.Case()
	}
	switch square := (quadrature.Box{{0, 1}, {0, 1}, {0, 1}}); name {
	case "sine":
		return periodic(quadrature.Box{{0, 1}, {-1, 1}}, exact.Sine(), func(u, p []float64) { u[0] = -math.Sin(math.Pi * p[1]) }), nil
	case "disk":
		return periodic(square, disk, func(u, p []float64) {
			if math.Hypot(p[1]-0.5, p[2]-0.5) < diskRadius {
				u[0] = diskHeight
			}
		}), nil
	case "trig":
		return periodic(square, trig, func(u, p []float64) { u[0] = math.Sin(2*math.Pi*p[1]) * math.Sin(2*math.Pi*p[2]) / 4 }), nil
	}
	return Case{}, fmt.Errorf("there is no case %q; use one of %v", name, Names())
}

func periodic(domain quadrature.Box, solution, initial weakloss.Data) Case {
	return Case{weakloss.Problem{Law: flux.Burgers{}, Domain: domain, Initial: initial, Boundary: weakloss.Periodic()}, solution}
}

const diskRadius, diskHeight = 0.2, 0.5

// disk is Burgers' equation along each diagonal, where the data are a square pulse.
// A fan spreads from its rear, and a shock leads it and slows once the fan arrives.
func disk(u, point []float64) {
	t, offset := point[0], point[1]-point[2]
	offset -= math.Round(offset)
	length := math.Sqrt(max(0, 2*diskRadius*diskRadius-offset*offset))
	s := point[1] - 0.5 - offset/2 + length/2 // The distance in x from the rear.
	s -= math.Floor(s)
	front := length + diskHeight*t/2
	if diskHeight*t > 2*length {
		front = math.Sqrt(2 * diskHeight * length * t)
	}
	if u[0] = 0; s < front {
		u[0] = min(diskHeight, s/max(t, math.SmallestNonzeroFloat64))
	}
}

// trig has the data (cos 2π(x−y) − cos 2π(x+y))/8: along each diagonal, a sine that
// is carried at its mean.
func trig(u, point []float64) {
	t, mean := point[0], math.Cos(2*math.Pi*(point[1]-point[2]))/8
	exact.Sine()(u, []float64{t / 2, 2*(point[1]+point[2]-2*mean*t) + 0.5})
	u[0] = mean + u[0]/8
}
