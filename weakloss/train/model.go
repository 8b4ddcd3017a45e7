package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/weakentropy/weakentropy/internal/finitevolume/grid"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
)

// Method says how a [Model] was obtained.
type Method int

// The methods, in the order in which [Auto] tries them. No finite-volume value enters any but the last.
const (
	// OneNetwork is one network, trained once.
	OneNetwork Method = iota
	// MorePoints is one network, trained anew at the full effort.
	MorePoints
	// TimeWindows is one network for each of several time windows. Each starts from the end of the one before.
	TimeWindows
	// FiniteVolumeBase is a table of a finite-volume solution. Nothing in it is learned.
	FiniteVolumeBase
)

func (m Method) String() string {
	names := [...]string{"one network", "more points", "time windows", "finite-volume base solution"}
	if m < 0 || int(m) >= len(names) {
		return fmt.Sprintf("Method(%d)", int(m))
	}
	return names[m]
}

// Model is a solution as plain data. It needs no graph and no law.
type Model struct {
	Method Method
	// Input, Network and Output are the parts of a single network. For [TimeWindows] and
	// [FiniteVolumeBase] they are empty, except for Output.Variables.
	Input   weakloss.InputMap
	Network nn.Weights
	Output  weakloss.OutputMap
	// Params holds the learned parameters of the law, by name.
	Params map[string]float64

	windows []*Model
	base    *grid.Table[float32]
}

// NewModel returns a copy of a network that takes [weakloss.Loss.Inputs] and was trained with the
// option [weakloss.Raw]. It returns an error if the copy does not predict what the loss was applied to.
func NewModel(loss *weakloss.Loss, network *nn.MLP) (*Model, error) {
	if loss.Len() == 0 {
		return nil, errors.New("train: the loss is nil or empty; pass the one that the network was trained on")
	}
	m, err := copyModel(loss, network)
	if err != nil {
		return nil, err
	}
	const pointCount = 64
	points, box, sequence := []float64{}, m.getDomain(), quadrature.Kronecker(len(m.getDomain()))
	for i := range pointCount * len(box) {
		points = append(points, box.At(i%len(box), sequence(i/len(box), i%len(box))))
	}
	actual, err := m.Predict(points)
	if err != nil {
		return nil, err
	}
	for _, predict := range *opaque.Get(loss) {
		if expected, predictErr := predict(points); predictErr == nil && m.isClose(expected, actual) {
			return m, nil
		}
		err = errors.New("train: the loss was not applied to this network as Apply(network.Forward(loss.Inputs()), weakloss.Raw()), " +
			"so a Model would predict other values; apply it so, or use Terms.Predictor")
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

func copyModel(loss *weakloss.Loss, network *nn.MLP) (*Model, error) {
	weights, err := network.Weights()
	if err != nil {
		return nil, err
	}
	m := &Model{Input: *loss.InputMap(), Network: weights, Output: loss.OutputMap()}
	return m, m.validate()
}

// isClose reports whether the states of a graph and those of the model differ by rounding alone.
func (m *Model) isClose(expected, actual []float64) bool {
	for i, value := range actual {
		j := i % len(m.Output.Variables)
		variable, tolerance := m.Output.Variables[j], 1e-3*m.Output.Width[j]
		if variable.Positive {
			tolerance *= value
		}
		isDry := variable.Vector && m.Output.Dry > 0 && value == 0
		if !isDry && !(math.Abs(expected[i]-value) <= tolerance+1e-5*math.Abs(value)) {
			return false
		}
	}
	return true
}

func (m *Model) validate() error {
	if m == nil {
		return errors.New("train: the model is nil; check the error of Solve, NewModel or Load")
	}
	switch m.Method {
	case OneNetwork, MorePoints:
		return m.validateNetwork()
	case TimeWindows:
		return m.validateWindows()
	case FiniteVolumeBase:
		if m.base != nil {
			return m.base.Validate()
		}
	}
	return fmt.Errorf("train: the model does not hold a solution of the method %q; take it from Solve or Load", m.Method)
}

func (m *Model) getDomain() quadrature.Box { return opaque.Get(&m.Input).Domain.Box }

func (m *Model) validateNetwork() error {
	if err := cmp.Or(m.Network.Validate(), opaque.Get(&m.Input).Validate()); err != nil {
		return err
	}
	if sizes := m.Network.Sizes; sizes[0] != m.Input.Len() || sizes[len(sizes)-1] != len(m.Output.Variables) {
		return fmt.Errorf("train: the network has the sizes %v; give it %d inputs, from Loss.Inputs, and %d outputs",
			sizes, m.Input.Len(), len(m.Output.Variables))
	}
	return nil
}

// Predict returns the primitive variables at any number of points in the domain. It
// is a [weakloss.Predictor], and is safe for concurrent use.
func (m *Model) Predict(points []float64) ([]float64, error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	switch m.Method {
	case TimeWindows:
		return m.predictWindows(points)
	case FiniteVolumeBase:
		return m.predictBase(points)
	}
	return m.predictNetwork(points)
}

func (m *Model) predictBase(points []float64) ([]float64, error) {
	if err := m.base.Box.Check(points); err != nil {
		return nil, err
	}
	states := m.base.Predict(points)
	if !guard.Finite(states...) {
		return nil, errors.New("train: the table of the model holds a value that is NaN or infinite; use another copy")
	}
	return states, nil
}

func (m *Model) predictNetwork(points []float64) ([]float64, error) {
	const chunk = 1 << 15 // Points at a time, which bounds the memory in use.
	n := len(m.getDomain())
	states := make([]float64, 0, len(points)/n*len(m.Output.Variables))
	for values := range slices.Chunk(points, chunk*n) {
		for _, stage := range []weakloss.Predictor{m.Input.Encode, m.Network.Predict, m.Output.Decode} {
			var err error
			if values, err = stage(values); err != nil {
				return nil, err
			}
		}
		states = append(states, values...)
	}
	return states, nil
}
