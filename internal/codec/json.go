package codec

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/portent-cep/portent/internal/event"
)

// JSON reads one object: a flat event, one with nested values, or SPEEDD's envelope.
func (d *Decoder) JSON(record []byte) (event.Event, error) {
	if len(record) > MaxRecord {
		return event.Event{}, ErrTooLong
	}
	d.scan.data, d.scan.members = borrow(record), d.scan.members[:0]
	byStrides := canStride && cap(record)-len(record) >= Slack
	for i, s := range d.shapes {
		if values := d.follow(s, byStrides); values != nil {
			if i > 0 {
				d.shapes[i-1], d.shapes[i] = s, d.shapes[i-1]
			}
			return event.Make(s.typ, values), nil
		}
	}
	return d.parse()
}

// walk is what parse has found in a record so far.
type walk struct {
	*binding
	// holes are the values that could differ in a record of the same shape, in order.
	holes []hole
	// claims has, for each slot, the best place yet.
	claims []claim
	// irregular is set if a record with other values in the holes could mean something else.
	irregular bool
}

type hole struct {
	start, end, depth int
	// slot is noSlot for a value that no attribute takes.
	slot int
	// notNull is set if a null there would change more than that slot's value.
	notNull bool
}

const noSlot = -1

type claim struct {
	rank rank
	hole int
	// contested is set if the attribute was found in another place too.
	contested bool
}

// parse reads a record without any guess at its shape, and then learns that shape.
func (d *Decoder) parse() (event.Event, error) {
	members, err := d.openRecord()
	if err != nil {
		return event.Event{}, err
	}
	w := &d.walk
	w.holes, w.irregular, d.counters = w.holes[:0], false, d.counters[:0]
	root, err := d.identify(members)
	if err != nil {
		return event.Event{}, err
	}
	w.claims = slices.Grow(w.claims[:0], len(w.Attributes))[:len(w.Attributes)]
	clear(w.claims)
	if err := d.visit(root, members, 1); err != nil {
		return event.Event{}, err
	}
	values, err := d.convertClaims()
	if err != nil {
		return event.Event{}, err
	}
	e, err := d.accept(w.binding, values)
	if err == nil && !w.irregular {
		d.learn()
	}
	return e, err
}

func (d *Decoder) openRecord() ([]member, error) {
	s := &d.scan
	start := s.space(0)
	if s.at(start) != '{' {
		if end := s.value(start, 0); end != failed && s.space(end) == len(s.data) {
			return nil, fmt.Errorf("an event is a JSON object, but this is %s", describe(s.data[start:]))
		}
		s.fail(start, "'{'")
		return nil, s.failure()
	}
	members, end := s.open(start, 0)
	if end != failed && s.space(end) < len(s.data) {
		end = s.fail(s.space(end), "nothing after the event")
	}
	if end == failed {
		return nil, s.failure()
	}
	return members, nil
}

// identify sets the walk's type, and returns the tree that leads through the record.
func (d *Decoder) identify(members []member) (root *node, err error) {
	var name, lowerName, attributes string
	for _, m := range members {
		switch value := d.scan.data[m.start:m.end]; d.unquote(m.key) {
		case nameKey:
			if name != "" {
				return nil, givenTwice(nameKey)
			}
			name = value
		case envelopeName:
			lowerName = value
		case envelopeAttributes:
			attributes = value
		}
	}
	w, tree := &d.walk, (*binding).flatTree
	switch {
	case name != "" && name[0] != '"':
		return nil, fmt.Errorf("the event's Name is %s, not text", describe(name))
	case name != "":
		name = d.unquote(name)
	case d.isEnvelope(lowerName, attributes):
		name, tree = d.unquote(lowerName), (*binding).envelopeTree
	case lowerName != "" && d.settings.Unnamed == nil:
		return nil, errors.New(`the event has "name" but no "Name"; only SPEEDD's envelope, with "attributes", spells it so`)
	default:
		w.irregular = lowerName != "" && attributes != ""
	}
	if w.binding, err = d.typeNamed(name); err != nil {
		return nil, err
	}
	return tree(w.binding), nil
}

func (d *Decoder) isEnvelope(name, attributes string) bool {
	if name == "" || attributes == "" || name[0] != '"' || attributes[0] != '{' {
		return false
	}
	return d.settings.Unnamed == nil || d.settings.Types.Lookup(d.unquote(name)) != nil
}

// visit notes what each member of the container at n is for.
func (d *Decoder) visit(n *node, members []member, depth int) error {
	for index, m := range members {
		var key string
		if m.key != "" {
			key = d.unquote(m.key)
		} else {
			key = strconv.Itoa(index)
		}
		child := n.children[key]
		if child == nil {
			if n.listsAttributes {
				d.counters = append(d.counters, d.walk.unknownCounter(key))
			}
			d.walk.holes = append(d.walk.holes, hole{start: m.start, end: m.end, depth: depth, slot: noSlot})
		} else if err := d.visitKnown(child, m, depth); err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) visitKnown(n *node, m member, depth int) error {
	w := &d.walk
	if len(n.readers) > 1 || len(n.readers) > 0 && len(n.children) > 0 || n.namesType && len(n.readers) > 0 {
		w.irregular = true
	}
	for _, r := range n.readers {
		w.holes = append(w.holes, hole{start: m.start, end: m.end, depth: depth, slot: noSlot})
		if err := d.claim(r, len(w.holes)-1); err != nil {
			return err
		}
	}
	if c := d.scan.data[m.start]; len(n.children) == 0 || c != '{' && c != '[' {
		return nil
	}
	members, _ := d.scan.open(m.start, depth)
	defer d.scan.release(members)
	return d.visit(n, members, depth+1)
}

// claim lets a value outrank an earlier one for the same attribute. Any value outranks null.
func (d *Decoder) claim(r reader, index int) error {
	w := &d.walk
	old := w.claims[r.slot]
	switch old.rank {
	case 0:
		w.claims[r.slot] = claim{rank: r.rank, hole: index}
		return nil
	case r.rank:
		return givenTwice(w.Attributes[r.slot].Name)
	}
	best, other := claim{rank: r.rank, hole: index}, old
	if best.rank < other.rank {
		best, other = other, best
	}
	if d.scan.data[w.holes[best.hole].start] == 'n' {
		best, w.irregular = other, true
	}
	best.contested = true
	w.claims[r.slot] = best
	return nil
}

func (d *Decoder) convertClaims() ([]event.Value, error) {
	w := &d.walk
	values := d.take(len(w.Attributes))
	for slot, c := range w.claims {
		if c.rank == 0 {
			continue
		}
		a, h := &w.Attributes[slot], &w.holes[c.hole]
		h.slot, h.notNull = slot, a.Required || c.contested
		var err error
		if values[slot], err = d.fromJSON(a, a.Dimension, h.start, h.end); err != nil {
			return nil, badValue(a, d.scan.data[h.start:h.end], err)
		}
	}
	return values, nil
}

func givenTwice(name string) error { return fmt.Errorf("%s is given twice", name) }
