package weakloss

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/weakentropy/weakentropy/internal/array"
	"github.com/weakentropy/weakentropy/internal/graph"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/internal/sampling"
)

// feed is an input node that the loss writes. That of the points or the inputs is made on first use, because
// the Lisp machine rejects a graph with an unused one.
type feed struct {
	node   *G.Node
	values array.Array
}

func (l *Loss) newFeed(name string, shape ...int) feed {
	values := graph.NewArray(l.dtype, int(graph.Size(shape...)))
	return feed{graph.Data(l.graph, name, values, shape...), values}
}

func (l *Loss) getFeedNode(f *feed, name string, width int) *G.Node {
	if f.node == nil {
		*f = l.newFeed(name, l.Len(), width)
		l.feedCurrentPoints()
	}
	return f.node
}

// listFeeds returns those that exist.
func (l *Loss) listFeeds() []feed {
	feeds := []feed{l.points, l.inputs, l.cones.inputs, l.cones.offsets, l.cones.scales}
	for _, s := range l.sensors {
		feeds = append(feeds, s.feed)
	}
	return slices.DeleteFunc(feeds, func(f feed) bool { return f.node == nil })
}

func (l *Loss) feedCurrentPoints() {
	sample := l.objective.Sampler.Current()
	if l.inputs.node != nil && len(sample.Features) == 0 {
		l.encodeSample(sample)
	}
	l.points.writeRows(sample.GetEvaluationPoints())
	l.inputs.writeRows(sample.Features)
	l.cones.write(sample.GetEvaluationPoints())
}

func (l *Loss) encodeSample(s *sampling.Sample) {
	s.Features = l.encode(s.Features, s.GetEvaluationPoints())
}

// encode returns the inputs at the points, in the memory of buffer. It reads the input map alone.
func (l *Loss) encode(buffer, points []float64) []float64 {
	encoder := opaque.Get(l.inputMap)
	size := len(points) / encoder.Domain.Axes() * encoder.Len()
	buffer = slices.Grow(buffer[:0], size)[:size]
	encoder.Encode(buffer, points)
	return buffer
}

// writeRows writes the rows, and pads with copies of the last. It does nothing if there is no node.
func (f feed) writeRows(rows []float64) {
	if f.node != nil {
		width := f.node.Shape()[1]
		f.values.Write(rows, 0, 1)
		f.values.RepeatRow(len(rows)-width, width)
	}
}

// withNewMemory returns a feed whose rows do not reach the node.
func (f feed) withNewMemory() feed {
	if f.node != nil {
		f.values = graph.NewArray(f.node.Dtype(), f.values.Len())
	}
	return f
}
