package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	fractionBits = 23
	floatOne     = 127 << fractionBits
	wordOnes     = 0x0001_0001
	byteOnes     = 0x0101_0101
)

// counts makes the kernels for levels of so many bytes.
type counts struct {
	isa
	size int
}

// integers has the instructions for lanes of one size.
type integers struct {
	ones                          uint32
	equal, add, subtract, greater func(...Op)
}

var (
	bytes = integers{byteOnes, VPCMPEQB, VPADDB, VPSUBB, VPMAXUB}
	words = integers{wordOnes, VPCMPEQW, VPADDW, VPSUBW, VPMAXUW}
)

func (c counts) begin(name, signature string) {
	function(fmt.Sprint(name, 8*c.size, c.name), fmt.Sprintf("table []uint%d, %s", 8*c.size, signature))
}

// row gives the address of that of the sample which a pointer names.
func (c counts) row(table Register, sample Mem) Mem {
	offset := word(sample)
	SHLQ(log2(countLanes*c.size), offset)
	return at(table).Idx(offset, 1)
}

// countEqual counts, for each probe and in each lane, the rows of a group that equal it.
func (c counts) countEqual(in integers, load func(row Mem, to VecVirtual), table, group, size Register, sought []VecVirtual, ones VecVirtual) []VecVirtual {
	found, sample := c.zeros(len(sought)), copyOf(group)
	repeat("sample", copyOf(size), func() {
		row := c.vector()
		load(c.row(table, at(sample)), row)
		for i, probe := range sought {
			if c.wide() {
				equal := K()
				in.equal(row, probe, equal)
				in.add(ones, found[i], equal, found[i])
			} else {
				minusOne := YMM()
				in.equal(row, probe, minusOne)
				in.subtract(minusOne, found[i], found[i])
			}
		}
		advance(sample, 4)
	})
	return found
}

func loadAsItIs(row Mem, to VecVirtual) { VMOVUPS(row, to) }

func (c counts) match() {
	c.begin("match", "samples, sizes []uint32, fractions []float32, exponents []uint32")
	table, next, sizes, in := base("table"), base("samples"), base("sizes"), map[int]integers{1: bytes, 2: words}[c.size]
	ones := c.spread(in.ones)
	p := product{c.isa, base("fractions"), base("exponents"), c.spread(0xffff), c.spread(1<<fractionBits - 1), c.spread(floatOne)}
	lowBytes := c.spread(0x00ff_00ff)
	repeat("group", length("sizes"), func() {
		size, group := word(at(sizes)), copyOf(next)
		passes := copyOf(size)
		advance(passes, probes-1)
		SHRQ(log2(probes), passes)
		repeat("pass", passes, func() {
			var sought []VecVirtual
			for i := range probes {
				sought = append(sought, c.vector())
				VMOVUPS(c.row(table, at(next).Offset(4*i)), sought[i])
			}
			advance(next, 4*probes)
			found := c.countEqual(in, loadAsItIs, table, group, size, sought, ones)
			// Padding finds no equal, and must leave the product as it is.
			for _, count := range found[1:] {
				in.greater(ones, count, count)
			}
			if c.size == 2 {
				p.multiply(found, 0, 1)
				return
			}
			var even []VecVirtual
			for i, count := range found {
				even = append(even, c.vector())
				c.either(VPAND, VPANDD)(lowBytes, count, even[i])
				VPSRLW(U8(8), count, count)
			}
			p.multiply(even, 0, 2)
			p.multiply(found, 1, 3)
		})
		advance(sizes, 4)
	})
	leave()
}

// product is the running products in memory, with the constants that they need.
type product struct {
	isa
	fractions, exponents       Register
	lowWord, fractionMask, one VecVirtual
}

// multiply takes four vectors of 16-bit counts, whose even and odd lanes go to the given vectors of the products.
func (p product) multiply(counts []VecVirtual, even, odd int) {
	and, or := p.either(VPAND, VPANDD), p.either(VPOR, VPORD)
	VPMULLW(counts[1], counts[0], counts[0])
	VPMULLW(counts[3], counts[2], counts[2])
	for _, vector := range []int{even, odd} {
		x, y := p.vector(), p.vector()
		if vector == even {
			and(p.lowWord, counts[0], x)
			and(p.lowWord, counts[2], y)
		} else {
			VPSRLD(U8(16), counts[0], x)
			VPSRLD(U8(16), counts[2], y)
		}
		fraction, exponent := at(p.fractions).Offset(vector*p.bytes), at(p.exponents).Offset(vector*p.bytes)
		VCVTDQ2PS(x, x)
		VCVTDQ2PS(y, y)
		VMULPS(x, y, y)
		VMULPS(fraction, y, y)
		// The exponent moves to a sum of its own, so that the product cannot overflow.
		VPSRLD(U8(fractionBits), y, x)
		VPADDD(exponent, x, x)
		VMOVUPS(x, exponent)
		and(p.fractionMask, y, y)
		or(p.one, y, y)
		VMOVUPS(y, fraction)
	}
}

func (c counts) tally() {
	c.begin("tally", "samples []uint32, levels int, counts []uint16")
	table, group, size, out, passes := base("table"), base("samples"), length("samples"), base("counts"), Load(Param("levels"), GP64())
	SHRQ(log2(probes), passes)
	ones, step, load := c.spread(wordOnes), c.spread(probes*wordOnes), loadAsItIs
	if c.size == 1 {
		load = func(row Mem, to VecVirtual) { VPMOVZXBW(row, to) }
	}
	var levels []VecVirtual
	for level := range uint32(probes) {
		levels = append(levels, c.spread(level*wordOnes))
	}
	repeat("pass", passes, func() {
		for i, count := range c.countEqual(words, load, table, group, size, levels, ones) {
			VMOVUPS(count, at(out).Offset(i*2*countLanes))
			VPADDW(step, levels[i], levels[i])
		}
		advance(out, probes*2*countLanes)
	})
	leave()
}
