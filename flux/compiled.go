package flux

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// MaxVariables is the largest number of variables that a system may have.
const MaxVariables = 32

// Compiled evaluates a law on plain numbers, with its parameters at their nominal
// values. It is not safe for concurrent use. A state of the wrong length, or an
// axis that the law was not compiled for, gives an error.
type Compiled struct {
	Law                  Law
	Dims                 int
	Conserved, Primitive []Variable

	tapes [4][]*tape.Machine
}

// The tapes of a compiled law. The first two have a machine for each axis.
const (
	fluxTape = iota
	jacobianTape
	primitiveTape
	conservedTape
)

// Compile checks a law in dims space dimensions and prepares it for evaluation.
func Compile(law Law, dims int) (c *Compiled, err error) {
	defer guard.Recover(&err, fmt.Sprintf("flux: the law %T", law))
	if law == nil {
		return nil, errors.New("flux: the law is nil; set one, such as flux.Burgers{}")
	}
	if dims < 1 || dims > 3 {
		return nil, fmt.Errorf("flux: %d space dimensions; use 1, 2 or 3", dims)
	}
	if v, ok := law.(Validator); ok {
		if err := v.Validate(dims); err != nil {
			return nil, err
		}
	}
	c = &Compiled{Law: law, Dims: dims, Conserved: []Variable{{Name: "u"}}}
	if s, ok := law.(System); ok {
		c.Conserved = s.Variables(dims)
	}
	c.Primitive = c.Conserved
	if s, ok := law.(Convertible); ok {
		c.Primitive = s.Primitives(dims)
	}
	m := len(c.Conserved)
	if m < 1 || m > MaxVariables || len(c.Primitive) != m {
		return nil, fmt.Errorf("flux: %T has %d conserved and %d primitive variables; give equally many, from 1 to %d",
			law, m, len(c.Primitive), MaxVariables)
	}
	if err := c.compileTapes(); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Compiled) compileTapes() (err error) {
	m := len(c.Conserved)
	u := tape.Vars(m)
	add := func(which int, method string, outputs []expr.Expr, want int) {
		var compiler tape.Compiler
		if c.tapes[which] = append(c.tapes[which], compiler.Machine(u, outputs)); len(outputs) != want {
			compiler.Err = fmt.Errorf("it returns %d values for %d variables; make it agree with the Variables method", len(outputs), m)
		}
		if compiler.Err != nil && err == nil {
			err = fmt.Errorf("flux: %T.%s: %w", c.Law, method, compiler.Err)
		}
	}
	for axis := range c.Dims {
		along := func(u []expr.Expr) []expr.Expr { return c.Law.Flux(u, axis) }
		add(fluxTape, "Flux", along(u), m)
		add(jacobianTape, "Flux", slices.Concat(expr.Jacobian(along, u)...), m*m)
	}
	add(primitiveTape, "ToPrimitive", ToPrimitive(c.Law, u), m)
	add(conservedTape, "ToConserved", ToConserved(c.Law, u), m)
	return err
}

func (c *Compiled) checkLength(state []float64) error {
	if c == nil || len(c.tapes[fluxTape]) == 0 {
		return errors.New("the compiled law is nil or empty; make it with Compile, and check that call's error")
	}
	if len(state) != len(c.Primitive) {
		return fmt.Errorf("the state has %d values; give %d, for %v", len(state), len(c.Primitive), Names(c.Primitive))
	}
	return nil
}

func (c *Compiled) eval(which, axis, outputs int, state []float64) ([]float64, error) {
	if err := c.checkLength(state); err != nil {
		return nil, fmt.Errorf("flux: %w", err)
	}
	if axis < 0 || axis >= len(c.tapes[which]) {
		return nil, fmt.Errorf("flux: there is no axis %d; use 0 to %d", axis, c.Dims-1)
	}
	values := make([]float64, outputs)
	c.tapes[which][axis].Eval(values, state)
	if !guard.Finite(values...) {
		return nil, fmt.Errorf("flux: %T is not finite at %v; keep to the states where it is defined", c.Law, state)
	}
	return values, nil
}

