package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of a kernel.Instruction, in bytes.
const opAt, dstAt, aAt, bAt, uniformAt, instructionSize = 0, 4, 8, 12, 16, 20

// arithmetic lists the emitters of the first values of kernel.Op. Their operands are
// b, a and the result.
func arithmetic() []func(...op) {
	// An extremum is NaN if either operand is, as with Go's min and max.
	extremum := func(pick func(...op)) func(...op) {
		return func(o ...op) {
			nan := build.YMM()
			build.VCMPPD(unordered, o[0], o[1], nan)
			pick(o...)
			build.VORPD(nan, o[2], o[2])
		}
	}
	less := func(o ...op) { // A true mask, shifted to the bits of 1.0.
		build.VCMPPD(lessThan, o[0], o[1], o[2])
		build.VPSLLQ(operand.U8(54), o[2], o[2])
		build.VPSRLQ(operand.U8(2), o[2], o[2])
	}
	step := func(o ...op) { // Where a < b the bits of ½ gain one in the exponent, and where b < a they are cleared.
		half, isGreater := build.YMM(), build.YMM()
		build.VCMPPD(greaterThan, o[0], o[1], isGreater)
		build.VCMPPD(lessThan, o[0], o[1], o[2])
		build.VPCMPEQQ(half, half, half)
		build.VPSLLQ(operand.U8(55), half, half)
		build.VPSRLQ(operand.U8(2), half, half)
		build.VPSLLQ(operand.U8(52), o[2], o[2])
		build.VPSUBQ(o[2], half, o[2])
		build.VANDNPD(o[2], isGreater, o[2])
	}
	// The result is zero where one of some operands is.
	absorbing := func(apply func(...op), operands ...int) func(...op) {
		return func(o ...op) {
			zero, masks := build.YMM(), []op{}
			build.VXORPD(zero, zero, zero)
			for i, operand := range operands {
				masks = append(masks, build.YMM())
				build.VCMPPD(notEqual, o[operand], zero, masks[i])
			}
			apply(o...)
			for _, mask := range masks {
				build.VANDPD(mask, o[2], o[2])
			}
		}
	}
	sqrt := func(o ...op) { build.VSQRTPD(o[1], o[2]) }
	return []func(...op){
		build.VMULPD, build.VADDPD, build.VSUBPD, build.VDIVPD, extremum(build.VMAXPD), extremum(build.VMINPD), less, step,
		absorbing(build.VMULPD, 0, 1), absorbing(build.VDIVPD, 1), sqrt,
	}
}

// tape emits the interpreter of kernel.Run. It stops at the first instruction that is
// not arithmetic, and returns how many are left.
func tape() {
	begin("runArithmetic", "func(code *uint8, count int, columns *[]float64, bytes int) (left int)")
	code, count, columns := load("code"), load("count"), load("columns")
	column := func(field int) reg.Register {
		pointer := build.GP64()
		build.MOVLQSX(at(code, field), pointer)
		build.LEAQ(at(pointer, 0).Idx(pointer, 2), pointer) // A slice is three words.
		build.MOVQ(at(columns, 0).Idx(pointer, 8), pointer)
		return pointer
	}
	step := func(field int) reg.Register { // One vector, or zero for a uniform column.
		bytes := build.GP64()
		build.MOVBQZX(at(code, field), bytes)
		build.XORQ(operand.Imm(1), bytes)
		build.SHLQ(operand.U8(5), bytes)
		return bytes
	}
	build.Label("instruction")
	dst, a, b := column(dstAt), column(aAt), column(bAt)
	aStep, bStep, bytes := step(uniformAt), step(uniformAt+1), load("bytes")
	for number := range arithmetic() {
		build.CMPB(at(code, opAt), operand.Imm(uint64(number)))
		build.JE(operand.LabelRef(fmt.Sprint("op", number, "by8")))
	}
	build.JMP(operand.LabelRef("stop"))
	for number, emit := range arithmetic() {
		for _, unroll := range []struct {
			vectors int
			next    string
		}{{8, fmt.Sprint("op", number, "by1")}, {1, "next"}} {
			loop, size := fmt.Sprint("op", number, "by", unroll.vectors), operand.U32(32*unroll.vectors)
			build.Label(loop)
			build.CMPQ(bytes, size)
			build.JL(operand.LabelRef(unroll.next))
			for i := range unroll.vectors {
				x := vector(at(a, 32*i))
				emit(at(b, 32*i), x, x)
				build.VMOVUPS(x, at(dst, 32*i))
			}
			build.LEAQ(at(a, 0).Idx(aStep, uint8(unroll.vectors)), a)
			build.LEAQ(at(b, 0).Idx(bStep, uint8(unroll.vectors)), b)
			build.ADDQ(size, dst)
			build.SUBQ(size, bytes)
			build.JMP(operand.LabelRef(loop))
		}
	}
	build.Label("next")
	build.ADDQ(operand.Imm(instructionSize), code)
	build.DECQ(count)
	build.JNZ(operand.LabelRef("instruction"))
	build.Label("stop")
	build.Store(count, build.Return("left"))
	end()
}
