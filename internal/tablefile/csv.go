package tablefile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/table"
)

func (r *reader) readCSV(text []byte) error {
	layout := r.findLayout(text)
	if r.faulty.Count > 0 {
		return nil
	}
	r.decoder = r.NewDecoder(layout.delimiter != ",")
	longer := 0
	for row := range source.Rows(bytes.NewReader(text), layout.delimiter) {
		if row.Line <= layout.headerLine || layout.header != nil && slices.Equal(row.Fields, layout.header) {
			continue
		}
		if longer == 0 && layout.header == nil && codec.Filled(row.Fields) > layout.width && layout.width == len(r.Columns) {
			longer = row.Line
		}
		values, fault := r.rowFromCSV(row, layout)
		if fault != nil && layout.header == nil && len(r.result.Put)+r.faulty.Count == 0 && r.couldBeHeader(row) {
			fault = fmt.Errorf("%w; if this line is a header, it must name the columns: %s", fault, strings.Join(r.Names(), ", "))
		}
		if err := r.put(row.Line, values, fault); err != nil {
			return err
		}
	}
	if longer > 0 {
		r.warnf("line %d has more fields than the first, and they are ignored; put a value that holds %q in double quotes", longer, layout.delimiter)
	}
	for _, w := range r.decoder.Warnings {
		r.warnf("%s", w.Text)
	}
	if layout.header == nil && len(r.result.Put)+r.faulty.Count == 0 {
		return errEmpty
	}
	return nil
}

func (r *reader) couldBeHeader(row source.Row) bool {
	return row.Fault == nil && len(row.Fields) >= len(r.Columns) && !strings.ContainsAny(strings.Join(row.Fields, ""), "0123456789")
}

func (r *reader) rowFromCSV(row source.Row, layout csvLayout) (_ table.Row, err error) {
	switch n := len(row.Fields); {
	case row.Fault != nil:
		return nil, row.Fault
	case layout.header == nil && n < len(r.Columns):
		return nil, fmt.Errorf("the row has %d of the %d fields that a file without a header needs: %s", n, len(r.Columns), strings.Join(r.Names(), ", "))
	case layout.header != nil && (n <= slices.Max(layout.fields) || codec.Filled(row.Fields) > layout.width):
		return nil, fmt.Errorf("the header has %d fields, and this row %d", layout.width, n)
	}
	values := make(table.Row, len(r.Columns))
	for i, field := range layout.fields {
		if field >= 0 {
			if values[i], err = r.field(&r.Columns[i], row.Fields[field]); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

// field takes off the apostrophe that WriteCSV puts before some texts.
func (r *reader) field(column *event.Attribute, text string) (event.Value, error) {
	if bare, guarded := strings.CutPrefix(text, "'"); guarded && column.Kind == event.String && needsGuard(bare) {
		return r.value(column, string(codec.AppendQuoted(nil, bare)), JSON)
	}
	return r.value(column, text, CSV)
}
