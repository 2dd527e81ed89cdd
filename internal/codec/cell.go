package codec

import "github.com/portent-cep/portent/internal/event"

// Cell reads a field of a CSV row as an attribute's value, which borrows as an event does.
func (d *Decoder) Cell(a *event.Attribute, text string) (event.Value, error) { return d.field(a, text) }

// AppendValue appends v as JSON, as it would stand in an event.
func AppendValue(dst []byte, v event.Value) []byte { return appendValue(dst, v) }
