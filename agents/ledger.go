package agents

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

// maxPageSize bounds the bytes that one partition's events take.
const maxPageSize = 512 << 20

// ledger keeps the whole state of a partition in one block, its page, so that an
// event costs few cache misses and the garbage collector nothing.
type ledger struct {
	host   agent.Host
	shapes shapes
	// notes is how many numbers of the agent's own go with each row.
	notes int
	// marks is 1 if the rule is traced, and each row has its event's Mark after the notes.
	marks int
	// ownAt and rowsAt are where a page's parts begin.
	ownAt, rowsAt uint32
	scratch       []byte
	events        unpacker
}

// newLedger returns a ledger whose pages have ownSize bytes for the agent, zero at first.
func newLedger(host agent.Host, shapes shapes, ownSize, notes int) ledger {
	ownAt := (pageHeadSize + len(shapes)*listSize + 7) &^ 7
	l := ledger{host: host, shapes: shapes, notes: notes, ownAt: uint32(ownAt), rowsAt: uint32(ownAt + ownSize)}
	if host.Trace != nil {
		l.marks = 1
	}
	return l
}

func (l *ledger) page(state mem.Ref) page { return l.host.Memory.Bytes(state) }

// open returns a state's page, which it makes if there is none.
func (l *ledger) open(state *mem.Ref) page {
	if *state == 0 {
		return l.create(state, 0)
	}
	return l.page(*state)
}

func (l *ledger) create(state *mem.Ref, room uint32) page {
	*state = l.host.Memory.New(int(l.rowsAt + room))
	p := l.page(*state)
	clear(p[:l.rowsAt])
	p.head().end = l.rowsAt
	return p
}

// clearRows empties every list, and leaves the agent's own part.
func (l *ledger) clearRows(p page) {
	clear(p[:l.ownAt])
	p.head().end = l.rowsAt
}

// Drop frees a state.
func (l *ledger) Drop(state mem.Ref) { l.host.Memory.Free(state) }

// add appends an event to some operands' lists. It returns the row and the
// operands that took it: those that are within the limits.
func (l *ledger) add(state *mem.Ref, e *event.Event, operands uint32, notes []float64) (row, taken uint32) {
	var p page
	if *state != 0 {
		p = l.page(*state)
		// No list can be longer than the page has room for.
		if len(p)/rowOverhead >= l.host.Limits.Waiting {
			if operands = l.withinLimit(p, operands); operands == 0 {
				return 0, 0
			}
		}
	}
	var mark agent.Mark
	if l.marks > 0 {
		mark = l.host.Trace.Mark()
	}
	body := l.pack(e, operands, notes, mark)
	size := rowSize(body)
	switch {
	case p == nil:
		p = l.create(state, size)
	case int(p.head().end+size) > len(p):
		if p = l.move(state, p, size); p == nil {
			l.host.Exceed(fmt.Sprintf("one window's events take more than %d MiB; further ones are not kept", maxPageSize>>20))
			return 0, 0
		}
	}
	return p.append(operands, body), operands
}

func (l *ledger) withinLimit(p page, operands uint32) uint32 {
	for operand := range each(operands) {
		if int(p.list(operand).count) >= l.host.Limits.Waiting {
			l.host.Exceed(fmt.Sprintf("more than %d %s events wait in one window; further ones are not kept",
				l.host.Limits.Waiting, l.shapes[operand].typ.Name))
			operands &^= 1 << operand
		}
	}
	return operands
}

func (l *ledger) pack(e *event.Event, operands uint32, notes []float64, mark agent.Mark) []byte {
	body := l.scratch[:0]
	for _, note := range notes[:l.notes] {
		body = binary.LittleEndian.AppendUint64(body, math.Float64bits(note))
	}
	if l.marks > 0 {
		body = binary.LittleEndian.AppendUint64(body, uint64(mark))
	}
	l.scratch = appendPacked(body, e, l.shapeOf(operands).slots)
	return l.scratch
}

func (l *ledger) shapeOf(operands uint32) *shape { return l.shapes[bits.TrailingZeros32(operands)] }

// packed returns the offset of a row's attributes.
func (l *ledger) packed(row uint32) uint32 {
	return row + rowHeadSize + wordSize*uint32(l.notes+l.marks)
}

// mark returns that of a row's event, in a rule that is traced.
func (l *ledger) mark(p page, row uint32) agent.Mark {
	return agent.Mark(binary.LittleEndian.Uint64(p.body(row)[wordSize*l.notes:]))
}

// event returns a row as an event, until the next reset of events.
func (l *ledger) event(p page, row uint32) *event.Event {
	return l.events.unpack(l.shapeOf(p.operands(row)), p, l.packed(row))
}

// move copies the live rows to a page with room for more, or returns nil if that
// would be too large. The slack keeps a page that only churns from moving each time.
func (l *ledger) move(state *mem.Ref, old page, room uint32) page {
	head := *old.head()
	live := head.end - head.dead - l.rowsAt
	if live+room > maxPageSize {
		return nil
	}
	defer l.Drop(*state)
	*state = l.host.Memory.New(int(l.rowsAt + live + room + min(head.dead, 1)*live/4))
	p := l.page(*state)
	if head.dead == 0 {
		copy(p, old[:head.end])
		return p
	}
	l.clearRows(p)
	copy(p[l.ownAt:], old[l.ownAt:l.rowsAt])
	for row := l.rowsAt; row < head.end; row = old.after(row) {
		if operands := old.operands(row); operands != 0 {
			p.append(operands, old.body(row))
		}
	}
	return p
}

// remove takes a row off one operand's list, if it is still there.
func (l *ledger) remove(p page, row uint32, operand int) {
	p.unlist(row, operand)
	for head := p.head(); head.end > l.rowsAt && p.operands(p.before(head.end)) == 0; {
		last := p.before(head.end)
		head.dead -= head.end - last
		head.end = last
	}
}

// empty takes every row off one operand's list.
func (l *ledger) empty(p page, operand int) {
	for list := p.list(operand); list.count > 0; {
		l.remove(p, list.last, operand)
	}
}

func (l *ledger) saveRows(p page, w *wire.Writer) {
	carrying := agent.Carrying(l.host.Trace)
	for row := l.rowsAt; row < p.head().end; row = p.after(row) {
		operands := p.operands(row)
		if operands == 0 {
			continue
		}
		w.Uint(uint64(operands))
		for i := range l.notes {
			w.Double(p.note(row, i))
		}
		if carrying {
			w.Uint(uint64(l.mark(p, row)))
		}
		l.events.reset()
		l.shapeOf(operands).save(l.event(p, row), w)
	}
	w.Uint(0)
}

// loadRows returns a new state with the saved rows, whatever the limits are now.
func (l *ledger) loadRows(r *wire.Reader) (state mem.Ref) {
	p, notes := l.open(&state), make([]float64, l.notes)
	carrying := agent.Carrying(l.host.Trace)
	for {
		operands := r.Uint()
		if !r.Require(operands>>len(l.shapes) == 0) || operands == 0 {
			return state
		}
		for i := range notes {
			notes[i] = r.Double()
		}
		var mark agent.Mark
		if carrying {
			mark = agent.Mark(r.Uint())
		}
		kept := l.shapeOf(uint32(operands))
		for operand := range each(uint32(operands)) {
			r.Require(l.shapes[operand] == kept)
		}
		body := l.pack(kept.load(r), uint32(operands), notes, mark)
		if size := rowSize(body); int(p.head().end+size) > len(p) {
			p = l.move(&state, p, size)
		}
		if !r.Require(p != nil) {
			return state
		}
		p.append(uint32(operands), body)
	}
}
