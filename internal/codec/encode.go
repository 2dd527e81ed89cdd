package codec

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/portent-cep/portent/internal/event"
)

// Encoder writes events of one catalog as JSON. It is safe for concurrent use.
type Encoder struct {
	forms []form
}

// form is how one type is written.
type form struct {
	opening string
	entries []entry
}

type entry struct {
	// lead is the comma, the name and the colon.
	lead string
	slot int
	// optional entries are written only for an event that has them.
	optional bool
}

// NewEncoder prepares the names of every type.
func NewEncoder(types *event.Catalog) *Encoder {
	c := &Encoder{forms: make([]form, len(types.Types))}
	for i, t := range types.Types {
		c.forms[i] = newForm(t)
	}
	return c
}

// Append appends e as one JSON object, without a line break.
func (c *Encoder) Append(dst []byte, e *event.Event) []byte {
	return c.forms[e.Type().Index].append(dst, e)
}

// Marshal writes what Encoder.Append does, for a caller with only one event.
func Marshal(e *event.Event) []byte {
	f := newForm(e.Type())
	return f.append(nil, e)
}

func newForm(t *event.Type) form {
	f := form{opening: string(appendQuoted([]byte(`{"Name":`), t.Name))}
	add := func(slot int, optional bool) {
		lead := append(appendQuoted([]byte{','}, t.Attributes[slot].Name), ':')
		f.entries = append(f.entries, entry{string(lead), slot, optional})
	}
	first := []int{t.IDSlot, event.OccurrenceSlot, event.DetectionSlot, t.CertaintySlot}
	for _, slot := range first {
		add(slot, false)
	}
	for slot, a := range t.Attributes {
		if !slices.Contains(first, slot) && a.Name != nameKey {
			add(slot, !a.Declared)
		}
	}
	return f
}

func (f *form) append(dst []byte, e *event.Event) []byte {
	dst = append(dst, f.opening...)
	for i := range f.entries {
		if entry := &f.entries[i]; !entry.optional || !e.Given(entry.slot).IsAbsent() {
			dst = appendValue(append(dst, entry.lead...), e.Get(entry.slot))
		}
	}
	return append(dst, '}')
}

func appendValue(dst []byte, v event.Value) []byte {
	switch v.Kind() {
	case event.Double:
		return appendDouble(dst, v.Double())
	case event.Date:
		return appendDate(dst, v.Int())
	case event.String, event.Record:
		return appendQuoted(dst, v.String())
	case event.Array:
		dst = append(dst, '[')
		for i, element := range v.Elements() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = appendValue(dst, element)
		}
		return append(dst, ']')
	}
	// The rule language writes the other kinds as JSON does.
	return v.AppendText(dst)
}

// appendDouble writes the shortest digits that read back exactly.
func appendDouble(dst []byte, x float64) []byte {
	switch size := math.Abs(x); {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return append(event.DoubleValue(x).AppendText(append(dst, '"')), '"')
	case 1 <= size && size < 1e15 && x == math.Trunc(x):
		return strconv.AppendInt(dst, int64(x), 10)
	case x == 0 || 1e-6 <= size && size < 1e15:
		return strconv.AppendFloat(dst, x, 'f', -1, 64)
	}
	// Larger numbers have an exponent, lest a reader take their padding for an exact integer.
	return strconv.AppendFloat(dst, x, 'e', -1, 64)
}

// appendDate falls back on milliseconds for a year that RFC 3339 cannot write.
func appendDate(dst []byte, ms int64) []byte {
	if ms < event.MinDate || ms > event.MaxDate {
		return strconv.AppendInt(dst, ms, 10)
	}
	year, month, day := time.UnixMilli(ms).UTC().Date()
	inDay := int((ms - event.MinDate) % msPerDay)
	dst = append(dst, `"0000-00-00T00:00:00.000Z"`...)
	text := (*[26]byte)(dst[len(dst)-26:])
	put := func(at, n int) { text[at], text[at+1] = '0'+byte(n/10), '0'+byte(n%10) }
	put(1, year/100)
	put(3, year%100)
	put(6, int(month))
	put(9, day)
	put(12, inDay/msPerMinute/60)
	put(15, inDay/msPerMinute%60)
	put(18, inDay/1000%60)
	put(21, inDay%1000/10)
	text[23] = '0' + byte(inDay%10)
	return dst
}
