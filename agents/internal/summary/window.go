package summary

import (
	"math"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
)

// Window keeps formulas up to date over a queue of rows. It serves any number of queues,
// and works on the one that was last opened. Each is one block:
//
//	head | a cell for each formula | a ring of rows
//
// A row is some words: its time, its tag, its samples, and what the formulas note on it.
// It counts in the results from when it has joined.
type Window struct {
	memory  *mem.Arena
	columns []column
	rollers []rollerAt
	// timeAt and tagAt are positions in a row, or -1. It has stride words in all.
	timeAt, tagAt, stride int
	ringAt                uint32
	// usual is a number of rows that a queue is not expected to pass.
	usual, maxRows int

	state *mem.Ref
	block []byte
	head  *head
	ring  []uint64
	// filtered and samples serve Filter.
	filtered mem.Ref
	samples  []Sample
}

type head struct {
	// The oldest row lies at start, and has the number serial. The numbers wrap round.
	start, serial          uint32
	rows, joined, capacity uint32
	// text counts the bytes of the samples that are not numbers.
	text      uint32
	events, _ uint32
}

// Footprint lists what an event reads of the Window, apart from its queue.
func (w *Window) Footprint(f *mem.Fetcher) {
	mem.Want(f, w)
	mem.WantSlice(f, w.columns)
	mem.WantSlice(f, w.rollers)
}

// MaxRows is the most rows that a queue may be given. It is the same with tags and without.
func (w *Window) MaxRows() int { return w.maxRows }

// Open turns to a queue, which it makes if the state is zero. It updates the state when the queue moves.
func (w *Window) Open(state *mem.Ref) {
	if w.state = state; *state == 0 {
		w.allocate(1, nil)
		return
	}
	w.view()
}

func (w *Window) view() {
	w.block = w.memory.Bytes(*w.state)
	w.head = mem.At[head](w.block, 0)
	w.ring = mem.SliceAt[uint64](w.block, w.ringAt, w.head.capacity*uint32(w.stride))
}

// allocate gives the state a new block with an empty ring, after a copy of some head and cells.
func (w *Window) allocate(rows int, before []byte) {
	*w.state = w.memory.New(int(w.ringAt) + rows*w.stride*wordSize)
	block := w.memory.Bytes(*w.state)
	clear(block[copy(block, before):w.ringAt])
	h := mem.At[head](block, 0)
	h.start, h.capacity = 0, (uint32(len(block))-w.ringAt)/uint32(w.stride*wordSize)
	w.view()
}

func (w *Window) resize(rows int) {
	old, ring := *w.state, w.ring
	start, words := int(w.head.start)*w.stride, w.Rows()*w.stride
	w.allocate(rows, w.block[:w.ringAt])
	copied := copy(w.ring[:words], ring[start:])
	copy(w.ring[copied:words], ring)
	w.memory.Free(old)
}

// Rows counts the rows, which are numbered from 0 for the oldest.
func (w *Window) Rows() int { return int(w.head.rows) }

// Events counts the rows that do not follow another.
func (w *Window) Events() int { return int(w.head.events) }

// Joined counts the rows that have joined, which are the oldest.
func (w *Window) Joined() int { return int(w.head.joined) }

// Overfull reports whether the samples take more than MaxBytes.
func (w *Window) Overfull() bool { return w.head.text > MaxBytes }

// row runs on past the row's end.
func (w *Window) row(i int) []uint64 {
	if i += int(w.head.start); i >= int(w.head.capacity) {
		i -= int(w.head.capacity)
	}
	return w.ring[i*w.stride:]
}

func (w *Window) numbered(serial uint32) []uint64 { return w.row(int(serial - w.head.serial)) }

func (w *Window) word(row, at int) uint64 {
	if at < 0 {
		return 0
	}
	return w.row(row)[at]
}

// Time returns a row's time, or 0 if rows are not Timed.
func (w *Window) Time(row int) int64 { return int64(w.word(row, w.timeAt)) }

