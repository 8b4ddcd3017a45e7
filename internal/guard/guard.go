// Package guard turns bad input into errors.
package guard

import (
	"errors"
	"fmt"
	"math"
)

// ErrNotFinite is wrapped by the error of a prediction or a loss that is NaN or infinite.
var ErrNotFinite = errors.New("not finite")

// Recover turns a panic into an error when it is deferred. The culprit names the
// user's code that the deferring function calls.
func Recover(err *error, culprit string) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%s panicked: %v; check the indices that it uses and the pointers that it follows", culprit, cause)
	}
}

// Call runs f, which calls the culprit, and returns a panic as an error.
func Call(culprit string, f func() error) (err error) {
	defer Recover(&err, culprit)
	return f()
}

// Finite reports whether none of the values is NaN or infinite.
func Finite[T float32 | float64](values ...T) bool {
	for _, v := range values {
		if !(math.Abs(float64(v)) <= math.MaxFloat64) {
			return false
		}
	}
	return true
}

// Positive reports whether v is finite and above zero.
func Positive(v float64) bool { return v > 0 && v <= math.MaxFloat64 }
