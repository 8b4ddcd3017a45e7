package kernel

import "math"

// Op is an elementwise operation on float64 columns.
type Op uint8

// The operations, in the order that the assembly expects. Those from Sqrt on ignore their second operand.
const (
	Times Op = iota
	Add
	Sub
	Div
	Max
	Min
	Less // 1 where a < b, else 0.
	Step // 1 where a < b, 0 where b < a, else ½.
	// Product and Quotient are a·b and a/b in the chain rule, where a zero absorbs even an infinity or a NaN.
	Product  // 0 where a or b is 0.
	Quotient // 0 where a is 0.
	Sqrt
	Exp
	Log
	Sin
	Cos
)

// Of returns a op b.
func (op Op) Of(a, b float64) float64 {
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Times:
		return a * b
	case Div:
		return a / b
	case Max:
		return max(a, b)
	case Min:
		return min(a, b)
	case Less:
		if a < b {
			return 1
		}
		return 0
	case Step:
		return (Less.Of(a, b) - Less.Of(b, a) + 1) / 2
	case Product:
		return multiplyUnlessZero(a, b)
	case Quotient:
		if a == 0 {
			return 0
		}
		return a / b
	case Sqrt:
		return math.Sqrt(a)
	case Exp:
		return math.Exp(a)
	case Log:
		return math.Log(a)
	case Sin:
		return math.Sin(a)
	default:
		return math.Cos(a)
	}
}

func multiplyUnlessZero(a, b float64) float64 {
	if a == 0 || b == 0 {
		return 0
	}
	return a * b
}
