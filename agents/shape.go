package agents

import (
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/wire"
)

// shape is the part of an event that a rule keeps: the attributes that it reads later.
type shape struct {
	typ *event.Type
	// slots is in the order of a row, and byName in that of a snapshot.
	slots, byName []int
	// width is one more than the highest of slots.
	width int
}

// shapes has each operand's shape. Operands of one type share theirs, so that an
// event which enters several of them is stored once.
type shapes []*shape

func newShapes(operands []agent.Operand) shapes {
	all := make(shapes, len(operands))
	for i, o := range operands {
		all[i] = &shape{typ: o.Type}
		if twin := slices.IndexFunc(all, func(s *shape) bool { return s.typ == o.Type }); twin < i {
			all[i] = all[twin]
		}
	}
	return all
}

// keep adds the attributes that reads take from an event or group of that name,
// and reports whether they mention it at all.
func (s *shape) keep(name string, reads []expression.Read) (mentioned bool) {
	for _, read := range reads {
		if read.Name != name {
			continue
		}
		mentioned = true
		for slot := range s.typ.Attributes {
			wanted := read.Attribute == expression.AnyAttribute || read.Attribute == s.typ.Attributes[slot].Name
			if wanted && !slices.Contains(s.slots, slot) {
				s.slots = append(s.slots, slot)
				s.width = max(s.width, slot+1)
			}
		}
	}
	s.byName = slices.SortedFunc(slices.Values(s.slots), func(a, b int) int {
		return strings.Compare(s.typ.Attributes[a].Name, s.typ.Attributes[b].Name)
	})
	return mentioned
}

func (s *shape) blank() event.Event { return event.Make(s.typ, make([]event.Value, s.width)) }

// save writes an event's kept attributes in the order of their names, which holds
// while other attributes of the type come and go.
func (s *shape) save(e *event.Event, w *wire.Writer) {
	for _, slot := range s.byName {
		w.Value(e.Given(slot))
	}
}

func (s *shape) load(r *wire.Reader) *event.Event {
	e := s.blank()
	for _, slot := range s.byName {
		if v := r.Value(); r.Require(s.typ.Attributes[slot].Holds(v)) {
			e.Set(slot, v)
		}
	}
	return &e
}

// unpacker turns rows back into events for the length of one evaluation.
type unpacker struct {
	events []event.Event
	values []event.Value
}

func (u *unpacker) reset() { u.events, u.values = u.events[:0], u.values[:0] }

func (u *unpacker) unpack(s *shape, p page, offset uint32) *event.Event {
	// When either slice moves to grow, earlier events keep the old one alive.
	start := len(u.values)
	u.values = append(u.values, make([]event.Value, s.width)...)
	u.events = append(u.events, event.Make(s.typ, slices.Clip(u.values[start:])))
	e := &u.events[len(u.events)-1]
	p.unpack(offset, s.slots, e.Slots())
	return e
}
