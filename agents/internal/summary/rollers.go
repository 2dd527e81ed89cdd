package summary

import (
	"math"
	"unsafe"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
)

// roller computes a formula over the open queue of a Window. It hears of the rows whose sample is
// Given: as each joins, and as it leaves, while it is still the oldest.
type roller interface {
	Size() int
	join(cell []byte, row []uint64, serial uint32)
	leave(cell []byte, row []uint64, serial uint32)
	Result(cell []byte) event.Value
	Free(cell []byte)
}

// source is where a roller finds its samples.
type source struct {
	*Window
	sample int
}

func (s source) number(row []uint64) float64 { return math.Float64frombits(row[s.sample]) }

func (s source) bytes(row []uint64) []byte { return blobAt(row, s.sample).bytes(s.memory) }

func blobAt(row []uint64, at int) *blob { return (*blob)(unsafe.Pointer((*[2]uint64)(row[at:]))) }

func (w *Window) newRoller(f Formula, sample int) roller {
	in := source{w, sample}
	switch f.How {
	case Min, Max:
		return &rollingExtreme{extreme{f.How}, in, w.claim(1)}
	case DistinctCount:
		return &rollingDistinct{distinct{memory: w.memory}, in}
	case Percentile:
		return &rollingPercentile{percentile{percent: f.Percent, memory: w.memory, window: w, link: w.claim(1)}, in}
	case First, Last:
		return &rollingPick{f.How, in}
	case ExponentialMean:
		return &rollingExponential{newExponential(f), in, w.claim(2)}
	}
	return &rollingMoments{moments{f.How, w.memory}, in}
}

type rollingMoments struct {
	moments
	in source
}

func (m *rollingMoments) join(cell []byte, row []uint64, _ uint32) {
	m.change(cell, m.in.number(row), 1)
}

func (m *rollingMoments) leave(cell []byte, row []uint64, _ uint32) {
	m.change(cell, m.in.number(row), -1)
}

type rollingDistinct struct {
	distinct
	in source
}

func (d *rollingDistinct) join(cell []byte, row []uint64, _ uint32) {
	d.insert(mem.At[table](cell, 0), d.in.bytes(row)).count++
}

func (d *rollingDistinct) leave(cell []byte, row []uint64, _ uint32) {
	const ahead = 4
	if d.remove(mem.At[table](cell, 0), d.in.bytes(row)); d.in.Rows() > ahead {
		d.foresee(cell, d.in.row(ahead))
	}
}

// foresee starts to fetch a row's slot, if the table is too large to be in the cache.
func (d *rollingDistinct) foresee(cell []byte, row []uint64) {
	if t := mem.At[table](cell, 0); t.size > 1<<10 && row[d.in.sample] != null {
		at := hashOf(d.in.bytes(row)) & (t.size - 1)
		mem.Prefetch(&d.slots(t)[at])
	}
}

type rollingPercentile struct {
	percentile
	in source
}

func (p *rollingPercentile) join(cell []byte, row []uint64, serial uint32) {
	p.insert(mem.At[heaps](cell, 0), p.in.number(row), serial)
}

func (p *rollingPercentile) leave(cell []byte, row []uint64, _ uint32) {
	if h := mem.At[heaps](cell, 0); math.IsNaN(p.in.number(row)) {
		h.nans--
	} else {
		p.take(h, int(row[p.link]&1), int(row[p.link]>>1))
	}
}

// rollingExtreme keeps a monotonic queue: the rows that no later one equals or beats. Each has
// the numbers of its neighbours in its word at link, the one before it in the upper half.
type rollingExtreme struct {
	extreme
	in   source
	link int
}

// contenders is empty while best, the merit of the row at front, is 0.
type contenders struct {
	best        uint64
	front, back uint32
}

func (*rollingExtreme) Size() int { return mem.SizeOf[contenders]() }

func (e *rollingExtreme) join(cell []byte, row []uint64, serial uint32) {
	c, merit := mem.At[contenders](cell, 0), e.merit(e.in.number(row))
	if merit >= c.best {
		*c = contenders{merit, serial, serial}
		return
	}
	back := e.in.numbered(c.back)
	for e.merit(e.in.number(back)) <= merit {
		c.back = uint32(back[e.link] >> 32)
		back = e.in.numbered(c.back)
	}
	back[e.link] = back[e.link]&^math.MaxUint32 | uint64(serial)
	row[e.link], c.back = uint64(c.back)<<32, serial
}

func (e *rollingExtreme) leave(cell []byte, row []uint64, serial uint32) {
	switch c := mem.At[contenders](cell, 0); serial {
	case c.back:
		c.best = 0
	case c.front:
		c.front = uint32(row[e.link])
		c.best = e.merit(e.in.number(e.in.numbered(c.front)))
	}
}

func (e *rollingExtreme) Result(cell []byte) event.Value {
	return e.value(mem.At[contenders](cell, 0).best)
}

// rollingPick is First or Last.
type rollingPick struct {
	how Aggregation
	in  source
}

// picked has the number of the row that is the result, if there are any with a sample.
type picked struct{ samples, serial uint32 }

func (*rollingPick) Size() int { return mem.SizeOf[picked]() }

func (p *rollingPick) join(cell []byte, _ []uint64, serial uint32) {
	c := mem.At[picked](cell, 0)
	if c.samples++; c.samples == 1 || p.how == Last {
		c.serial = serial
	}
}

func (p *rollingPick) leave(cell []byte, _ []uint64, _ uint32) {
	c := mem.At[picked](cell, 0)
	if c.samples--; c.samples > 0 && p.how == First {
		for c.serial++; p.in.numbered(c.serial)[p.in.sample] == null; {
			c.serial++
		}
	}
}

func (p *rollingPick) Result(cell []byte) event.Value {
	if c := mem.At[picked](cell, 0); c.samples > 0 {
		return decode(p.in.bytes(p.in.numbered(c.serial)))
	}
	return event.NullValue()
}

func (*rollingPick) Free([]byte) {}
