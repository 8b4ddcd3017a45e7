package cellgrid

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// axisLetters names the axes of an array: case, level, x, y, z and variable.
const axisLetters = "btxyzc"

// The indices of some of those axes.
const caseAxis, levelAxis, variableAxis = 0, 1, 5

// Extents holds a length or a stride for each of the axes "btxyzc".
type Extents [len(axisLetters)]int

// View locates one level of all cases in one of a prediction's arrays.
type View struct {
	Array, Offset int
	Strides       Extents
}

// Locate returns the index of variable j in the first cell of case c.
func (v View) Locate(c, j int) int {
	return v.Offset + c*v.Strides[caseAxis] + j*v.Strides[variableAxis]
}

// GetStride returns the stride along a space axis, where x is 1.
func (v View) GetStride(axis int) int { return v.Strides[levelAxis+axis] }

// GetExtents returns the lengths of an array that holds some levels of m variables.
func (g *Grid) GetExtents(caseCount, levelCount, m int) Extents {
	extents := Extents{caseCount, levelCount, 1, 1, 1, m}
	copy(extents[levelAxis+1:], g.Counts[1:])
	return extents
}

// ListViews returns the view of each level in an array of a shape. Order lists the axes from the slowest to the
// fastest. If it is empty, the variables may come last, before the cells or before the levels. Axes of length 1 may
// be omitted, and neighbouring axes other than the variables may be merged.
func ListViews(array int, shape []int, extents Extents, order string) ([]View, error) {
	orders := []string{axisLetters, "btcxyz", "bctxyz"}
	if order != "" {
		if err := checkOrder(order, extents); err != nil {
			return nil, err
		}
		orders = []string{order}
	}
	var matches []Extents
	for _, candidate := range orders {
		if strides := computeStrides(candidate, extents); matchShape(shape, candidate, extents) && !slices.Contains(matches, strides) {
			matches = append(matches, strides)
		}
	}
	switch {
	case len(matches) == 0:
		return nil, fmt.Errorf("the shape is %v, expected %s; for another order of the axes pass weakloss.AxisOrder", shape, formatShape(orders[0], extents))
	case len(matches) > 1:
		return nil, fmt.Errorf("the shape %v has the variables on either of two axes; pass weakloss.AxisOrder, such as \"btcx\"", shape)
	}
	views := make([]View, extents[levelAxis])
	for level := range views {
		views[level] = View{array, level * matches[0][levelAxis], matches[0]}
	}
	return views, nil
}

func checkOrder(order string, extents Extents) error {
	isValid := strings.Trim(order, axisLetters) == ""
	for axis, letter := range axisLetters {
		count := strings.Count(order, string(letter))
		isValid = isValid && (count == 1 || count == 0 && extents[axis] == 1)
	}
	if !isValid {
		return errors.New("the axis order must name once each of b (case), t (step), x, y, z and c (variable) that is longer than 1, as in \"btcx\"")
	}
	return nil
}

func getLength(letter byte, extents Extents) int {
	return extents[strings.IndexByte(axisLetters, letter)]
}

// computeStrides returns the row-major strides, with zero for an axis of length 1.
func computeStrides(order string, extents Extents) (strides Extents) {
	stride := 1
	for _, letter := range slices.Backward([]byte(order)) {
		if length := getLength(letter, extents); length > 1 {
			strides[strings.IndexByte(axisLetters, letter)], stride = stride, stride*length
		}
	}
	return strides
}

func matchShape(shape []int, order string, extents Extents) bool {
	letters := slices.DeleteFunc([]byte(order), func(letter byte) bool { return getLength(letter, extents) == 1 })
	for _, length := range shape {
		merged, count := 1, 0
		for ; merged < length && count < len(letters); count++ {
			merged *= getLength(letters[count], extents)
		}
		if merged != length || count > 1 && slices.Contains(letters[:count], 'c') {
			return false
		}
		letters = letters[count:]
	}
	return len(letters) == 0
}

// formatShape returns text such as "(b = 8, x = 64, c = 3)".
func formatShape(order string, extents Extents) string {
	var parts []string
	for _, letter := range []byte(order) {
		if length := getLength(letter, extents); length > 1 || letter == 'x' {
			parts = append(parts, fmt.Sprintf("%c = %d", letter, length))
		}
	}
	return "(" + strings.Join(parts, ", ") + ")"
}
