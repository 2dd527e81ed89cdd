package tablefile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/spelling"
)

// csvLayout is how one CSV file holds a table.
type csvLayout struct {
	delimiter string
	// header is nil, and headerLine 0, if there is none.
	header     []string
	headerLine int
	// fields has the position of each column's field, or -1.
	fields []int
	// width counts the fields of the header, or else of the first row.
	width int
}

// delimiters has the comma last, because it also occurs in numbers and names.
var delimiters = []string{"\t", ";", "|", ","}

// topRows is how far down a header is looked for.
const topRows = 30

func top(text []byte, delimiter string) (rows []source.Row) {
	for row := range source.Rows(bytes.NewReader(text), delimiter) {
		row.Fields = slices.Clone(row.Fields)
		for i, field := range row.Fields {
			row.Fields[i] = strings.Clone(field)
		}
		if rows = append(rows, row); len(rows) == topRows {
			break
		}
	}
	return rows
}

// findLayout takes the row that names the most columns for the header.
func (r *reader) findLayout(text []byte) csvLayout {
	var best csvLayout
	var above []source.Row
	most := 0
	for _, delimiter := range slices.Backward(delimiters) {
		rows := top(text, delimiter)
		for i, row := range rows {
			fields, named := r.match(row.Fields)
			if named > most && (fields[r.Key] >= 0 || i == 0 || named > 1) {
				best, above, most = csvLayout{delimiter, row.Fields, row.Line, fields, len(row.Fields)}, rows[:i], named
			}
		}
	}
	if best.header == nil {
		return r.withoutHeader(text)
	}
	r.checkAbove(best, above)
	r.checkHeader(best)
	return best
}

// match finds each column in a header: by its very name, or else whatever the case and the punctuation.
func (r *reader) match(header []string) (fields []int, named int) {
	names := r.Names()
	for _, name := range names {
		field := slices.Index(header, name)
		if field < 0 && codec.Fold(name) != "" {
			field = slices.IndexFunc(header, func(h string) bool { return codec.Fold(h) == codec.Fold(name) && !slices.Contains(names, h) })
		}
		if fields = append(fields, field); field >= 0 {
			named++
		}
	}
	return fields, named
}

func (r *reader) checkAbove(layout csvLayout, above []source.Row) {
	for _, row := range above {
		if codec.Filled(row.Fields) >= codec.Filled(layout.header) {
			r.fault(row.Line, fmt.Errorf("this looks like a row, but line %d looks like the header; put a header on the first line", layout.headerLine))
		}
	}
	if len(above) > 0 {
		r.warnf("the header is on line %d; what is above it is skipped", layout.headerLine)
	}
}

func (r *reader) checkHeader(layout csvLayout) {
	var others []string
	for i, name := range layout.header {
		if first := slices.Index(layout.header, name); first < i && slices.Contains(layout.fields, first) {
			r.fault(layout.headerLine, fmt.Errorf("the header has %.80q twice", name))
		} else if name != "" && !slices.Contains(layout.fields, i) {
			others = append(others, name)
		}
	}
	for i, column := range r.Columns {
		switch nearest, misspelt := spelling.Nearest(column.Name, others); {
		case layout.fields[i] >= 0:
		case misspelt:
			r.fault(layout.headerLine, fmt.Errorf("the header lacks the column %s; is that %.80q?", column.Name, nearest))
		case i == r.Key || column.Required:
			r.fault(layout.headerLine, errors.New("the header lacks the column "+column.Name))
		case column.Default.IsAbsent():
			r.warnf("the header lacks the column %s, which is left empty", column.Name)
		}
	}
	if len(others) > 0 {
		r.warnf("these columns are not the table's, and are ignored: %.200q", strings.Join(others, ", "))
	}
}

// withoutHeader takes the delimiter that is in most of the first rows.
func (r *reader) withoutHeader(text []byte) csvLayout {
	layout, rows, most := csvLayout{delimiter: ","}, top(text, ","), 0
	for _, delimiter := range delimiters {
		split, fitting := top(text, delimiter), 0
		for _, row := range split {
			if len(row.Fields) >= max(2, len(r.Columns)) {
				fitting++
			}
		}
		// In a list, a sign that only some rows have is part of their keys.
		if fitting > most && (len(r.Columns) > 1 || fitting == len(split) && delimiter != "|") {
			layout.delimiter, rows, most = delimiter, split, fitting
		}
	}
	for i := range r.Columns {
		layout.fields = append(layout.fields, i)
	}
	if len(rows) > 0 {
		layout.width = len(rows[0].Fields)
		r.doubtFirstRow(rows)
	}
	return layout
}

// doubtFirstRow warns of a header in other words, which a column of text would take for a key.
func (r *reader) doubtFirstRow(rows []source.Row) {
	mentionsKey := func(row source.Row) bool {
		name := r.KeyColumn().Name
		if len(row.Fields) <= r.Key {
			return false
		}
		_, near := spelling.Nearest(row.Fields[r.Key], []string{name})
		return near || strings.Contains(codec.Fold(row.Fields[r.Key]), codec.Fold(name))
	}
	if r.KeyColumn().Kind == event.String && mentionsKey(rows[0]) && !slices.ContainsFunc(rows[1:], mentionsKey) {
		r.warnf("line %d is read as a row; if it is a header, it must name the column %s", rows[0].Line, r.KeyColumn().Name)
	}
}
