package cases

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/exact"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
)

// StressCase is a forward problem on which a network alone is likely to fail.
type StressCase struct {
	Name string
	Case Case
	// Variable is the index of the primitive variable that is scored.
	Variable int
}

// ListStressCases returns problems of many kinds, with their exact solutions.
func ListStressCases() ([]StressCase, error) {
	type state = []float64
	var all []StressCase
	for _, c := range []struct {
		name    string
		riemann Riemann
	}{
		{"vacuum", Riemann{flux.Euler{}, state{1, -7, 0.4}, state{1, 7, 0.4}, -1, 1, 0, 0.1}},
		{"leblanc", Riemann{flux.Euler{Gamma: expr.Const(5.0 / 3)}, state{1, 0, 2.0 / 30}, state{1e-3, 0, 2e-10 / 3}, 0, 9, 3, 6}},
		{"fast-frame", Riemann{flux.Euler{}, state{1, 20, 1}, state{0.125, 20, 0.1}, 0, 5, 0.5, 0.2}},
		{"cubic", Riemann{cubic{}, state{1}, state{-1}, -1, 4, 0, 1}},
		{"dry-outflow", Riemann{flux.ShallowWater{}, state{2, 0}, state{0, 0}, 0, 100, 60, 40}},
	} {
		riemann, err := c.riemann.Case()
		if err != nil {
			return nil, err
		}
		all = append(all, StressCase{Name: c.name, Case: riemann})
	}
	oblique, err := newObliqueTube()
	return append(all,
		newBowl(1), newRelaxation(), newFlame(), newBriefInflow(), newRipples(), newInertialOscillation(), newAtmosphere(), newImplosion(),
		newVortex(), newBowl(2), oblique, newDuct(),
	), err
}

// newExactCase returns the problem whose initial and boundary data come from its solution.
func newExactCase(name string, law flux.Law, domain quadrature.Box, solution weakloss.Data, sources ...flux.Source) StressCase {
	problem := weakloss.Problem{Law: law, Domain: domain, Sources: sources, Initial: solution, Boundary: weakloss.Given(solution)}
	return StressCase{Name: name, Case: Case{problem, solution}}
}

func (c StressCase) withBoundary(boundary weakloss.Boundary) StressCase {
	c.Case.Problem.Boundary = boundary
	return c
}

func (c StressCase) withVariable(variable int) StressCase {
	c.Variable = variable
	return c
}

func newWind() flux.Law { return flux.Advection{Velocity: expr.Consts(1)} }

// cubic has the flux u³, so that a shock is attached to a fan.
type cubic struct{}

func (cubic) Flux(u []expr.Expr, _ int) []expr.Expr { return []expr.Expr{u[0].Sq().Mul(u[0])} }

// acoustics is p_t + c²·div v = 0, v_t + ∇p = 0.
type acoustics struct{ squaredSpeed float64 }

func (acoustics) Variables(dims int) []flux.Variable {
	return []flux.Variable{{Name: "p"}, {Name: "u", Vector: true}, {Name: "v", Vector: true}}[:1+dims]
}

func (l acoustics) Flux(u []expr.Expr, axis int) []expr.Expr {
	f := expr.Consts(make([]float64, len(u))...)
	f[0], f[1+axis] = u[1+axis].Scale(l.squaredSpeed), u[0]
	return f
}

func (l acoustics) Entropy(u []expr.Expr) expr.Expr {
	return u[0].Sq().Scale(1 / l.squaredSpeed).Add(expr.Dot(u[1:], u[1:])).Scale(0.5)
}

func (acoustics) EntropyFlux(u []expr.Expr, axis int) expr.Expr { return u[0].Mul(u[1+axis]) }

// newBowl is Thacker's plane surface, which circles in a paraboloid with moving shores.
func newBowl(dims int) StressCase {
	water := flux.ShallowWater{Gravity: expr.Const(0.5)}
	duration := []float64{1: 4 * math.Pi, 2: math.Pi}[dims]
	return newExactCase(fmt.Sprintf("bowl-%dd", dims), water, quadrature.Box{{0, duration}, {-2, 2}, {-2, 2}}[:1+dims], func(v, p []float64) {
		sin, cos := math.Sincos(p[0])
		distance := floats.Distance(p[1:], []float64{cos / 2, sin / 2}[:dims], 2)
		if v[0] = max(0, 1-distance*distance); v[0] > 0 {
			copy(v[1:], []float64{-sin / 2, cos / 2})
		}
	}, water.Bed(func(x []expr.Expr) expr.Expr { return expr.Dot(x, x) })).withBoundary(weakloss.Wall())
}

// newRelaxation is a linear system whose stiff source drives it to Burgers' equation.
func newRelaxation() StressCase {
	return newExactCase("relaxation", acoustics{4}, quadrature.Box{{0, 1}, {-1, 1}},
		func(v, p []float64) { weakloss.Jump(p[0]/2, []float64{1, 0.125}, []float64{0, 0})(v, p) },
		func(u, _ []expr.Expr) []expr.Expr {
			return []expr.Expr{expr.Const(0), u[0].Sq().Scale(0.125).Sub(u[1]).Scale(1e8)}
		})
}

// newFlame is a reaction front that is a million times thinner than the domain. On any practical
// grid it stands still, so no solution of it may be trusted.
func newFlame() StressCase {
	return newExactCase("flame", newWind(), quadrature.Box{{0, 0.3}, {0, 1}},
		func(u, p []float64) { weakloss.Jump(0.3+p[0], []float64{1}, []float64{0})(u, p) },
		func(u, _ []expr.Expr) []expr.Expr {
			return []expr.Expr{u[0].Mul(u[0].Shift(-1)).Mul(u[0].Shift(-0.5)).Scale(-1e6)}
		})
}

