package diagnostics

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/engine"
	"github.com/weakentropy/weakentropy/internal/objective"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/sampling"
	"github.com/weakentropy/weakentropy/internal/tape"
	"github.com/weakentropy/weakentropy/internal/weakform"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/testfn"
)

// figures holds the Residual, Conservation and EntropyViolation of a weakloss.Report.
type figures [3]float64

const (
	residualFigure = iota
	conservationFigure
	entropyFigure
)

// residuals is what the weak form tells about a solution.
type residuals struct {
	// fine is on all validation points, and coarse on coarseFraction of them.
	fine, coarse  figures
	misfit        float64
	dims          int
	crossingCount float64
}

const coarseFraction = 0.25

const expansionShock = "entropy is produced or Lax's condition is violated, so a jump may stand where a fan belongs"

// isExcessive reports whether a figure is above its limit after subtracting the noise of the quadrature.
// The noise at a shock is proportional to the cell width, and a true residual does not depend on
// that, so two samples tell them apart.
func (r residuals) isExcessive(figure int) bool {
	limits, widthRatio := figures{0.001, 0.002, 0.005}, math.Pow(coarseFraction, -1/float64(r.dims))
	noise := max(0, r.coarse[figure]-r.fine[figure]) / (widthRatio - 1)
	return r.fine[figure]-noise > limits[figure]
}

// judge returns the cause and the remedy of a figure above its limit, or "".
func (r residuals) judge() string {
	for figure, failure := range [...]string{
		residualFigure:     "the law is not met; train for more steps, or check that the observations fit the law",
		conservationFigure: "a conserved variable is gained or lost; train for more steps or with more points",
		entropyFigure:      expansionShock + "; train for more steps, and keep the viscosity on",
	} {
		if r.isExcessive(figure) {
			return failure
		}
	}
	return ""
}

// validationTree is a tree of the given points, or of as many more as a long time span needs.
type validationTree struct{ pointCount int }

func (v validationTree) fit(d quadrature.Domain) quadrature.Tree {
	const pointsPerRoot, maxPoints = 1 << 8, 1 << 20
	shortest := math.Inf(1)
	for axis := range d.Box {
		shortest = min(shortest, d.Length(axis))
	}
	rootCount := d.Volume() / math.Pow(shortest, float64(d.Axes()))
	return quadrature.Tree{Points: max(v.pointCount, int(min(maxPoints, rootCount*pointsPerRoot*math.Pow(3, float64(d.Axes()-2)))))}
}

func (v validationTree) Capacity(d quadrature.Domain) (int, error) { return v.fit(d).Capacity(d) }

func (v validationTree) Draw(dst *quadrature.Sample, r quadrature.Request) error {
	return v.fit(r.Domain).Draw(dst, r)
}

func (c *Checker) measureResiduals(ctx context.Context, predict objective.Predictor, params map[string][]float64) (r residuals, err error) {
	r.dims = c.Spec.Dims()
	o, _, err := objective.New(c.Spec, objective.Settings{
		Form:     weakform.Settings{Entropies: c.Entropies, DataPenalty: expr.Expr.Sqrt},
		Sampling: sampling.Settings{Rule: validationTree{c.PointCount}, Tests: testfn.Hats{}, Seed: math.MaxUint64},
	})
	if err != nil {
		return r, err
	}
	r.crossingCount = o.Sampler.Domain.Length(0)
	e, err := o.EvaluateFunction(ctx, predict, params)
	if err != nil {
		return r, err
	}
	r.misfit = e.Evaluator.Values[engine.Data]
	if r.fine, err = measureWorstCase(e); err != nil {
		return r, err
	}
	if err := e.Refine(ctx, predict, coarseFraction); err != nil {
		return r, err
	}
	r.coarse, err = measureWorstCase(e)
	return r, cmp.Or(err, ctx.Err())
}

func measureWorstCase(e *objective.Evaluation) (worst figures, err error) {
	residuals := tape.Columns(e.Plan.RowCount, e.Evaluator.State.Input.Operators[0].Len())
	for c := range e.Objective.Spec.Cases {
		for row, column := range residuals {
			if err := e.Evaluator.Executor.ReadResiduals(column, c, row); err != nil {
				return worst, err
			}
		}
		measured := measureCase(e, residuals)
		if !e.Objective.Form.HasEntropy() {
			if measured[entropyFigure], err = e.MeasureLaxViolation(c); err != nil {
				return worst, err
			}
		}
		for i, figure := range measured {
			worst[i] = max(worst[i], figure)
		}
	}
	return worst, nil
}

// measureCase uses the hats of the first levels only. Finer ones would judge the inside of
// a shock, where any profile is acceptable.
func measureCase(e *objective.Evaluation, residuals [][]float64) (f figures) {
	const entropyTolerance = 3e-4 // Of the size of a test function.
	sample, domain := e.Objective.Sampler.Current(), e.Objective.Sampler.Domain
	op, lastLevel := sample.Input.Operators[0], uint8(6-domain.Axes())
	// The hats of the first level sum to one, so their residuals sum to the conservation defect.
	defects := make([]float64, e.Plan.ColumnCount)
	var testCount, violationCount float64
	for i, vertex := range opaque.Get(&sample.Quadrature).Mesh.Vertices {
		if vertex.Level > lastLevel || vertex.Finest || op.Weights[i] == 0 {
			continue
		}
		var square, production float64
		for row, column := range residuals {
			value := column[i]
			if row >= len(defects) {
				production = max(production, value)
			} else if square += value * value; vertex.Level == 0 {
				defects[row] += value
			}
		}
		f[residualFigure] += math.Sqrt(square) / op.Sizes[i]
		if testCount++; production > entropyTolerance*op.Sizes[i]+math.Sqrt(square) {
			violationCount++
		}
	}
	f[residualFigure], f[entropyFigure] = f[residualFigure]/max(1, testCount), violationCount/max(1, testCount)
	f[conservationFigure] = floats.Norm(defects, math.Inf(1)) * domain.Length(0) / domain.Volume()
	return f
}
