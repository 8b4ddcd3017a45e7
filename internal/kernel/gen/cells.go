package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// box holds the addresses of the current box of a kernel.Cells.
type box struct {
	corners, places, weights reg.Register
	fields                   []operand.Mem
}

// eachBox emits a kernel that runs a body for each box.
func eachBox(name string, axes int, body func(b box)) {
	begin(fmt.Sprint(name, axes), "func(corners *[4]float64, places *int32, weights *float64, f0, f1, f2, f3 *[4]float64, bytes int)")
	b := box{corners: load("corners"), places: load("places"), weights: load("weights")}
	eachVector([]string{"f0", "f1", "f2", "f3"}[:axes], func(fields ...operand.Mem) {
		b.fields = fields
		body(b)
		build.ADDQ(operand.U32(4<<axes), b.places)
		build.ADDQ(operand.U32(8*axes), b.weights)
	})
	end()
}

func (b box) corner(number int) operand.Mem {
	place := build.GP64()
	build.MOVLQSX(at(b.places, 4*number), place)
	build.SHLQ(operand.U8(5), place)
	return at(b.corners, 0).Idx(place, 1)
}

func (b box) weighted(axis int, value op) reg.VecVirtual {
	product := build.YMM()
	build.VBROADCASTSD(at(b.weights, 8*axis), product)
	build.VMULPD(value, product, product)
	return product
}

func sum(a, b op) reg.VecVirtual {
	result := build.YMM()
	build.VADDPD(b, a, result)
	return result
}

func difference(a, b op) reg.VecVirtual {
	result := build.YMM()
	build.VSUBPD(b, a, result)
	return result
}

// spread and collect visit each corner on the lower side of axis 0 together with the
// opposite corner, whose signs are all reversed.
func spread(b box) {
	terms, last := make([]reg.VecVirtual, len(b.fields)), 1<<len(b.fields)-1
	for axis, field := range b.fields {
		terms[axis] = b.weighted(axis, field)
	}
	for number := 0; number < last; number += 2 {
		amount := terms[0]
		for axis := 1; axis < len(terms); axis++ {
			amount = [2]func(a, b op) reg.VecVirtual{sum, difference}[number>>axis&1](amount, terms[axis])
		}
		near, far := b.corner(number), b.corner(last-number)
		build.VMOVUPS(sum(amount, near), near)
		build.VMOVUPS(difference(vector(far), amount), far)
	}
}

func collect(b box) {
	totals, last := make([]reg.VecVirtual, len(b.fields)), 1<<len(b.fields)-1
	for number := 0; number < last; number += 2 {
		gap := difference(vector(b.corner(number)), b.corner(last-number))
		for axis, total := range totals {
			switch {
			case number == 0:
				totals[axis] = gap
			case number>>axis&1 == 0:
				totals[axis] = sum(total, gap)
			default:
				totals[axis] = difference(total, gap)
			}
		}
	}
	for axis, field := range b.fields {
		build.VMOVUPS(b.weighted(axis, totals[axis]), field)
	}
}
