package summary

import (
	"math"
	"math/bits"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

// moments gives Count, Sum, Average and StandardDeviation from sums in fixed point. They
// are exact, so a value that is taken out leaves no trace, and order does not matter.
type moments struct {
	how    Aggregation
	memory *mem.Arena
}

// The usual values, from about 6e-14 to 3e16 in size, are summed in the cell. The others go to
// a block that spans all doubles and is freed with the last of them. Both have room for 2^40 values.
const (
	usualLimbs, allLimbs = 3, 35
	// The lowest bit of a sum stands for 2 to these powers, and that of a sum of squares for their squares.
	usualUnit, allUnit = -96, -1120
	// maxUsual bounds the power of 2 of a usual value's lowest bit.
	maxUsual = 2
)

// sums is the cell. For a StandardDeviation, squares follow it.
type sums struct {
	n     int64
	other mem.Ref
	sum   [usualLimbs]uint64
}

type squares [2 * usualLimbs]uint64

type otherSums struct {
	// n counts all the values here, with those that are not finite.
	n, nan, above, below int64
	sum                  [allLimbs]uint64
	squares              [2 * allLimbs]uint64
}

func (m *moments) Size() int {
	if m.how == StandardDeviation {
		return mem.SizeOf[sums]() + mem.SizeOf[squares]()
	}
	return mem.SizeOf[sums]()
}

func (m *moments) squares(cell []byte) limbs {
	if m.how != StandardDeviation {
		return nil
	}
	return mem.At[squares](cell, uint32(mem.SizeOf[sums]()))[:]
}

// other makes the block if there is none.
func (m *moments) other(s *sums) *otherSums {
	if s.other == 0 {
		s.other = m.memory.New(mem.SizeOf[otherSums]())
		clear(m.memory.Bytes(s.other))
	}
	return mem.At[otherSums](m.memory.Bytes(s.other), 0)
}

func (m *moments) Add(cell []byte, s *Sample, _ int64) bool {
	m.change(cell, s.Number, 1)
	return true
}

// change counts a value once more, or with a step of -1 once less.
func (m *moments) change(cell []byte, x float64, step int64) {
	s := mem.At[sums](cell, 0)
	if s.n += step; x == 0 {
		return
	}
	if _, power := split(x); usualUnit <= power && power <= maxUsual {
		accumulate(s.sum[:], m.squares(cell), usualUnit, x, step)
		return
	}
	o := m.other(s)
	switch o.n += step; {
	case o.n == 0:
		m.Free(cell)
		s.other = 0
	case finite(x):
		accumulate(o.sum[:], o.squares[:], allUnit, x, step)
	case x > 0:
		o.above += step
	case x < 0:
		o.below += step
	default:
		o.nan += step
	}
}

// split returns the size of x as mantissa × 2^power.
func split(x float64) (mantissa uint64, power int) {
	word := math.Float64bits(x)
	mantissa, power = word&(1<<52-1), int(word>>52&0x7ff)
	if power == 0 {
		return mantissa, -1074
	}
	return mantissa | 1<<52, power - 1075
}

func accumulate(sum, squares limbs, unit int, x float64, step int64) {
	mantissa, power := split(x)
	sum.add(0, mantissa, power-unit, x < 0 != (step < 0))
	if squares != nil {
		hi, lo := bits.Mul64(mantissa, mantissa)
		squares.add(hi, lo, 2*(power-unit), step < 0)
	}
}

func (m *moments) Result(cell []byte) event.Value {
	s := mem.At[sums](cell, 0)
	if s.other != 0 {
		return event.DoubleValue(m.withOthers(s, m.squares(cell)))
	}
	sum := s.sum
	if m.how != StandardDeviation {
		return event.DoubleValue(m.finish(s.n, sum[:], nil, usualUnit))
	}
	squared := squares(m.squares(cell))
	return event.DoubleValue(m.finish(s.n, sum[:], squared[:], usualUnit))
}

func (m *moments) withOthers(s *sums, squares limbs) float64 {
	o := *m.other(s)
	switch {
	case o.nan > 0, o.above > 0 && o.below > 0, o.above+o.below > 0 && squares != nil:
		return math.NaN()
	case o.above > 0:
		return math.Inf(1)
	case o.below > 0:
		return math.Inf(-1)
	}
	const offset = (usualUnit - allUnit) / 64
	limbs(o.sum[offset:]).addAll(s.sum[:])
	if squares != nil {
		limbs(o.squares[2*offset:]).addAll(squares)
	}
	return m.finish(s.n, o.sum[:], o.squares[:], allUnit)
}

// finish overwrites the sums.
func (m *moments) finish(n int64, sum, squares limbs, unit int) float64 {
	negative, divisor := sum.abs(), uint64(1)
	switch {
	case m.how == StandardDeviation:
		return deviation(uint64(n), sum, squares, unit)
	case m.how == Average && n == 0:
		return math.NaN()
	case m.how == Average:
		divisor = uint64(n)
	}
	mantissa, exponent := sum.over(divisor)
	if negative {
		mantissa = -mantissa
	}
	return scale(mantissa, exponent+unit)
}

// deviation is the root of (nΣx² − (Σx)²) / n(n−1). In integers the difference loses nothing.
func deviation(n uint64, sum, squares limbs, unit int) float64 {
	if n < 2 {
		return math.NaN()
	}
	squares.multiply(n)
	squares.subtractSquare(sum)
	divisor, further := n*(n-1), 1.0
	if n > 1<<32 {
		divisor, further = n, float64(n-1)
	}
	mantissa, exponent := squares.over(divisor)
	return scale(math.Sqrt(scale(mantissa/further, exponent&1)), exponent>>1+unit)
}

func (m *moments) Free(cell []byte) { m.memory.Free(mem.At[sums](cell, 0).other) }

func (m *moments) Save(cell []byte, w *wire.Writer) {
	s := mem.At[sums](cell, 0)
	w.Bool(s.other != 0)
	m.eachWord(cell, s.other != 0, func(word *uint64) { w.Int(int64(*word)) })
	w.Uint(uint64(s.n))
}

func (m *moments) Load(cell []byte, r *wire.Reader) {
	m.eachWord(cell, r.Bool(), func(word *uint64) { *word = uint64(r.Int()) })
	mem.At[sums](cell, 0).n = int64(r.Uint() % (1 << 62))
}

func (m *moments) eachWord(cell []byte, others bool, visit func(*uint64)) {
	s := mem.At[sums](cell, 0)
	parts := [3]limbs{s.sum[:], m.squares(cell)}
	if others {
		m.other(s)
		parts[2] = mem.SliceAt[uint64](m.memory.Bytes(s.other), 0, uint32(mem.SizeOf[otherSums]()/wordSize))
	}
	for _, part := range parts {
		for i := range part {
			visit(&part[i])
		}
	}
}
