package summary

import (
	"math"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

// Running computes a formula over values that never leave. It serves any number of cells.
type Running interface {
	// Size is that of a cell, a multiple of 8.
	Size() int
	// Add takes a Given sample, no earlier than the last. It reports false if there is no room for it.
	Add(cell []byte, s *Sample, time int64) bool
	// Result may borrow from the cell.
	Result(cell []byte) event.Value
	// Free gives back the blocks of a cell, which must be cleared before it is used again.
	Free(cell []byte)
	// Save writes what does not depend on the layout in memory. Load reads it into a clear cell.
	Save(cell []byte, w *wire.Writer)
	Load(cell []byte, r *wire.Reader)
}

// NewRunning takes the most values that a cell which Grows may keep.
func NewRunning(f Formula, memory *mem.Arena, most int) Running {
	switch f.How {
	case Min, Max:
		return extreme{f.How}
	case DistinctCount:
		return &distinct{memory, most}
	case Percentile:
		return &percentile{percent: f.Percent, memory: memory, most: most}
	case First, Last:
		return &pick{f, memory}
	case ExponentialMean:
		return newExponential(f)
	}
	return &moments{f.How, memory}
}

// extreme is Min or Max. Its cell is a merit.
type extreme struct{ how Aggregation }

// merit is greater for a number that is more extreme, greatest for NaN, and 0 for none.
func (e extreme) merit(x float64) uint64 {
	switch merit := uint64(rank(math.Float64bits(x))) ^ 1<<63; {
	case math.IsNaN(x):
		return math.MaxUint64
	case e.how == Min:
		return ^merit
	default:
		return merit
	}
}

func (e extreme) value(merit uint64) event.Value {
	switch {
	case merit == math.MaxUint64:
		return event.DoubleValue(math.NaN())
	case e.how == Min:
		merit = ^max(merit, e.merit(math.Inf(1)))
	default:
		merit = max(merit, e.merit(math.Inf(-1)))
	}
	return event.ScalarValue(event.Double, uint64(rank(merit^1<<63)))
}

func (extreme) Size() int { return wordSize }

func (e extreme) Add(cell []byte, s *Sample, _ int64) bool {
	best := mem.At[uint64](cell, 0)
	*best = max(*best, e.merit(s.Number))
	return true
}

func (e extreme) Result(cell []byte) event.Value { return e.value(*mem.At[uint64](cell, 0)) }

func (extreme) Free([]byte) {}

func (extreme) Save(cell []byte, w *wire.Writer) { w.Uint(*mem.At[uint64](cell, 0)) }

func (extreme) Load(cell []byte, r *wire.Reader) { *mem.At[uint64](cell, 0) = r.Uint() }

// pick is First or Last. Its cell is a blob.
type pick struct {
	Formula
	memory *mem.Arena
}

func (*pick) Size() int { return mem.SizeOf[blob]() }

func (p *pick) Add(cell []byte, s *Sample, _ int64) bool {
	if kept := mem.At[blob](cell, 0); p.How == Last || kept[0] == 0 {
		kept.free(p.memory)
		kept.set(p.memory, s.Bytes)
	}
	return true
}

func (p *pick) Result(cell []byte) event.Value {
	if encoded := mem.At[blob](cell, 0).bytes(p.memory); len(encoded) > 0 {
		return decode(encoded)
	}
	return event.NullValue()
}

func (p *pick) Free(cell []byte) { mem.At[blob](cell, 0).free(p.memory) }

func (p *pick) Save(cell []byte, w *wire.Writer) { w.Block(mem.At[blob](cell, 0).bytes(p.memory)) }

func (p *pick) Load(cell []byte, r *wire.Reader) {
	if encoded := r.Block(); r.Require(len(encoded) == 0 || p.Accepts(encoded)) {
		mem.At[blob](cell, 0).set(p.memory, encoded)
	}
}