// Flux returns F(u) along an axis.
func (c *Compiled) Flux(u []float64, axis int) ([]float64, error) {
	return c.eval(fluxTape, axis, len(u), u)
}

// Jacobian returns ∂F/∂U along an axis, row by row.
func (c *Compiled) Jacobian(u []float64, axis int) ([]float64, error) {
	return c.eval(jacobianTape, axis, len(u)*len(u), u)
}

// ToPrimitive returns the primitive variables of the conserved state u.
func (c *Compiled) ToPrimitive(u []float64) ([]float64, error) {
	return c.eval(primitiveTape, 0, len(u), u)
}

// ToConserved returns the conserved variables of the primitive state v.
func (c *Compiled) ToConserved(v []float64) ([]float64, error) {
	return c.eval(conservedTape, 0, len(v), v)
}

// Speeds returns the wave speeds along an axis in increasing order: the
// eigenvalues of the Jacobian. It is an error if they are not real.
func (c *Compiled) Speeds(u []float64, axis int) ([]float64, error) {
	jacobian, err := c.Jacobian(u, axis)
	if err != nil || len(u) == 1 {
		return jacobian, err
	}
	var eigen mat.Eigen
	matrix := mat.NewDense(len(u), len(u), jacobian)
	hyperbolic := eigen.Factorize(matrix, mat.EigenNone)
	var speeds []float64
	if hyperbolic {
		var imaginary float64
		for _, value := range eigen.Values(nil) {
			speeds, imaginary = append(speeds, real(value)), max(imaginary, imag(value))
		}
		hyperbolic = imaginary == 0 || imaginary <= 1e-3*estimateSpeedScale(matrix) // Rounding splits repeated speeds.
	}
	if !hyperbolic {
		return nil, fmt.Errorf("flux: %T has complex wave speeds at %v; keep to the states where it is hyperbolic", c.Law, u)
	}
	slices.Sort(speeds)
	return speeds, nil
}

// estimateSpeedScale returns the spectral radius of the magnitudes of a Jacobian's entries. That does not depend on the
// units of the variables, and does not vanish where the entries cancel, as in a cold gas.
func estimateSpeedScale(jacobian *mat.Dense) (radius float64) {
	var magnitudes mat.Dense
	magnitudes.Apply(func(_, _ int, entry float64) float64 { return math.Abs(entry) }, jacobian)
	var eigen mat.Eigen
	if eigen.Factorize(&magnitudes, mat.EigenNone) {
		for _, value := range eigen.Values(nil) {
			radius = max(radius, real(value))
		}
	}
	return radius
}

// Check returns an error that names the first variable of the primitive state v
// that is not admissible.
func (c *Compiled) Check(v []float64) error {
	if err := c.checkLength(v); err != nil {
		return err
	}
	lo, hi := c.Bounds()
	for i, variable := range c.Primitive {
		switch {
		case !guard.Finite(v[i]):
			return fmt.Errorf("%s is %v; it must be finite", variable.Name, v[i])
		case variable.Positive && v[i] < 0:
			return fmt.Errorf("%s is %v; it must not be negative", variable.Name, v[i])
		case v[i] < lo || v[i] > hi:
			return fmt.Errorf("%s is %v; it must be from %v to %v", variable.Name, v[i], lo, hi)
		}
	}
	return nil
}

// FindVariable returns the index of a variable among the primitive variables followed by
// the conserved ones.
func (c *Compiled) FindVariable(name string) (int, error) {
	c = cmp.Or(c, &Compiled{})
	names := Names(slices.Concat(c.Primitive, c.Conserved))
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	slices.Sort(names)
	return 0, fmt.Errorf("the law has no variable %q; use one of %v", name, slices.Compact(names))
}

// Names returns the names of the variables.
func Names(variables []Variable) []string {
	names := make([]string, len(variables))
	for i, v := range variables {
		names[i] = v.Name
	}
	return names
}

// Bounds returns those of a [Bounded] law, and infinities for any other.
func (c *Compiled) Bounds() (lo, hi float64) {
	if b, ok := cmp.Or(c, &Compiled{}).Law.(Bounded); ok {
		return b.Bounds()
	}
	return math.Inf(-1), math.Inf(1)
}