// Tag returns a row's tag, or 0 if rows are not Tagged.
func (w *Window) Tag(row int) uint64 { return w.word(row, w.tagAt) }

// Sample borrows from the queue.
func (w *Window) Sample(row, column int) Sample {
	switch c, words := w.columns[column], w.row(row); {
	case words[c.at] == null:
		return Sample{}
	case c.Accepts == nil:
		return Sample{Given: true, Number: math.Float64frombits(words[c.at])}
	default:
		return Sample{Given: true, Bytes: blobAt(words, c.at).bytes(w.memory)}
	}
}

// Push adds a row, with a sample for each column.
func (w *Window) Push(time int64, tag uint64, samples []Sample) {
	if rows := w.Rows(); rows == int(w.head.capacity) {
		room := rows + max(rows/2, min(rows, 16))
		if rows < w.usual {
			room = min(room, w.usual)
		}
		w.resize(room)
	}
	row := w.row(w.Rows())
	w.head.rows++
	w.head.events += uint32(^tag & Follows)
	if w.timeAt >= 0 {
		row[w.timeAt] = uint64(time)
	}
	if w.tagAt >= 0 {
		row[w.tagAt] = tag
	}
	for i, c := range w.columns {
		switch s := &samples[i]; {
		case !s.Given:
			row[c.at] = null
		case c.Accepts != nil:
			blobAt(row, c.at).set(w.memory, s.Bytes)
			w.head.text += uint32(len(s.Bytes))
		case math.IsNaN(s.Number):
			row[c.at] = math.Float64bits(math.NaN())
		default:
			row[c.at] = math.Float64bits(s.Number)
		}
	}
	for _, r := range w.rollers {
		if d, ok := r.roller.(*rollingDistinct); ok {
			d.foresee(w.block[r.cell:], row)
		}
	}
}

// Join makes all rows count.
func (w *Window) Join() {
	for h := w.head; h.joined < h.rows; h.joined++ {
		row := w.row(w.Joined())
		for _, r := range w.rollers {
			if row[r.sample] != null {
				r.join(w.block[r.cell:], row, h.serial+h.joined)
			}
		}
	}
}

// Pop takes away the rows of the oldest event, which have joined.
func (w *Window) Pop() {
	w.head.events--
	for w.popRow(); w.head.rows > 0 && w.Tag(0)&Follows != 0; {
		w.popRow()
	}
}

func (w *Window) popRow() {
	row, h := w.row(0), w.head
	for _, r := range w.rollers {
		if row[r.sample] != null {
			r.leave(w.block[r.cell:], row, h.serial)
		}
	}
	w.release(row)
	h.rows, h.joined, h.serial = h.rows-1, h.joined-1, h.serial+1
	if h.start++; h.start == h.capacity {
		h.start = 0
	}
	// A ring that is small beside its cells is not worth moving.
	if h.rows < h.capacity/4 && h.capacity > 16 && len(w.ring)*wordSize > int(w.ringAt) {
		w.resize(2*w.Rows() + 1)
	}
}

func (w *Window) release(row []uint64) {
	for i := 0; i < len(w.columns) && w.head.text > 0; i++ {
		if c := w.columns[i]; c.Accepts != nil && row[c.at] != null {
			sample := blobAt(row, c.at)
			w.head.text -= uint32(len(sample.bytes(w.memory)))
			sample.free(w.memory)
		}
	}
}

// Result returns one of the layout's Results. It may borrow from the queue.
func (w *Window) Result(i int) event.Value {
	r := &w.rollers[i]
	return r.Result(w.block[r.cell:])
}

// Drop frees the queue, and makes its state zero.
func (w *Window) Drop() {
	for _, r := range w.rollers {
		r.Free(w.block[r.cell:])
	}
	for i := 0; i < w.Rows() && w.head.text > 0; i++ {
		w.release(w.row(i))
	}
	w.memory.Free(*w.state)
	*w.state, w.block, w.head, w.ring = 0, nil, nil, nil
}
