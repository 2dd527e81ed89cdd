package secret

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// strict rewrites what the loader takes as strict JSON in UTF-8: without a byte order
// mark, a comma before a closing bracket, or a bare tab in a string.
func strict(source []byte) ([]byte, error) {
	source, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil {
		return nil, err
	}
	text, inString := make([]byte, 0, len(source)), false
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case inString && c == '\\' && i+1 < len(source):
			i++
			text = append(text, c, source[i])
		case inString && c == '\t':
			text = append(text, `\t`...)
		case !inString && c == ',' && closes(source[i+1:]):
		default:
			text, inString = append(text, c), inString != (c == '"')
		}
	}
	if !json.Valid(text) {
		return nil, errors.New("the rules are not JSON")
	}
	return text, nil
}

func closes(rest []byte) bool {
	rest = bytes.TrimLeft(rest, " \t\r\n")
	return len(rest) > 0 && (rest[0] == '}' || rest[0] == ']')
}

// node is a JSON value, at from:to in its text.
type node struct {
	key      string
	from, to int
	// text is a string without its escapes, or a number as written.
	text     string
	children []*node
}

// parse takes valid JSON.
func parse(text []byte) *node {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value func(key string) *node
	value = func(key string) *node {
		n := &node{key: key, from: len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n,:"))}
		switch token, _ := decoder.Token(); token := token.(type) {
		case string:
			n.text = token
		case json.Number:
			n.text = token.String()
		case json.Delim:
			for decoder.More() {
				name := json.Token("")
				if token == '{' {
					name, _ = decoder.Token()
				}
				n.children = append(n.children, value(name.(string)))
			}
			_, _ = decoder.Token()
		}
		n.to = int(decoder.InputOffset())
		return n
	}
	return value("")
}

// get returns the text of the member with exactly that name, as the loader reads it.
func (n *node) get(key string) string {
	for _, child := range n.children {
		if child.key == key {
			return child.text
		}
	}
	return ""
}

// edit puts text in the place of a value.
type edit struct {
	at   *node
	text []byte
}

// apply takes edits in the order of the text.
func apply(text []byte, edits []edit) []byte {
	var result []byte
	done := 0
	for _, e := range edits {
		result, done = append(append(result, text[done:e.at.from]...), e.text...), e.at.to
	}
	return append(result, text[done:]...)
}

func quote(text string) []byte {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // any string can be encoded
	return bytes.TrimSpace(quoted.Bytes())
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
