package codec

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/portent-cep/portent/internal/event"
)

// An error about a value is the end of a sentence that badValue begins.
var (
	errNotArray  = errors.New("is not an array")
	errNotSingle = errors.New("is not a single value")
	errNotUTF8   = errors.New("is not valid UTF-8; save the input as UTF-8")
)

// shownLength is how many characters of a value a message shows.
const shownLength = 40

// badValue takes the value as JSON.
func badValue(a *event.Attribute, json string, cause error) error {
	return fmt.Errorf("%s: %s %w", a.Name, show(a, json), cause)
}

func show(a *event.Attribute, json string) string {
	if a.Sensitive {
		return "the value"
	}
	json = strings.Join(strings.Fields(json[:min(len(json), 8*shownLength)]), " ")
	if utf8.RuneCountInString(json) > shownLength+2 {
		return fmt.Sprintf("%.*s...", shownLength, json)
	}
	return json
}

// quote makes input safe to show, and short.
func quote(text string) string {
	if utf8.RuneCountInString(text) > 2*shownLength {
		return fmt.Sprintf("%.*q...", 2*shownLength, text)
	}
	return strconv.Quote(text)
}

// describe names the sort of a valid JSON value.
func describe(json string) string {
	switch json[0] {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return "text"
	case 'n':
		return "null"
	case 't', 'f':
		return "a Boolean"
	}
	return "a number"
}

// Value reads one JSON value as an attribute's.
func (d *Decoder) Value(a *event.Attribute, json []byte) (event.Value, error) {
	s := &d.scan
	s.data, s.members = strings.Trim(borrow(json), " \t\r\n"), s.members[:0]
	if end := s.value(0, 1); end != len(s.data) {
		if end != failed {
			s.fail(end, "nothing after the value")
		}
		return event.Value{}, fmt.Errorf("%s: %w", a.Name, s.failure())
	}
	v, err := d.fromJSON(a, a.Dimension, 0, len(s.data))
	if err != nil {
		return v, badValue(a, s.data, err)
	}
	return v, nil
}

// fromJSON converts the valid JSON between two offsets of the scanner's data. It is
// to have so many dimensions, and elements of the attribute's kind.
func (d *Decoder) fromJSON(a *event.Attribute, dimensions, start, end int) (event.Value, error) {
	json := d.scan.data[start:end]
	switch c := json[0]; {
	case c == 'n':
		return event.NullValue(), nil
	case c == '[' && (dimensions > 0 || a.Kind == event.Object):
		return d.fromJSONArray(a, dimensions, start)
	case c == '"' && dimensions > 0:
		return d.fromText(a, dimensions, d.unquote(json))
	case dimensions > 0:
		return event.Value{}, errNotArray
	case a.Kind == event.Object:
		return d.untyped(json)
	case c == '[' || c == '{':
		return event.Value{}, errNotSingle
	case c == '"':
		return d.scalar(a, d.unquote(json))
	case a.Kind == event.Date && !d.settings.PatternForNumbers:
		return epochDate(json)
	}
	return d.scalar(a, json)
}

func (d *Decoder) fromJSONArray(a *event.Attribute, dimensions, start int) (event.Value, error) {
	members, _ := d.scan.open(start, 0)
	defer d.scan.release(members)
	elements := d.take(len(members))
	for i, m := range members {
		var err error
		if elements[i], err = d.fromJSON(a, dimensions-1, m.start, m.end); err != nil {
			return event.Value{}, badElement(err)
		}
	}
	return event.ArrayValue(elements), nil
}

func badElement(cause error) error { return fmt.Errorf("has an element that %w", cause) }

// untyped gives a value of an Object attribute the kind that JSON gave it.
func (d *Decoder) untyped(json string) (event.Value, error) {
	switch json[0] {
	case '{':
		return event.ObjectValue(d.compact(json)), nil
	case '"':
		return event.StringValue(d.unquote(json)), nil
	case 't', 'f':
		return event.BoolValue(json[0] == 't'), nil
	}
	if !strings.ContainsAny(json, ".eE") {
		if n, err := parseInt(json); err == nil {
			return event.IntValue(n), nil
		}
	}
	x, err := parseDouble(json)
	return event.DoubleValue(x), err
}
