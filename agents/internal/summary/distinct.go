package summary

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

// distinct counts the different values, in a hash table with linear probing that holds each in full.
type distinct struct {
	memory *mem.Arena
	most   int
}

// table is the cell. Its size is 0 or a power of two.
type table struct {
	slots         mem.Ref
	size, n, text uint32
}

// slot is free while its count is 0.
type slot struct {
	value       blob
	hash, count uint32
}

// seed keeps input from being made to collide. No result depends on it.
var seed = maphash.MakeSeed()

func hashOf(value []byte) uint32 { return uint32(maphash.Bytes(seed, value)) }

func (*distinct) Size() int { return mem.SizeOf[table]() }

func (d *distinct) slots(t *table) []slot { return items[slot](d.memory, t.slots)[:t.size] }

// find returns the position of a value, or else of the free slot where it belongs.
func (d *distinct) find(slots []slot, value []byte) (at, hash uint32) {
	hash = hashOf(value)
	mask := uint32(len(slots) - 1)
	for at = hash & mask; ; at = (at + 1) & mask {
		if s := &slots[at]; s.count == 0 || s.hash == hash && bytes.Equal(s.value.bytes(d.memory), value) {
			return at, hash
		}
	}
}

func (d *distinct) Add(cell []byte, s *Sample, _ int64) bool {
	t := mem.At[table](cell, 0)
	if t.n > 0 && (int(t.n) >= d.most || t.text > MaxBytes) {
		slots := d.slots(t)
		at, _ := d.find(slots, s.Bytes)
		return slots[at].count > 0
	}
	d.insert(t, s.Bytes).count = 1
	return true
}

// insert returns a value's slot, whose count the caller raises.
func (d *distinct) insert(t *table, value []byte) *slot {
	if t.size == 0 {
		d.resize(t, 2)
	}
	slots := d.slots(t)
	at, hash := d.find(slots, value)
	s := &slots[at]
	if s.count > 0 {
		return s
	}
	// A small table may be fuller, since all of it is in the cache.
	if t.n >= t.size/2 && (t.size > 8 || t.n == t.size-1) {
		d.resize(t, 2*t.size)
		return d.insert(t, value)
	}
	t.n, t.text, s.hash = t.n+1, t.text+uint32(len(value)), hash
	s.value.set(d.memory, value)
	return s
}

func (d *distinct) remove(t *table, value []byte) {
	slots, mask := d.slots(t), t.size-1
	gap, _ := d.find(slots, value)
	if slots[gap].count--; slots[gap].count > 0 {
		return
	}
	t.n, t.text = t.n-1, t.text-uint32(len(value))
	slots[gap].value.free(d.memory)
	// Move back each later value that a search would no longer reach.
	for at := (gap + 1) & mask; slots[at].count > 0; at = (at + 1) & mask {
		if (at-slots[at].hash)&mask >= (at-gap)&mask {
			slots[gap], slots[at].count, gap = slots[at], 0, at
		}
	}
	if t.size > 8 && t.n < t.size/8 {
		d.resize(t, t.size/2)
	}
}

func (d *distinct) resize(t *table, size uint32) {
	old := d.slots(t)
	defer d.memory.Free(t.slots)
	t.slots, t.size = d.memory.New(int(size)*mem.SizeOf[slot]()), size
	slots := d.slots(t)
	clear(slots)
	for _, s := range old {
		if s.count == 0 {
			continue
		}
		at := s.hash & (size - 1)
		for slots[at].count > 0 {
			at = (at + 1) & (size - 1)
		}
		slots[at] = s
	}
}

func (*distinct) Result(cell []byte) event.Value {
	return event.DoubleValue(float64(mem.At[table](cell, 0).n))
}

func (d *distinct) each(t *table, visit func(*blob)) {
	slots := d.slots(t)
	for i := range slots {
		if slots[i].count > 0 {
			visit(&slots[i].value)
		}
	}
}

func (d *distinct) Free(cell []byte) {
	t := mem.At[table](cell, 0)
	d.each(t, func(value *blob) { value.free(d.memory) })
	d.memory.Free(t.slots)
}

func (d *distinct) Save(cell []byte, w *wire.Writer) {
	var values [][]byte
	d.each(mem.At[table](cell, 0), func(value *blob) { values = append(values, value.bytes(d.memory)) })
	slices.SortFunc(values, bytes.Compare)
	w.Count(len(values))
	for _, value := range values {
		w.Block(value)
	}
}

func (d *distinct) Load(cell []byte, r *wire.Reader) {
	for range r.Count() {
		d.insert(mem.At[table](cell, 0), r.Block()).count = 1
	}
}
