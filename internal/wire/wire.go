// Package wire is the binary form of saved state.
//
// Unsigned integers are varints, signed ones zigzag varints, doubles eight bytes
// with the lowest first, and texts a length and then their bytes. A value is its
// event.Kind in one byte and then its payload; an array's is a count and then values.
package wire

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/portent-cep/portent/internal/event"
)

// Writer appends to Bytes.
type Writer struct{ Bytes []byte }

// Uint writes n.
func (w *Writer) Uint(n uint64) { w.Bytes = binary.AppendUvarint(w.Bytes, n) }

// Count writes a length or an index.
func (w *Writer) Count(n int) { w.Uint(uint64(n)) }

// Int writes n.
func (w *Writer) Int(n int64) { w.Bytes = binary.AppendVarint(w.Bytes, n) }

// Double writes x.
func (w *Writer) Double(x float64) {
	w.Bytes = binary.LittleEndian.AppendUint64(w.Bytes, math.Float64bits(x))
}

// Bool writes b.
func (w *Writer) Bool(b bool) {
	if b {
		w.Uint(1)
	} else {
		w.Uint(0)
	}
}

// Text writes s.
func (w *Writer) Text(s string) {
	w.Count(len(s))
	w.Bytes = append(w.Bytes, s...)
}

// Block writes bytes as Text does.
func (w *Writer) Block(b []byte) { w.Text(event.BorrowedString(b).Str()) }

// Value writes v, which holds no Record.
func (w *Writer) Value(v event.Value) {
	w.Bytes = append(w.Bytes, byte(v.Kind()))
	switch v.Kind() {
	case event.Bool, event.Int, event.Date:
		w.Int(v.Int())
	case event.Double:
		w.Double(v.Double())
	case event.String, event.Object:
		w.Text(v.Str())
	case event.Array:
		w.Count(len(v.Elements()))
		for _, element := range v.Elements() {
			w.Value(element)
		}
	}
}

// Event writes the name of e's type, then each attribute that e was given, by name.
func (w *Writer) Event(e *event.Event) {
	t := e.Type()
	w.Text(t.Name)
	for slot := range t.Attributes {
		if v := e.Given(slot); !v.IsAbsent() {
			w.Value(v)
			w.Text(t.Attributes[slot].Name)
		}
	}
	w.Value(event.Value{})
}

// ErrDamaged is the error of a Reader that met something no Writer wrote.
var ErrDamaged = errors.New("the saved state is damaged")

// Arrays nested deeper than this are damage, and would overflow the stack.
const maxNesting = 1000

// Reader reads what a Writer wrote. After a fault it returns zeros, so one look at
// Err at the end is enough.
type Reader struct {
	Bytes []byte
	Err   error
	depth int
}

// Require marks the input as damaged unless ok, and reports whether all is still well.
func (r *Reader) Require(ok bool) bool {
	if !ok {
		r.Bytes, r.Err = nil, ErrDamaged
	}
	return r.Err == nil
}

func (r *Reader) take(n int) []byte {
	if !r.Require(n <= len(r.Bytes)) {
		return make([]byte, n)
	}
	taken := r.Bytes[:n]
	r.Bytes = r.Bytes[n:]
	return taken
}

// Uint reads an unsigned integer.
func (r *Reader) Uint() uint64 {
	n, size := binary.Uvarint(r.Bytes)
	if !r.Require(size > 0) {
		return 0
	}
	r.Bytes = r.Bytes[size:]
	return n
}

// Below reads a number that is less than limit.
func (r *Reader) Below(limit int) int {
	if n := r.Uint(); r.Require(n < uint64(limit)) {
		return int(n)
	}
	return 0
}

// Count reads the number of items that follow, each of at least one byte.
func (r *Reader) Count() int { return r.Below(len(r.Bytes)) }

// Int reads a signed integer.
func (r *Reader) Int() int64 {
	n := r.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// Double reads a double.
func (r *Reader) Double() float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(r.take(8)))
}

// Bool reads a boolean.
func (r *Reader) Bool() bool { return r.Below(2) == 1 }

// Text reads a text, which borrows from Bytes.
func (r *Reader) Text() string { return event.BorrowedString(r.Block()).Str() }

// Block reads bytes, which borrow from Bytes.
func (r *Reader) Block() []byte { return r.take(r.Count()) }

// Value reads a value, which borrows from Bytes.
func (r *Reader) Value() event.Value {
	switch kind := event.Kind(r.take(1)[0]); kind {
	case event.Null:
		return event.NullValue()
	case event.Bool:
		return event.BoolValue(r.Int() != 0)
	case event.Int:
		return event.IntValue(r.Int())
	case event.Date:
		return event.DateValue(r.Int())
	case event.Double:
		return event.DoubleValue(r.Double())
	case event.String:
		return event.StringValue(r.Text())
	case event.Object:
		return event.ObjectValue(r.Text())
	case event.Array:
		r.depth++
		r.Require(r.depth < maxNesting)
		elements := make([]event.Value, r.Count())
		for i := range elements {
			elements[i] = r.Value()
		}
		r.depth--
		return event.ArrayValue(elements)
	default:
		r.Require(kind == event.Absent)
		return event.Value{}
	}
}

// Event reads an event, which borrows from Bytes, of a type that lookup knows. It
// returns nil after a fault.
func (r *Reader) Event(lookup func(name string) *event.Type) *event.Event {
	e, whole := r.EventAsFits(lookup)
	if !r.Require(whole) {
		return nil
	}
	return e
}

// EventAsFits is Event, but leaves out the attributes that the type no longer holds.
func (r *Reader) EventAsFits(lookup func(name string) *event.Type) (_ *event.Event, whole bool) {
	t := lookup(r.Text())
	if whole = r.Require(t != nil); !whole {
		return nil, false
	}
	e := event.Make(t, make([]event.Value, 0, len(t.Attributes)))
	for v := r.Value(); !v.IsAbsent(); v = r.Value() {
		if slot, known := t.Slot(r.Text()); known && t.Attributes[slot].Holds(v) {
			e.Set(slot, v)
		} else {
			whole = false
		}
	}
	if r.Err != nil {
		return nil, false
	}
	return &e, whole
}
