package contexts

import (
	"iter"

	"github.com/portent-cep/portent/internal/mem"
)

// line is a queue of stays, which any of them may leave at any time. One that leaves just
// makes a gap, so unlike a linked list it touches no other stay, and can be read ahead.
type line struct {
	stays stays
	// which is the one of a stay's places that this line keeps.
	which int
	// ring has a length that is a power of two. It holds the positions from head up to tail.
	ring       []mem.Ref
	head, tail uint64
	count      int
	// warmed is the position up to which the stays have been fetched.
	warmed uint64
}

func (l *line) index(position uint64) uint64 { return position & uint64(len(l.ring)-1) }

// at returns zero for a gap.
func (l *line) at(position uint64) mem.Ref { return l.ring[l.index(position)] }

func (l *line) put(position uint64, h mem.Ref, st *stay) {
	l.ring[l.index(position)], st.places[l.which&1] = h, uint32(l.index(position))+1
}

func (l *line) join(h mem.Ref, st *stay) {
	if l.tail-l.head == uint64(len(l.ring)) {
		l.closeGaps()
	}
	l.put(l.tail, h, st)
	l.tail++
	l.count++
}

// leave does nothing to a stay that is not in the line.
func (l *line) leave(st *stay) {
	if place := &st.places[l.which&1]; *place != 0 {
		l.ring[*place-1], *place = 0, 0
		l.count--
	}
}

// first needs a line that is not empty.
func (l *line) first() mem.Ref {
	for l.at(l.head) == 0 {
		l.head++
	}
	return l.at(l.head)
}

// closeGaps makes room in a full ring. The stays all get new positions, past the old ones.
func (l *line) closeGaps() {
	old := *l
	if 4*l.count >= len(l.ring) {
		l.ring = mem.Large[mem.Ref](max(8, 2*len(l.ring)))
	}
	l.head = l.tail
	for h := range old.all() {
		l.put(l.tail, h, l.stays.At(h))
		l.tail++
	}
}

func (l *line) all() iter.Seq[mem.Ref] {
	return func(yield func(mem.Ref) bool) {
		for position := l.head; position < l.tail; position++ {
			if h := l.at(position); h != 0 && !yield(h) {
				return
			}
		}
	}
}
