package summary

import (
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

// percentile keeps the values in two heaps, whose tops are the two on either side of the
// rank that is wanted. Most values of a heap lie near its bottom, so most changes are short.
type percentile struct {
	percent float64
	memory  *mem.Arena
	most    int
	// In a Window each row says in its word at link where its value lies, so that it can be taken out.
	window *Window
	link   int
}

// The sides. Both heaps have their least key on top, so the lower one inverts its keys.
const lower, upper = 0, 1

// heaps is the cell. No value of the lower heap is above one of the upper.
type heaps struct {
	blocks [2]mem.Ref
	sizes  [2]uint32
	nans   uint32
	_      uint32
}

type entry struct {
	key    int64
	serial uint32
}

// fanOut entries fill a cache line.
const fanOut = 4

func (*percentile) Size() int { return mem.SizeOf[heaps]() }

func (h *heaps) count() int { return int(h.sizes[lower] + h.sizes[upper] + h.nans) }

func (p *percentile) heap(h *heaps, side int) []entry {
	return items[entry](p.memory, h.blocks[side])[:h.sizes[side]]
}

func (p *percentile) Add(cell []byte, s *Sample, _ int64) bool {
	h := mem.At[heaps](cell, 0)
	if h.count() >= min(p.most, MaxBytes/mem.SizeOf[entry]()) {
		return false
	}
	p.insert(h, s.Number, 0)
	return true
}

func (p *percentile) insert(h *heaps, x float64, serial uint32) {
	switch key := rank(math.Float64bits(x)); {
	case math.IsNaN(x):
		h.nans++
	case h.sizes[lower] > 0 && ^key > p.heap(h, lower)[0].key:
		p.push(h, lower, entry{^key, serial})
	default:
		p.push(h, upper, entry{key, serial})
	}
}

func (p *percentile) push(h *heaps, side int, e entry) {
	if heap := p.heap(h, side); len(heap) == cap(heap) {
		p.resize(h, side, len(heap)+len(heap)/2+2)
	}
	h.sizes[side]++
	p.sift(p.heap(h, side), side, int(h.sizes[side])-1, e)
}

func (p *percentile) take(h *heaps, side, at int) entry {
	heap := p.heap(h, side)
	taken, last := heap[at], len(heap)-1
	if h.sizes[side]--; at < last {
		p.sift(heap[:last], side, at, heap[last])
	}
	if cap(heap) > 16 && last < cap(heap)/4 {
		p.resize(h, side, 2*last)
	}
	return taken
}

func (p *percentile) resize(h *heaps, side, room int) {
	heap, old := p.heap(h, side), h.blocks[side]
	h.blocks[side] = p.memory.New(room * mem.SizeOf[entry]())
	copy(p.heap(h, side), heap)
	p.memory.Free(old)
}

// sift moves a gap up or down to where an entry belongs, and fills it.
func (p *percentile) sift(heap []entry, side, gap int, e entry) {
	for gap > 0 && e.key < heap[(gap-1)/fanOut].key {
		p.put(heap, side, gap, heap[(gap-1)/fanOut])
		gap = (gap - 1) / fanOut
	}
	for first := gap*fanOut + 1; first < len(heap); first = gap*fanOut + 1 {
		least := first
		for child := first + 1; child < min(first+fanOut, len(heap)); child++ {
			if heap[child].key < heap[least].key {
				least = child
			}
		}
		if e.key <= heap[least].key {
			break
		}
		p.put(heap, side, gap, heap[least])
		gap = least
	}
	p.put(heap, side, gap, e)
}

func (p *percentile) put(heap []entry, side, at int, e entry) {
	if heap[at] = e; p.window != nil {
		p.window.numbered(e.serial)[p.link] = uint64(at<<1 | side)
	}
}

// Result first moves the divide between the heaps, which is left alone while values come and go.
func (p *percentile) Result(cell []byte) event.Value {
	h := mem.At[heaps](cell, 0)
	if h.nans > 0 || h.count() == 0 {
		return event.DoubleValue(math.NaN())
	}
	position := float64(h.count()-1) * p.percent / 100
	below := uint32(position)
	for h.sizes[lower] != below+1 {
		from := upper
		if h.sizes[lower] > below {
			from = lower
		}
		e := p.take(h, from, 0)
		p.push(h, 1-from, entry{^e.key, e.serial})
	}
	x := p.heap(h, lower)[0].value(lower)
	if fraction := position - float64(below); fraction > 0 {
		x = between(x, p.heap(h, upper)[0].value(upper), fraction)
	}
	return event.DoubleValue(x)
}

func (e entry) value(side int) float64 {
	if side == lower {
		e.key = ^e.key
	}
	return math.Float64frombits(uint64(rank(uint64(e.key))))
}

func (p *percentile) Free(cell []byte) {
	for _, block := range mem.At[heaps](cell, 0).blocks {
		p.memory.Free(block)
	}
}

func (p *percentile) Save(cell []byte, w *wire.Writer) {
	h := mem.At[heaps](cell, 0)
	words := slices.Repeat([]uint64{math.Float64bits(math.NaN())}, int(h.nans))
	for side := range h.blocks {
		for _, e := range p.heap(h, side) {
			words = append(words, math.Float64bits(e.value(side)))
		}
	}
	slices.Sort(words)
	w.Count(len(words))
	for _, word := range words {
		w.Double(math.Float64frombits(word))
	}
}

func (p *percentile) Load(cell []byte, r *wire.Reader) {
	for n := r.Count(); n > 0 && r.Require(n <= MaxBytes/mem.SizeOf[entry]()); n-- {
		p.insert(mem.At[heaps](cell, 0), r.Double(), 0)
	}
}
