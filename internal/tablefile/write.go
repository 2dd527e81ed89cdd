package tablefile

import (
	"bufio"
	"io"
	"strings"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/table"
)

// shown returns a row's value, or the Mask.
func shown(column *event.Attribute, v event.Value, reveal bool) event.Value {
	if column.Sensitive && !reveal {
		return event.StringValue(Mask)
	}
	return v
}

// AppendJSON appends a row as an object. It masks sensitive columns unless asked to reveal them.
func AppendJSON(dst []byte, t *table.Table, row table.Row, reveal bool) []byte {
	lead := byte('{')
	for i := range t.Columns {
		dst = append(codec.AppendQuoted(append(dst, lead), t.Columns[i].Name), ':')
		dst, lead = codec.AppendValue(dst, shown(&t.Columns[i], row[i], reveal)), ','
	}
	return append(dst, '}')
}

// WriteCSV writes a header and all the rows, masked as by AppendJSON.
func WriteCSV(w io.Writer, c *table.Contents, reveal bool) error {
	out, fields := bufio.NewWriter(w), make([]string, len(c.Columns))
	for i, name := range c.Names() {
		fields[i] = asField(event.StringValue(name))
	}
	_, err := out.WriteString(strings.Join(fields, ",") + "\r\n")
	for rows := c.Rows(); len(rows) > 0 && err == nil; rows = rows[1:] {
		for i, v := range rows[0] {
			fields[i] = asField(shown(&c.Columns[i], v, reveal))
		}
		_, err = out.WriteString(strings.Join(fields, ",") + "\r\n")
	}
	return out.Flush()
}

// asField quotes for itself, since encoding/csv would leave bare the spaces at a text's end, which Read drops.
func asField(v event.Value) (text string) {
	switch v.Kind() {
	case event.Null:
		return ""
	case event.String:
		if text = v.Str(); needsGuard(text) {
			text = "'" + text
		}
	default:
		text = strings.Trim(string(codec.AppendValue(nil, v)), `"`)
	}
	if strings.ContainsAny(text, ",;|\t\"\r\n") || text != strings.TrimSpace(text) {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

// needsGuard is true of text that a spreadsheet would run as a formula or Read would
// take for null, and of such text behind apostrophes, so that the guard can be undone.
func needsGuard(text string) bool {
	text = strings.TrimLeft(text, "' \t\r\n")
	return text == "null" || text != "" && strings.ContainsRune("=+-@", rune(text[0]))
}
