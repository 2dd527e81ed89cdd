package contexts

import (
	"container/heap"

	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/window"
)

// agenda is a heap of the stays that have a timer, by due time and then by age.
//
// Nearly every event puts its key's timer off. The heap hears of that only when the
// old time comes up, so such an event costs it nothing.
type agenda struct {
	stays *mem.Slab[stay]
	items []appointment
}

// appointment is no later than its stay is due.
type appointment struct {
	due  int64
	stay mem.Handle
}

func (a *agenda) set(h mem.Handle, due int64) {
	st := a.stays.At(h)
	before := st.due
	switch st.due = due; {
	case due == before:
	case due == window.Never:
		heap.Remove(a, int(st.place-1))
		st.place = 0
	case st.place == 0:
		a.items = append(a.items, appointment{due, h})
		st.place = uint32(len(a.items))
		heap.Fix(a, len(a.items)-1)
	case due < before && due < a.items[st.place-1].due:
		a.items[st.place-1].due = due
		heap.Fix(a, int(st.place-1))
	}
}

// first needs an agenda that is not empty.
func (a *agenda) first() mem.Handle {
	for {
		top := &a.items[0]
		due := a.stays.At(top.stay).due
		if top.due == due {
			return top.stay
		}
		top.due = due
		heap.Fix(a, 0)
	}
}

// soonest returns a time no later than that of the first timer.
func (a *agenda) soonest() int64 {
	if len(a.items) == 0 {
		return window.Never
	}
	return a.items[0].due
}

func (a *agenda) Len() int { return len(a.items) }

func (a *agenda) Less(i, j int) bool {
	p, q := a.items[i], a.items[j]
	if p.due != q.due {
		return p.due < q.due
	}
	return a.stays.At(p.stay).Compare(&a.stays.At(q.stay).Stamp) < 0
}

func (a *agenda) Swap(i, j int) {
	a.items[i], a.items[j] = a.items[j], a.items[i]
	a.stays.At(a.items[i].stay).place, a.stays.At(a.items[j].stay).place = uint32(i+1), uint32(j+1)
}

// Push is never called: set appends, which spares an allocation.
func (a *agenda) Push(any) {}

// Pop returns nothing, since nothing reads what it removes.
func (a *agenda) Pop() any {
	a.items = a.items[:len(a.items)-1]
	return nil
}
