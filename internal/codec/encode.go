// Package codec reads and writes single events as text.
package codec

import "github.com/portent-cep/portent/internal/event"

// Encoder writes events of one catalog as JSON. It is safe for concurrent use.
type Encoder struct{}

// NewEncoder prepares the names of every type.
func NewEncoder(types *event.Catalog) *Encoder { panic("todo") }

// Append appends e as one JSON object, without a line break.
func (c *Encoder) Append(dst []byte, e *event.Event) []byte { panic("todo") }
