package event

// Keeper makes events that borrow nothing, with few allocations. It carves them from
// chunks that it never reuses, so the garbage collector frees a chunk with the last
// of its events. Its zero value is ready to use.
type Keeper struct {
	events []Event
	values []Value
	text   []byte
}

// The sizes of the chunks, in items.
const (
	eventChunk = 128
	valueChunk = 1 << 10
	textChunk  = 16 << 10
)

func carve[T any](chunk *[]T, n, size int) []T {
	if n > size/4 {
		return make([]T, n)
	}
	if len(*chunk) < n {
		*chunk = make([]T, size)
	}
	part := (*chunk)[:n:n]
	*chunk = (*chunk)[n:]
	return part
}

// NewEvent returns an event with so many slots, all Absent.
func (k *Keeper) NewEvent(t *Type, slots int) *Event {
	e := &carve(&k.events, 1, eventChunk)[0]
	e.typ, e.values = t, carve(&k.values, slots, valueChunk)
	return e
}

// NewText returns an empty slice with room for size bytes.
func (k *Keeper) NewText(size int) []byte { return carve(&k.text, size, textChunk)[:0] }

// Keep returns a copy that shares no memory with v.
func (k *Keeper) Keep(v Value) Value {
	switch v.Kind() {
	case String:
		return BorrowedString(append(k.NewText(len(v.Str())), v.Str()...))
	case Array:
		elements := carve(&k.values, len(v.Elements()), valueChunk)
		for i, element := range v.Elements() {
			elements[i] = k.Keep(element)
		}
		return ArrayValue(elements)
	}
	return v.Clone()
}
