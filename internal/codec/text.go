package codec

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/portent-cep/portent/internal/event"
)

var (
	errNotBool   = errors.New("is not true, false, 1 or 0")
	errThousands = errors.New("could have a thousands separator or a decimal mark; write numbers as 1234 or 1234.5")
)

// field converts a trimmed field of a CSV row or a line of tags.
func (d *Decoder) field(a *event.Attribute, text string) (event.Value, error) {
	if isNull(a, text) {
		return event.NullValue(), nil
	}
	if a.Kind == event.String && hasSpreadsheetExponent(text) {
		d.doubtExponent(a, text)
	}
	v, err := d.fromText(a, a.Dimension, text)
	if err != nil {
		return v, badValue(a, quote(text), err)
	}
	return v, nil
}

// isNull takes NULL in capitals only where it cannot be meant as text.
func isNull(a *event.Attribute, text string) bool {
	return text == "" || text == "null" || len(text) == 4 && a.Kind != event.String && strings.EqualFold(text, "null")
}

func (d *Decoder) fromText(a *event.Attribute, dimensions int, text string) (event.Value, error) {
	if dimensions <= 0 && a.Kind != event.Object {
		return d.scalar(a, text)
	}
	trimmed := strings.TrimSpace(text)
	if inner := (scanner{data: trimmed}); trimmed != "" && trimmed[0] != '"' && inner.value(0, 1) == len(trimmed) {
		outer := d.scan.data
		d.scan.data = trimmed
		defer func() { d.scan.data = outer }()
		return d.fromJSON(a, dimensions, 0, len(trimmed))
	}
	if dimensions <= 0 {
		return textValue(text)
	}
	return d.fromList(a, dimensions, trimmed)
}

// fromList reads an array as Proton writes it, [a, b], with no quotes around text.
func (d *Decoder) fromList(a *event.Attribute, dimensions int, text string) (event.Value, error) {
	if len(text) < 2 || text[0] != '[' || text[len(text)-1] != ']' {
		return event.Value{}, errNotArray
	}
	text = text[1 : len(text)-1]
	n := 0
	for rest, more := text, strings.TrimSpace(text) != ""; more; n++ {
		_, rest, more = cutElement(rest)
	}
	elements := d.take(n)
	for i := range elements {
		var element string
		if element, text, _ = cutElement(text); isNull(a, element) {
			elements[i] = event.NullValue()
			continue
		}
		var err error
		if elements[i], err = d.fromText(a, dimensions-1, element); err != nil {
			return event.Value{}, badElement(err)
		}
	}
	return event.ArrayValue(elements), nil
}

// cutElement cuts at the first comma outside brackets.
func cutElement(list string) (element, rest string, more bool) {
	depth := 0
	for i := range len(list) {
		switch list[i] {
		case '[':
			depth++
		case ']':
			depth--
		case ',':
			if depth <= 0 {
				return strings.TrimSpace(list[:i]), list[i+1:], true
			}
		}
	}
	return strings.TrimSpace(list), "", false
}

// scalar gives text the attribute's kind, which is not Object.
func (d *Decoder) scalar(a *event.Attribute, text string) (event.Value, error) {
	if a.Kind == event.String {
		return textValue(text)
	}
	text = strings.TrimSpace(text)
	switch a.Kind {
	case event.Date:
		return d.date(a, text)
	case event.Bool:
		return boolValue(text)
	}
	if d.settings.DecimalComma {
		var err error
		if text, err = d.withDecimalPoint(a, text); err != nil {
			return event.Value{}, err
		}
	}
	if a.Kind == event.Int {
		// Rules put amounts with cents in arrays of integers, and their output is input too.
		if v, err := intValue(text); a.Dimension == 0 || !errors.Is(err, errFraction) {
			if err == nil && v.Int()%10 == 0 && v.Int() != 0 {
				d.doubtExponent(a, text)
			}
			return v, err
		}
	}
	x, err := parseDouble(text)
	return event.DoubleValue(x), err
}

func textValue(text string) (event.Value, error) {
	if !utf8.ValidString(text) {
		return event.Value{}, errNotUTF8
	}
	return event.StringValue(text), nil
}

func boolValue(text string) (event.Value, error) {
	switch {
	case text == "1" || strings.EqualFold(text, "true"):
		return event.BoolValue(true), nil
	case text == "0" || strings.EqualFold(text, "false"):
		return event.BoolValue(false), nil
	}
	return event.Value{}, errNotBool
}

// intValue takes true and false too, which SPEEDD sends for its flags.
func intValue(text string) (event.Value, error) {
	n, err := parseInt(text)
	if err != nil {
		if flag, notBool := boolValue(text); notBool == nil {
			return event.IntValue(flag.Int()), nil
		}
	}
	return event.IntValue(n), err
}

// withDecimalPoint rewrites a number that has a decimal comma.
func (d *Decoder) withDecimalPoint(a *event.Attribute, text string) (string, error) {
	if looksGrouped(text, ",") || a.Kind == event.Int && looksGrouped(text, ".") {
		return "", errThousands
	}
	whole, fraction, found := strings.Cut(text, ",")
	if !found {
		// Whether the file has decimal commas may show only in a later batch, so this is not refused.
		if looksGrouped(text, ".") && isDigit(text[len(text)-len("0.000")]) {
			d.doubt(a, text, "is read with a decimal point; if the point separates thousands, export the numbers without it")
		}
		return text, nil
	}
	start := len(d.text)
	d.text = append(append(append(d.text, whole...), '.'), fraction...)
	rewritten := borrow(d.text[start:])
	if _, ok := parseDecimal(rewritten); !ok {
		return "", whyNotNumber(text)
	}
	d.doubt(a, text, "is read with a decimal comma; a point is read as a decimal mark too, never as a thousands separator")
	return rewritten, nil
}
