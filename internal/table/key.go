package table

import (
	"cmp"
	"hash/maphash"
	"math"
	"strings"
	"time"

	"github.com/portent-cep/portent/internal/event"
)

// seed differs from run to run, so that nobody can choose keys that collide. No result depends on it.
var seed = maphash.MakeSeed()

// key is a value of a key column: its text if it is a String, and otherwise its bits.
type key struct {
	text string
	bits int64
}

func keyOf(v event.Value) key {
	if v.Kind() == event.String {
		return key{text: v.Str()}
	}
	return key{bits: v.Int()}
}

func (k key) hash() uint64 {
	if k.text != "" {
		return maphash.String(seed, k.text)
	}
	return maphash.Comparable(seed, k.bits)
}

func compareKeys(a, b event.Value) int {
	switch a.Kind() {
	case event.String:
		return strings.Compare(a.Str(), b.Str())
	case event.Double:
		return cmp.Compare(a.Double(), b.Double())
	}
	return cmp.Compare(a.Int(), b.Int())
}

// doubleKey gives both zeros the same bits.
func doubleKey(x float64) event.Value {
	if x == 0 {
		x = 0
	}
	return event.DoubleValue(x)
}

// exactly converts a single value to a kind, or returns Absent if that would lose something.
func exactly(v event.Value, to event.Kind, zone *time.Location) event.Value {
	switch from := v.Kind(); {
	case from == event.Double && to == event.Double:
		return doubleKey(v.Double())
	case from == to:
		return v
	case from < event.Bool || from > event.String:
		return event.Value{}
	case to == event.String:
		return event.StringValue(v.String())
	case from == event.String:
		return fromText(v.Str(), to, zone)
	case from == event.Double:
		if n, fits := event.Truncate(v.Double()); fits && float64(n) == v.Double() {
			return fromInteger(n, to)
		}
		return event.Value{}
	}
	return fromInteger(v.Int(), to)
}

func fromInteger(n int64, to event.Kind) event.Value {
	switch to {
	case event.Double:
		if back, fits := event.Truncate(float64(n)); fits && back == n {
			return event.DoubleValue(float64(n))
		}
	case event.Int:
		return event.IntValue(n)
	case event.Date:
		if event.MinDate <= n && n <= event.MaxDate {
			return event.DateValue(n)
		}
	case event.Bool:
		if n == 0 || n == 1 {
			return event.BoolValue(n == 1)
		}
	}
	return event.Value{}
}

func fromText(text string, to event.Kind, zone *time.Location) event.Value {
	text = strings.TrimSpace(text)
	if n, ok := wholeNumber(text); ok {
		return fromInteger(n, to)
	}
	if to == event.Int {
		return event.Value{}
	}
	if x, ok := event.ParseDouble(text); ok {
		return exactly(event.DoubleValue(x), to, zone)
	}
	// Only a copy goes further, so that the caller's text may stay on its stack.
	words := event.Attribute{Kind: to}
	if v, err := words.Convert(event.StringValue(strings.Clone(text)), zone); err == nil {
		return v
	}
	return event.Value{}
}

// wholeNumber reads 7, -7 and 7.0. Unlike strconv, it allocates nothing for other text.
func wholeNumber(text string) (n int64, ok bool) {
	text, negative := strings.CutPrefix(text, "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	digits, fraction, _ := strings.Cut(text, ".")
	if digits == "" || strings.TrimLeft(fraction, "0") != "" {
		return 0, false
	}
	// It counts downwards, where the range is wider by one.
	for _, c := range []byte(digits) {
		digit := int64(c - '0')
		if digit > 9 || n < (math.MinInt64+digit)/10 {
			return 0, false
		}
		n = n*10 - digit
	}
	if negative {
		return n, true
	}
	return -n, n != math.MinInt64
}
