package backtest

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// alert is a derived event, with the marks by which it is paired.
type alert struct {
	position
	event *event.Event
	rule  string
	side  int
	// content covers the type and every attribute but the EventId, and id the type and the EventId.
	// subject covers the rule, the type and the attributes that show the key; keyed is set if there are any.
	content, id, subject mark
	keyed                bool
	// paired is set once it has a partner.
	paired bool
}

type mark = xxh3.Uint128

// maker makes the alerts of one network.
type maker struct {
	side int
	// byName has each type's slots in the order of their names, since a draft may list them otherwise.
	byName   [][]int
	subjects map[derivation][]int
	text     []byte
}

type derivation struct {
	rule string
	typ  *event.Type
}

func newMaker(network *model.Network, draft bool) *maker {
	m := &maker{subjects: map[derivation][]int{}}
	if draft {
		m.side = after
	}
	for _, t := range network.Types.Types {
		var slots []int
		for slot := range model.Unmarked(t) {
			if slot != t.IDSlot {
				slots = append(slots, slot)
			}
		}
		slices.SortFunc(slots, func(a, b int) int { return cmp.Compare(t.Attributes[a].Name, t.Attributes[b].Name) })
		m.byName = append(m.byName, slots)
	}
	for _, r := range network.Rules {
		for _, d := range r.Derivations {
			m.subjects[derivation{r.Name, d.Type}] = keySlots(r, d)
		}
	}
	return m
}

// keySlots returns an attribute that plainly copies each part of the rule's key, or nil if a part has none.
func keySlots(r *model.Rule, d model.Derivation) (slots []int) {
	for _, s := range slices.Concat(r.Context.Segmentations, r.Internal) {
		i := slices.IndexFunc(d.Assignments, func(a model.Assignment) bool {
			read, plain := a.Value.Plain()
			for _, key := range s.Keys {
				if keyRead, keyPlain := key.Plain(); plain && keyPlain && keyRead.Attribute == read.Attribute {
					return true
				}
			}
			return plain && read.Name == "context."+s.Name
		})
		if i < 0 {
			return nil
		}
		slots = append(slots, d.Assignments[i].Slot)
	}
	return slots
}

func (m *maker) alert(e *event.Event, rule string, at position) *alert {
	t := e.Type()
	subject := m.subjects[derivation{rule, t}]
	return &alert{
		position: at, event: e, rule: rule, side: m.side, keyed: len(subject) > 0,
		content: m.mark("", e, m.byName[t.Index]), id: m.mark("", e, []int{t.IDSlot}), subject: m.mark(rule, e, subject),
	}
}

func (m *maker) mark(rule string, e *event.Event, slots []int) mark {
	text := appendText(appendText(m.text[:0], rule), e.Type().Name)
	for _, slot := range slots {
		text = appendValue(appendText(text, e.Type().Attributes[slot].Name), e.Get(slot))
	}
	m.text = text
	return xxh3.Hash128(text)
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// appendValue writes 5 and 5.0 alike, as the output does.
func appendValue(dst []byte, v event.Value) []byte {
	if v.Is(event.Double) {
		if whole, fits := event.Truncate(v.Double()); fits && float64(whole) == v.Double() {
			v = event.IntValue(whole)
		}
	}
	switch dst = append(dst, byte(v.Kind())); {
	case v.Kind() == event.Array:
		dst = binary.AppendUvarint(dst, uint64(len(v.Elements())))
		for _, element := range v.Elements() {
			dst = appendValue(dst, element)
		}
		return dst
	case v.Kind() > event.Date || v.Is(event.Double) && math.IsNaN(v.Double()):
		return appendText(dst, v.String())
	}
	return binary.AppendVarint(dst, v.Int())
}
