package event

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"
)

// String returns v as the rule language writes it. Keys are compared in this form.
func (v Value) String() string {
	if v.Kind() == String {
		return v.Str()
	}
	var buf [32]byte
	return string(v.AppendText(buf[:0]))
}

// AppendText appends what String returns.
func (v Value) AppendText(dst []byte) []byte {
	switch v.Kind() {
	case Bool:
		return strconv.AppendBool(dst, v.Bool())
	case Int, Date:
		return strconv.AppendInt(dst, v.Int(), 10)
	case Double:
		return appendDouble(dst, v.Double())
	case String, Object:
		return append(dst, v.Str()...)
	case Record:
		return append(dst, v.Record().Type().Name...)
	case Array:
		dst = append(dst, '[')
		for i, element := range v.Elements() {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = element.AppendText(dst)
		}
		return append(dst, ']')
	default:
		return append(dst, "null"...)
	}
}

// appendDouble writes x as Java does: always a fraction, and an exponent outside [0.001, 1e7).
func appendDouble(dst []byte, x float64) []byte {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return append(dst, "NaN"...)
	case math.IsInf(x, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(x, -1):
		return append(dst, "-Infinity"...)
	case x == 0 || 1e-3 <= size && size < 1e7:
		var buf [32]byte
		return appendWithFraction(dst, strconv.AppendFloat(buf[:0], x, 'f', -1, 64))
	default:
		digits, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', -1, 64), "e")
		power, _ := strconv.ParseInt(exponent, 10, 64)
		return strconv.AppendInt(append(appendWithFraction(dst, []byte(digits)), 'E'), power, 10)
	}
}

func appendWithFraction(dst, digits []byte) []byte {
	dst = append(dst, digits...)
	if bytes.IndexByte(digits, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

// DateLayout is how dates are shown to people and to programs, in UTC.
const DateLayout = "2006-01-02T15:04:05.000Z"

// FormatDate writes milliseconds since the epoch in DateLayout.
func FormatDate(ms int64) string { return time.UnixMilli(ms).UTC().Format(DateLayout) }

// ParseDouble reads decimal text, or one of the three names that String gives to
// numbers that are not finite. Surrounding white space is allowed.
func ParseDouble(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	switch text {
	case "NaN", "Infinity", "+Infinity", "-Infinity":
	default:
		// strconv would also take "inf", hexadecimal and underscores.
		if strings.ContainsFunc(text, func(r rune) bool { return (r < '0' || r > '9') && !strings.ContainsRune("+-.eE", r) }) {
			return 0, false
		}
	}
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil
}
