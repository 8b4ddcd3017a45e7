package kernel

// Instruction sets the column Dst to the columns A Op B. Dst must overlap neither.
type Instruction struct {
	Op        Op
	Dst, A, B int32
	// UniformA and UniformB say that all values of that column are equal, so that a
	// few can stand for the rest and spare the cache.
	UniformA, UniformB bool
}

// Run executes the code on the first n values of the columns, which must hold all
// that the code names.
func Run(code []Instruction, columns [][]float64, n int) {
	for _, column := range columns {
		_ = column[:n]
	}
	vectors := whole[float64](n)
	for rest := code; vectors > 0 && len(rest) > 0; {
		done := runVector(rest, columns, vectors)
		if done == 0 {
			runPlain(rest[:1], columns, 0, vectors)
		}
		rest = rest[max(done, 1):]
	}
	if vectors < n {
		runPlain(code, columns, vectors, n)
	}
}

func runPlain(code []Instruction, columns [][]float64, lo, hi int) {
	for _, in := range code {
		in.Op.applyPlain(columns[in.Dst][lo:hi], columns[in.A][lo:hi], columns[in.B][lo:hi])
	}
}

// applyPlain sets dst[i] = a[i] op b[i]. The cheap operations have loops of their own, as a call of
// [Op.Of] takes several times longer than they do.
func (op Op) applyPlain(dst, a, b []float64) {
	switch op {
	case Add:
		combine(dst, a, b, func(x, y float64) float64 { return x + y })
	case Sub:
		combine(dst, a, b, func(x, y float64) float64 { return x - y })
	case Times:
		combine(dst, a, b, func(x, y float64) float64 { return x * y })
	case Product:
		combine(dst, a, b, multiplyUnlessZero)
	case Max:
		combine(dst, a, b, func(x, y float64) float64 { return max(x, y) })
	case Min:
		combine(dst, a, b, func(x, y float64) float64 { return min(x, y) })
	default:
		combine(dst, a, b, op.Of)
	}
}

// combine is inlined, together with a function literal.
func combine(dst, a, b []float64, f func(x, y float64) float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = f(a[i], b[i])
	}
}
