package cases

import (
	"math"
	"math/rand/v2"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/exact"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
)

// HeldOut returns ten random Riemann problems and five smooth ones. They guard
// against defaults that suit the benchmark alone, so nothing may be tuned on them.
func HeldOut() ([]Case, error) {
	rng := rand.New(rand.NewPCG(2027, 1))
	uniform := func(lo, hi float64) float64 { return lo + (hi-lo)*rng.Float64() }
	laws := []struct {
		law   flux.Law
		state func() []float64
	}{
		{flux.Euler{}, func() []float64 { return []float64{uniform(0.1, 2), uniform(-1, 1), uniform(0.1, 3)} }},
		{flux.ShallowWater{}, func() []float64 { return []float64{uniform(0.2, 3), uniform(-2, 2)} }},
		{flux.BuckleyLeverett{Mobility: expr.Const(0.3)}, func() []float64 { return []float64{uniform(0, 1)} }},
		{flux.Euler{Gamma: expr.Const(5.0 / 3)}, func() []float64 { return []float64{uniform(0.1, 5), uniform(-2, 2), uniform(0.1, 10)} }},
		{flux.Traffic{}, func() []float64 { return []float64{uniform(0, 1)} }},
	}
	var all []Case
	for i := range 10 {
		l := laws[i%len(laws)]
		r := Riemann{l.law, l.state(), l.state(), 0, 1, uniform(0.3, 0.7), 0}
		fan, err := exact.Riemann(r.Law, r.Left, r.Right)
		if err != nil {
			return nil, err
		}
		r.Time = uniform(0.2, 0.6) / max(-fan.Waves[0].From, fan.Waves[len(fan.Waves)-1].To)
		c, err := r.Case()
		if err != nil {
			return nil, err
		}
		all = append(all, c)
	}
	for range 5 {
		mean, height, phase, waves := uniform(-1, 1), uniform(0.3, 1.5), uniform(0, 2), float64(1+rng.IntN(2))
		all = append(all, periodic(quadrature.Box{{0, uniform(0.3, 1) / height / waves}, {-1, 1}},
			func(u, p []float64) {
				exact.Sine()(u, []float64{waves * height * p[0], waves*(p[1]-mean*p[0]) + phase})
				u[0] = mean + height*u[0]
			},
			func(u, p []float64) { u[0] = mean - height*math.Sin(math.Pi*(waves*p[1]+phase)) }))
	}
	return all, nil
}
