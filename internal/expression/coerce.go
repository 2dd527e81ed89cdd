package expression

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr/file"

	"github.com/portent-cep/portent/internal/event"
)

// maxInstant bounds the milliseconds that date functions take, so that differences fit.
const maxInstant = 1 << 53

var (
	errOverflow   = errors.New("the result does not fit a 64-bit integer")
	errNotInteger = errors.New("the number does not fit a 64-bit integer")
	errDateRange  = errors.New("the date is out of range")
)

var nouns = [...]string{
	event.Absent: "nothing", event.Null: "null", event.Bool: "a boolean", event.Int: "an integer",
	event.Double: "a double", event.Date: "a date", event.String: "the text", event.Array: "an array",
	event.Record: "an event", event.Object: "an object",
}

// mismatch is a value of a kind that cannot serve as what is wanted.
type mismatch struct {
	got    event.Kind
	wanted string
}

func (m mismatch) Error() string { return nouns[m.got] + " is not " + m.wanted }

// warnAlwaysFails reports a failure that is certain at load. It is no error, because
// the part may never be evaluated, and Proton loads such networks.
func (c *compiler) warnAlwaysFails(at file.Location, err error) {
	if f, ok := errors.AsType[*failure](err); ok {
		err = f.cause
	}
	c.warnf(at, "this always fails: %v", err)
}

// toNumber gives an Int for an Int, and a Double for whatever else arithmetic takes.
func toNumber(v event.Value) (event.Value, error) {
	switch v.Kind() {
	case event.Int, event.Double:
		return v, nil
	case event.Date:
		return event.DoubleValue(float64(v.Int())), nil
	case event.String:
		if x, ok := event.ParseDouble(v.Str()); ok {
			return event.DoubleValue(x), nil
		}
	}
	return v, mismatch{v.Kind(), "a number"}
}

// float returns the value of an Int, a Date or a Double.
func float(v event.Value) float64 {
	if v.Is(event.Double) {
		return v.Double()
	}
	return float64(v.Int())
}

func toDouble(v event.Value) (event.Value, error) {
	v, err := toNumber(v)
	return event.DoubleValue(float(v)), err
}

// toInteger drops a fraction. Digits are read exactly, so that long ids stay apart.
func toInteger(v event.Value) (event.Value, error) {
	switch v.Kind() {
	case event.Int, event.Date:
		return event.IntValue(v.Int()), nil
	case event.String:
		if n, err := strconv.ParseInt(strings.TrimSpace(v.Str()), 10, 64); err == nil {
			return event.IntValue(n), nil
		}
	}
	v, err := toNumber(v)
	if err != nil {
		return v, err
	}
	n, fits := event.Truncate(v.Double())
	if !fits {
		return v, errNotInteger
	}
	return event.IntValue(n), nil
}

func toText(v event.Value) (event.Value, error) {
	switch v.Kind() {
	case event.String:
		return v, nil
	case event.Null:
		return v, mismatch{event.Null, "text"}
	}
	return event.StringValue(v.String()), nil
}

func toDate(v event.Value, zone *time.Location) (event.Value, error) {
	if v.Kind() == event.String {
		if ms, ok := parseDateLiteral(v.Str(), zone); ok {
			return event.DateValue(ms), nil
		}
		if t, err := time.Parse(time.RFC3339, v.Str()); err == nil {
			return event.DateValue(t.UnixMilli()), nil
		}
	}
	n, err := toInteger(v)
	if _, wrongKind := errors.AsType[mismatch](err); wrongKind {
		return v, mismatch{v.Kind(), "a date"}
	}
	if err != nil || n.Int() < -maxInstant || n.Int() > maxInstant {
		return v, errDateRange
	}
	return event.DateValue(n.Int()), nil
}

// dateResult refuses a date that could not be written out.
func dateResult(ms int64) (event.Value, error) {
	if ms < event.MinDate || ms > event.MaxDate {
		return event.Value{}, errDateRange
	}
	return event.DateValue(ms), nil
}