// newBriefInflow has an inflow that lasts a hundredth of the time span.
func newBriefInflow() StressCase {
	return newExactCase("brief-inflow", newWind(), quadrature.Box{{0, 1}, {0, 1}}, func(u, p []float64) {
		z := (p[0] - p[1] - 0.3) / 0.003
		u[0] = math.Exp(-z * z)
	})
}

// newRipples has 150 small waves on a large one. Coarse grids and networks agree in losing them.
func newRipples() StressCase {
	return newExactCase("ripples", newWind(), quadrature.Box{{0, 1}, {0, 1}}, func(u, p []float64) {
		phase := 2 * math.Pi * (p[1] - p[0])
		u[0] = math.Sin(phase) + 0.1*math.Sin(150*phase)
	}).withBoundary(weakloss.Periodic())
}

// newInertialOscillation is a uniform current that the Coriolis force turns eight times.
func newInertialOscillation() StressCase {
	const rate = 50
	return newExactCase("coriolis", flux.ShallowWater{Gravity: expr.Const(0.01)}, quadrature.Box{{0, 1}, {0, 1}, {0, 1}},
		func(v, p []float64) { v[0], v[1], v[2] = 1, 0.1*math.Cos(rate*p[0]), -0.1*math.Sin(rate*p[0]) },
		func(u, _ []expr.Expr) []expr.Expr {
			return []expr.Expr{expr.Const(0), u[2].Scale(rate), u[1].Scale(-rate)}
		},
	).withBoundary(weakloss.Periodic()).withVariable(1)
}

// newAtmosphere is an isothermal gas at rest under gravity, over five scale heights.
func newAtmosphere() StressCase {
	return newExactCase("atmosphere", flux.Euler{}, quadrature.Box{{0, 10}, {0, 5}},
		func(v, p []float64) { v[0], v[2] = math.Exp(-p[1]), math.Exp(-p[1]) },
		func(u, _ []expr.Expr) []expr.Expr { return []expr.Expr{expr.Const(0), u[0].Neg(), u[1].Neg()} },
	).withBoundary(weakloss.Wall())
}

// newImplosion is Noh's cylindrical implosion in the radius, whose source is singular on the axis.
func newImplosion() StressCase {
	gas := flux.Euler{Gamma: expr.Const(5.0 / 3)}
	c := newExactCase("implosion", gas, quadrature.Box{{0, 0.6}, {0, 0.5}}, func(v, p []float64) {
		if copy(v, []float64{16, 0, 16.0 / 3}); p[1] >= p[0]/3 {
			copy(v, []float64{1 + p[0]/max(p[1], 1e-300), -1, 1e-6})
		}
	}, func(u, p []expr.Expr) []expr.Expr {
		f, factor := gas.Flux(u, 0), expr.Const(-1).Div(p[1])
		return []expr.Expr{f[0].Mul(factor), f[1].Sub(gas.ToPrimitive(u)[2]).Mul(factor), f[2].Mul(factor)}
	})
	c.Case.Problem.Faces = map[weakloss.Face]weakloss.Boundary{weakloss.XMin: weakloss.Wall()}
	return c
}

// newVortex is an isentropic vortex that drifts out through a corner.
func newVortex() StressCase {
	const strength = 5 / (2 * math.Pi)
	return newExactCase("vortex", flux.Euler{}, quadrature.Box{{0, 6}, {-5, 5}, {-5, 5}}, func(v, p []float64) {
		x, y := p[1]-p[0], p[2]-p[0]
		swirl := strength * math.Exp((1-x*x-y*y)/2)
		temperature := 1 - swirl*swirl/7
		v[0], v[1], v[2], v[3] = math.Pow(temperature, 2.5), 1-swirl*y, 1+swirl*x, math.Pow(temperature, 3.5)
	})
}

// newObliqueTube is Sod's shock tube at an angle to the axes.
func newObliqueTube() (StressCase, error) {
	fan, err := exact.Riemann(flux.Euler{}, []float64{1, 0, 1}, []float64{0.125, 0, 0.1})
	tube := fan.From(0, 0)
	return newExactCase("oblique", flux.Euler{}, quadrature.Box{{0, 0.25}, {-0.5, 0.5}, {-0.5, 0.5}}, func(v, p []float64) {
		tube(v[:3], []float64{p[0], 0.8*p[1] + 0.6*p[2]})
		v[1], v[2], v[3] = 0.8*v[1], 0.6*v[1], v[2]
	}), err
}

// newDuct is a standing sound wave in a duct ten times as long as it is wide.
func newDuct() StressCase {
	const along, across = 0.3 * math.Pi, math.Pi
	frequency := math.Hypot(along, across)
	return newExactCase("duct", acoustics{1}, quadrature.Box{{0, 8}, {0, 10}, {0, 1}}, func(v, p []float64) {
		sinT, cosT := math.Sincos(frequency * p[0])
		sinX, cosX := math.Sincos(along * p[1])
		sinY, cosY := math.Sincos(across * p[2])
		v[0], v[1], v[2] = cosT*cosX*cosY, sinT*sinX*cosY*along/frequency, sinT*cosX*sinY*across/frequency
	}).withBoundary(weakloss.Wall())
}
