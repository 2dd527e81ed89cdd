package plan

import (
	"slices"

	"github.com/portent-cep/portent/internal/event"
)

// Sieve finds the rules of a crowd that an event of one type can concern, by looking
// its attributes up among the constants in their conditions. It is safe for concurrent use.
type Sieve struct {
	typ *event.Type
	// These are positions in the unit's Rules, in order: all that read the type, and those that have no guard for it.
	all, unguarded []int
	indexes        []index
	// unless lists the slots in which a null voids some guard.
	unless []int
}

func newSieve(u *Unit, t *event.Type) *Sieve {
	s := &Sieve{typ: t, all: u.Takers(t)}
	for _, position := range s.all {
		guards := u.Rules[position].guards[t]
		if guards == nil {
			s.unguarded = append(s.unguarded, position)
		}
		for _, g := range guards {
			s.indexOf(g.Slot).add(g, position)
			s.unless = append(s.unless, g.Unless...)
		}
	}
	for i := range s.indexes {
		s.indexes[i].finish()
	}
	slices.Sort(s.unless)
	s.unless = slices.Compact(s.unless)
	return s
}

func (s *Sieve) indexOf(slot int) *index {
	i := slices.IndexFunc(s.indexes, func(x index) bool { return x.slot == slot })
	if i < 0 {
		i, s.indexes = len(s.indexes), append(s.indexes, index{slot: slot})
	}
	return &s.indexes[i]
}

// Sift returns, in order, the positions of the rules that may do more with an event
// than count it. The list must not be changed, and may borrow from buf.
func (s *Sieve) Sift(e *event.Event, buf *[]int) []int {
	for _, slot := range s.unless {
		if e.Get(slot).Is(event.Null) {
			return s.all
		}
	}
	found := (*buf)[:0]
	found = append(found, s.unguarded...)
	for i := range s.indexes {
		found = s.indexes[i].appendFound(found, e)
	}
	if *buf = found; len(found) > 1 {
		slices.Sort(found)
		return slices.Compact(found)
	}
	return found
}
