// Command asm writes the SIMD kernels of package pairwise, whose comments say what each one does.
// Run it with go generate there. It is a module of its own so that Portent does not depend on avo.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// These are as in package pairwise.
const (
	lineBytes  = 128
	countLanes = 64
	probes     = 4
)

// isa is an instruction set, with the size of its vectors in bytes.
type isa struct {
	name  string
	bytes int
}

func main() {
	for _, set := range []isa{{"AVX2", 32}, {"AVX512", 64}} {
		for _, p := range []precision{single, double} {
			products{set, p}.overlap()
			products{set, p}.dense()
		}
		for _, size := range []int{1, 2} {
			counts{set, size}.match()
			counts{set, size}.tally()
		}
	}
	Generate()
}

func (s isa) wide() bool { return s.bytes == 64 }

func (s isa) vector() VecVirtual {
	if s.wide() {
		return ZMM()
	}
	return YMM()
}

func (s isa) zeros(n int) (vectors []VecVirtual) {
	for range n {
		v := s.vector()
		s.either(VPXOR, VPXORD)(v, v, v)
		vectors = append(vectors, v)
	}
	return vectors
}

// spread returns a vector with the same 32 bits all along it.
func (s isa) spread(bits uint32) VecVirtual {
	word, low, v := GP32(), XMM(), s.vector()
	MOVL(U32(bits), word)
	VMOVD(word, low)
	VPBROADCASTD(low, v)
	return v
}

// either chooses between the two names that a bitwise instruction has.
func (s isa) either(narrow func(a, b, to Op), wide func(...Op)) func(a, b, to Op) {
	if s.wide() {
		return func(a, b, to Op) { wide(a, b, to) }
	}
	return narrow
}

func function(name, signature string) {
	TEXT(name, NOSPLIT, "func("+signature+")")
	Pragma("noescape")
}

func base(slice string) Register { return Load(Param(slice).Base(), GP64()) }

func length(slice string) Register { return Load(Param(slice).Len(), GP64()) }

func at(pointer Register) Mem { return Mem{Base: pointer} }

func advance(pointer Register, bytes int) { ADDQ(U32(uint32(bytes)), pointer) }

// repeat runs a body as often as a register says, which is at least once, and uses that register up.
func repeat(label string, times Register, body func()) {
	Label(label)
	body()
	DECQ(times)
	JNZ(LabelRef(label))
}

func copyOf(r Register) Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

// word loads a uint32 for use in an address.
func word(from Mem) GPVirtual {
	r := GP64()
	MOVL(from, r.As32())
	return r
}

func leave() {
	VZEROUPPER()
	RET()
}
