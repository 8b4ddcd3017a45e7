package weakform

import (
	"github.com/weakentropy/weakentropy/flux"
	"github.com/weakentropy/weakentropy/flux/expr"
	"github.com/weakentropy/weakentropy/internal/tape"
)

// A quadrature does not balance the pressure of still water against the force of its bed, and the error may be
// larger than a wave on it. So the fields of a [Form.Lake] are subtracted. That changes no exact integral.

// computeLakeState returns the conserved state of the lake where it has a depth.
func (b builder) computeLakeState(depth expr.Expr) []expr.Expr {
	primitive := expr.Consts(make([]float64, b.m)...)
	primitive[0] = depth
	return flux.ToConserved(b.law, primitive)
}

// subtractLake returns the rows of a channel minus the mean of those of the lake at some depths. Coefficients are
// those of the source.
func (b builder) subtractLake(rows []expr.Expr, channel int, depths, coefficients []expr.Expr) []expr.Expr {
	if len(depths) == 0 || b.form.isPlain {
		return rows
	}
	var lakeRows [][]expr.Expr
	for _, depth := range depths {
		switch u := b.computeLakeState(depth); channel {
		case 0:
			lakeRows = append(lakeRows, b.computeFields(0, u, u, u))
		case b.form.spec.Domain.Axes():
			lakeRows = append(lakeRows, b.computeSourceFields(u, b.form.source.evaluateForce(u, coefficients)))
		default:
			f := b.law.Flux(u, channel-1)
			lakeRows = append(lakeRows, b.computeFields(channel, u, f, f))
		}
	}
	return tape.Subtract(rows, averageRows(lakeRows))
}

// averageRows returns the mean of some lists of equally many rows.
func averageRows(lists [][]expr.Expr) []expr.Expr {
	means := make([]expr.Expr, len(lists[0]))
	for i := range means {
		for _, rows := range lists {
			means[i] = means[i].Or(0).Add(rows[i])
		}
		means[i] = means[i].Scale(1 / float64(len(lists)))
	}
	return means
}
