package source

import (
	"bytes"
	"errors"

	"github.com/portent-cep/portent/internal/codec"
)

var errOpenArray = errors.New("the array of events is not closed, so the input may be cut short")

// objectFramer takes as records the values of a JSON text, however it is laid out:
// those of an array at the top, or those that follow one another. It only matches
// brackets, and leaves the checking to the decoder.
type objectFramer struct {
	in      *window
	inArray bool
	element int
	// indent counts the white space that was passed since the last line end.
	indent int
}

func (f *objectFramer) next() (record, bool) {
	w := f.in
	for w.has(0) {
		switch c := w.data[0]; {
		case (c == '\n' || c == '\r') && w.endsLine(0):
			w.line++
			f.indent = 0
		case c == ' ' || c == '\t' || c == '\r' || c == '\n':
			f.indent++
		case c == ',':
		case c == '[' && !f.inArray:
			f.inArray, f.element = true, 0
		case c == ']' && f.inArray:
			f.inArray = false
		default:
			return f.cut()
		}
		w.pass(1, 0)
	}
	if f.inArray && !w.failed() {
		f.inArray = false
		return record{line: w.line, fault: errOpenArray}, true
	}
	return record{}, false
}

func (f *objectFramer) cut() (record, bool) {
	w := f.in
	r := record{line: w.line}
	if f.inArray {
		f.element++
		r.element = f.element
	}
	c := w.data[0]
	s := extent{in: w, bare: c != '{' && c != '[', inArray: f.inArray, indent: f.indent}
	if !s.find() && w.failed() {
		w.pass(len(w.data), 0)
		return r, false
	}
	if r.text = bytes.TrimRight(w.data[:s.end], " \t\r\n"); s.tooLong || len(r.text) > codec.MaxRecord {
		r.text, r.fault = nil, codec.ErrTooLong
	}
	w.pass(s.end, s.lines)
	f.indent = 0
	return r, true
}

// extent is the search for the end of one value.
type extent struct {
	in *window
	// bare is set for what is no object or array: that ends with its line at the latest.
	bare, inArray bool
	indent        int

	position
	// fallback, if set, is the first line that could be the next record's start.
	fallback position
	tooLong  bool

	depth int
	// arrays has a bit for each open bracket, the innermost lowest.
	arrays            uint64
	inString, escaped bool
	// last is the last character outside strings that is not white space.
	last byte
	// lineStart is where the current line starts, until it has had such a character.
	lineStart int
}

type position struct{ end, lines int }

// significant marks the characters that end a run of plain text in a string.
var significant = [256]bool{'"': true, '\\': true, '\n': true, '\r': true}

// find reports false if the input ended first. A value that never closes is cut off
// at the fallback, so that one broken record does not swallow those after it.
func (s *extent) find() bool {
	w := s.in
	for {
		for s.passText(); s.end < len(w.data); s.passText() {
			if s.step(w.data[s.end]) {
				return true
			}
		}
		if s.end > codec.MaxRecord {
			if s.fallBack() {
				return true
			}
			w.pass(s.end, s.lines)
			s.position, s.lineStart, s.tooLong = position{}, 0, true
		}
		if !w.has(s.end) {
			return s.fallBack()
		}
	}
}

// passText is a short cut through what needs no step.
func (s *extent) passText() {
	if s.inString && !s.escaped {
		data, end := s.in.data, s.end
		for end < len(data) && !significant[data[end]] {
			end++
		}
		s.end = end
	}
}

func (s *extent) fallBack() bool {
	if s.fallback.end > 0 {
		s.position = s.fallback
	}
	return s.fallback.end > 0
}

// step takes one character, or reports that the value has ended.
func (s *extent) step(c byte) (done bool) {
	switch {
	case (c == '\n' || c == '\r') && s.in.endsLine(s.end):
		if s.bare {
			return true
		}
		s.lines++
		s.inString, s.escaped, s.lineStart = false, false, s.end+1
	case s.inString:
		s.inString, s.escaped = s.escaped || c != '"', !s.escaped && c == '\\'
	case c == ' ' || c == '\t' || c == '\r' || c == '\n':
	case s.bare:
		if s.inArray && (c == ',' || c == ']') {
			return true
		}
		s.inString = c == '"'
	case c == '{' && s.startsRecord():
		return s.fallBack()
	default:
		done = s.nest(c)
	}
	s.end++
	return done
}

// startsRecord looks at an opening brace. One that begins a line, no further in than
// the value's own, may start the next record; it does if no value can stand there.
func (s *extent) startsRecord() bool {
	if s.lineStart == 0 || s.end-s.lineStart > s.indent {
		return false
	}
	if s.fallback.end == 0 {
		s.fallback = position{s.lineStart - 1, s.lines - 1}
	}
	return s.depth > codec.MaxDepth || s.last != ':' && s.last != '[' && (s.last != ',' || s.arrays&1 == 0)
}

func (s *extent) nest(c byte) (closed bool) {
	s.last, s.lineStart = c, 0
	switch c {
	case '"':
		s.inString = true
	case '{':
		s.depth, s.arrays = s.depth+1, s.arrays<<1
	case '[':
		s.depth, s.arrays = s.depth+1, s.arrays<<1|1
	case '}', ']':
		s.depth, s.arrays = s.depth-1, s.arrays>>1
	}
	return s.depth == 0
}
