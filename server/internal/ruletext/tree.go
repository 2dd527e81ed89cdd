// Package ruletext changes values in a network's text, and leaves the rest as its author laid it out.
package ruletext

import (
	"bytes"
	"encoding/json"
	"errors"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Strict rewrites what the loader takes as strict JSON in UTF-8: without a byte order
// mark, a comma before a closing bracket, or a bare tab in a string.
func Strict(source []byte) ([]byte, error) {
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

// Node is a JSON value, at From:To in its text.
type Node struct {
	Key      string
	From, To int
	// Text is a string without its escapes, or a number as written.
	Text     string
	Children []*Node
}

// Parse takes valid JSON.
func Parse(text []byte) *Node {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value func(key string) *Node
	value = func(key string) *Node {
		n := &Node{Key: key, From: len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n,:"))}
		switch token, _ := decoder.Token(); token := token.(type) {
		case string:
			n.Text = token
		case json.Number:
			n.Text = token.String()
		case json.Delim:
			for decoder.More() {
				name := json.Token("")
				if token == '{' {
					name, _ = decoder.Token()
				}
				n.Children = append(n.Children, value(name.(string)))
			}
			_, _ = decoder.Token()
		}
		n.To = int(decoder.InputOffset())
		return n
	}
	return value("")
}

// Get returns the member with exactly that name, as the loader reads it, or else an empty Node.
func (n *Node) Get(key string) *Node {
	for _, child := range n.Children {
		if child.Key == key {
			return child
		}
	}
	return &Node{}
}

// In returns the value's part of its text.
func (n *Node) In(text []byte) []byte { return text[n.From:n.To] }

// Edit puts text in the place of a value.
type Edit struct {
	At   *Node
	Text []byte
}

// Apply takes edits in the order of the text.
func Apply(text []byte, edits []Edit) []byte {
	var result []byte
	done := 0
	for _, e := range edits {
		result, done = append(append(result, text[done:e.At.From]...), e.Text...), e.At.To
	}
	return append(result, text[done:]...)
}

// Quote makes a JSON string.
func Quote(text string) []byte {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // any string can be encoded
	return bytes.TrimSpace(quoted.Bytes())
}
