package codec

import (
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/event"
)

const (
	// maxShapes bounds the guesses at one record.
	maxShapes = 32
	// maxShapeText bounds the records that are learnt, and so the memory of a shape.
	maxShapeText = 32 << 10
)

// shape is a record that parse accepted, with its values cut out. A producer writes
// record after record in the same few shapes, and a record that has the same text
// around valid values is valid, of the same type, with its attributes in the same
// places. So following a shape needs no look-up of names and no check of structure.
type shape struct {
	typ   *event.Type
	steps []step
	// tail follows the last value.
	tail string
	// strides are the steps and the tail again, for takeStrides.
	strides []stride
	// width is how many slots an event needs.
	width    int
	counters []*int64
	// text holds the leads and the tail.
	text []byte
}

// step is one value and the text that leads up to it.
type step struct {
	lead   string
	prefix prefix
	// shortcut is the attribute's kind if the usual form of its values is read inline.
	shortcut event.Kind
	notNull  bool
	// after is the byte that follows the value.
	after       byte
	slot, depth int
}

// learn keeps the shape of the record that parse has just accepted. Once there is
// no room it replaces the last, which keeps the common shapes however many rare
// ones pass.
func (d *Decoder) learn() {
	if len(d.scan.data) > maxShapeText {
		return
	}
	if len(d.shapes) < maxShapes {
		d.shapes = append(d.shapes, &shape{})
	}
	s, w, data := d.shapes[len(d.shapes)-1], &d.walk, d.scan.data
	s.typ, s.width, s.steps, s.strides = w.Type, event.DetectionSlot+1, s.steps[:0], s.strides[:0]
	s.counters = append(s.counters[:0], d.counters...)
	s.text = slices.Grow(s.text[:0], len(data))
	keep := func(text string) string {
		s.text = append(s.text, text...)
		return borrow(s.text[len(s.text)-len(text):])
	}
	from := 0
	for _, h := range w.holes {
		next := step{lead: keep(data[from:h.start]), notNull: h.notNull, slot: h.slot, depth: h.depth, after: data[h.end]}
		next.prefix = newPrefix(next.lead)
		if h.slot != noSlot {
			next.shortcut = d.shortcut(&w.Attributes[h.slot])
		}
		s.addStrides(next.lead, data[h.start:h.end], &next)
		s.steps, s.width, from = append(s.steps, next), max(s.width, h.slot+1), h.end
	}
	s.tail = keep(data[from:])
	s.addStrides(s.tail, "", nil)
}

func (d *Decoder) shortcut(a *event.Attribute) event.Kind {
	if a.Dimension > 0 || a.Kind == event.Date && d.settings.PatternForNumbers {
		return event.Absent
	}
	return a.Kind
}

// follow returns nil if the record has another shape, or any fault: parse words those.
func (d *Decoder) follow(s *shape, byStrides bool) []event.Value {
	// A record of another type usually differs before its first value.
	if s != d.shapes[0] && len(s.steps) > 0 && !strings.HasPrefix(d.scan.data, s.steps[0].lead) {
		return nil
	}
	mark, warnings := d.values, len(d.Warnings)
	values := d.take(s.width)
	if byStrides && !d.fillByStrides(s, values) || !byStrides && !d.fill(s, values) {
		if cap(d.values) != cap(mark) {
			mark = d.values[:0]
		}
		d.values, d.Warnings = mark, d.Warnings[:warnings]
		return nil
	}
	count(s.counters)
	return values
}

// fill is where the time goes.
func (d *Decoder) fill(s *shape, values []event.Value) bool {
	data, i := d.scan.data, 0
	for steps := s.steps; len(steps) > 0; steps = steps[1:] {
		st := &steps[0]
		start := i + len(st.lead)
		switch {
		case start+1 >= len(data):
			return false
		case len(st.lead) < prefixSize && i+prefixSize <= len(data):
			if !st.prefix.isAt(data, i) {
				return false
			}
		case data[i:start] != st.lead:
			return false
		}
		if first := data[start]; st.shortcut == event.Int && isDigit(first) && data[start+1] == st.after {
			values[st.slot], i = event.IntValue(int64(first-'0')), start+1
		} else if i = d.fillOne(s, st, start, values); i == failed {
			return false
		}
	}
	return data[i:] == s.tail
}

// fillOne reads a value, quickly if it has the usual form, and returns its end.
func (d *Decoder) fillOne(s *shape, st *step, start int, values []event.Value) int {
	switch data := d.scan.data; st.shortcut {
	case event.String:
		if data[start] != '"' {
			break
		}
		end := skipPlainBlocks(data, start+1)
		if end < len(data) && data[end] != '"' {
			end = skipPlain(data, end)
		}
		if end < len(data) && data[end] == '"' {
			values[st.slot] = event.StringValue(data[start+1 : end])
			return end + 1
		}
	case event.Int, event.Date:
		if data[start] == '"' && st.shortcut == event.Date && d.settings.Pattern == nil {
			if c, n := usualISO(data[start+1:]); n > 0 && strings.HasPrefix(data[start+1+n:], `"`) && c.valid() {
				values[st.slot] = event.DateValue(c.millis())
				return start + n + 2
			}
		}
		n, end := addDigits(0, data, start)
		if uint(end-start-1) < 18 && end < len(data) && data[end] == st.after && data[start] != '0' && (st.shortcut == event.Int || n <= event.MaxDate) {
			values[st.slot] = event.ScalarValue(st.shortcut, n)
			return end
		}
	case event.Double:
		if x, end := plainDouble(data, start); end != failed {
			values[st.slot] = event.DoubleValue(x)
			return end
		}
	}
	return d.fillAny(s.typ, st, start, values)
}

// fillAny reads a value in any form, and returns its end.
func (d *Decoder) fillAny(t *event.Type, st *step, start int, values []event.Value) int {
	end := d.scan.value(start, st.depth)
	if end == failed || st.slot == noSlot {
		return end
	}
	a := &t.Attributes[st.slot]
	v, err := d.fromJSON(a, a.Dimension, start, end)
	if err != nil || st.notNull && v.Is(event.Null) {
		return failed
	}
	values[st.slot] = v
	return end
}

// plainDouble reads a JSON number of up to 15 digits without a sign or an exponent.
// Both terms of its division are exact, so the quotient is correctly rounded.
func plainDouble(data string, start int) (x float64, end int) {
	n, point := addDigits(0, data, start)
	if point == start || point == len(data) || data[start] == '0' && point > start+1 {
		return 0, failed
	}
	end, decimals := point, 0
	if data[point] == '.' {
		n, end = addDigits(n, data, point+1)
		if decimals = end - point - 1; decimals == 0 {
			return 0, failed
		}
	}
	if point-start+decimals > 15 || end == len(data) || data[end]|0x20 == 'e' {
		return 0, failed
	}
	return float64(int64(n)) / exactPowers[decimals], end
}
