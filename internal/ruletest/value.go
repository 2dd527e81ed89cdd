package ruletest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
)

// counter stands, in a value, for a number that goes up from event to event.
const counter = "{n}"

// value reads a literal as input would be read. The counter is replaced by n, unless that is 0.
func (c *compiler) value(a *event.Attribute, l literal, n int) (event.Value, error) {
	text := c.appendJSON(nil, a, l, n)
	c.bytes += len(text)
	c.decoder.Reset()
	v, err := c.decoder.Value(a, text)
	return v.Clone(), err
}

func (c *compiler) appendJSON(dst []byte, a *event.Attribute, l literal, n int) []byte {
	if l.form == list {
		dst = append(dst, '[')
		for i, element := range l.elements {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = c.appendJSON(dst, a, element, n)
		}
		return append(dst, ']')
	}
	text := l.text
	if n > 0 {
		text = strings.ReplaceAll(text, counter, strconv.Itoa(n))
	}
	if l.form == object || l.form == bare && (text == "null" || a.Kind != event.String && json.Valid([]byte(text))) {
		return append(dst, text...)
	}
	if a.Kind == event.Date {
		if at, ok := c.clock.onThisDay(text); ok {
			return strconv.AppendInt(dst, at, 10)
		}
	}
	return codec.AppendQuoted(dst, text)
}

// wanted is a value to compare with. Its numbers may be off by half a unit of their last digit if it is rough.
type wanted struct {
	slot    int
	value   event.Value
	written literal
	rough   bool
}

func (c *compiler) wanted(a event.Attribute, slot int, p pair) (wanted, error) {
	if p.rough && a.Kind != event.Double && a.Kind != event.Object {
		return wanted{}, fmt.Errorf("~ is for a Double, and %s is declared %s; write =", a.Name, a.Kind)
	}
	a.Sensitive = false // The value is the test's own.
	v, err := c.value(&a, p.value, 0)
	if err != nil && a.Kind == event.Int && a.Dimension > 0 {
		// A rule may put fractions in an array of integers.
		a.Kind = event.Double
		v, err = c.value(&a, p.value, 0)
	}
	return wanted{slot, v, p.value, p.rough}, err
}

var errRough = errors.New("~ is for expect, forbid and ignore; write =")

func (w wanted) fits(actual event.Value) bool { return w.same(w.value, w.written, actual) }

// tolerance absorbs the rounding of sums such as 0.1 + 0.2, and is less than a cent in a billion.
const tolerance = 1e-12

func (w wanted) same(want event.Value, written literal, got event.Value) bool {
	switch {
	case want.Is(event.Double) && isNumber(got) || got.Is(event.Double) && isNumber(want) || w.rough && isNumber(want) && isNumber(got):
		x, y := number(want), number(got)
		if math.IsNaN(x-y) || math.IsInf(x-y, 0) {
			return x == y || math.IsNaN(x) && math.IsNaN(y)
		}
		slack := tolerance * max(math.Abs(x), math.Abs(y))
		if w.rough {
			slack += lastDigit(written.text) / 2
		}
		return math.Abs(x-y) <= slack
	case want.Kind() != got.Kind():
		return false
	case want.Kind() == event.Array:
		if len(want.Elements()) != len(got.Elements()) {
			return false
		}
		for i, element := range want.Elements() {
			part := literal{text: element.String()}
			if written.form == list {
				part = written.elements[i]
			}
			if !w.same(element, part, got.Elements()[i]) {
				return false
			}
		}
		return true
	case want.Kind() == event.Object:
		return bytes.Equal(sortedJSON(want.Str()), sortedJSON(got.Str()))
	}
	return want.String() == got.String()
}

func isNumber(v event.Value) bool { return v.Is(event.Int) || v.Is(event.Double) }

func number(v event.Value) float64 {
	if v.Is(event.Int) {
		return float64(v.Int())
	}
	return v.Double()
}

// lastDigit returns 0.01 for 186.72, and 100 for 1.5e3.
func lastDigit(text string) float64 {
	digits, exponent, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "e")
	_, fraction, _ := strings.Cut(digits, ".")
	power, _ := strconv.Atoi(exponent)
	return math.Pow10(power - len(fraction))
}

// sortedJSON takes a valid object.
func sortedJSON(text string) []byte {
	var members any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&members)
	sorted, _ := json.Marshal(members)
	return sorted
}

var plainText = regexp.MustCompile(`^[\pL\pN_][-\pL\pN_.:/@+]*$`)

func showText(text string) string {
	if plainText.MatchString(text) && text != "null" {
		return text
	}
	return harmless(string(codec.AppendQuoted(nil, text)))
}

// show writes a value as a test would.
func (k clock) show(v event.Value) string {
	switch v.Kind() {
	case event.String:
		return showText(v.Str())
	case event.Date:
		return k.format(v.Int())
	case event.Double:
		return strings.TrimSuffix(v.String(), ".0")
	case event.Array:
		elements := make([]string, len(v.Elements()))
		for i, element := range v.Elements() {
			elements[i] = k.show(element)
		}
		return "[" + strings.Join(elements, ", ") + "]"
	}
	return harmless(v.String())
}

// maxShown bounds the characters of a value in a report.
const maxShown = 500

func shorten(text string) string {
	if short := fmt.Sprintf("%.*s", maxShown, text); short != text {
		return short + "…"
	}
	return text
}

// showEvent writes a derived event as an expect line would have it.
func (k clock) showEvent(e *event.Event) string {
	t := e.Type()
	words := []string{k.format(derivedAt(e)), showText(t.Name)}
	for slot, a := range t.Attributes {
		usual := a.BuiltIn && e.Given(slot).IsAbsent() || slices.Contains([]int{t.IDSlot, event.DetectionSlot}, slot) ||
			slot == event.OccurrenceSlot && e.Get(slot).Int() == derivedAt(e)
		if !usual {
			words = append(words, showText(a.Name)+"="+shorten(k.show(e.Get(slot))))
		}
	}
	return strings.Join(words, " ")
}

func derivedAt(e *event.Event) int64 { return e.Get(event.DetectionSlot).Int() }
