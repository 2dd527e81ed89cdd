// Package codec reads and writes single events as text: JSON, CSV rows and
// Proton's tags. Cutting a stream into records is package source's job.
//
// Reading is stricter than assignment in a rule: a value that its attribute cannot
// hold exactly is an error.
package codec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/spelling"
)

const (
	// MaxRecord bounds the bytes of one event's text.
	MaxRecord = 1 << 20
	// MaxDepth bounds how many objects and arrays may enclose a value.
	MaxDepth = 64
)

// ErrTooLong refuses a record of more than MaxRecord bytes.
var ErrTooLong = errors.New("the record is longer than the limit of 1 MiB")

const nameKey = "Name"

// Settings say how to read one input.
type Settings struct {
	Types *event.Catalog
	// Unnamed, if set, is the type of events that name none.
	Unnamed *event.Type
	// Zone is that of dates without an offset; nil means UTC.
	Zone *time.Location
	// Pattern, if set, is tried first on a date that is text, and with
	// PatternForNumbers also on one that is a bare JSON number.
	Pattern           *Pattern
	PatternForNumbers bool
	// DecimalComma allows 12,5 for 12.5 where it can mean nothing else.
	DecimalComma bool
}

// Equal reports whether a Decoder made with one would serve for the other.
func (s Settings) Equal(other Settings) bool {
	if s.Pattern != nil && other.Pattern != nil && s.Pattern.source == other.Pattern.source {
		other.Pattern = s.Pattern
	}
	return s == other
}

// Decoder turns records into events. An event borrows from its record, and from the
// Decoder until Reset. A Decoder is not safe for concurrent use.
type Decoder struct {
	// Warnings has the first of each topic since Reset.
	Warnings []Warning

	settings Settings
	// bindings is indexed by type, and filled as types are met.
	bindings []*binding
	shapes   []*shape
	// layouts are those of table, indexed by type.
	table   *Table
	layouts []*rowLayout

	// values and text hold what events cannot borrow from their records.
	values []event.Value
	text   []byte

	// The rest is scratch space for the record in hand.
	scan   scanner
	walk   walk
	fields []string
	// counters are those that the record adds to if it is accepted.
	counters []*int64
}

// Warning tells of a value that was read in one of several possible ways.
type Warning struct {
	Topic, Text string
}

// NewDecoder is cheap: a Decoder prepares each type when it first meets it.
func NewDecoder(settings Settings) *Decoder {
	if settings.Zone == nil {
		settings.Zone = time.UTC
	}
	return &Decoder{settings: settings, bindings: make([]*binding, len(settings.Types.Types))}
}

// Reset takes back the memory of the events decoded so far.
func (d *Decoder) Reset() {
	d.values, d.text, d.Warnings = d.values[:0], d.text[:0], d.Warnings[:0]
}

// binding is what a Decoder keeps for one event type.
type binding struct {
	*event.Type
	flat, envelope *node
	// defaulted is indexed by slot.
	defaulted []int64
	unknown   map[string]*int64
}

func (d *Decoder) bind(t *event.Type) *binding {
	if d.bindings[t.Index] == nil {
		d.bindings[t.Index] = &binding{Type: t, defaulted: make([]int64, len(t.Attributes)), unknown: map[string]*int64{}}
	}
	return d.bindings[t.Index]
}

var errNoName = errors.New("the event has no Name, and no event type was given for such events")

// typeNamed takes an empty name for none.
func (d *Decoder) typeNamed(name string) (*binding, error) {
	if name == "" {
		if d.settings.Unnamed == nil {
			return nil, errNoName
		}
		return d.bind(d.settings.Unnamed), nil
	}
	t, err := TypeNamed(d.settings.Types, name)
	if err != nil {
		return nil, err
	}
	return d.bind(t), nil
}

// TypeNamed finds an event type, or says which was probably meant.
func TypeNamed(types *event.Catalog, name string) (*event.Type, error) {
	if t := types.Lookup(name); t != nil {
		return t, nil
	}
	return nil, &UnknownTypeError{strings.Clone(name), types}
}

// UnknownTypeError refuses a name that no event type has.
type UnknownTypeError struct {
	name  string
	types *event.Catalog
}

func (e *UnknownTypeError) Error() string {
	return fmt.Sprintf("the network has no event type %s%s", quote(e.name), spelling.Hint(e.name, e.types.Names()))
}

// take returns n absent values, with no spare capacity for Event.Set to grow into.
func (d *Decoder) take(n int) []event.Value {
	values := d.reserve(n)
	d.values = d.values[:len(d.values)+n]
	clear(values)
	return values
}

// reserve returns the values that take would, as an earlier event left them, and does not yet take them.
func (d *Decoder) reserve(n int) []event.Value {
	if cap(d.values)-len(d.values) < n {
		d.values = make([]event.Value, 0, max(2*cap(d.values), n))
	}
	start := len(d.values)
	return d.values[start : start+n : start+n]
}

// accept makes an event of a value for each slot, unless a required one is lacking.
func (d *Decoder) accept(b *binding, values []event.Value) (event.Event, error) {
	if err := CheckRequired(b.Type, values); err != nil {
		return event.Event{}, err
	}
	width := event.DetectionSlot + 1
	for slot, v := range values {
		if !v.IsAbsent() {
			width = max(width, slot+1)
		} else if !b.Attributes[slot].BuiltIn {
			d.counters = append(d.counters, &b.defaulted[slot])
		}
	}
	count(d.counters)
	return event.Make(b.Type, values[:width:width]), nil
}

// CheckRequired takes a value for each slot of t.
func CheckRequired(t *event.Type, values []event.Value) error {
	for slot, v := range values {
		switch a := &t.Attributes[slot]; {
		case !a.Required || a.Name == nameKey:
		case v.IsAbsent():
			return fmt.Errorf("%s.%s is required, but missing", t.Name, a.Name)
		case v.Is(event.Null):
			return fmt.Errorf("%s.%s is required, but has no value", t.Name, a.Name)
		}
	}
	return nil
}

// warned reports whether the topic has had its turn, so that a caller can spare
// itself the wording.
func (d *Decoder) warned(topic string) bool {
	return slices.ContainsFunc(d.Warnings, func(w Warning) bool { return w.Topic == topic })
}

func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
