package kernel

import "math"

// tanhTable holds the limits ±8.5 beyond which tanh is ±1 in float32, and then
// the coefficients of P and Q, highest power first, of the minimax fit
// tanh x ≈ x·P(x²)/Q(x²). Its relative error is 1.3e-8 before rounding.
func tanhTable() [12]float32 {
	return [12]float32{
		-8.5, 8.5,
		1.433303403e-08, 2.129939146e-05, 3.537078986e-03, 1.341585983e-01, 1,
		8.171892233e-07, 3.353773090e-04, 2.603449274e-02, 4.674918608e-01, 1,
	}
}

// Tanh replaces each element of x by its hyperbolic tangent.
func Tanh[T Float](x []T) { tanhPlain(x[tanhVector(x):]) }

func tanhPlain[T Float](x []T) {
	single, ok := any(x).([]float32)
	if !ok {
		for i, v := range x {
			x[i] = T(math.Tanh(float64(v)))
		}
		return
	}
	t := tanhTable()
	for i, v := range single {
		v = min(max(v, t[0]), t[1])
		s := v * v
		single[i] = v * ((((t[2]*s+t[3])*s+t[4])*s+t[5])*s + t[6]) / ((((t[7]*s+t[8])*s+t[9])*s+t[10])*s + t[11])
	}
}

// TanhGradient multiplies d by 1 − h², the slope of tanh where its value is h, and
// adds each row of the result to sums. Both have rows of len(sums) at the same stride.
func TanhGradient[T Float](sums, d, h []T, stride int) {
	if done := tanhGradientVector(sums, d, h[:len(d)], stride); done < len(sums) {
		tanhGradientPlain(sums[done:], d[done:], h[done:], stride)
	}
}

func tanhGradientPlain[T Float](sums, d, h []T, stride int) {
	for row := 0; row < len(d); row += stride {
		for j, v := range h[row:][:len(sums)] {
			d[row+j] -= d[row+j] * v * v
			sums[j] += d[row+j]
		}
	}
}
