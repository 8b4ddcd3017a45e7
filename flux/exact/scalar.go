package exact

import (
	"math"
	"slices"
	"sort"

	"github.com/weakentropy/weakentropy/flux"
)

// hullPoints is the number of states on which the hull of a flux is taken. The
// error of speeds falls as its inverse square.
const hullPoints = 1 << 15

// solveScalar uses Osher's formula: the solution follows the lower convex hull of
// the flux if it rises, and the upper concave hull if it falls.
func (f *Fan) solveScalar(law *flux.Compiled) error {
	left, right := f.left[0], f.right[0]
	states, fluxes, speeds := make([]float64, hullPoints+1), make([]float64, hullPoints+1), make([]float64, hullPoints+1)
	for i := range states {
		states[i] = left + (right-left)*float64(i)/hullPoints
		speed, err := law.Speeds(states[i:i+1], 0)
		if err != nil {
			return err
		}
		middle, err := law.Speeds([]float64{(states[i] + states[max(i-1, 0)]) / 2}, 0)
		if err != nil {
			return err
		}
		// Integrating the speed by Simpson's rule gives the flux, per unit step, without
		// the cancellation that its differences would have.
		if speeds[i] = speed[0]; i > 0 {
			fluxes[i] = fluxes[i-1] + (speeds[i-1]+4*middle[0]+speeds[i])/6 - speeds[0]
		}
	}
	chord := func(i, j int) float64 { return speeds[0] + (fluxes[j]-fluxes[i])/float64(j-i) }
	hull := []int{0}
	for i := 1; i <= hullPoints; i++ {
		for n := len(hull); n > 1 && chord(hull[n-2], hull[n-1]) >= chord(hull[n-1], i)-1e-13*math.Abs(speeds[i]); n-- {
			hull = hull[:n-1]
		}
		hull = append(hull, i)
	}

	// The solution is linear in ξ between these knots.
	var xis, values []float64
	for k, j := range hull[1:] {
		i := hull[k]
		wave := Wave{Rarefaction, speeds[i], speeds[j]}
		if j > i+1 {
			wave = Wave{Shock, chord(i, j), chord(i, j)}
			if slices.Min(speeds[i:j+1]) == slices.Max(speeds[i:j+1]) {
				wave.Kind = Contact
			}
		}
		if len(xis) > 0 { // A fan next to a shock may overlap it by one step.
			wave.From, wave.To = max(wave.From, xis[len(xis)-1]), max(wave.To, xis[len(xis)-1])
		}
		if wave.Kind == Rarefaction && k+2 < len(hull) {
			wave.To = max(wave.From, min(wave.To, chord(j, hull[k+2])))
		}
		xis, values = append(xis, wave.From, wave.To), append(values, states[i], states[j])
		if last := len(f.Waves) - 1; last >= 0 && wave.Kind == Rarefaction && f.Waves[last].Kind == Rarefaction {
			f.Waves[last].To = wave.To
		} else if left != right {
			f.Waves = append(f.Waves, wave)
		}
	}
	f.sample = func(state []float64, xi float64) {
		switch i := sort.Search(len(xis), func(i int) bool { return xis[i] > xi }); i {
		case 0:
			state[0] = left
		case len(xis):
			state[0] = right
		default:
			state[0] = values[i-1] + (values[i]-values[i-1])*(xi-xis[i-1])/(xis[i]-xis[i-1])
		}
	}
	return nil
}

// Sine returns the solution of Burgers' equation for the periodic initial data
// −sin πx, at points (t, x) with t ≥ 0. From t = 1/π a shock stands at x = 0.
func Sine() func(state, point []float64) {
	return func(state, point []float64) {
		if len(state) == 0 || len(point) < 2 {
			undefined(state)
			return
		}
		t, x := point[0], point[1]-2*math.Round(point[1]/2)
		// The characteristic through |x| starts at the largest y with y − t·sin πy = |x|.
		// That function is convex, so Newton's method falls to it from y = 1.
		y := 1.0
		for range 100 {
			sin, cos := math.Sincos(math.Pi * y)
			step := (y - t*sin - math.Abs(x)) / (1 - math.Pi*t*cos)
			if !(step > 1e-15) {
				break
			}
			y -= step
		}
		state[0] = math.Copysign(math.Sin(math.Pi*y), -x)
	}
}
