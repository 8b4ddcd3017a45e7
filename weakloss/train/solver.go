package train

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/kernel"
	"github.com/weakentropy/weakentropy/internal/parallel"
)

// Solver is Adam, optionally in the rotated coordinates of SOAP. It is a
// [gorgonia.Solver] that works with any graph, and whose state can be saved.
type Solver struct {
	// Rate is the learning rate. It may be changed between steps.
	Rate float64

	momentum, decay float64
	rotate          bool
	steps           int
	params          []*moments
}

// NewSOAP returns the solver of Vyas et al. (arXiv:2409.11321): Adam in the
// eigenbases of the running means of G·Gᵀ and Gᵀ·G, for the gradient G of each
// matrix. On shocks it is several times more accurate than Adam. A rate of 0.02
// suits it under [WarmHoldDecay], and a quarter of that without a schedule. Both decay rates are 0.95.
func NewSOAP(rate float64) *Solver {
	return &Solver{Rate: rate, momentum: 0.95, decay: 0.95, rotate: true}
}

// NewAdam returns Adam with the decay rates 0.9 and 0.99.
func NewAdam(rate float64) *Solver { return &Solver{Rate: rate, momentum: 0.9, decay: 0.99} }

// newUnused returns a solver of the same kind and rate that has taken no step.
func (s *Solver) newUnused() *Solver {
	return &Solver{Rate: s.Rate, momentum: s.momentum, decay: s.decay, rotate: s.rotate}
}

// moments is the state of one parameter.
type moments struct {
	first, second kernel.Matrix[float64]
	sides         [2]*side // For the rows and the columns; nil if not rotated.

	gradient, update, scratch kernel.Matrix[float64]
}

func (s *Solver) newMoments(shape []int) *moments {
	rows, cols := 1, int(graph.Size(shape...))
	if len(shape) > 1 {
		rows, cols = cols/shape[len(shape)-1], shape[len(shape)-1]
	}
	matrix := func() kernel.Matrix[float64] { return kernel.NewMatrix[float64](rows, cols) }
	m := &moments{first: matrix(), second: matrix(), gradient: matrix(), update: matrix(), scratch: matrix()}
	for i, n := range [2]int{rows, cols} {
		if s.rotate && n > 1 && n <= maxRotated {
			m.sides[i] = newSide(n)
		}
	}
	return m
}

// prepare makes the state for the parameters, or checks that it fits them.
func (s *Solver) prepare(model []G.ValueGrad) error {
	for i, param := range model {
		if param == nil || param.Value() == nil {
			return fmt.Errorf("train: parameter %d has no value; give it one with WithValue or WithInit", i)
		}
		if s.steps == 0 && i == len(s.params) {
			s.params = append(s.params, s.newMoments(param.Value().Shape()))
		}
		if i >= len(s.params) || len(s.params[i].first.Data) != int(graph.Size(param.Value().Shape()...)) {
			return fmt.Errorf("train: parameter %d is not that of earlier steps; use a new solver for a new model", i)
		}
	}
	return nil
}

// Step updates the parameters and clears their gradients. If a gradient is not
// finite it changes no parameter, and returns an error that wraps [ErrDiverged].
func (s *Solver) Step(model []G.ValueGrad) (err error) {
	defer guard.Recover(&err, "train: a parameter")
	if s == nil {
		return errors.New("train: the solver is nil; make it with NewSOAP or NewAdam")
	}
	if s.Rate != 0 && !guard.Positive(s.Rate) || s.decay == 0 {
		return fmt.Errorf("train: the rate is %v; make the solver with NewSOAP or NewAdam and a positive, finite rate", s.Rate)
	}
	if err := s.prepare(model); err != nil {
		return err
	}
	finite := true
	for i, param := range model {
		gradient, err := param.Grad()
		if err == nil {
			err = graph.Update(gradient, func(a array.Array) {
				a.Read(s.params[i].gradient.Data, 0, 1)
				a.Clear(0, a.Len())
			})
		}
		if err != nil {
			return fmt.Errorf("train: parameter %d has no gradient; call Grad, and run a machine made with BindDualValues: %w", i, err)
		}
		finite = finite && guard.Finite(s.params[i].gradient.Data...)
	}
	if !finite {
		return fmt.Errorf("train: %w: a gradient is not finite; lower the learning rate", ErrDiverged)
	}
	parallel.For(parallel.Workers(), len(model), func(_, i int) { s.direct(s.params[i]) })
	s.steps++
	for i, param := range model {
		update, weights := s.params[i].update.Data, s.params[i].scratch.Data
		err := graph.Update(param.Value(), func(a array.Array) {
			a.Read(weights, 0, 1)
			floats.AddScaled(weights, -s.Rate, update)
			a.Write(weights, 0, 1)
		})
		if err != nil {
			return fmt.Errorf("train: parameter %d: %w", i, err)
		}
	}
	return nil
}

// direct turns a gradient into the direction of the update.
func (s *Solver) direct(m *moments) {
	for i, g := range m.gradient.Data {
		m.first.Data[i] += (1 - s.momentum) * (g - m.first.Data[i])
	}
	copy(m.update.Data, m.first.Data)
	m.observe(s.decay, s.steps%refreshInterval == 0)
	m.turn(&m.gradient, false)
	m.turn(&m.update, false)

	// The limit matters just after a basis has turned, when the second moment is stale.
	const limit, tiny = 3, 1e-20
	count := float64(s.steps + 1)
	unbias := math.Sqrt(1-math.Pow(s.decay, count)) / (1 - math.Pow(s.momentum, count))
	second, update := m.second.Data, m.update.Data
	for i, g := range m.gradient.Data {
		second[i] += (1 - s.decay) * (g*g - second[i])
		if update[i] *= unbias / (math.Sqrt(second[i]) + tiny); math.Abs(update[i]) > limit {
			update[i] = math.Copysign(limit, update[i])
		}
	}
	m.turn(&m.update, true)
}

// state returns views of all that the solver remembers, apart from its step count.
func (s *Solver) state() (arrays [][]float64) {
	for _, m := range s.params {
		arrays = append(arrays, m.arrays()...)
	}
	return arrays
}

func (m *moments) arrays() [][]float64 {
	arrays := [][]float64{m.first.Data, m.second.Data}
	for _, side := range m.sides {
		if side != nil {
			arrays = append(arrays, side.covariance.Data, side.basis.Data, side.transposed.Data)
		}
	}
	return arrays
}
