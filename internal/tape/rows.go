package tape

import (
	"gonum.org/v1/gonum/floats"

	"github.com/weakentropy/weakentropy/internal/array"
)

// RunRows runs the machine on arrays with rows of the given width. Its first outputs
// make the rows of the result, unless that is empty, and the rest are added to sums.
func (m *Machine) RunRows(width int, result array.Array, arguments []array.Array, sums []float64) {
	const chunkSize = 4 * block
	inputs, outputs := Columns(width*len(arguments), chunkSize), Columns(width+len(sums), chunkSize)
	for lo, rowCount := 0, arguments[0].Len()/width; lo < rowCount; lo += chunkSize {
		n := min(chunkSize, rowCount-lo)
		for j, column := range inputs {
			arguments[j/width].Read(column[:n], lo*width+j%width, width)
		}
		m.Run(n, outputs, inputs)
		for j, column := range outputs {
			if j >= width {
				sums[j-width] += floats.Sum(column[:n])
			} else if result.Len() > 0 {
				result.Write(column[:n], lo*width+j, width)
			}
		}
	}
}
