package contexts

import (
	"container/heap"

	"github.com/portent-cep/portent/internal/mem"
)

// strays is a heap of stays, by due time and then by age. It hears that a timer has
// been put off only when the old time comes up.
type strays struct {
	stays stays
	items []appointment
}

// appointment is no later than its stay is due.
type appointment struct {
	due  int64
	stay mem.Ref
}

func (s *strays) add(h mem.Ref, st *stay) {
	last := len(s.items)
	s.items, st.places[byDue] = append(s.items, appointment{st.due, h}), inHeap|uint32(last)
	heap.Fix(s, last)
}

// hasten takes note of an item's new time, if that is sooner.
func (s *strays) hasten(i int, due int64) {
	if due < s.items[i].due {
		s.items[i].due = due
		heap.Fix(s, i)
	}
}

// first needs a heap that is not empty.
func (s *strays) first() mem.Ref {
	for {
		top := &s.items[0]
		due := s.stays.At(top.stay).due
		if top.due == due {
			return top.stay
		}
		top.due = due
		heap.Fix(s, 0)
	}
}

func (s *strays) Len() int { return len(s.items) }

func (s *strays) Less(i, j int) bool {
	p, q := s.items[i], s.items[j]
	if p.due != q.due {
		return p.due < q.due
	}
	return s.stays.At(p.stay).Compare(&s.stays.At(q.stay).Stamp) < 0
}

func (s *strays) Swap(i, j int) {
	s.items[i], s.items[j] = s.items[j], s.items[i]
	s.stays.At(s.items[i].stay).places[byDue], s.stays.At(s.items[j].stay).places[byDue] = inHeap|uint32(i), inHeap|uint32(j)
}

// Push is never called: add appends, which spares an allocation.
func (s *strays) Push(any) {}

// Pop returns nothing, since nothing reads what it removes.
func (s *strays) Pop() any {
	s.items = s.items[:len(s.items)-1]
	return nil
}
