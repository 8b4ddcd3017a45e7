package scaling

import "math"

// GetAmplitude returns the magnitude of the solution after a fraction of the time span, relative to the ranges.
func (s *Scales) GetAmplitude(fraction float64) float64 {
	if s.Growth == nil {
		return 1
	}
	return s.Growth[int(min(1, fraction)*float64(len(s.Growth)-1))]
}

// CompressGrowth returns columns of scaled values on a scale that is logarithmic above the amplitude of the data,
// so that their differences show relative changes. Without [Scales.Growth] it returns the columns themselves.
func (s *Scales) CompressGrowth(columns [][]float64) [][]float64 {
	if s.Growth == nil {
		return columns
	}
	const logarithmUnit = 4
	compressed := make([][]float64, len(columns))
	for j, column := range columns {
		compressed[j] = make([]float64, len(column))
		for i, value := range column {
			compressed[j][i] = math.Asinh((value+s.Mean[0]/s.Range[0])/s.Growth[0]) / logarithmUnit
		}
	}
	return compressed
}
