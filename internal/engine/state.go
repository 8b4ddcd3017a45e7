package engine

import "github.com/weakentropy/weakentropy/internal/tape"

// State is what an [Evaluator] sets, and its [Executor] reads.
type State struct {
	Plan        *Plan
	RowsPerCase int
	// Params holds, for each case, the value of each of the plan's parameters.
	Params [][]float64
	Input  *Input
	// TermAdjoints holds the adjoints for which the penalties are differentiated.
	TermAdjoints [TermCount]float64
	// Tables holds the table of coefficients of each case and region, or nil.
	Tables      [][][][]float64
	Multipliers Multipliers
	// Revision increases when the input is replaced, or the tables are restored.
	Revision int
}

// NewState returns the state for predictions with rowsPerCase rows for each case. The
// parameters have their nominal values.
func NewState(plan *Plan, caseCount, rowsPerCase int) *State {
	s := &State{Plan: plan, RowsPerCase: rowsPerCase, Params: tape.Columns(caseCount, len(plan.Params))}
	for _, values := range s.Params {
		for k, param := range plan.Params {
			values[k] = param.Value()
		}
	}
	return s
}

// Setter has named parameters.
type Setter interface {
	// Set gives a parameter a value.
	Set(name string, value float64)
}

// Bind sets the parameters of case c and those of the input.
func (s *State) Bind(dst Setter, c int) {
	for k, param := range s.Plan.Params {
		dst.Set(param.Name(), s.Params[c][k])
	}
	for _, uniform := range s.Input.Uniforms {
		dst.Set(uniform.Name, uniform.Value)
	}
}

// BindAdjoints sets the parameters of [Term.Adjoint].
func BindAdjoints(dst Setter, adjoints [TermCount]float64) {
	for t, adjoint := range adjoints {
		dst.Set(Term(t).getAdjointName(), adjoint)
	}
}

// SelectPoints returns the points from lo up to hi of each column.
func SelectPoints(columns [][]float64, lo, hi int) (selected [][]float64) {
	for _, column := range columns {
		selected = append(selected, column[lo:hi])
	}
	return selected
}

func (s *State) setInput(input *Input) {
	if s.Input == input {
		return
	}
	s.Input, s.Tables = input, make([][][][]float64, len(s.Params))
	s.Multipliers = newMultipliers(len(s.Params)*s.Plan.MultiplierCount, input.Operators[0].Len())
	s.Revision++
	for c := range s.Tables {
		s.Tables[c] = make([][][]float64, len(input.Regions))
		for i, region := range input.Regions {
			if coefficients := s.Plan.Regions[i].Coefficients; coefficients != nil {
				s.Tables[c][i] = coefficients.NewTable(region.Len())
			}
		}
	}
}

// visitTables visits the tables of coefficients by case, region, point and column.
func (s *State) visitTables(visit func(value *float64)) {
	for _, tables := range s.Tables {
		for i, table := range tables {
			for p := 0; table != nil && p < s.Input.Regions[i].Len(); p++ {
				for _, column := range table {
					visit(&column[p])
				}
			}
		}
	}
}
