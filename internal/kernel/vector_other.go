//go:build !amd64

package kernel

func mulAddVector[T Float](_, _, _, _ *Matrix[T]) bool     { return false }
func tanhVector[T Float]([]T) int                          { return 0 }
func tanhGradientVector[T Float](_, _, _ []T, _ int) int   { return 0 }
func whole[T Float](int) int                               { return 0 }
func runVector([]Instruction, [][]float64, int) int        { return 0 }
func scatterVector(_, _ []Lanes, _ []Entry, _ bool) bool   { return false }
func shuffleVector(_ []Lanes, _ *[4][]float64, _ bool) int { return 0 }

func (*Cells) runVector(_ []Lanes, _ [][]Lanes, _, _ int, _ bool) bool { return false }
