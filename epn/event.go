package epn

import (
	"time"

	"github.com/portent-cep/portent/internal/event"
)

// Event is an event of a type that a Network declares.
type Event event.Event

// NewEvent makes an event of the named type.
func (n *Network) NewEvent(name string, at time.Time, attributes map[string]any) (*Event, error) {
	panic("todo")
}

// ParseEvent reads one JSON object.
func (n *Network) ParseEvent(json []byte) (*Event, error) { panic("todo") }

// Name returns the name of the event's type.
func (e *Event) Name() string { panic("todo") }

// Time returns the OccurrenceTime.
func (e *Event) Time() time.Time { panic("todo") }

// Get returns an attribute as nil, bool, int64, float64, string, time.Time, []any or json.RawMessage.
func (e *Event) Get(attribute string) (value any, ok bool) { panic("todo") }

// MarshalJSON writes the event as `portent run` does.
func (e *Event) MarshalJSON() ([]byte, error) { panic("todo") }
