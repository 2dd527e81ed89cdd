package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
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

// index has the rules that wait for each value of one attribute.
type index struct {
	slot     int
	byText   map[string][]waiter
	byNumber map[int64][]waiter
}

// waiter has a rule's bound at hand, because most rules of a crowd are not in the cache.
type waiter struct {
	position int
	bound    expression.Bound
}

func newSieve(u *Unit, t *event.Type) *Sieve {
	s := &Sieve{typ: t, all: u.Takers(t)}
	for _, position := range s.all {
		guards := u.Rules[position].guards[t]
		if guards == nil {
			s.unguarded = append(s.unguarded, position)
		}
		for _, g := range guards {
			s.indexOf(g.Slot).add(g.Values, waiter{position, g.Bound})
			s.unless = append(s.unless, g.Unless...)
		}
	}
	for i := range s.indexes {
		s.indexes[i].pack()
	}
	slices.Sort(s.unless)
	s.unless = slices.Compact(s.unless)
	return s
}

func (s *Sieve) indexOf(slot int) *index {
	i := slices.IndexFunc(s.indexes, func(x index) bool { return x.slot == slot })
	if i < 0 {
		i, s.indexes = len(s.indexes), append(s.indexes, index{slot, map[string][]waiter{}, map[int64][]waiter{}})
	}
	return &s.indexes[i]
}

func (x *index) add(values []event.Value, w waiter) {
	for _, v := range values {
		if v.Is(event.Int) {
			x.byNumber[v.Int()] = append(x.byNumber[v.Int()], w)
		} else {
			x.byText[v.Str()] = append(x.byText[v.Str()], w)
		}
	}
}

// pack moves the texts together, which lay wherever the rules were loaded.
func (x *index) pack() {
	texts := slices.Collect(maps.Keys(x.byText))
	all, packed := strings.Join(texts, ""), make(map[string][]waiter, len(texts))
	for _, text := range texts {
		packed[all[:len(text)]], all = x.byText[text], all[len(text):]
	}
	x.byText = packed
}

func (x *index) find(v event.Value) []waiter {
	switch v.Kind() {
	case event.String:
		return x.byText[v.Str()]
	case event.Int:
		return x.byNumber[v.Int()]
	}
	return nil
}

// Sift returns, in order, the positions of the rules that may do more with an event
// than count it. The list must not be changed, and may borrow from buf.
func (s *Sieve) Sift(e *event.Event, buf *[]int) []int {
	for _, slot := range s.unless {
		if e.Get(slot).Is(event.Null) {
			return s.all
		}
	}
	found := append((*buf)[:0], s.unguarded...)
	for i := range s.indexes {
		waiters := s.indexes[i].find(e.Get(s.indexes[i].slot))
		for j := range waiters {
			if !waiters[j].bound.Excludes(e) {
				found = append(found, waiters[j].position)
			}
		}
	}
	if *buf = found; len(found) > 1 {
		slices.Sort(found)
		return slices.Compact(found)
	}
	return found
}
