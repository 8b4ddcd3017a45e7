package weakloss

import (
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/objective"
)

// InitialState takes the averages of the conserved variables at the start from a node, such as a mini-batch or
// a model's previous output. It has the shape of one step of the prediction, and the loss is differentiable by it.
// The problem then needs no initial data, only the extreme states in [Problem.Typical], and no Batch: the node gives the
// number of cases. It needs the rule quadrature.CellAverages.
func InitialState(averages *G.Node) Option {
	return func(o *options) { o.start, o.hasStart = averages, true }
}

// AxisOrder names the axes of cell averages from the slowest to the fastest: b for the case, t for the step,
// x, y and z for the cells, and c for the variable. A batch of images with one step is "bcyx". It is needed
// only for an order that [Loss.Apply] does not list, or a shape that fits two.
func AxisOrder(letters string) Option { return func(o *options) { o.axisOrder = letters } }

var errNoCells = errors.New("weakloss: ApplySteps, InitialState and AxisOrder are for cell averages; set Settings.Rule to quadrature.CellAverages")

func (l *Loss) usesCellAverages() bool {
	grid := l.objective.Form.Grid
	return grid != nil && !grid.IsNodal
}

// ApplySteps is [Loss.Apply] for cell averages with one node for each time step, as a rollout gives them.
func (l *Loss) ApplySteps(steps G.Nodes, with ...Option) (*Terms, error) {
	if err := l.checkInitialized(); err != nil {
		return nil, err
	}
	if !l.usesCellAverages() {
		return nil, errNoCells
	}
	if count := l.objective.Form.Grid.CountSteps(); len(steps) != count {
		return nil, fmt.Errorf("weakloss: there are %d nodes, expected one for each of the rule's %d steps; pass the initial state with weakloss.InitialState", len(steps), count)
	}
	return l.applyToCells(slices.Clone(steps), collectOptions(with))
}

func (l *Loss) applyToCells(inputs G.Nodes, o options) (*Terms, error) {
	arrays := objective.Arrays{Order: o.axisOrder}
	for _, node := range inputs {
		if err := graph.Check(node, l.graph, l.dtype); err != nil {
			return nil, fmt.Errorf("weakloss: the prediction: %w", err)
		}
		arrays.Shapes = append(arrays.Shapes, node.Shape())
	}
	if o.hasStart {
		if err := graph.Check(o.start, l.graph, l.dtype); err != nil {
			return nil, fmt.Errorf("weakloss: the initial state: %w", err)
		}
		inputs, arrays.StartShape = append(inputs, o.start), append([]int{}, o.start.Shape()...)
	}
	arrays.TrustsStart = !o.hasStart || o.start.IsVar()
	e, err := l.objective.CompileCells(l.objective.Form, o.prediction, arrays)
	if err != nil {
		return nil, err
	}
	return l.newTerms(e, inputs, o)
}
