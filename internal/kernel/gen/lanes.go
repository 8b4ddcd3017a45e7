package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sparse emits dst[to] += weight·src[from] over entries {to, from int32; weight
// float64}. The transpose swaps the two indices and walks backwards.
func sparse(name string, transposed bool) {
	begin(name, "func(dst, src *[4]float64, entry *int32, count int)")
	dst, src, entry, count := load("dst"), load("src"), load("entry"), load("count")
	to, from, weight := build.GP64(), build.GP64(), build.YMM()
	build.Label("loop")
	build.MOVLQSX(at(entry, 0), to)
	build.MOVLQSX(at(entry, 4), from)
	build.SHLQ(operand.U8(5), to)
	build.SHLQ(operand.U8(5), from)
	step := build.ADDQ
	if transposed {
		to, from, step = from, to, build.SUBQ
	}
	build.VBROADCASTSD(at(entry, 8), weight)
	sum := vector(at(dst, 0).Idx(to, 1))
	build.VFMADD231PD(at(src, 0).Idx(from, 1), weight, sum)
	build.VMOVUPS(sum, at(dst, 0).Idx(to, 1))
	step(operand.Imm(16), entry)
	build.DECQ(count)
	build.JNZ(operand.LabelRef("loop"))
	end()
}

// transpose exchanges the rows and columns of a 4×4 block.
func transpose(in [4]reg.VecVirtual) (out [4]reg.VecVirtual) {
	for k, unpack := range []func(...op){build.VUNPCKLPD, build.VUNPCKHPD} {
		top, bottom := build.YMM(), build.YMM()
		unpack(in[1], in[0], top)
		unpack(in[3], in[2], bottom)
		out[k], out[k+2] = build.YMM(), build.YMM()
		build.VPERM2F128(operand.U8(0x20), bottom, top, out[k])
		build.VPERM2F128(operand.U8(0x31), bottom, top, out[k+2])
	}
	return out
}

func shuffle(name string, toLanes bool) {
	begin(name, "func(lanes *[4]float64, c0, c1, c2, c3 *float64, bytes int)")
	lanes := load("lanes")
	eachVector([]string{"c0", "c1", "c2", "c3"}, func(columns ...operand.Mem) {
		from, to := []operand.Mem{at(lanes, 0), at(lanes, 32), at(lanes, 64), at(lanes, 96)}, columns
		if toLanes {
			from, to = to, from
		}
		for i, v := range transpose([4]reg.VecVirtual{vector(from[0]), vector(from[1]), vector(from[2]), vector(from[3])}) {
			build.VMOVUPS(v, to[i])
		}
		build.ADDQ(operand.U32(128), lanes)
	})
	end()
}
