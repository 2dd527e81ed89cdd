package source

import (
	"bytes"
	"errors"
	"strings"

	"github.com/portent-cep/portent/internal/codec"
)

// record is the text of one event, or the reason why there is none.
type record struct {
	// text is good until the next record is cut.
	text []byte
	line int
	// lines is 0 unless the text is a block of so many whole lines, each a record or blank.
	lines int
	// element is the record's position in a JSON array, from 1, or 0.
	element int
	fault   error
	whole   bool
}

// framer cuts the next record off the input, and reports false at the end.
type framer func() (record, bool)

// nextLine takes each line that is not blank as a record.
func (w *window) nextLine() (record, bool) {
	for {
		end, next := w.peekLine(0)
		r := record{text: w.data[:end], line: w.line}
		switch {
		case next == 0:
			return r, false
		case end > codec.MaxRecord:
			w.skipLine()
			return record{line: r.line, fault: codec.ErrTooLong}, true
		}
		if w.pass(next, 1); !isBlank(r.text) {
			return r, true
		}
	}
}

func isBlank(text []byte) bool {
	return len(text) == 0 || (text[0] <= ' ' || text[0] >= 0x80) && len(bytes.TrimSpace(text)) == 0
}

// maxRowLines bounds the search for the end of a quoted field.
const maxRowLines = 1000

// rowFramer takes each line as a record, with those that a quoted field runs on to.
type rowFramer struct {
	in       *window
	splitter codec.Splitter
}

func (f *rowFramer) next() (record, bool) {
	w := f.in
	for {
		end, next := w.peekLine(0)
		if next == 0 || end > codec.MaxRecord {
			return w.nextLine()
		}
		lines := 1
		if bytes.IndexByte(w.data[:end], '"') >= 0 {
			end, next, lines = f.extend(0, end, next)
		}
		r := record{text: w.data[:end], line: w.line}
		if w.pass(next, lines); !isBlank(r.text) {
			return r, true
		}
	}
}

// extend takes a row's first line, and returns the bounds of the whole row. If no
// later line closes a quote properly, the row is that line alone: it will be refused,
// and the lines after it are not lost with it.
func (f *rowFramer) extend(from, firstEnd, firstNext int) (end, next, lines int) {
	w := f.in
	if !errors.Is(f.check(borrow(w.data[from:firstEnd])), codec.ErrOpenQuote) {
		return firstEnd, firstNext, 1
	}
	for next, lines = firstNext, 2; lines <= maxRowLines; lines++ {
		start := next
		if end, next = w.peekLine(start); next == start || end-from > codec.MaxRecord {
			break
		}
		line := borrow(w.data[start:end])
		if !strings.Contains(line, `"`) {
			continue
		}
		// The line starts inside quotes, as it would after a quote of its own.
		if err := f.check(`"` + line); err == nil {
			return end, next, lines
		} else if !errors.Is(err, codec.ErrOpenQuote) {
			break
		}
	}
	return firstEnd, firstNext, 1
}

func (f *rowFramer) check(row string) error {
	_, err := f.splitter.Split(row)
	return err
}
