package live

import (
	"encoding/json"
	"fmt"

	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/internal/warm"
	"github.com/portent-cep/portent/server/internal/journal"
)

// entry is one item of a network's journal. All but its body is stored as JSON, in
// the journal entry's head; a change to these names is a change of format.
type entry struct {
	Kind string `json:"kind"`
	// At is the wall time of arrival, in milliseconds. It never goes back.
	At    int64  `json:"at"`
	Actor string `json:"actor,omitempty"`

	// For events, whose body is the batch as it was received.
	Input   input   `json:"input,omitzero"`
	Key     string  `json:"key,omitempty"`
	Resume  string  `json:"resume,omitempty"`
	Offsets Offsets `json:"offsets,omitzero"`
	// Run, if set, is the entry that began the only run in which the batch counts.
	Run uint64 `json:"run,omitempty"`

	// For the clock. An event clock's tick counts only if it directly follows the entry After, on which it was based.
	Until int64  `json:"until,omitempty"`
	After uint64 `json:"after,omitempty"`

	// For rules, whose body is the network's source. A table has Comment and FromFile too, and a command a Comment.
	Comment  string `json:"comment,omitempty"`
	Base     *int   `json:"base,omitempty"`
	Fresh    bool   `json:"fresh,omitempty"`
	FromFile bool   `json:"fromFile,omitempty"`
	// Resets names the dials that a save puts back.
	Resets []string `json:"resets,omitempty"`
	// A warm save has the coverage of each new or changed rule, and their state as the last States bytes of its body.
	CaughtUp map[string]Coverage `json:"caughtUp,omitempty"`
	States   int                 `json:"states,omitempty"`

	// For a turn of some dials, whose Comment is the reason and Until the wall time. An empty value stands for the usual one.
	Dials map[string]string `json:"dials,omitempty"`
	// ByHand holds the dials that it sets.
	ByHand bool `json:"byHand,omitempty"`

	position uint64
	body     []byte
}

// The kinds of entry.
const (
	kindEvents = "events"
	// A clock entry is an operator's, and a tick the server's own.
	kindClock = "clock"
	kindTick  = "tick"
	kindRules = "rules"
	// A table entry's body is a table.Change.
	kindTable = "table"
	kindSteer = "steer"
	kindStop  = "stop"
	kindStart = "start"
)

// input is all that the reading of a batch depends on, besides the network.
type input struct {
	File       string   `json:"file,omitempty"`
	Format     string   `json:"format,omitempty"`
	EventType  string   `json:"type,omitempty"`
	Columns    []string `json:"columns,omitempty"`
	DateFormat string   `json:"dateFormat,omitempty"`
}

func (in input) options() source.Options {
	return source.Options{Format: in.Format, EventType: in.EventType, Columns: in.Columns, DateFormat: in.DateFormat}
}

func (e *entry) source() []byte { return e.body[:len(e.body)-e.States] }

func (e *entry) states() warm.States { return e.body[len(e.body)-e.States:] }

func (e *entry) encode() journal.Entry { return journal.Entry{Head: mustJSON(e), Body: e.body} }

func decodeEntry(stored journal.Entry) (*entry, error) {
	e := &entry{position: stored.Position, body: stored.Body}
	if err := json.Unmarshal(stored.Head, e); err != nil {
		return nil, fmt.Errorf("entry %d of the journal: %w", stored.Position, err)
	}
	if e.States < 0 || e.States > len(e.body) {
		return nil, fmt.Errorf("entry %d of the journal is shorter than its head says", stored.Position)
	}
	switch e.Kind {
	case kindEvents, kindClock, kindTick, kindRules, kindTable, kindSteer, kindStop, kindStart:
		return e, nil
	}
	return nil, fmt.Errorf("entry %d of the journal is of the kind %q, which needs a newer Portent", stored.Position, e.Kind)
}

// mustJSON is for this package's own structs of text and whole numbers.
func mustJSON(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}
