package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	fractionBits = 23
	floatOne     = 127 << fractionBits
	twoOnes      = 0x0001_0001
)

// row loads that of the sample which a pointer names.
func (s isa) row(table Register, sample Mem) VecVirtual {
	offset, v := word(sample), s.vector()
	SHLQ(log2(rowBytes), offset)
	VMOVUPS(at(table).Idx(offset, 1), v)
	return v
}

// countEqual counts, for each probe and in each lane, the rows of a group that equal it.
func (s isa) countEqual(table, group, size Register, sought []VecVirtual, ones VecVirtual) []VecVirtual {
	counts, sample := s.zeros(len(sought)), copyOf(group)
	repeat("sample", copyOf(size), func() {
		row := s.row(table, at(sample))
		for i, probe := range sought {
			if s.wide() {
				equal := K()
				VPCMPEQW(row, probe, equal)
				VPADDW(ones, counts[i], equal, counts[i])
			} else {
				minusOne := YMM()
				VPCMPEQW(row, probe, minusOne)
				VPSUBW(minusOne, counts[i], counts[i])
			}
		}
		advance(sample, 4)
	})
	return counts
}

func (s isa) match() {
	function("match"+s.name, "table []uint16, samples, sizes []uint32, fractions *[32]float32, exponents *[32]uint32")
	table, next, sizes := base("table"), base("samples"), base("sizes")
	ones, fractions, exponents := s.spread(twoOnes), []VecVirtual{s.spread(floatOne), s.spread(floatOne)}, s.zeros(2)
	// These are in memory for want of registers.
	lowHalf, fractionMask, one := s.constant("lowHalf", 0xffff), s.constant("fraction", 1<<fractionBits-1), s.constant("one", floatOne)
	and, or := s.either(VPAND, VPANDD), s.either(VPOR, VPORD)
	repeat("group", length("sizes"), func() {
		size, group := word(at(sizes)), copyOf(next)
		passes := copyOf(size)
		advance(passes, probes-1)
		SHRQ(log2(probes), passes)
		repeat("pass", passes, func() {
			var sought []VecVirtual
			for i := range probes {
				sought = append(sought, s.row(table, at(next).Offset(4*i)))
			}
			advance(next, 4*probes)
			c := s.countEqual(table, group, size, sought, ones)
			// Padding finds no equal, and must leave the product as it is.
			for _, count := range c[1:] {
				VPMAXUW(ones, count, count)
			}
			VPMULLW(c[1], c[0], c[0])
			VPMULLW(c[3], c[2], c[2])
			for parity, fraction := range fractions {
				x, y := s.vector(), s.vector()
				if parity == 0 {
					and(lowHalf, c[0], x)
					and(lowHalf, c[2], y)
				} else {
					VPSRLD(U8(16), c[0], x)
					VPSRLD(U8(16), c[2], y)
				}
				VCVTDQ2PS(x, x)
				VCVTDQ2PS(y, y)
				VMULPS(x, y, y)
				VMULPS(y, fraction, fraction)
				// The exponent moves to a sum of its own, so that the product cannot overflow.
				VPSRLD(U8(fractionBits), fraction, x)
				VPADDD(x, exponents[parity], exponents[parity])
				and(fractionMask, fraction, fraction)
				or(one, fraction, fraction)
			}
		})
		advance(sizes, 4)
	})
	fractionsOut, exponentsOut := Load(Param("fractions"), GP64()), Load(Param("exponents"), GP64())
	for parity := range 2 {
		VMOVUPS(fractions[parity], at(fractionsOut).Offset(parity*s.bytes))
		VMOVUPS(exponents[parity], at(exponentsOut).Offset(parity*s.bytes))
	}
	leave()
}

func (s isa) constant(name string, bits uint32) Mem {
	data := GLOBL(name+s.name, RODATA|NOPTR)
	for offset := 0; offset < s.bytes; offset += 8 {
		DATA(offset, U64(uint64(bits)<<32|uint64(bits)))
	}
	return data
}

func (s isa) tally() {
	function("tally"+s.name, "table []uint16, samples []uint32, levels int, counts []uint16")
	table, group, size, out, passes := base("table"), base("samples"), length("samples"), base("counts"), Load(Param("levels"), GP64())
	SHRQ(log2(probes), passes)
	ones, step := s.spread(twoOnes), s.spread(probes*twoOnes)
	var levels []VecVirtual
	for level := range uint32(probes) {
		levels = append(levels, s.spread(level*twoOnes))
	}
	repeat("pass", passes, func() {
		for i, count := range s.countEqual(table, group, size, levels, ones) {
			VMOVUPS(count, at(out).Offset(i*rowBytes))
			VPADDW(step, levels[i], levels[i])
		}
		advance(out, probes*rowBytes)
	})
	leave()
}
