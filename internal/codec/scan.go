package codec

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// scanner checks JSON against RFC 8259. Each method takes the offset at which
// something starts, and returns that of its end or, after noting why, failed.
type scanner struct {
	data string
	// members is a stack: each container that is opened puts its own on top.
	members []member

	failedAt int
	expected string
}

const failed = -1

// member locates a value in a container. In an object, key is its name with the quotes.
type member struct {
	key        string
	start, end int
}

// These stand for scanner.expected where the fault is of another sort.
const (
	tooDeep = "less nesting"
	notUTF8 = "UTF-8"
)

func (s *scanner) fail(at int, expected string) int {
	s.failedAt, s.expected = at, expected
	return failed
}

// at returns 0, which no JSON holds, past the end.
func (s *scanner) at(i int) byte {
	if uint(i) < uint(len(s.data)) {
		return s.data[i]
	}
	return 0
}

func (s *scanner) space(i int) int {
	for c := s.at(i); c == ' ' || c == '\n' || c == '\t' || c == '\r'; c = s.at(i) {
		i++
	}
	return i
}

// value checks a value that depth containers enclose.
func (s *scanner) value(i, depth int) int {
	switch c := s.at(i); {
	case c == '"':
		return s.string(i)
	case c == '-' || isDigit(c):
		return s.number(i)
	case c == '{' || c == '[':
		return s.container(i, depth, false)
	}
	for _, word := range [...]string{"null", "true", "false"} {
		if strings.HasPrefix(s.data[i:], word) {
			return i + len(word)
		}
	}
	return s.fail(i, "a value")
}

// open lists the members of a container. The caller gives them back with release.
func (s *scanner) open(i, depth int) (members []member, end int) {
	base := len(s.members)
	end = s.container(i, depth, true)
	return s.members[base:], end
}

func (s *scanner) release(members []member) { s.members = s.members[:len(s.members)-len(members)] }

func (s *scanner) container(i, depth int, list bool) int {
	if depth >= MaxDepth {
		return s.fail(i, tooDeep)
	}
	isObject, closer, expected := false, byte(']'), "',' or ']'"
	if s.at(i) == '{' {
		isObject, closer, expected = true, '}', "',' or '}'"
	}
	if i = s.space(i + 1); s.at(i) == closer {
		return i + 1
	}
	for {
		m := member{start: i}
		if isObject {
			if m.key, m.start = s.key(i); m.start == failed {
				return failed
			}
		}
		if m.end = s.value(m.start, depth+1); m.end == failed {
			return failed
		}
		if list {
			s.members = append(s.members, m)
		}
		switch i = s.space(m.end); s.at(i) {
		case ',':
			i = s.space(i + 1)
		case closer:
			return i + 1
		default:
			return s.fail(i, expected)
		}
	}
}

// key reads a name and its colon, up to the value.
func (s *scanner) key(i int) (key string, next int) {
	if s.at(i) != '"' {
		return "", s.fail(i, "a name in double quotes")
	}
	end := s.string(i)
	if end == failed {
		return "", failed
	}
	colon := s.space(end)
	if s.at(colon) != ':' {
		return "", s.fail(colon, "':'")
	}
	return s.data[i:end], s.space(colon + 1)
}

func (s *scanner) string(i int) int {
	for i++; i != failed; {
		i = skipPlain(s.data, i)
		switch c := s.at(i); {
		case c == '"':
			return i + 1
		case c == '\\':
			i = s.escape(i + 1)
		case c < ' ':
			return s.fail(i, `the closing '"'`)
		default:
			r, size := utf8.DecodeRuneInString(s.data[i:])
			if r == utf8.RuneError && size == 1 {
				return s.fail(i, notUTF8)
			}
			i += size
		}
	}
	return failed
}

func (s *scanner) escape(i int) int {
	if strings.IndexByte(escapeLetters, s.at(i)) >= 0 {
		return i + 1
	}
	if s.at(i) != 'u' {
		return s.fail(i, `an escape such as \\ or \n`)
	}
	for j := i + 1; j <= i+4; j++ {
		if hexDigit(s.at(j)) < 0 {
			return s.fail(j, "a hexadecimal digit")
		}
	}
	return i + 5
}

func (s *scanner) number(i int) int {
	if s.at(i) == '-' {
		i++
	}
	if s.at(i) == '0' {
		i++
	} else {
		i = s.digits(i)
	}
	if s.at(i) == '.' {
		i = s.digits(i + 1)
	}
	if s.at(i)|0x20 == 'e' {
		if i++; s.at(i) == '+' || s.at(i) == '-' {
			i++
		}
		i = s.digits(i)
	}
	return i
}

func (s *scanner) digits(i int) int {
	if !isDigit(s.at(i)) {
		return s.fail(i, "a digit")
	}
	for isDigit(s.at(i)) {
		i++
	}
	return i
}

// SyntaxError is a record that is not JSON, or is nested too deeply.
type SyntaxError struct {
	// Breaks counts the record's line breaks before the fault.
	Breaks  int
	message string
}

func (e *SyntaxError) Error() string { return e.message }

// failure words the last failure.
func (s *scanner) failure() error {
	before := s.data[:s.failedAt]
	column := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	e := &SyntaxError{Breaks: strings.Count(before, "\n")}
	found, size := utf8.DecodeRuneInString(s.data[s.failedAt:])
	switch {
	case s.expected == tooDeep:
		e.message = fmt.Sprintf("the event is nested deeper than the limit of %d levels", MaxDepth)
	case size == 0:
		e.message = fmt.Sprintf("invalid JSON: the record ends where %s should follow", s.expected)
	case found == utf8.RuneError && size == 1:
		e.message = fmt.Sprintf("column %d %v", column, errNotUTF8)
	default:
		e.message = fmt.Sprintf("invalid JSON at column %d: expected %s, found %q", column, s.expected, found)
	}
	return e
}
