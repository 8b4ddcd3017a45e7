package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of VCMPPD.
const (
	lessThan       = operand.U8(0x11)
	greaterThan    = operand.U8(0x1e)
	notLessOrEqual = operand.U8(0x16) // True for NaN.
	notAtLeast     = operand.U8(0x19) // True for NaN.
	unordered      = operand.U8(0x03)
	notEqual       = operand.U8(0x04)
)

// tanhGradient works down one or two vectors of columns. The stride is in bytes.
func tanhGradient(p precision, name string, vectors int) {
	begin(fmt.Sprint("tanhGradient", name, p.bits), fmt.Sprintf("func(sums, d, h *float%d, rows, stride int)", p.bits))
	sums, d, h, rows, stride := load("sums"), load("d"), load("h"), load("rows"), load("stride")
	totals := make([]reg.VecVirtual, vectors)
	for j := range totals {
		totals[j] = vector(at(sums, 32*j))
	}
	build.Label("loop")
	for j, total := range totals {
		gradient, value, product := vector(at(d, 32*j)), vector(at(h, 32*j)), build.YMM()
		p.mul(gradient, value, product)
		p.fnma(product, value, gradient)
		build.VMOVUPS(gradient, at(d, 32*j))
		p.add(gradient, total, total)
	}
	build.ADDQ(stride, d)
	build.ADDQ(stride, h)
	build.DECQ(rows)
	build.JNZ(operand.LabelRef("loop"))
	for j, total := range totals {
		build.VMOVUPS(total, at(sums, 32*j))
	}
	end()
}

func (c constants) double(v float64) operand.Mem { return c.bits(math.Float64bits(v)) }

// horner evaluates the polynomial with the given coefficients, constant first.
func (c constants) horner(x reg.VecVirtual, coefficients []float64) reg.VecVirtual {
	last := len(coefficients) - 1
	p := vector(c.double(coefficients[last]))
	for i := last - 1; i >= 0; i-- {
		build.VFMADD213PD(c.double(coefficients[i]), x, p)
	}
	return p
}

// exp computes 2ⁿ·eʳ with |r| ≤ ½ ln 2 by Taylor's series, for |x| ≤ 708.
func (c constants) exp(x reg.VecVirtual) reg.VecVirtual {
	const shift = 1<<52 + 1023 // Adding it rounds, and leaves n + 1023 in the low bits.
	const ln2Head = 0x1.62e42feep-1
	biased, n := vector(c.double(shift)), build.YMM()
	build.VFMADD231PD(c.double(math.Log2E), x, biased)
	build.VSUBPD(c.double(shift), biased, n)
	build.VFNMADD231PD(c.double(ln2Head), n, x)
	build.VFNMADD231PD(c.double(math.Ln2-ln2Head), n, x)
	taylor := []float64{1}
	for k := 1; k <= 13; k++ {
		taylor = append(taylor, taylor[k-1]/float64(k))
	}
	p := c.horner(x, taylor)
	build.VPSLLQ(operand.U8(52), biased, biased)
	build.VMULPD(biased, p, p)
	return p
}

// log computes n ln 2 + 2 atanh((m−1)/(m+1)) for a normal x = 2ⁿ·m, √½ ≤ m < √2.
func (c constants) log(x reg.VecVirtual) reg.VecVirtual {
	rootHalf := math.Float64bits(math.Sqrt2 / 2)
	n, s, square := build.YMM(), build.YMM(), build.YMM()
	build.VPADDQ(c.bits(math.Float64bits(1)-rootHalf), x, x)
	build.VPSRLQ(operand.U8(52), x, n)
	build.VPOR(c.double(1<<52), n, n)
	build.VSUBPD(c.double(1<<52+1023), n, n)
	build.VPAND(c.bits(1<<52-1), x, x)
	build.VPADDQ(c.bits(rootHalf), x, x)
	build.VSUBPD(c.double(1), x, s)
	build.VADDPD(c.double(1), x, x)
	build.VDIVPD(x, s, s)
	build.VMULPD(s, s, square)
	var series []float64
	for k := range 11 {
		series = append(series, 2/float64(2*k+1))
	}
	p := c.horner(square, series)
	build.VMULPD(s, p, p)
	build.VFMADD231PD(c.double(math.Ln2), n, p)
	return p
}

// ranged emits a kernel that reports whether any argument was outside [lo, hi].
func (c constants) ranged(name string, lo, hi float64, f func(reg.VecVirtual) reg.VecVirtual) {
	begin(name, "func(dst, a *float64, bytes int) (outside uint32)")
	outside := vector(c.double(0))
	eachVector([]string{"dst", "a"}, func(v ...operand.Mem) {
		x, flag := vector(v[1]), build.YMM()
		build.VCMPPD(notAtLeast, c.double(lo), x, flag)
		build.VORPD(flag, outside, outside)
		build.VCMPPD(notLessOrEqual, c.double(hi), x, flag)
		build.VORPD(flag, outside, outside)
		build.VMOVUPS(f(x), v[0])
	})
	flags := build.GP32()
	build.VMOVMSKPD(outside, flags)
	build.Store(flags, build.Return("outside"))
	end()
}

func transcendental() {
	c := constants{}
	c.ranged("exp64", -708, 708, c.exp)
	c.ranged("log64", 0x1p-1022, math.MaxFloat64, c.log)

	begin("tanh64", "func(x *float64, bytes int)")
	lo, hi := vector(c.double(-40)), vector(c.double(40))
	eachVector([]string{"x"}, func(v ...operand.Mem) {
		x := vector(v[0])
		build.VADDPD(x, x, x)
		build.VMAXPD(x, lo, x) // In this order a NaN survives.
		build.VMINPD(x, hi, x)
		e, numerator := c.exp(x), build.YMM()
		build.VSUBPD(c.double(1), e, numerator)
		build.VADDPD(c.double(1), e, e)
		build.VDIVPD(e, numerator, e)
		build.VMOVUPS(e, v[0])
	})
	end()

	// The table holds the limits, then P and Q from the highest power down.
	begin("tanh32", "func(x *float32, bytes int, table *[12]float32)")
	table := load("table")
	var t [12]reg.VecVirtual
	for i := range t {
		t[i] = build.YMM()
		build.VBROADCASTSS(at(table, 4*i), t[i])
	}
	eachVector([]string{"x"}, func(v ...operand.Mem) {
		x, square := build.YMM(), build.YMM()
		build.VMAXPS(v[0], t[0], x)
		build.VMINPS(x, t[1], x)
		build.VMULPS(x, x, square)
		p, q := vector(t[2]), vector(t[7])
		for i := 1; i < 5; i++ {
			build.VFMADD213PS(t[2+i], square, p)
			build.VFMADD213PS(t[7+i], square, q)
		}
		build.VMULPS(x, p, p)
		build.VDIVPS(q, p, p)
		build.VMOVUPS(p, v[0])
	})
	end()
}
