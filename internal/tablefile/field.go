package tablefile

import "github.com/portent-cep/portent/internal/event"

// AsField writes a value as a field of CSV, in which a formula stays text.
func AsField(v event.Value) string { return asField(v) }
