package weakloss

import (
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/cone"
	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/guard"
	"github.com/weakentropy/weakentropy/internal/problem"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// The initial data are read on these numbers of cells. Training reads them often, and needs no finer ones than its points.
const trainingCellCount, predictionCellCount = 1 << 11, 1 << 15

// cones holds the nodes of [Loss.Cones] and [Loss.FromCones].
type cones struct {
	shared                  *cone.Map
	tables                  []*cone.Table
	encoding                cone.Encoding
	inputs, offsets, scales feed
}

// Cones returns the node (B·N, k) of the inputs of a local solution operator: means of each case's initial data across the domain of
// dependence of each point. A network on them learns a whole family of problems. Pass its outputs to [Loss.FromCones], and
// predict with [ConePredictor]. The problem must have one space dimension, and list the extreme states of the family in Typical.
func (l *Loss) Cones() (*G.Node, error) {
	if err := l.checkInitialized(); err != nil {
		return nil, err
	}
	if l.cones.shared != nil {
		return l.cones.inputs.node, nil
	}
	spec := l.objective.Spec
	shared, err := cone.NewMap(spec)
	if err != nil {
		return nil, err
	}
	rowCount := len(spec.Cases) * l.Len()
	if limit := graph.MaxElements / 4 / shared.Len(); rowCount > limit || len(spec.Cases)*trainingCellCount > limit {
		return nil, fmt.Errorf("weakloss: the cones of %d cases of %d points are over the limit of %d rows; use a smaller batch", len(spec.Cases), l.Len(), limit)
	}
	c := cones{shared: shared}
	if c.tables, err = c.readTables(spec); err != nil {
		return nil, err
	}
	c.encoding, c.inputs = shared.NewEncoding(rowCount), l.newFeed("cones", rowCount, shared.Len())
	l.cones = c
	l.cones.write(l.Coordinates())
	return c.inputs.node, nil
}

// FromCones returns the conserved variables for the outputs (B·N, m) of a model on [Loss.Cones]. Those are of order one, as they are
// measured against the range of the data in each cone. The state is admissible. If it depends on parameters, [Bind] one value to each.
func (l *Loss) FromCones(outputs *G.Node, with ...Option) (*G.Node, error) {
	inputs, err := l.Cones()
	if err != nil {
		return nil, err
	}
	if err := graph.Check(outputs, l.graph, l.dtype); err != nil {
		return nil, fmt.Errorf("weakloss: the outputs: %w", err)
	}
	c, spec := &l.cones, l.objective.Spec
	if expected := []int{inputs.Shape()[0], spec.VariableCount()}; !slices.Equal(outputs.Shape(), expected) {
		return nil, fmt.Errorf("weakloss: the outputs have the shape %v, expected %v", outputs.Shape(), expected)
	}
	if c.offsets.node == nil {
		c.offsets, c.scales = l.newFeed("cone offsets", outputs.Shape()...), l.newFeed("cone scales", outputs.Shape()...)
		c.write(l.Coordinates())
	}
	z, err := G.HadamardProd(c.scales.node, outputs)
	if err == nil {
		z, err = G.Add(z, c.offsets.node)
	}
	if err != nil {
		return nil, err
	}
	return l.mapRows(z, func(z []expr.Expr) []expr.Expr { return flux.ToConserved(spec.Law.Law, c.shared.ComputePrimitive(z)) }, collectOptions(with).bindings)
}

// readTables returns none if there are no cones.
func (c *cones) readTables(spec *problem.Spec) (tables []*cone.Table, err error) {
	if c.shared != nil && spec.UnknownInitial {
		return nil, errors.New("weakloss: cones need initial data; set Problem.Initial or Problem.Batch")
	}
	for i := 0; c.shared != nil && err == nil && i < len(spec.Cases); i++ {
		var table *cone.Table
		table, err = c.shared.NewTable(spec, i, trainingCellCount)
		tables = append(tables, table)
	}
	return tables, err
}

// write sets the nodes that exist for the first points of each case. Padding keeps its rows.
func (c *cones) write(points []float64) {
	for i, table := range c.tables {
		table.Encode(c.encoding, i*c.inputs.node.Shape()[0]/len(c.tables), points)
	}
	c.inputs.writeRows(c.encoding.Inputs)
	c.offsets.writeRows(c.encoding.Offsets)
	c.scales.writeRows(c.encoding.Scales)
}

// withNewMemory returns cones whose rows do not reach the nodes.
func (c cones) withNewMemory() cones {
	c.inputs, c.offsets, c.scales = c.inputs.withNewMemory(), c.offsets.withNewMemory(), c.scales.withNewMemory()
	return c
}

// ConePredictor returns the solution of a single problem by a model that was trained on [Loss.Cones], with no graph. The model takes
// rows of inputs to rows of outputs, as nn.Weights.Predict does. The law, the typical states and the kinds of boundary must
// be those of the training. With periodic boundaries and no sources, the domain may be any.
func ConePredictor(p Problem, model func(inputs []float64) ([]float64, error)) (Predictor, error) {
	spec, err := p.validate()
	if err != nil {
		return nil, err
	}
	if spec.IsBatch || spec.UnknownInitial || model == nil {
		return nil, errors.New("weakloss: the model is nil, or the problem is a batch or has no initial data; pass a model and one case")
	}
	shared, err := cone.NewMap(spec)
	if err != nil {
		return nil, err
	}
	table, err := shared.NewTable(spec, 0, predictionCellCount)
	if err != nil {
		return nil, err
	}
	z := tape.Vars(spec.VariableCount())
	decode, err := tape.Compile(z, shared.ComputePrimitive(z))
	return func(points []float64) (states []float64, err error) {
		defer guard.Recover(&err, "weakloss: the model")
		if err := spec.Domain.Check(points); err != nil {
			return nil, err
		}
		for chunk := range slices.Chunk(points, 1<<14) {
			e := shared.NewEncoding(len(chunk) / 2)
			table.Encode(e, 0, chunk)
			outputs, err := model(e.Inputs)
			if err != nil {
				return nil, err
			} else if len(outputs) != len(e.Offsets) || !guard.Finite(outputs...) {
				return nil, fmt.Errorf("weakloss: the model returned %d values for %d points; return %d finite ones for each", len(outputs), len(chunk)/2, len(z))
			}
			for i, output := range outputs {
				e.Offsets[i] += e.Scales[i] * output
			}
			decode.Machine().RunRows(len(z), array.Wrap(e.Scales), []array.Array{array.Wrap(e.Offsets)}, nil)
			states = append(states, e.Scales...)
		}
		return states, nil
	}, err
}
