package source

import (
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/portent-cep/portent/internal/codec"
)

// Row is a row of CSV, for readers of other things than events.
type Row struct {
	Line int
	// Fields are good until the next row. They are nil if there is a Fault.
	Fields []string
	Fault  error
}

// Rows cuts CSV into the rows that have something in them.
func Rows(input io.Reader, delimiter string) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		framer := rowFramer{in: newWindow(input), splitter: codec.Splitter{Delimiter: delimiter}}
		for r, more := framer.next(); more; r, more = framer.next() {
			row := Row{Line: r.line, Fault: r.fault}
			if row.Fault == nil {
				row.Fields, row.Fault = framer.splitter.Split(borrow(r.text))
			}
			if row.Fault != nil {
				row.Fields = nil
			}
			if (row.Fault != nil || codec.Filled(row.Fields) > 0) && !yield(row) {
				return
			}
		}
	}
}

// RefuseBinary says what to do about a file that starts as one of those that people most often take for text.
func RefuseBinary(start []byte) error {
	for signature, message := range signatures {
		if strings.HasPrefix(borrow(start), signature) {
			return errors.New(message)
		}
	}
	return nil
}
