package objective

import (
	"cmp"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/lax"
	"github.com/weakentropy/weakentropy/internal/mesh"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/sampling"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// casesPerSample is the number of cases that give feedback. Those of a larger batch take turns.
const casesPerSample = 8

// listFeedbackCases returns the cases that give feedback on the current sample.
func (e *Evaluation) listFeedbackCases() []int {
	caseCount, index := len(e.Objective.Spec.Cases), e.Objective.Sampler.Current().Key.Index
	cases := make([]int, min(caseCount, casesPerSample))
	for i := range cases {
		cases[i] = (i + index*casesPerSample) % caseCount
	}
	return cases
}

// computeIndicator returns the indicator of fields on a sample.
func (o *Objective) computeIndicator(sample *sampling.Sample, fields [][]float64, dataOscillation []float32) mesh.Indicator {
	return opaque.Get(&sample.Quadrature).ComputeIndicator(o.Scales.CompressGrowth(fields), dataOscillation)
}

// readMeanSquares returns |R|² of each test function in the last forward pass, as a mean over some cases.
func (e *Evaluation) readMeanSquares(cases []int) ([]float64, error) {
	testCount := e.Objective.Sampler.Current().Input.Operators[0].Len()
	residuals, meanSquares := make([]float64, testCount), make([]float64, testCount)
	for _, c := range cases {
		for row := range e.Plan.ColumnCount {
			if err := e.Evaluator.Executor.ReadResiduals(residuals, c, row); err != nil {
				return nil, err
			}
			floats.AddScaled(meanSquares, 1/float64(len(cases)), floats.MulTo(residuals, residuals, residuals))
		}
	}
	return meanSquares, nil
}

// CaptureFeedback copies the fields and the residuals of the last forward pass. The function that it returns
// computes their feedback once, on any goroutine, while the sample is current.
func (e *Evaluation) CaptureFeedback() (func() sampling.Feedback, error) {
	sample, cases := e.Objective.Sampler.Current(), e.listFeedbackCases()
	topology, index, dataOscillation := opaque.Get(&sample.Quadrature), sample.Key.Index, sample.DataOscillation
	if topology.LeafCount == 0 {
		return func() sampling.Feedback { return sampling.Feedback{} }, nil
	}
	fields, err := e.readFields(cases...)
	if err != nil {
		return nil, err
	}
	meanSquares, err := e.readMeanSquares(cases)
	if err != nil {
		return nil, err
	}
	var law *tape.Machine
	if e.Objective.Sampler.UsesViscosity() && !e.Prediction.HasFlux {
		if law, err = e.bindWaves(0); err != nil {
			return nil, err
		}
	}
	return sync.OnceValue(func() sampling.Feedback {
		feedback := sampling.Feedback{Indicator: e.Objective.computeIndicator(sample, fields, dataOscillation), PointCount: sample.Quadrature.Len()}
		if e.Objective.Sampler.IsAdaptive() {
			feedback.Noise, feedback.Residual = averageResiduals(sample, meanSquares)
		}
		if law != nil {
			const candidateCount = 64
			solution := lax.Solution{Topology: topology, Columns: fields, Oscillation: feedback.Indicator.Oscillation, Law: law}
			feedback.Shocks = solution.Find(candidateCount, math.Mod(float64(index)*math.Phi, 1))
		}
		return feedback
	}), nil
}

// readFields returns a column for each weak row of each of the cases, on the leaves and the first face.
func (e *Evaluation) readFields(cases ...int) ([][]float64, error) {
	rowCount, topology := e.Plan.ColumnCount, opaque.Get(&e.Objective.Sampler.Current().Quadrature)
	columns := tape.Columns(len(cases)*rowCount, topology.InitialEnd)
	for i, column := range columns {
		if err := e.Evaluator.Executor.ReadField(column, cases[i/rowCount], 0, i%rowCount); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// MeasureLaxViolation returns the fraction of the jumps of case c that violate Lax's condition, in the last
// forward pass on a tree.
func (e *Evaluation) MeasureLaxViolation(c int) (float64, error) {
	const candidateCount = 1024
	fields, err := e.readFields(c)
	if err != nil {
		return 0, err
	}
	law, err := e.bindWaves(c)
	if err != nil {
		return 0, err
	}
	topology := opaque.Get(&e.Objective.Sampler.Current().Quadrature)
	solution := lax.Solution{Topology: topology, Columns: fields, Oscillation: topology.ComputeIndicator(fields, nil).Oscillation, Law: law}
	return float64(len(solution.Find(candidateCount, 0.5))) / candidateCount, nil
}

// bindWaves returns a new machine of [weakform.Form.CompileWaves], with the parameters of case c.
func (e *Evaluation) bindWaves(c int) (_ *tape.Machine, err error) {
	if e.waves == nil {
		if e.waves, err = e.Objective.Form.CompileWaves(); err != nil {
			return nil, err
		}
	}
	machine := e.waves.Machine()
	e.Evaluator.State.Bind(machine, c)
	return machine, nil
}

// averageResiduals returns the mean of |R|/size over the domain for the finest hats, and for those that are coarser
// than the base grid. The sizes are those without [sampling.Key.SizeFactor].
func averageResiduals(sample *sampling.Sample, squares []float64) (finest, coarse float64) {
	m, sizes := &opaque.Get(&sample.Quadrature).Mesh, sample.Input.Operators[0].Sizes
	sizeFactor, rootCount, coarseCount := cmp.Or(sample.Key.SizeFactor, 1), 1.0, 0.0
	for _, count := range m.Layout.Roots[:len(m.Box)] {
		rootCount *= float64(count)
	}
	for i, vertex := range m.Vertices {
		switch residual := sizeFactor * math.Sqrt(squares[i]) / sizes[i]; {
		case vertex.Missing > 0:
		case vertex.Finest:
			finest += math.Ldexp(residual, -int(vertex.Level)*len(m.Box))
		case int32(vertex.Level) < m.Layout.Base:
			coarse, coarseCount = coarse+residual, coarseCount+1
		}
	}
	return finest / rootCount, coarse / coarseCount
}

// TransferMultipliers moves the multipliers from the previous sample to the current one. Σ λ·φ is a test
// function, and keeps its values.
func (e *Evaluation) TransferMultipliers(previous *sampling.Sample) {
	const keptLevelCount = 3 // Finer hats lie on shocks, where the residual is noise.
	sampler := e.Objective.Sampler
	if !sampler.IsAdaptive() || e.Evaluator.State.Input != previous.Input {
		return
	}
	src, m := e.Evaluator.GetMultipliers(previous.Input), &opaque.Get(&sampler.Current().Quadrature).Mesh
	m.Transfer(e.Evaluator.GetMultipliers(sampler.Current().Input), &opaque.Get(&previous.Quadrature).Mesh, src, m.Layout.Base+keptLevelCount)
}
