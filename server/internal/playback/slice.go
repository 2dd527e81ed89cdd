package playback

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/portent-cep/portent/server/internal/store"
)

// maxSliceBytes is where a slice with very many keys is sent early, and begun again.
const maxSliceBytes = 4 << 20

// Event is one that is played.
type Event struct {
	store.Derived
	// Omitted counts the earlier events of its type and key in its slice, for which it stands.
	Omitted int
}

// keyOf joins an event's type with the values of some attributes. One that it lacks counts as a value of its own.
func keyOf(e *store.Derived, attributes []string) string {
	if len(attributes) == 0 {
		return e.Type
	}
	var values map[string]json.RawMessage
	_ = json.Unmarshal(e.JSON, &values) // The server wrote it.
	key := []byte(e.Type)
	for _, name := range attributes {
		key = append(append(key, 0), values[name]...)
	}
	return string(key)
}

// slice holds the latest event of each key in one stretch of time.
type slice struct {
	end    int64
	latest map[string]Event
	bytes  int
}

// add takes an event of the slice, or the first of an empty one. Slices start at multiples of their length.
func (s *slice) add(e store.Derived, key string, length int64) {
	if s.latest == nil {
		s.latest, s.end = map[string]Event{}, e.Occurred-(e.Occurred%length+length)%length+length
	}
	kept := Event{Derived: e}
	if earlier, seen := s.latest[key]; seen {
		kept.Omitted, s.bytes = earlier.Omitted+1, s.bytes-earlier.Size()-len(key)
	}
	s.latest[key], s.bytes = kept, s.bytes+e.Size()+len(key)
}

// isOver reports whether the slice is to be sent before anything of a time is added.
func (s *slice) isOver(time int64) bool { return time >= s.end || s.bytes > maxSliceBytes }

// empty appends the slice's events in the order of time.
func (s *slice) empty(events []Event) []Event {
	start := len(events)
	events = slices.AppendSeq(events, maps.Values(s.latest))
	slices.SortFunc(events[start:], func(a, b Event) int { return a.Place().Compare(b.Place()) })
	*s = slice{}
	return events
}
