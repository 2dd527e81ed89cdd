package adapter

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
)

// Message is an event in a consumer's form.
//
// It is stored as a line, then the body. The line is the format's number, 1, a letter,
// and a text in Go's quotes. P is for a POST or a line of a file and U for a PATCH,
// each with its Suffix. F is for a Fault.
type Message struct {
	// Body has no line break at its end.
	Body []byte
	// Suffix continues the consumer's URL: an escaped path, and perhaps a query.
	Suffix string
	Patch  bool
	// Fault is why the event cannot be sent. Body is then the event as `portent run` prints it.
	Fault string
}

// Encode returns the stored form.
func (m Message) Encode() []byte {
	letter, text := 'P', m.Suffix
	if m.Fault != "" {
		letter, text = 'F', m.Fault
	} else if m.Patch {
		letter = 'U'
	}
	return fmt.Appendf(nil, "1%c%q\n%s", letter, text, m.Body)
}

var errStoredForm = errors.New("a stored message is damaged, or needs a newer Portent")

// DecodeMessage borrows from stored.
func DecodeMessage(stored []byte) (Message, error) {
	head, body, _ := bytes.Cut(stored, []byte("\n"))
	if len(head) < 2 {
		return Message{}, errStoredForm
	}
	text, err := strconv.Unquote(string(head[2:]))
	switch kind := string(head[:2]); {
	case err == nil && (kind == "1P" || kind == "1U"):
		return Message{Body: body, Suffix: text, Patch: kind == "1U"}, nil
	case err == nil && kind == "1F":
		return Message{Body: body, Fault: text}, nil
	}
	return Message{}, errStoredForm
}
