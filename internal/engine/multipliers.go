package engine

import "github.com/weakentropy/weakentropy/internal/tape"

// Multipliers holds a Lagrange multiplier λ for each weak residual R. The weak term gains a function of
// both that the plan's penalty defines, and that is about Σ λ·R.
type Multipliers struct {
	// Current holds a column for each case and weak row, with a value for each test function.
	// A forward pass stores the multipliers for the following step in Next.
	Current, Next [][]float64

	// offset is the multipliers' term in the first forward pass since they changed, if hasOffset is set. It is
	// subtracted, so that a training loop reads plain penalties and a line search gets a consistent function.
	offset    float64
	hasOffset bool
}

func newMultipliers(columnCount, testCount int) Multipliers {
	return Multipliers{Current: tape.Columns(columnCount, testCount), Next: tape.Columns(columnCount, testCount)}
}

func (m *Multipliers) subtractOffset(term float64) float64 {
	if !m.hasOffset {
		m.offset, m.hasOffset = term, true
	}
	return term - m.offset
}

// UpdateMultipliers accepts the multipliers that the last forward pass has computed, if there was
// one since the last update.
func (e *Evaluator) UpdateMultipliers() {
	if m := &e.State.Multipliers; m.hasOffset && e.HasRunOn(e.State.Input) {
		*m = Multipliers{Current: m.Next, Next: m.Current}
	}
}

// GetMultipliers returns the current multipliers for an input, which the caller may overwrite. They
// are zero unless the evaluator has had the same input last.
func (e *Evaluator) GetMultipliers(input *Input) [][]float64 {
	e.State.setInput(input)
	return e.State.Multipliers.Current
}

// ClearMultipliers sets the multipliers to zero.
func (e *Evaluator) ClearMultipliers() {
	for _, column := range e.State.Multipliers.Current {
		clear(column)
	}
	e.State.Multipliers.hasOffset = false
}
