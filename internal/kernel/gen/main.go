// Command gen writes the AVX2 and FMA kernels of package kernel. It is a module
// of its own, so that users of the library do not depend on avo.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type op = operand.Op

// precision holds the instructions that differ between float32 and float64.
type precision struct {
	bits, size int
	broadcast  func(...op)
	fma        func(...op) // c += a·b
	fnma       func(...op) // c -= a·b
	mul, add   func(...op)
	maskedMove func(a, mask, b op)
}

func main() {
	single := precision{32, 4, build.VBROADCASTSS, build.VFMADD231PS, build.VFNMADD231PS, build.VMULPS, build.VADDPS, build.VMASKMOVPS}
	double := precision{64, 8, build.VBROADCASTSD, build.VFMADD231PD, build.VFNMADD231PD, build.VMULPD, build.VADDPD, build.VMASKMOVPD}
	for _, p := range []precision{single, double} {
		panel(p, "Wide", 2, false)
		panel(p, "Narrow", 1, false)
		panel(p, "Masked", 1, true)
		tanhGradient(p, "Wide", 2)
		tanhGradient(p, "Narrow", 1)
	}
	tape()
	transcendental()
	sparse("scatter", false)
	sparse("scatterTransposed", true)
	for axes := 2; axes <= 4; axes++ {
		eachBox("spread", axes, spread)
		eachBox("collect", axes, collect)
	}
	shuffle("interleave", true)
	shuffle("deinterleave", false)
	build.Generate()
}

func begin(name, signature string) {
	build.TEXT(name, build.NOSPLIT, signature)
	build.Pragma("noescape")
}

func end() {
	build.VZEROUPPER()
	build.RET()
}

func load(param string) reg.Register { return build.Load(build.Param(param), build.GP64()) }

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

// constants declares each vector constant once.
type constants map[string]operand.Mem

func (c constants) repeat(name string, value operand.Constant) operand.Mem {
	if _, ok := c[name]; !ok {
		c[name] = build.GLOBL(name, build.RODATA|build.NOPTR)
		for offset := 0; offset < 32; offset += value.Bytes() {
			build.DATA(offset, value)
		}
	}
	return c[name]
}

func (c constants) bits(v uint64) operand.Mem {
	return c.repeat(fmt.Sprintf("q%016x", v), operand.U64(v))
}

// eachVector emits a loop over the param "bytes", a positive multiple of 32. The
// body gets the address of the current vector of each named pointer.
func eachVector(pointers []string, body func(v ...operand.Mem)) {
	offset, bytes := build.GP64(), load("bytes")
	vectors := make([]operand.Mem, len(pointers))
	for i, name := range pointers {
		vectors[i] = operand.Mem{Base: load(name), Index: offset, Scale: 1}
	}
	build.XORQ(offset, offset)
	build.Label("loop")
	body(vectors...)
	build.ADDQ(operand.Imm(32), offset)
	build.CMPQ(offset, bytes)
	build.JL(operand.LabelRef("loop"))
}

func vector(from op) reg.VecVirtual {
	v := build.YMM()
	build.VMOVUPS(from, v)
	return v
}
