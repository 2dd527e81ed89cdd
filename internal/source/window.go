package source

import (
	"bufio"
	"bytes"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/portent-cep/portent/internal/codec"
)

// readSize is small enough for what was read to be still in the cache when it is cut up.
const readSize = 128 << 10

// window is the part of the input that has been read and not yet passed. It reads
// only when it must, since a read may wait for someone to type.
type window struct {
	source io.Reader
	data   []byte
	// line is the number of the line on which data starts.
	line int
	// err is what ended the input: io.EOF, or a failure.
	err error

	buffer []byte
	// newline is LF or, if the first line ended in a bare CR, that; 0 until then.
	newline byte
}

func newWindow(input io.Reader) *window {
	buffered := bufio.NewReaderSize(input, readSize/2)
	w := &window{source: buffered, line: 1}
	// Only input that may have a byte order mark pays for the transformer's copying.
	if first, err := buffered.Peek(1); err != nil {
		w.err = err
	} else if first[0] >= 0xEF {
		w.source = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	}
	return w
}

// more adds to data, which may move, unless the input has ended.
func (w *window) more() bool {
	if w.err != nil {
		return false
	}
	if cap(w.data)-len(w.data) < readSize/2 {
		w.buffer = append(slices.Grow(w.buffer[:0], len(w.data)+readSize), w.data...)
		w.data = w.buffer
	}
	n := 0
	for n == 0 && w.err == nil {
		n, w.err = w.source.Read(w.data[len(w.data):cap(w.data)])
	}
	w.data = w.data[:len(w.data)+n]
	return n > 0
}

// has reports whether the input reaches data[i].
func (w *window) has(i int) bool {
	for i >= len(w.data) {
		if !w.more() {
			return false
		}
	}
	return true
}

// failed reports whether the input broke off, so that its last record may be cut short.
func (w *window) failed() bool { return w.err != nil && w.err != io.EOF } //nolint:errorlint // A Reader does not wrap io.EOF.

// pass moves on by n bytes, among which are so many line ends.
func (w *window) pass(n, lines int) {
	w.data = w.data[n:]
	w.line += lines
}

// peekLine finds the line that starts at data[from]: its text stops at end, and the
// next line starts at next. It gives up on a line once that is longer than a record
// may be. If there is no line, next is from.
func (w *window) peekLine(from int) (end, next int) {
	for searched := from; ; {
		if i := w.findNewline(searched); i >= 0 {
			if i > from && w.data[i-1] == '\r' {
				return i - 1, i + 1
			}
			return i, i + 1
		}
		searched = len(w.data)
		if searched-from > codec.MaxRecord+len("\r") {
			return searched, searched
		}
		if !w.more() {
			if w.failed() {
				return from, from
			}
			return searched, searched
		}
	}
}

func (w *window) findNewline(from int) int {
	if w.newline == 0 {
		i := bytes.IndexAny(w.data[from:], "\r\n")
		if i < 0 {
			return -1
		}
		w.endsLine(from + i)
	}
	if i := bytes.IndexByte(w.data[from:], w.newline); i >= 0 {
		return from + i
	}
	return -1
}

// endsLine takes the offset of a CR or an LF. The first settles which ends a line.
func (w *window) endsLine(i int) bool {
	if w.newline == 0 {
		// A file that was converted twice ends its lines in CR CR LF.
		after := i
		for after < i+2 && w.data[after] == '\r' && w.has(after+1) {
			after++
		}
		if w.newline = '\r'; w.data[after] == '\n' {
			w.newline = '\n'
		}
	}
	return w.data[i] == w.newline
}

// skipLine passes the rest of a line of any length, without holding it.
func (w *window) skipLine() {
	for {
		if i := w.findNewline(0); i >= 0 {
			w.pass(i+1, 1)
			return
		}
		if w.pass(len(w.data), 0); !w.more() {
			return
		}
	}
}
