package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// precision has the instructions for one size of float.
type precision struct {
	size                                      int
	broadcast, subtract, multiplyAdd, compare func(...Op)
	signs                                     func(from, to Op)
}

var (
	single = precision{4, VBROADCASTSS, VSUBPS, VFMADD231PS, VCMPPS, VMOVMSKPS}
	double = precision{8, VBROADCASTSD, VSUBPD, VFMADD231PD, VCMPPD, VMOVMSKPD}
)

// The predicates of a comparison.
const (
	atMost  = 0x12
	atLeast = 0x1d
)

type products struct {
	isa
	precision
}

// perLine is how many vectors a line takes.
func (p products) perLine() int { return lineBytes / p.bytes }

func (p products) begin(name, signature string) *results {
	bits := 8 * p.size
	function(fmt.Sprint(name, bits, p.name), fmt.Sprintf(signature+", out []float%[1]d, masks []uint32, low, high float%[1]d", bits))
	bound := func(name string) VecVirtual {
		v := p.vector()
		p.broadcast(Load(Param(name), XMM()), v)
		return v
	}
	return &results{p, base("out"), base("masks"), bound("low"), bound("high")}
}

func (p products) overlap() {
	r := p.begin("overlap", "table []float%[1]d, lineAt, starts, times []uint32, values")
	table, lineAt, starts, times, values := base("table"), base("lineAt"), base("starts"), base("times"), base("values")
	repeat("series", length("masks"), func() {
		tick, sums := word(at(starts)), p.zeros(p.perLine())
		offsetOfTick := func() GPVirtual { return word(at(lineAt).Idx(word(at(times).Idx(tick, 4)), 4)) }
		ended := offsetOfTick()
		INCQ(tick)

		Label("interval")
		advance(ended, lineBytes)
		ANDQ(I32(^lineBytes), ended)
		offset := offsetOfTick()
		begun, weight := copyOf(offset), p.vector()
		ORQ(U32(lineBytes), begun)
		p.broadcast(at(values).Idx(tick, uint8(p.size)), weight)
		for i, sum := range sums {
			overlapping := p.vector()
			VMOVUPS(at(table).Idx(begun, 1).Offset(i*p.bytes), overlapping)
			p.subtract(at(table).Idx(ended, 1).Offset(i*p.bytes), overlapping, overlapping)
			p.multiplyAdd(overlapping, weight, sum)
		}
		MOVQ(offset, ended)
		INCQ(tick)
		CMPL(tick.As32(), at(starts).Offset(4))
		JB(LabelRef("interval"))

		r.write(sums)
		advance(starts, 4)
	})
	leave()
}

// dense takes several series at once, so that eight sums are in flight and each line is loaded once for them.
func (p products) dense() {
	r, together := p.begin("dense", "table, values"), 8/p.perLine()
	table, values, samples, blocks := base("table"), base("values"), length("table"), length("masks")
	SHRQ(log2(lineBytes/p.size), samples)
	SHRQ(log2(together), blocks)
	repeat("block", blocks, func() {
		sums, line := p.zeros(8), copyOf(table)
		series := []Register{values}
		for len(series) < together {
			next := GP64()
			LEAQ(at(series[len(series)-1]).Idx(samples, uint8(p.size)), next)
			series = append(series, next)
		}
		repeat("sample", copyOf(samples), func() {
			var lanes []VecVirtual
			for i := range p.perLine() {
				lanes = append(lanes, p.vector())
				VMOVUPS(at(line).Offset(i*p.bytes), lanes[i])
			}
			for s, pointer := range series {
				x := p.vector()
				p.broadcast(at(pointer), x)
				for i, v := range lanes {
					p.multiplyAdd(v, x, sums[s*len(lanes)+i])
				}
				advance(pointer, p.size)
			}
			advance(line, lineBytes)
		})
		MOVQ(series[together-1], values)
		for s := range together {
			r.write(sums[s*p.perLine():][:p.perLine()])
		}
	})
	leave()
}

func log2(n int) (bits U8) {
	for ; n > 1; n /= 2 {
		bits++
	}
	return bits
}

// results is where a kernel puts each series' line and mask.
type results struct {
	products
	out, masks Register
	low, high  VecVirtual
}

func (r *results) write(sums []VecVirtual) {
	mask := GP32()
	XORL(mask, mask)
	for i, sum := range sums {
		VMOVUPS(sum, at(r.out).Offset(i*r.bytes))
		part := r.reaching(sum)
		if i > 0 {
			SHLL(U8(i*r.bytes/r.size), part)
		}
		ORL(part, mask)
	}
	MOVL(mask, at(r.masks))
	advance(r.out, lineBytes)
	advance(r.masks, 4)
}

func (r *results) reaching(sum VecVirtual) Register {
	var below, above Register = r.vector(), r.vector()
	if r.wide() {
		below, above = K(), K()
	}
	r.compare(U8(atMost), r.low, sum, below)
	r.compare(U8(atLeast), r.high, sum, above)
	bits := GP32()
	if r.wide() {
		KORW(below, above, above)
		KMOVW(above, bits)
	} else {
		VPOR(below, above, above)
		r.signs(above, bits)
	}
	return bits
}
