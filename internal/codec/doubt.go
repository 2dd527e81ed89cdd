package codec

import (
	"bytes"
	"fmt"

	"github.com/portent-cep/portent/internal/event"
)

// doubt warns of a value, unless the same has been said of another. The remark ends a
// sentence that the value begins.
func (d *Decoder) doubt(a *event.Attribute, text, remark string) {
	if !d.warned(remark) {
		d.Warnings = append(d.Warnings, Warning{remark, fmt.Sprintf("%s: %s %s", a.Name, show(a, quote(text)), remark)})
	}
}

// doubtExponent warns of a number whose last digits are zeros that nobody wrote.
func (d *Decoder) doubtExponent(a *event.Attribute, text string) {
	if n, ok := parseDecimal(text); ok && n.exponent > 0 {
		d.doubt(a, text, "has an exponent in place of its last digits, which a spreadsheet may have dropped; export the number in full")
	}
}

// hasSpreadsheetExponent knows the end of 4.11111E+15.
func hasSpreadsheetExponent(text string) bool {
	n := len(text)
	return n > 4 && text[n-3] == '+' && text[n-4] == 'E'
}

// doubtQuote warns of a row of several lines that would have been rows themselves, but
// for a stray quote in the first and another in the last.
func (d *Decoder) doubtQuote(t *Table, record []byte) {
	const topic = "stray quote"
	newline := []byte("\n")
	if !bytes.Contains(record, newline) {
		newline = []byte("\r")
	}
	first, rest, several := bytes.Cut(record, newline)
	if !several || len(t.Columns) < 2 || d.warned(topic) {
		return
	}
	width := func(line []byte) int { return bytes.Count(line, []byte(t.Delimiter)) + 1 }
	if width(first) < len(d.fields) {
		return
	}
	for line := range bytes.SplitSeq(rest, newline) {
		if width(line) == len(d.fields) {
			d.Warnings = append(d.Warnings, Warning{topic, fmt.Sprintf(
				`a quoted field makes one row of %d lines that look like rows; if its quotes are text, put each such field in quotes and write its own as ""`,
				bytes.Count(record, newline)+1)})
			return
		}
	}
}
