// Package misuse tests that no exported function or method panics on bad arguments.
// What the errors say is tested in each package.
package misuse

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weakentropy/weakentropy/entropy"
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/exact"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
	"github.com/weakentropy/weakentropy/weakloss/reference"
	"github.com/weakentropy/weakentropy/weakloss/score"
	"github.com/weakentropy/weakentropy/weakloss/train"
	"github.com/weakentropy/weakentropy/weakloss/viz"
)

func functions() []any {
	return []any{
		expr.Const, expr.Consts, expr.Dot, expr.Gradient, expr.Jacobian, expr.Param, expr.Params, expr.Pullback, expr.Sum,
		flux.Compile, flux.Names, flux.ToConserved, flux.ToPrimitive, flux.Total, exact.Riemann, exact.Sine, entropy.Check,
		quadrature.AxisName, quadrature.Kronecker, testfn.Pointwise, testfn.Separable,
		weakloss.Bind, weakloss.Constant, weakloss.DefaultWeights, weakloss.Diagnose, weakloss.DiagnoseContext, weakloss.Evaluate, weakloss.Flux, weakloss.Given,
		weakloss.Jump, weakloss.LearnedFlux, weakloss.New, weakloss.Open, weakloss.Partial, weakloss.Periodic, weakloss.Raw,
		weakloss.AxisOrder, weakloss.InitialState, weakloss.ConePredictor, weakloss.DiagnoseAverages,
		weakloss.Spectral, weakloss.Unknown, weakloss.Wall, weakloss.WeakResidual, weakloss.EntropyDissipation, nn.Combine, nn.NewMLP, nn.Pairs,
		train.Constant, train.Cosine, train.Growth, train.Load, train.NewAdam, train.NewModel, train.NewSOAP, train.Run, train.Solve,
		train.WarmHoldDecay, score.Conservation, score.Errors, score.Points, score.ShockIn, reference.Predictor,
		viz.Beside, viz.CSV, viz.Diagrams, viz.Fields, viz.Losses, viz.Points, viz.Profiles, viz.VTK,
	}
}

func nameOf(f any) string { return path.Base(runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name()) }

func TestTheListIsComplete(t *testing.T) {
	var listed, declared []string
	for _, f := range functions() {
		listed = append(listed, nameOf(f))
	}
	top, err := filepath.Glob("../../*/*.go")
	require.NoError(t, err)
	nested, err := filepath.Glob("../../[fw]*/*/*.go")
	require.NoError(t, err)
	for _, name := range append(top, nested...) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		require.NoError(t, err)
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv == nil && f.Name.IsExported() && !strings.HasSuffix(name, "_test.go") {
				declared = append(declared, file.Name.Name+"."+f.Name.Name)
			}
		}
	}
	require.ElementsMatch(t, declared, listed)
}

func TestFunctions(t *testing.T) {
	t.Chdir(t.TempDir())
	var stepCount int
	p := newPool(t, &stepCount)
	for _, f := range functions() {
		stepCount = 0
		p.abuse(t, nameOf(f), reflect.ValueOf(f))
		if name := nameOf(f); name == "train.Run" || name == "train.Solve" {
			require.Positive(t, stepCount, "%s took no step with valid arguments", name)
		}
	}
}

func TestMethods(t *testing.T) {
	t.Chdir(t.TempDir())
	p := newPool(t, new(0))
	for _, receiver := range p.receivers() {
		for i := range receiver.NumMethod() {
			name := receiver.Type().Method(i).Name
			if !takesFormulas(receiver.Method(i).Type()) {
				p.abuse(t, fmt.Sprintf("%v.%s", receiver.Type(), name), receiver.Method(i))
			}
		}
	}
}

// takesFormulas tells the formulas of laws, pairs and sources. They are callbacks, which
// the library calls with a whole state, and whose panics it turns into errors.
func takesFormulas(f reflect.Type) bool {
	return f.NumIn() > 0 && f.In(0) == reflect.TypeFor[[]expr.Expr]()
}

// abuse calls a function with sound arguments, and then with each in turn replaced by
// each other value of its type. It does the same to a function that the first call returns.
func (p pool) abuse(t *testing.T, name string, f reflect.Value) {
	call := func(position, choice int) (results []reflect.Value) {
		arguments := make([]reflect.Value, f.Type().NumIn())
		for i := range arguments {
			if arguments[i] = p.of(f.Type().In(i))[0]; i == position {
				arguments[i] = p.of(f.Type().In(i))[choice]
			}
		}
		defer func() {
			if cause := recover(); cause != nil {
				t.Errorf("%s panics with value %d as argument %d: %v", name, choice, position, cause)
			}
		}()
		if f.Type().IsVariadic() {
			return f.CallSlice(arguments)
		}
		return f.Call(arguments)
	}
	for _, result := range call(0, 0) {
		if result.Kind() == reflect.Func && !result.IsNil() && !takesFormulas(result.Type()) && result.Type() != reflect.TypeFor[weakloss.Option]() {
			p.abuse(t, name+"'s result", result)
		}
	}
	for position := range f.Type().NumIn() {
		for choice := 1; choice < len(p.of(f.Type().In(position))); choice++ {
			call(position, choice)
		}
	}
}
