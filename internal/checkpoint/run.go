package checkpoint

import "encoding/gob"

// Run is the state of a training run.
type Run struct {
	Weights     [][]float64
	SolverSteps int
	SolverState [][]float64
	Sampler     Sampler
	History     []Values
	// Search is where the automatic effort stands. It is zero in a call of Run.
	Search Search
}

// Search is what the automatic effort has done before the current run.
type Search struct {
	// Problem is the fingerprint of the whole problem, of which the sampler's may be a time window.
	Problem []Digest
	// Method is that of the current run, and Windows holds the time windows that it has finished.
	Method  int
	Windows []Model
	// Best is the most accurate model of an earlier method, or nil.
	Best *Model
	// History holds the terms of all earlier runs.
	History []Values
}

// Digest is a part of a problem.Fingerprint.
type Digest = struct {
	Name             string
	Projection, Norm float64
}

// Values holds the terms of one step.
type Values struct{ Weak, Entropy, Initial, Boundary, Data, Total float64 }

// Sampler is the changing part of a loss.
type Sampler struct {
	// Problem is the fingerprint of the problem. Version 2 has none.
	Problem []Digest
	// The next fields are those of a sampling.Key, which determines the current points.
	SampleIndex                                         int
	SampleFraction, Horizon, SizeFactor, MultiplierRate float64
	Indicator                                           Indicator
	Shocks                                              []Shock
	// StepCount counts the steps on those points. NextFraction and RunLength are for the next sample.
	StepCount, RunLength int
	NextFraction         float64
	// Coefficients holds the coefficients of the boundary fluxes for each prediction, by
	// case, face and point. If it is empty, they are recomputed.
	Coefficients [][]float64
	// Multipliers holds those of each prediction, by case, row and test function. If it is empty, they are zero.
	Multipliers [][]float64
	// The rest is that of the model's inputs. In version 2 the cone has no velocity and twice the
	// largest wave speed, for which ConeSpeed is zero.
	FrameVelocity, ConeVelocity [4]float64
	ConeSpeed                   float64
}

// Indicator is the refinement indicator of an adaptive rule.
type Indicator struct {
	Layout      Layout
	Duration    float64
	Child       []int32
	Oscillation []float32
}

// Shock is a lax.Shock.
type Shock struct {
	Point, Velocity  [4]float64
	Violation, Decay float64
}

// Layout positions the grid lines of a mesh.
type Layout struct {
	Roots [4]int32
	Base  int32
	Shift [4]float64
}

// decodeRunVersion2 migrates a checkpoint of version 2. That stored the coefficients of the
// boundary fluxes in blocks of 512 points. They follow from the weights, so they are recomputed.
func decodeRunVersion2(decoder *gob.Decoder) (Run, error) {
	var old struct {
		Weights     [][]float64
		SolverSteps int
		SolverState [][]float64
		Sampler     struct {
			Draw, Calls      int
			DrawShare, Share float64
			Guide            Indicator
			Drift            [4]float64
		}
		History []Values
	}
	err := decoder.Decode(&old)
	s := old.Sampler
	return Run{
		Weights: old.Weights, SolverSteps: old.SolverSteps, SolverState: old.SolverState, History: old.History,
		Sampler: Sampler{SampleIndex: s.Draw, SampleFraction: s.DrawShare, Indicator: s.Guide, StepCount: s.Calls, NextFraction: s.Share, FrameVelocity: s.Drift},
	}, err
}
