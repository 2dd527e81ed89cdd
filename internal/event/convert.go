package event

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// The dates that RFC 3339 can write, as milliseconds: the years 0 to 9999.
const (
	MinDate = -62167219200000
	MaxDate = 253402300799999
)

const dateLiteralLayout = "02/01/2006-15:04:05"

// Convert gives v the attribute's declared type, as an assignment in a rule does.
// Null stays null. Text in the form of a date literal is read in zone.
func (a *Attribute) Convert(v Value, zone *time.Location) (Value, error) {
	switch {
	case v.Is(Null):
		return v, nil
	case a.Dimension > 0 && v.Kind() != Array:
		return convertElement(ArrayValue([]Value{v}), a.Kind, zone), nil
	case a.Dimension > 0 || a.Kind == Object:
		return convertElement(v, a.Kind, zone), nil
	}
	converted, ok := convert(v, a.Kind, zone)
	if !ok && a.Kind == Date && v.Kind() == String {
		return v, fmt.Errorf("cannot make %s, declared Date, from this String; "+
			"write 2026-03-01T12:00:00Z, 01/03/2026-12:00:00 or milliseconds since 1970", a.Name)
	}
	if !ok {
		return v, fmt.Errorf("cannot make %s, declared %s, from this %s", a.Name, a.Kind, v.Kind())
	}
	return converted, nil
}

// convertElement converts only where nothing is lost, because real networks put
// amounts with cents in arrays of integers.
func convertElement(v Value, to Kind, zone *time.Location) Value {
	switch v.Kind() {
	case Array:
		elements := make([]Value, len(v.Elements()))
		for i, element := range v.Elements() {
			elements[i] = convertElement(element, to, zone)
		}
		return ArrayValue(elements)
	case Record:
		return StringValue(v.String())
	case Null, to:
		return v
	}
	if converted, ok := convert(v, to, zone); ok && sameNumber(v, converted) {
		return converted
	}
	return v
}

// sameNumber is false only for two numbers that differ.
func sameNumber(a, b Value) bool {
	if b.Kind() == String {
		return true
	}
	a, b = numeric(a), numeric(b)
	if a.Is(Double) {
		a, b = b, a
	}
	switch {
	case a.Is(Int) && b.Is(Int):
		return a.Int() == b.Int()
	case a.Is(Int) && b.Is(Double):
		whole, ok := Truncate(b.Double())
		return ok && whole == a.Int() && float64(whole) == b.Double()
	}
	return true
}

func convert(v Value, to Kind, zone *time.Location) (Value, bool) {
	if v.Kind() == to {
		return v, true
	}
	if to == String {
		return StringValue(v.String()), true
	}
	if v.Kind() == String {
		if converted, ok := fromWords(v.Str(), to, zone); ok {
			return converted, true
		}
	}
	n := numeric(v)
	if n.IsAbsent() {
		return v, false
	}
	x, whole, fits := float64(n.Int()), n.Int(), true
	if n.Is(Double) {
		x = n.Double()
		whole, fits = Truncate(x)
	}
	switch to {
	case Bool:
		return BoolValue(x != 0), true
	case Int:
		return IntValue(whole), fits
	case Date:
		return DateValue(whole), fits && MinDate <= whole && whole <= MaxDate
	case Double:
		return DoubleValue(x), true
	}
	return v, false
}

// fromWords reads the texts that are not numbers.
func fromWords(text string, to Kind, zone *time.Location) (Value, bool) {
	switch to {
	case Bool:
		isTrue := strings.EqualFold(text, "true")
		return BoolValue(isTrue), isTrue || strings.EqualFold(text, "false")
	case Date:
		if t, err := time.ParseInLocation(dateLiteralLayout, text, zone); err == nil {
			return DateValue(t.UnixMilli()), true
		}
		t, err := time.Parse(time.RFC3339, text)
		return DateValue(t.UnixMilli()), err == nil
	}
	return Value{}, false
}

// numeric returns v as an Int or a Double, or Absent if it is no number.
func numeric(v Value) Value {
	switch v.Kind() {
	case Bool, Int, Date:
		return IntValue(v.Int())
	case Double:
		return v
	case String:
		// Integers are tried first so that ids beyond 2^53 keep their digits.
		if n, err := strconv.ParseInt(strings.TrimSpace(v.Str()), 10, 64); err == nil {
			return IntValue(n)
		}
		if x, ok := ParseDouble(v.Str()); ok {
			return DoubleValue(x)
		}
	}
	return Value{}
}

// Truncate drops the fraction of x, and reports whether the rest fits 64 bits.
func Truncate(x float64) (int64, bool) {
	if x >= math.MinInt64 && x < math.MaxInt64 {
		return int64(x), true
	}
	return 0, false
}
