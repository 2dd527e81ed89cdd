package codec

import (
	"errors"
	"strings"
)

var (
	// ErrOpenQuote is a row that ends inside a quoted field, and so may go on in the next line.
	ErrOpenQuote  = errors.New("a quoted field is not closed")
	errAfterQuote = errors.New(`a quoted field has text after its closing quote; write a quote inside one as ""`)
)

// Splitter cuts CSV rows into fields. As in RFC 4180, a field in double quotes may
// hold anything, with "" for a quote. Spaces around a field are dropped, and a quote
// inside a field that does not begin with one is plain text.
type Splitter struct {
	// Delimiter is not empty.
	Delimiter string

	fields []string
	text   []byte
}

// Split returns fields that borrow from row, and from the Splitter until the next call.
func (s *Splitter) Split(row string) ([]string, error) {
	var err error
	s.fields, s.text, err = splitRow(s.fields[:0], s.text[:0], row, s.Delimiter)
	return s.fields, err
}

// splitRow appends to text the fields that it cannot borrow from row.
func splitRow(fields []string, text []byte, row, delimiter string) ([]string, []byte, error) {
	for {
		field, rest, more := strings.Cut(row, delimiter)
		if trimmed := strings.TrimSpace(field); !strings.HasPrefix(trimmed, `"`) {
			field = trimmed
		} else {
			opened := row[strings.IndexByte(row, '"')+1:]
			end := closingQuote(opened)
			if end < 0 {
				return fields, text, ErrOpenQuote
			}
			var after string
			if after, rest, more = strings.Cut(opened[end+1:], delimiter); strings.TrimSpace(after) != "" {
				return fields, text, errAfterQuote
			}
			field, text = unquoteField(opened[:end], text)
		}
		if fields, row = append(fields, field), rest; !more {
			return fields, text, nil
		}
	}
}

// closingQuote returns the offset of the first quote that is not doubled, or -1.
func closingQuote(text string) int {
	for i := 0; ; i += 2 {
		n := strings.IndexByte(text[i:], '"')
		if n < 0 {
			return -1
		}
		if i += n; !strings.HasPrefix(text[i:], `""`) {
			return i
		}
	}
}

// unquoteField also turns CR LF into LF, so that a value does not depend on how its
// file was saved.
func unquoteField(field string, text []byte) (string, []byte) {
	if strings.IndexByte(field, '"') < 0 && strings.IndexByte(field, '\r') < 0 {
		return field, text
	}
	start := len(text)
	for i := 0; i < len(field); i++ {
		if field[i] == '"' || strings.HasPrefix(field[i:], "\r\n") {
			i++
		}
		text = append(text, field[i])
	}
	return borrow(text[start:]), text
}
