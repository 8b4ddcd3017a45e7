package train

import (
	"encoding/binary"
	"fmt"

	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/internal/checkpoint"
	"github.com/weakentropy/weakentropy/internal/features"
	"github.com/weakentropy/weakentropy/internal/finitevolume/grid"
	"github.com/weakentropy/weakentropy/internal/opaque"
	"github.com/weakentropy/weakentropy/quadrature"
	"github.com/weakentropy/weakentropy/weakloss"
	"github.com/weakentropy/weakentropy/weakloss/nn"
)

// Save writes the model to a file, atomically.
func (m *Model) Save(path string) error {
	if err := m.validate(); err != nil {
		return err
	}
	return checkpoint.Write(path, m.encode())
}

// Load reads a model that [Model.Save] wrote.
func Load(path string) (*Model, error) {
	stored, err := checkpoint.Read[checkpoint.Model](path)
	if err != nil {
		return nil, err
	}
	m := decodeModel(stored)
	if err := m.validate(); err != nil {
		return nil, fmt.Errorf("train: reading %s: %w", path, err)
	}
	return m, nil
}

func (m *Model) encode() checkpoint.Model {
	e := opaque.Get(&m.Input)
	stored := checkpoint.Model{
		Input: checkpoint.InputMap{
			Domain: checkpoint.Domain{Box: e.Domain.Box, Periodic: e.Domain.Periodic},
			Drift:  e.FrameVelocity, Period: e.Period, Speed: e.ConeSpeed, ConeVelocity: e.ConeVelocity, Cells: e.SideLength,
			Sums: e.SummedAreas, JumpFraction: e.JumpFraction,
		},
		Network: checkpoint.Network(m.Network),
		Output:  checkpoint.OutputMap{Center: m.Output.Center, Width: m.Output.Width, Dry: m.Output.Dry, Bounds: m.Output.Bounds},
		Params:  m.Params, Method: int(m.Method), Windows: encodeModels(m.windows),
	}
	if t := m.base; t != nil {
		stored.Base = &checkpoint.Table{Box: t.Box, Cells: t.Cells, Times: t.Times, Offsets: t.Offsets, Lower: t.Lower, Upper: t.Upper}
		for _, frame := range t.Frames {
			data, _ := binary.Append(nil, binary.LittleEndian, frame) // It fails only for a type of no fixed size.
			stored.Base.Frames = append(stored.Base.Frames, data)
		}
	}
	for _, v := range m.Output.Variables {
		stored.Output.Variables = append(stored.Output.Variables, checkpoint.Variable(v))
	}
	return stored
}

func decodeModel(stored checkpoint.Model) *Model {
	in, out := stored.Input, stored.Output
	m := &Model{Network: nn.Weights(stored.Network), Output: weakloss.OutputMap{Center: out.Center, Width: out.Width, Dry: out.Dry, Bounds: out.Bounds}}
	m.Params = stored.Params
	m.Method, m.windows = Method(stored.Method), decodeModels(stored.Windows)
	if t := stored.Base; t != nil {
		m.base = &grid.Table[float32]{Box: t.Box, Cells: t.Cells, Times: t.Times, Offsets: t.Offsets, Lower: t.Lower, Upper: t.Upper}
		for _, data := range t.Frames {
			frame := make([]float32, len(data)/4)
			_, _ = binary.Decode(data, binary.LittleEndian, frame) // It fails only for too few bytes.
			m.base.Frames = append(m.base.Frames, frame)
		}
	}
	*opaque.Get(&m.Input) = features.Encoder{
		Domain:        quadrature.Domain{Box: in.Domain.Box, Periodic: in.Domain.Periodic},
		FrameVelocity: in.Drift, Period: in.Period, ConeSpeed: in.Speed, ConeVelocity: in.ConeVelocity, SideLength: in.Cells,
		SummedAreas: in.Sums, JumpFraction: in.JumpFraction,
	}
	for _, v := range out.Variables {
		m.Output.Variables = append(m.Output.Variables, flux.Variable(v))
	}
	return m
}

func encodeModels(models []*Model) (stored []checkpoint.Model) {
	for _, m := range models {
		stored = append(stored, m.encode())
	}
	return stored
}

func decodeModels(stored []checkpoint.Model) (models []*Model) {
	for _, m := range stored {
		models = append(models, decodeModel(m))
	}
	return models
}
