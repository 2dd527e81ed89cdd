package tablefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/spelling"
	"github.com/portent-cep/portent/internal/table"
)

// stream is a decoder that knows its line.
type stream struct {
	*json.Decoder
	text []byte
	// lines counts the line ends before the offset counted.
	lines, counted int
}

func newStream(text []byte) *stream {
	return &stream{Decoder: json.NewDecoder(bytes.NewReader(text)), text: text}
}

// rest returns the text from the next value on.
func (s *stream) rest() []byte { return bytes.TrimLeft(s.text[s.InputOffset():], " \t\r\n,:") }

// line returns that of the next value.
func (s *stream) line() int {
	offset := max(s.counted, len(s.text)-len(s.rest()))
	s.lines, s.counted = s.lines+bytes.Count(s.text[s.counted:offset], []byte("\n")), offset
	return s.lines + 1
}

// take passes a bracket, if it is next.
func (s *stream) take(bracket string) bool {
	if !bytes.HasPrefix(s.rest(), []byte(bracket)) {
		return false
	}
	_, err := s.Token()
	return err == nil
}

// broken refuses the text at the next value. It quotes nothing, since that may be sensitive.
func (s *stream) broken(wanted string) error {
	return &FaultyError{Count: 1, Faults: []Fault{{s.line(), "what starts here is not " + wanted}}}
}

func (s *stream) end() error {
	if len(bytes.TrimSpace(s.text[s.InputOffset():])) > 0 {
		return s.broken("part of the JSON before it")
	}
	return nil
}

// each visits the values up to a closing bracket or the end.
func (s *stream) each(visit func(line int, value json.RawMessage) error) error {
	for s.More() {
		var value json.RawMessage
		line := s.line()
		if s.Decode(&value) != nil {
			return s.broken("valid JSON")
		}
		if err := visit(line, value); err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) array(visit func(line int, value json.RawMessage) error) error {
	if !s.take("[") {
		return s.broken("an array")
	}
	err := s.each(visit)
	if err == nil && !s.take("]") {
		return s.broken("the ] that ends the array; is the text cut short?")
	}
	return err
}

func (r *reader) readJSON(text []byte) error {
	s := newStream(text)
	read := s.each
	if bytes.HasPrefix(s.rest(), []byte("[")) {
		read = s.array
	}
	if err := read(r.putJSON); err != nil {
		return err
	}
	return s.end()
}

func (r *reader) putJSON(line int, value json.RawMessage) error {
	row, fault := r.rowFromJSON(value)
	return r.put(line, row, fault)
}

// rowFromJSON takes an object or, for a list, a bare key.
func (r *reader) rowFromJSON(value json.RawMessage) (_ table.Row, err error) {
	var members map[string]json.RawMessage
	if json.Unmarshal(value, &members) != nil {
		if len(r.Columns) > 1 {
			return nil, fmt.Errorf("a row must be an object with the members %s", strings.Join(r.Names(), ", "))
		}
		members = map[string]json.RawMessage{r.KeyColumn().Name: value}
	}
	row := make(table.Row, len(r.Columns))
	for i := range r.Columns {
		column := &r.Columns[i]
		if text, given := members[column.Name]; given && string(text) != `""` {
			if row[i], err = r.value(column, string(text), JSON); err != nil {
				return nil, err
			}
		}
		delete(members, column.Name)
	}
	if len(members) > 0 {
		_, err = r.Column(slices.Min(slices.Collect(maps.Keys(members))))
	}
	return row, err
}

// ReadPatch reads {"put": [rows], "remove": [keys]}.
func ReadPatch(t *table.Table, text []byte) (Result, error) {
	const form = `an object such as {"put": [rows], "remove": [keys]}`
	text, err := plain(text)
	if err != nil {
		return Result{}, errors.New("it is not " + form)
	}
	r, s := newReader(t), newStream(text)
	visits := map[string]func(int, json.RawMessage) error{"put": r.putJSON, "remove": r.removeJSON}
	if !s.take("{") {
		return Result{}, s.broken(form)
	}
	for s.More() {
		line := s.line()
		token, _ := s.Token()
		name, _ := token.(string)
		if visits[name] == nil {
			r.fault(line, fmt.Errorf(`the members here are "put" and "remove"%s`, spelling.Hint(name, []string{"put", "remove"})))
			return r.finish(nil)
		}
		if err := s.array(visits[name]); err != nil {
			return Result{}, err
		}
	}
	if !s.take("}") {
		return Result{}, s.broken("the } that ends the object; is the text cut short?")
	}
	return r.finish(s.end())
}

func (r *reader) removeJSON(line int, value json.RawMessage) error {
	key, err := r.key(string(value))
	if err != nil {
		r.fault(line, err)
	} else if r.result.Remove = append(r.result.Remove, key); len(r.result.Remove) > table.MaxRows {
		return table.ErrTooLarge
	}
	return nil
}

func (r *reader) key(json string) (event.Value, error) {
	key, err := r.value(r.KeyColumn(), json, JSON)
	if err != nil {
		return key, err
	}
	return r.AsKey(key)
}

// ReadKey reads a key that is written as bare text.
func ReadKey(t *table.Table, text string) (event.Value, error) {
	return newReader(t).key(string(codec.AppendQuoted(nil, text)))
}

// ReadRow returns the change that puts one object under a key, which the object may leave out. No text is an empty object.
func ReadRow(t *table.Table, key event.Value, text []byte) (Result, error) {
	text, err := plain(text)
	if errors.Is(err, errEmpty) {
		text, err = []byte("{}"), nil
	}
	if err != nil || !json.Valid(text) {
		return Result{}, errors.New("it is not valid JSON")
	}
	r := newReader(t)
	row, fault := r.rowFromJSON(text)
	if fault == nil {
		if own := row[t.Key]; !own.IsAbsent() && own.String() != key.String() {
			fault = fmt.Errorf("%s differs from the key in the path", t.KeyColumn().Name)
		}
		row[t.Key] = key
	}
	return r.finish(r.put(1, row, fault))
}
