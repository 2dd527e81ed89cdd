package codec

import "github.com/portent-cep/portent/internal/event"

// Cell reads a field of a CSV row as an attribute's value, which borrows as an event does.
func (d *Decoder) Cell(a *event.Attribute, text string) (event.Value, error) { return d.field(a, text) }
