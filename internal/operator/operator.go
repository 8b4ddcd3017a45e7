// Package operator holds test functions on a sample as plain data: the linear map from
// fields at the points to one residual for each function.
package operator

import "github.com/weakentropy/weakentropy/internal/kernel"

// Matrix is a linear map from fields to residuals, applied to four independent rows at
// once. fields[a][p] is the flux along axis a at point p, and a further last field is
// the source. On a face only the field of its own axis is read. The methods may be
// called concurrently.
type Matrix interface {
	// Apply sets one residual for each test function.
	Apply(residuals []kernel.Lanes, fields [][]kernel.Lanes)
	// Transpose sets the fields to the transpose applied to the residuals, which it
	// may overwrite.
	Transpose(fields [][]kernel.Lanes, residuals []kernel.Lanes)
}

// Operator is a family of test functions on one sample.
type Operator struct {
	Matrix Matrix
	// ChannelCount and PointCount are the dimensions of the fields.
	ChannelCount, PointCount int
	// Weights makes Σ weight·R² a norm of the residual, and EntropyWeights does the same
	// for the entropy term. A test function of zero weight is padding.
	Weights, EntropyWeights []float64
	// Sizes holds the approximate residual of a unit jump, which is positive.
	// Penalties act on R/size.
	Sizes []float64
}

// Len returns the number of test functions.
func (o *Operator) Len() int { return len(o.Weights) }

// Context is what the training schedule passes to the built-in families.
type Context struct {
	// Viscosity, if not nil, holds a viscosity for each cell of a tree, which its hats add to the law.
	Viscosity []float64
	// Buffer is an operator that is no longer in use. Its memory may be reused.
	Buffer Operator
}
