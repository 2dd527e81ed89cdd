package event

import "strings"

// Event is a typed record. A slot holds Absent, null, or a value of its attribute's
// declared type; only the elements of an array may be of another.
//
// An event may borrow its text from a buffer that its maker reuses. Whoever keeps
// an event beyond the call that handed it over keeps a Clone.
type Event struct {
	typ    *Type
	values []Value
}

// Make returns an event over values, which may stop short of the type's last slots.
// Set may grow values into its spare capacity.
func Make(t *Type, values []Value) Event { return Event{typ: t, values: values} }

// Type returns the event's type.
func (e *Event) Type() *Type { return e.typ }

// Slots returns the memory that holds the event's values.
func (e *Event) Slots() []Value { return e.values }

// Given returns what the event holds in a slot: Absent if it left the attribute out.
func (e *Event) Given(slot int) Value {
	if uint(slot) < uint(len(e.values)) {
		return e.values[slot]
	}
	return Value{}
}

// Text returns the String in a slot, if the event has one there.
func (e *Event) Text(slot int) (text string, ok bool) {
	if uint(slot) < uint(len(e.values)) && e.values[slot].IsString() {
		return e.values[slot].Str(), true
	}
	return "", false
}

// Get returns an attribute's value, or its default if the event left it out.
func (e *Event) Get(slot int) Value {
	if uint(slot) < uint(len(e.values)) && !e.values[slot].IsAbsent() {
		return e.values[slot]
	}
	return e.typ.Attributes[slot].Default
}

// Set stores v, which already has the attribute's type.
func (e *Event) Set(slot int, v Value) {
	if slot >= len(e.values) {
		e.values = append(e.values, make([]Value, slot+1-len(e.values))...)
	}
	e.values[slot] = v
}

// Time returns the OccurrenceTime, if the event has one.
func (e *Event) Time() (ms int64, ok bool) {
	v := e.Given(OccurrenceSlot)
	return v.Int(), v.Is(Date)
}

// Clone returns a copy that shares no memory with e.
func (e *Event) Clone() *Event {
	return &Event{typ: e.typ, values: cloneAll(e.values)}
}

// Clone returns a copy that shares no memory with v.
func (v Value) Clone() Value {
	switch v.Kind() {
	case String:
		return StringValue(strings.Clone(v.Str()))
	case Object:
		return ObjectValue(strings.Clone(v.Str()))
	case Array:
		return ArrayValue(cloneAll(v.Elements()))
	case Record:
		return RecordValue(v.Record().Clone())
	}
	return v
}

func cloneAll(values []Value) []Value {
	clones := make([]Value, len(values))
	for i, v := range values {
		clones[i] = v.Clone()
	}
	return clones
}
