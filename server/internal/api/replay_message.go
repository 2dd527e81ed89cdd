package api

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/spelling"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/playback"
	"github.com/portent-cep/portent/server/internal/store"
	"github.com/portent-cep/portent/server/internal/web"
)

const (
	slowest, fastest = 0.01, 1e9
	longestSlice     = 366 * 24 * 3600 * 1000
	maxKeyAttributes = 16
)

var (
	replayMembers   = []string{"id", "types", "except", "text", "from", "to", "at", "speed", "every", "by"}
	errQueryChanged = web.BadRequest(`only the first message may have "types", "except", "text", "from" or "to"; open another replay`)
)

// replayMessage is what a client says to its replay. Times and durations are numbers or text.
type replayMessage struct {
	ID int64

	Types, Except []string
	Text          *string
	From, To      *json.RawMessage

	At, Every *json.RawMessage
	Speed     *float64
	By        *[]string
}

// readReplayMessage gives the ID of a faulty message too, if it can.
func readReplayMessage(text []byte) (m replayMessage, _ error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(text, &m); err != nil || json.Unmarshal(text, &members) != nil || members == nil {
		return m, web.BadRequest(`a message must be a JSON object such as {"id": 1, "types": ["Large"], "at": 1772366400000, "speed": 60, "every": "5m", "by": ["id"]}`)
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(replayMembers, name) {
			return m, web.BadRequest("a message has no member %s%s", document.Quote(name), spelling.Hint(name, replayMembers))
		}
	}
	return m, nil
}

func (m *replayMessage) hasQuery() bool {
	return m.Types != nil || m.Except != nil || m.Text != nil || m.From != nil || m.To != nil
}

func (m *replayMessage) query(ctx context.Context, n *live.Network) (q playback.Query, err error) {
	var words [][]byte
	if m.Text != nil {
		words = bytes.Fields([]byte(strings.ToLower(*m.Text)))
	}
	if len(words) > maxWords || len(m.Types)+len(m.Except) > maxListed {
		return q, web.BadRequest("a replay may have up to %d words and 1,000 types", maxWords)
	}
	if q.From, err = timeIn("from", m.From, event.MinDate); err != nil {
		return q, err
	}
	if q.To, err = timeIn("to", m.To, event.MaxDate); err != nil {
		return q, err
	}
	if q.From > q.To {
		return q, web.BadRequest(`"from" cannot be after "to"`)
	}
	except := m.Except
	q.Types, q.Matches = m.Types, func(e *store.Derived) bool { return !slices.Contains(except, e.Type) && hasWords(e.JSON, words) }
	return q, checkTypes(ctx, n, slices.Concat(m.Types, except))
}

func (m *replayMessage) control(n *live.Network) (playback.Control, error) {
	c := playback.Control{ID: m.ID, Speed: m.Speed, By: m.By}
	if m.Speed != nil && *m.Speed != 0 && (*m.Speed < slowest || *m.Speed > fastest) {
		return c, web.BadRequest(`"speed" must be 0, or from 0.01 to 1,000,000,000`)
	}
	if m.At != nil {
		at, err := timeIn("at", m.At, 0)
		if c.At = &at; err != nil {
			return c, err
		}
	}
	if m.Every != nil {
		every, ok := parseDuration(textIn(*m.Every))
		if c.Every = &every; !ok || every < 0 || every > longestSlice {
			return c, web.BadRequest(`"every" must be 0, a duration such as "30s" or "5m", or a whole number of milliseconds, up to a year`)
		}
	}
	if m.By != nil {
		return c, checkKey(n, *m.By)
	}
	return c, nil
}

// checkKey refuses a misspelt name, which would give all events one key.
func checkKey(n *live.Network, names []string) error {
	if len(names) > maxKeyAttributes {
		return web.BadRequest(`"by" may name up to %d attributes`, maxKeyAttributes)
	}
	var known []string
	types := &n.Rules().Model().Types
	for _, name := range types.Names() {
		known = append(known, types.Lookup(name).Names()...)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return web.BadRequest("no event type has an attribute %s%s", document.Quote(name), spelling.Hint(name, known))
		}
	}
	return nil
}

func timeIn(member string, value *json.RawMessage, otherwise int64) (int64, error) {
	if value == nil {
		return otherwise, nil
	}
	millis, ok := parseTime(textIn(*value))
	if !ok {
		return 0, web.BadRequest("%q must be %s", member, timeForms)
	}
	return millis, nil
}

// textIn gives a string's content, and any other value as it is written.
func textIn(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
