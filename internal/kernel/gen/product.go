package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// panel emits C = Start + A·B for all rows of C and one or two vectors of its
// columns. Strides are in bytes. Six rows of two vectors fill the registers.
func panel(p precision, name string, vectors int, masked bool) {
	begin(fmt.Sprintf("panel%s%d", name, p.bits),
		fmt.Sprintf("func(rows, depth int, a *float%[1]d, aRow, aCol int, b *float%[1]d, bRow int, "+
			"c *float%[1]d, cRow int, start *float%[1]d, startRow int, mask *int32)", p.bits))
	rows, a, aRow, aCol := load("rows"), load("a"), load("aRow"), load("aCol")
	bRow, c, start := load("bRow"), load("c"), load("start")
	move := func(from, to op) { build.VMOVUPS(from, to) }
	if masked {
		mask := vector(at(load("mask"), 0))
		move = func(from, to op) { p.maskedMove(from, mask, to) }
	}
	// walk visits the vectors of a tile in memory and leaves base below the tile.
	walk := func(sums [][]reg.VecVirtual, base reg.Register, stride string, visit func(operand.Mem, reg.VecVirtual)) {
		step := load(stride)
		for _, row := range sums {
			for j, sum := range row {
				visit(at(base, 32*j), sum)
			}
			build.ADDQ(step, base)
		}
	}
	for _, height := range []int{6, 5, 4, 3, 2, 1} {
		tile, inner, done := fmt.Sprint("tile", height), fmt.Sprint("inner", height), fmt.Sprint("done", height)
		build.Label(tile)
		build.CMPQ(rows, operand.Imm(uint64(height)))
		build.JL(operand.LabelRef(done))
		for rest := 7; height > 4 && rest <= 8; rest++ { // A tile of one or two rows cannot hide latency.
			build.CMPQ(rows, operand.Imm(uint64(rest)))
			build.JE(operand.LabelRef(done))
		}
		sums := make([][]reg.VecVirtual, height)
		for i := range sums {
			for range vectors {
				sums[i] = append(sums[i], build.YMM())
			}
		}
		walk(sums, start, "startRow", func(m operand.Mem, v reg.VecVirtual) { move(m, v) })

		depth, b := load("depth"), load("b")
		thirds := make([]reg.Register, (height+2)/3) // Each addresses three rows of A.
		for i := range height {
			if i%3 == 0 {
				thirds[i/3] = build.GP64()
				build.MOVQ(a, thirds[i/3])
			}
			build.ADDQ(aRow, a)
		}
		build.Label(inner)
		right := make([]reg.VecVirtual, vectors)
		for j := range right {
			right[j] = build.YMM()
			move(at(b, 32*j), right[j])
		}
		for i, row := range sums {
			entry, left := at(thirds[i/3], 0), build.YMM()
			if i%3 > 0 {
				entry = entry.Idx(aRow, uint8(i%3))
			}
			p.broadcast(entry, left)
			for j, sum := range row {
				p.fma(right[j], left, sum)
			}
		}
		for _, third := range thirds {
			build.ADDQ(aCol, third)
		}
		build.ADDQ(bRow, b)
		build.DECQ(depth)
		build.JNZ(operand.LabelRef(inner))

		walk(sums, c, "cRow", func(m operand.Mem, v reg.VecVirtual) { move(v, m) })
		build.SUBQ(operand.Imm(uint64(height)), rows)
		build.JMP(operand.LabelRef(tile))
		build.Label(done)
	}
	end()
}
