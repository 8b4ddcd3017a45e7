package checkpoint

// Model is a solution: one network, Windows or Base. Version 2 has the first four fields.
type Model struct {
	Input   InputMap
	Network Network
	Output  OutputMap
	Params  map[string]float64

	// Method is a train.Method.
	Method  int
	Windows []Model
	Base    *Table
}

// Table is a grid.Table.
type Table struct {
	Box   [][2]float64
	Cells []int
	Times []float64
	// Frames holds little-endian float32 values.
	Frames                [][]byte
	Offsets, Lower, Upper []float64
}

// Domain is a box with its periodic axes.
type Domain struct {
	Box      [][2]float64
	Periodic [4]bool
}

// InputMap is a features.Encoder.
type InputMap struct {
	Domain Domain
	// Drift is the frame velocity, and Speed the cone speed.
	Drift         [4]float64
	Period, Speed float64
	// ConeVelocity is zero in version 2.
	ConeVelocity [4]float64
	// Cells is the side length of the grid of the summed-area tables in Sums.
	Cells int
	Sums  [][]float64
	// JumpFraction is zero in version 2.
	JumpFraction float64
}

// Network is an nn.Weights.
type Network struct {
	Sizes             []int
	Layers            [][]float64
	Shortcuts, Single bool
}

// OutputMap is a weakloss.OutputMap.
type OutputMap struct {
	Variables     []Variable
	Center, Width []float64
	Dry           float64
	// Bounds is empty in version 2.
	Bounds []float64
}

// Variable is a flux.Variable.
type Variable struct {
	Name             string
	Positive, Vector bool
}
