package contexts

import (
	"container/heap"
	"iter"
	"slices"

	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/window"
)

// agenda has the stays that have a timer, by due time and then by age.
//
// Most timers are set a fixed time ahead, or for the end of a window that all keys share, so
// they come in order and just join a line. The others go into a heap.
type agenda struct {
	line line
	// latest is the least time for which a timer may join the line, unless that is empty.
	latest int64
	// Up to the position sorted, the line's stays that are due together are in order of age.
	sorted uint64
	group  []mem.Ref
	strays strays
}

// inHeap marks a stay's place among the strays.
const inHeap = 1 << 31

func (a *agenda) count() int { return a.line.count + len(a.strays.items) }

func (a *agenda) set(h mem.Ref, st *stay, due int64) {
	st.due = due
	inOrder := due != window.Never && (due >= a.latest || a.line.count == 0)
	if place := st.places[byDue]; place&inHeap == 0 {
		a.line.leave(st)
	} else if i := int(place &^ inHeap); inOrder || due == window.Never {
		heap.Remove(&a.strays, i)
		st.places[byDue] = 0
	} else {
		a.strays.hasten(i, due)
		return
	}
	if inOrder {
		a.latest = due
		a.line.join(h, st)
	} else if due != window.Never {
		a.strays.add(h, st)
	}
}

// first needs an agenda that is not empty.
func (a *agenda) first() mem.Ref {
	if len(a.strays.items) == 0 {
		return a.firstInLine()
	}
	stays, stray := a.line.stays, a.strays.first()
	if a.line.count == 0 || stays.At(stray).due < stays.At(a.line.first()).due {
		return stray
	}
	if h := a.firstInLine(); stays.At(h).due < stays.At(stray).due || a.older(h, stray) < 0 {
		return h
	}
	return stray
}

func (a *agenda) older(g, h mem.Ref) int {
	return a.line.stays.At(g).Compare(&a.line.stays.At(h).Stamp)
}

func (a *agenda) firstInLine() mem.Ref {
	if h := a.line.first(); a.line.head < a.sorted {
		return h
	}
	a.sortGroup()
	return a.line.first()
}

// sortGroup puts in order of age the stays that are due together at the head of the line, and lets no more join them.
func (a *agenda) sortGroup() {
	l, inOrder := &a.line, true
	last := l.stays.At(l.first())
	a.latest = max(a.latest, last.due+1)
	for a.sorted = l.head + 1; a.sorted < l.tail; a.sorted++ {
		if h := l.at(a.sorted); h != 0 {
			st := l.stays.At(h)
			if st.due != last.due {
				break
			}
			inOrder, last = inOrder && last.Compare(&st.Stamp) <= 0, st
		}
	}
	if inOrder {
		return
	}
	group := a.group[:0]
	for position := l.head; position < a.sorted; position++ {
		if h := l.at(position); h != 0 {
			group = append(group, h)
		}
	}
	slices.SortFunc(group, a.older)
	a.group, l.head = group, a.sorted-uint64(len(group))
	for i, h := range group {
		l.put(l.head+uint64(i), h, l.stays.At(h))
	}
}

// soonest returns a time no later than that of the first timer.
func (a *agenda) soonest() int64 {
	due := window.Never
	if a.line.count > 0 {
		due = a.line.stays.At(a.line.first()).due
	}
	if len(a.strays.items) > 0 {
		due = min(due, a.strays.items[0].due)
	}
	return due
}

// all yields the stays in any order.
func (a *agenda) all() iter.Seq[mem.Ref] {
	return func(yield func(mem.Ref) bool) {
		for _, item := range a.strays.items {
			if !yield(item.stay) {
				return
			}
		}
		a.line.all()(yield)
	}
}
