package summary

import (
	"math"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

// exponential is a mean in which a value's weight shrinks with its distance from the
// latest: in time, or in the number of values that have followed it.
type exponential struct {
	timed bool
	// halving is the distance over which a weight halves.
	halving float64
}

func newExponential(f Formula) exponential {
	if f.HalfLife > 0 {
		return exponential{true, float64(f.HalfLife)}
	}
	return exponential{false, -1 / math.Log2(1-f.Alpha)}
}

// stretch sums up some values in a row. The last of them is at end, and weighs 1. It is the cell.
type stretch struct {
	mean, weight float64
	end          int64
}

// then joins two stretches, either of which may be empty.
func (e exponential) then(older, newer stretch) stretch {
	switch {
	case older.weight == 0:
		return newer
	case newer.weight == 0:
		return older
	}
	faded := float64(older.weight * math.Exp2(float64(older.end-newer.end)/e.halving))
	total := faded + newer.weight
	// Starting from the heavier mean keeps a huge value of little weight from rounding the other away.
	if faded > newer.weight {
		return stretch{between(older.mean, newer.mean, newer.weight/total), total, newer.end}
	}
	return stretch{between(newer.mean, older.mean, faded/total), total, newer.end}
}

func (e exponential) extend(s *stretch, x float64, time int64) {
	if !e.timed {
		time = s.end + 1
	}
	*s = e.then(*s, stretch{x, 1, time})
}

func (s stretch) result() event.Value {
	if s.weight == 0 {
		return event.DoubleValue(math.NaN())
	}
	return event.DoubleValue(s.mean)
}

func (exponential) Size() int { return mem.SizeOf[stretch]() }

func (e exponential) Add(cell []byte, s *Sample, time int64) bool {
	e.extend(mem.At[stretch](cell, 0), s.Number, time)
	return true
}

func (exponential) Result(cell []byte) event.Value { return mem.At[stretch](cell, 0).result() }

func (exponential) Free([]byte) {}

func (exponential) Save(cell []byte, w *wire.Writer) {
	s := mem.At[stretch](cell, 0)
	w.Double(s.mean)
	w.Double(s.weight)
	w.Int(s.end)
}

func (exponential) Load(cell []byte, r *wire.Reader) {
	*mem.At[stretch](cell, 0) = stretch{r.Double(), r.Double(), r.Int()}
}
