package epn

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/spelling"
)

// Event is an event of a type that a Network declares.
type Event event.Event

// NewEvent makes an event of the named type, which occurred at the given time unless
// that is zero. An attribute's value is read as its JSON would be by ParseEvent, so
// nil is null, and a time.Time is a date. A name that the type lacks is an error.
func (n *Network) NewEvent(name string, at time.Time, attributes map[string]any) (*Event, error) {
	t, err := codec.TypeNamed(&n.model().Types, name)
	if err != nil {
		return nil, err
	}
	d := n.borrowDecoder()
	defer decoders.Put(d)
	values := make([]event.Value, len(t.Attributes))
	if !at.IsZero() {
		if values[event.OccurrenceSlot], err = fromGo(d.Decoder, &t.Attributes[event.OccurrenceSlot], at); err != nil {
			return nil, err
		}
	}
	// Going by slot makes the error the same on every call.
	given := 0
	for slot := range t.Attributes {
		a := &t.Attributes[slot]
		value, ok := attributes[a.Name]
		if !ok {
			continue
		}
		if given++; a.Name == "Name" || !values[slot].IsAbsent() {
			return nil, fmt.Errorf("%s is given twice", a.Name)
		}
		if values[slot], err = fromGo(d.Decoder, a, value); err != nil {
			return nil, err
		}
	}
	if given < len(attributes) {
		return nil, unknownAttribute(t, attributes)
	}
	if err := codec.CheckRequired(t, values); err != nil {
		return nil, err
	}
	return new(Event(event.Make(t, values))), nil
}

func unknownAttribute(t *event.Type, attributes map[string]any) error {
	known := t.Names()
	names := slices.Sorted(maps.Keys(attributes))
	name := names[slices.IndexFunc(names, func(name string) bool { return !slices.Contains(known, name) })]
	return fmt.Errorf("%s has no attribute %q%s", t.Name, name, spelling.Hint(name, known))
}

// fromGo goes by way of JSON unless the value already has the attribute's type.
func fromGo(d *codec.Decoder, a *event.Attribute, value any) (event.Value, error) {
	if v := scalarOf(value); !v.IsAbsent() && a.Holds(v) {
		return v, nil
	}
	text, err := json.Marshal(nameNonFinite(value))
	if err != nil {
		return event.Value{}, fmt.Errorf("%s: %w", a.Name, err)
	}
	v, err := d.Value(a, text)
	return v.Clone(), err
}

// scalarOf returns Absent for all but the usual types.
func scalarOf(value any) event.Value {
	switch v := value.(type) {
	case bool:
		return event.BoolValue(v)
	case int:
		return event.IntValue(int64(v))
	case int64:
		return event.IntValue(v)
	case float64:
		return event.DoubleValue(v)
	case string:
		if utf8.ValidString(v) {
			return event.StringValue(v)
		}
	case time.Time:
		if year := v.UTC().Year(); 0 <= year && year <= 9999 {
			return event.DateValue(v.UnixMilli())
		}
	}
	return event.Value{}
}

// nameNonFinite replaces the numbers that JSON lacks, in arrays too, by their names.
func nameNonFinite(value any) any {
	switch v := reflect.ValueOf(value); {
	case v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return event.DoubleValue(v.Float()).String()
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		elements := make([]any, v.Len())
		for i := range elements {
			elements[i] = nameNonFinite(v.Index(i).Interface())
		}
		return elements
	}
	return value
}

// ParseEvent reads one JSON object, as `portent run` reads a line. It skips members
// that are no attribute.
func (n *Network) ParseEvent(json []byte) (*Event, error) {
	d := n.borrowDecoder()
	defer decoders.Put(d)
	e, err := d.JSON(json)
	if err != nil {
		return nil, err
	}
	return (*Event)(e.Clone()), nil
}

// decoders keeps what a decoder has learnt of its network's events from call to call.
var decoders sync.Pool

type networkDecoder struct {
	*codec.Decoder
	network *Network
}

func (n *Network) borrowDecoder() *networkDecoder {
	if d, ok := decoders.Get().(*networkDecoder); ok && d.network == n {
		d.Reset()
		return d
	}
	return &networkDecoder{codec.NewDecoder(codec.Settings{Types: &n.model().Types, Zone: n.model().Time.Zone}), n}
}

// Name returns the name of the event's type.
func (e *Event) Name() string { return e.record().Type().Name }

// Time returns the OccurrenceTime in UTC, or the zero time if the event has none.
func (e *Event) Time() time.Time {
	if ms, ok := e.record().Time(); ok {
		return time.UnixMilli(ms).UTC()
	}
	return time.Time{}
}

// Get returns an attribute as nil, bool, int64, float64, string, time.Time, []any or
// json.RawMessage. One that the event left out has its default; ok is false only if
// the type has no such attribute.
func (e *Event) Get(attribute string) (value any, ok bool) {
	slot, ok := e.record().Type().Slot(attribute)
	if !ok {
		return nil, false
	}
	return goValue(e.record().Get(slot)), true
}

func goValue(v event.Value) any {
	switch v.Kind() {
	case event.Bool:
		return v.Bool()
	case event.Int:
		return v.Int()
	case event.Double:
		return v.Double()
	case event.Date:
		return time.UnixMilli(v.Int()).UTC()
	case event.String, event.Record:
		return v.String()
	case event.Object:
		return json.RawMessage(v.Str())
	case event.Array:
		elements := make([]any, len(v.Elements()))
		for i, element := range v.Elements() {
			elements[i] = goValue(element)
		}
		return elements
	}
	return nil
}

// MarshalJSON writes the event as `portent run` does.
func (e *Event) MarshalJSON() ([]byte, error) { return codec.Marshal(e.record()), nil }

func (e *Event) record() *event.Event { return (*event.Event)(e) }
