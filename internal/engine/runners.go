package engine

import "github.com/weakentropy/weakentropy/internal/tape"

// Runners holds the machines and the solvers of one goroutine. The zero Runners has none yet.
type Runners struct {
	machines map[*tape.Program]*tape.Machine
	solvers  map[*Coefficients]Solver
}

// GetMachine returns the machine of a program, with the parameters of case c.
func (r *Runners) GetMachine(s *State, p *tape.Program, c int) *tape.Machine {
	return getRunner(&r.machines, p, p.Machine, s, c)
}

// GetSolver returns the solver of some coefficients, with the parameters of case c.
func (r *Runners) GetSolver(s *State, coefficients *Coefficients, c int) Solver {
	return getRunner(&r.solvers, coefficients, coefficients.NewSolver, s, c)
}

func getRunner[K comparable, R Setter](cache *map[K]R, key K, create func() R, s *State, c int) R {
	runner, ok := (*cache)[key]
	if !ok {
		if runner = create(); *cache == nil {
			*cache = map[K]R{}
		}
		(*cache)[key] = runner
	}
	s.Bind(runner, c)
	return runner
}
