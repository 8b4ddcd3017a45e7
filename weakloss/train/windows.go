package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/scaling"
	"github.com/weakentropy/weakentropy/weakloss"
)

// maxWindowCount is the most time windows of the full effort.
const maxWindowCount = 20

// countWindows returns the number of time windows at the full effort. A network is most accurate on a fifth of
// the time in which waves cross the domain, but up to one and a half crossings a longer run gains as much.
func countWindows(spec *problem.Spec) (int, error) {
	statistics, err := scaling.CollectStatistics(spec)
	if err != nil {
		return 0, err
	}
	scales, err := scaling.Estimate(spec, statistics)
	if err != nil {
		return 0, err
	}
	if crossingCount := scales.ScaleDomain(spec.Domain).Length(0); crossingCount > 1.5 {
		return int(min(maxWindowCount, math.Ceil(5*crossingCount))), nil
	}
	return 1, nil
}

// trainWindows trains those of count time windows that remain, each on a budget. After each it calls
// isAbandoned, if that is not nil. It returns the windows so far, which may end in an unfinished one, or nil.
func (s *search) trainWindows(ctx context.Context, count int, b budget, isAbandoned func(*Model) (bool, error)) (*Model, error) {
	var joined *Model
	for k := len(s.windows); k < count; k++ {
		p, err := s.selectWindow(k, count)
		if err != nil {
			return joined, err
		}
		window, err := s.trainOnBudget(ctx, p, b)
		if window != nil {
			s.windows = append(s.windows, window)
			joined = &Model{Method: TimeWindows, Output: weakloss.OutputMap{Variables: window.Output.Variables}, windows: s.windows}
		}
		if err != nil || s.isStopped {
			return joined, err
		}
		if isAbandoned != nil {
			if isOver, err := isAbandoned(joined); isOver || err != nil {
				return nil, err
			}
		}
	}
	return joined, nil
}

// errWindowStart is wrapped by the error of a window whose law does not accept a network's values as data.
var errWindowStart = errors.New("a time window cannot start from the end of the one before")

// selectWindow returns the problem of window k of count.
func (s *search) selectWindow(k, count int) (p weakloss.Problem, err error) {
	p = s.problem
	p.Domain = slices.Clone(p.Domain)
	p.Domain[0] = [2]float64{p.Domain.At(0, float64(k)/float64(count)), p.Domain.At(0, float64(k+1)/float64(count))}
	if k == 0 {
		return p, nil
	}
	if p.Initial, err = tabulateFinalState(s.checker.Spec, s.windows[k-1]); err != nil {
		return p, err
	}
	if _, err := weakloss.New(G.NewGraph(), G.Float32, p, &s.plan.Loss); err != nil {
		return p, fmt.Errorf("train: %w, at t = %g; set Run.Steps to train one network: %w", errWindowStart, p.Domain[0][0], err)
	}
	return p, nil
}

// tabulateFinalState returns the state of a network at its end time, on a grid as fine as any from which a
// loss reads its data.
func tabulateFinalState(spec *problem.Spec, m *Model) (weakloss.Data, error) {
	sideLength, n := [...]int{1: 1 << 16, 2: 1 << 9, 3: 1 << 6}[spec.Dims()], spec.Domain.Axes()
	if err := m.validate(); err != nil {
		return nil, err
	}
	points := make([]float64, spec.CountCells(sideLength)*n)
	for i := range len(points) / n {
		spec.SetCellCentre(points[i*n:][:n], sideLength, i)
		points[i*n] = m.getDomain()[0][1]
	}
	states, err := m.Predict(points)
	return func(dst, point []float64) {
		cell := 0
		for axis := n - 1; axis > 0; axis-- {
			cell = cell*sideLength + max(0, min(sideLength-1, int(spec.Domain.Fraction(axis, point[axis])*float64(sideLength))))
		}
		copy(dst, states[cell*len(dst):])
	}, err
}

func (m *Model) validateWindows() error {
	isValid := len(m.windows) > 0
	for k := 0; isValid && k < len(m.windows); k++ {
		window := m.windows[k]
		if err := window.validateNetwork(); err != nil {
			return err
		}
		domain, previous := window.getDomain(), m.windows[max(0, k-1)].getDomain()
		isValid = len(window.Output.Variables) == len(m.Output.Variables) && slices.Equal(domain[1:], previous[1:]) && (k == 0 || domain[0][0] == previous[0][1])
	}
	if !isValid {
		return errors.New("train: the time windows of the model do not follow each other; take it from Solve or Load")
	}
	return nil
}

func (m *Model) predictWindows(points []float64) ([]float64, error) {
	box, last := slices.Clone(m.windows[0].getDomain()), len(m.windows)-1
	box[0][1] = m.windows[last].getDomain()[0][1]
	if err := box.Check(points); err != nil {
		return nil, err
	}
	n, width := len(box), len(m.Output.Variables)
	indices, windowPoints := make([][]int, len(m.windows)), make([][]float64, len(m.windows))
	for i := range len(points) / n {
		time := max(box[0][0], min(box[0][1], points[i*n])) // The check above allows for rounding.
		k := sort.Search(last, func(k int) bool { return time <= m.windows[k].getDomain()[0][1] })
		indices[k], windowPoints[k] = append(indices[k], i), append(append(windowPoints[k], time), points[i*n+1:][:n-1]...)
	}
	states := make([]float64, len(points)/n*width)
	for k, window := range m.windows {
		windowStates, err := window.predictNetwork(windowPoints[k])
		if err != nil {
			return nil, err
		}
		for row, i := range indices[k] {
			copy(states[i*width:], windowStates[row*width:][:width])
		}
	}
	return states, nil
}
