package ruletest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/document"
)

// scanner takes words and values from the front of a line.
type scanner struct{ rest string }

// done skips blanks, and reports whether nothing but a comment is left.
func (s *scanner) done() bool {
	s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace)
	return s.rest == "" || s.rest[0] == '#'
}

// until takes the text before the next blank or stop character.
func (s *scanner) until(stops string) (text string) {
	end := strings.IndexFunc(s.rest, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(stops, r) })
	if end < 0 {
		end = len(s.rest)
	}
	text, s.rest = s.rest[:end], s.rest[end:]
	return text
}

func (s *scanner) word() string {
	if s.done() {
		return ""
	}
	return s.until("")
}

func (s *scanner) peek() string { return new(*s).word() }

// take passes over the next word if it is that one.
func (s *scanner) take(word string) bool {
	return s.peek() == word && s.word() == word
}

// remainder takes all up to a comment.
func (s *scanner) remainder() string {
	s.done()
	whole, length := s.rest, 0
	for s.word() != "" {
		length = len(whole) - len(s.rest)
	}
	return whole[:length]
}

func (s *scanner) end() error {
	if !s.done() {
		return fmt.Errorf("%s is not understood here", document.Quote(s.remainder()))
	}
	return nil
}

func (s *scanner) at(prefix string) bool { return !s.done() && strings.HasPrefix(s.rest, prefix) }

// json takes one JSON value.
func (s *scanner) json(into any) error {
	decoder := json.NewDecoder(strings.NewReader(s.rest))
	if err := decoder.Decode(into); err != nil {
		return err
	}
	s.rest = s.rest[decoder.InputOffset():]
	return nil
}

// name takes that of a type, a table or an attribute, which needs quotes only if it is odd.
func (s *scanner) name() (name string, err error) {
	if s.at(`"`) {
		return s.quoted()
	}
	if s.done() {
		return "", nil
	}
	return s.until("=~"), nil
}

func (s *scanner) quoted() (text string, err error) {
	if s.json(&text) != nil {
		return "", errors.New(`this text in quotes has no end, or a stray \; within quotes write \" and \\`)
	}
	return text, nil
}

// literal is a value as it was written.
type literal struct {
	form     form
	text     string
	elements []literal
}

type form int

const (
	bare form = iota
	quoted
	object
	list
)

// literal takes a value that begins at once, within so many lists.
func (s *scanner) literal(depth int) (l literal, err error) {
	switch {
	case strings.HasPrefix(s.rest, `"`):
		l.form = quoted
		l.text, err = s.quoted()
	case strings.HasPrefix(s.rest, "["):
		return s.list(depth + 1)
	case strings.HasPrefix(s.rest, "{") && !strings.HasPrefix(s.rest, counter):
		var raw json.RawMessage
		if err = s.json(&raw); err != nil {
			err = fmt.Errorf("this is not a JSON object: %w", err)
		}
		l.form, l.text = object, string(raw)
	case strings.IndexAny(s.rest, "'‘’“”„") == 0:
		err = errors.New(`put text between straight double quotes, as in "two words"`)
	case depth > 0:
		l.text = s.until(",]")
	default:
		l.text = s.until("")
	}
	if err == nil && l.form == bare && l.text == "" {
		err = errors.New(`a value is missing; write "" for empty text, or null`)
	}
	return l, err
}

func (s *scanner) list(depth int) (literal, error) {
	l := literal{form: list}
	if depth > codec.MaxDepth {
		return l, errors.New("the lists are nested too deeply")
	}
	for s.rest = s.rest[1:]; !s.at("]"); {
		if s.done() || len(l.elements) > 0 && !s.at(",") {
			return l, errors.New("write a list as [1, 2, 3]")
		}
		if len(l.elements) > 0 {
			s.rest = strings.TrimLeftFunc(s.rest[1:], unicode.IsSpace)
		}
		element, err := s.literal(depth)
		if err != nil {
			return l, err
		}
		l.elements = append(l.elements, element)
	}
	s.rest = s.rest[1:]
	return l, nil
}

// pair is name=value, or name~value if it is rough.
type pair struct {
	name  string
	rough bool
	value literal
}

// pairs takes the rest of the line.
func (s *scanner) pairs() (pairs []pair, err error) {
	seen := map[string]bool{}
	for !s.done() {
		var p pair
		if p.name, err = s.name(); err != nil {
			return nil, err
		}
		if p.rough = strings.HasPrefix(s.rest, "~"); p.name == "" || !p.rough && !strings.HasPrefix(s.rest, "=") {
			return nil, notAPair(p.name + s.until(""))
		}
		s.rest = s.rest[1:]
		if p.value, err = s.literal(0); err != nil {
			return nil, fmt.Errorf("%s: %w", p.name, err)
		}
		if !s.done() && p.value.form == bare && strings.HasSuffix(p.value.text, ",") || s.at(",") {
			return nil, fmt.Errorf("%s: put blanks between attributes, and no commas", p.name)
		}
		if seen[p.name] {
			return nil, fmt.Errorf("%s is given twice", p.name)
		}
		pairs, seen[p.name] = append(pairs, p), true
	}
	return pairs, nil
}

func notAPair(word string) error {
	if strings.ContainsAny(word, "<>") {
		return fmt.Errorf("%s is not name=value; a value is exact, or rough after a ~, and never a range", document.Quote(word))
	}
	return fmt.Errorf(`%s is not name=value; put no blank around the =, and text with blanks in "quotes"`, document.Quote(word))
}
