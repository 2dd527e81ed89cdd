// Package explain says why a rule fired, and why it did not. It replays a Past with some
// rules traced, and puts what they did into words. It does no I/O of its own.
//
// The types in this file are the API's form, which openapi/explain.json describes.
package explain

import (
	"encoding/json"

	"github.com/portent-cep/portent/internal/event"
)

// Limits on an answer.
const (
	DefaultSteps  = 200
	DefaultBehind = 50
	MaxLimit      = 2000
	// maxNotes bounds those of one step, and maxUnmet the false conditions among them for one part of a rule.
	maxNotes = 24
	maxUnmet = 3
	maxOpen  = 50
	// maxEventBytes bounds the JSON of all the events in an answer. Those past it keep their type and id.
	maxEventBytes = 16 << 20
)

// Time is milliseconds on the engine's clock.
type Time int64

// MarshalText writes it as the dates of events are.
func (t Time) MarshalText() ([]byte, error) { return []byte(event.FormatDate(int64(t))), nil }

// Story is what one rule did with one key's events.
type Story struct {
	Subject
	From   *Time `json:"from,omitempty"`
	To     *Time `json:"to,omitempty"`
	Events int   `json:"events"`
	Fired  int   `json:"fired"`
	// Steps are the last ones, and LeftOut counts those before them.
	Steps   []*Step `json:"steps"`
	LeftOut int     `json:"leftOut"`
	Verdict string  `json:"verdict"`
	Holdings
	Caveats
}

// Subject is a rule and one of its keys.
type Subject struct {
	Agent   string    `json:"agent"`
	EpaType string    `json:"epaType"`
	Key     []KeyPart `json:"key"`
}

// KeyPart is one part of a key, as it may be shown.
type KeyPart struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Caveats say what an answer lacks.
type Caveats struct {
	Gaps   []string `json:"gaps"`
	Masked bool     `json:"masked"`

	options *Options
}

// IsMasked suits a caller with either kind of answer.
func (c Caveats) IsMasked() bool { return c.Masked }

// Step is what one event or timer did.
type Step struct {
	Time    Time   `json:"time"`
	Cause   string `json:"cause"`
	Version int    `json:"version,omitempty"`
	// Event is nil also for another key's event, which may close a window that the keys share.
	Event        *Event   `json:"event,omitempty"`
	Roles        []string `json:"roles,omitempty"`
	Notes        []Note   `json:"notes"`
	NotesLeftOut int      `json:"notesLeftOut,omitempty"`

	rejected bool
}

// The causes of a Step.
const (
	byEvent   = "event"
	byTimer   = "timer"
	byStartup = "startup"
	byChange  = "change"
)

// Note is one thing that happened.
type Note struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
	// Window is when the window opened, if the step concerned several.
	Window *Time  `json:"window,omitempty"`
	Alert  *Event `json:"alert,omitempty"`

	// failure is the text of an expression's error.
	failure string
}

// The kinds of Note.
const (
	passed     = "passed"
	failed     = "failed"
	progress   = "progress"
	fired      = "fired"
	suppressed = "suppressed"
	opened     = "opened"
	closed     = "closed"
	discarded  = "discarded"
	evicted    = "evicted"
	ignored    = "ignored"
	noWindow   = "no-window"
	noKey      = "no-key"
	spent      = "spent"
	late       = "late"
	shed       = "shed"
	broken     = "error"
	overLimit  = "limit"
	changed    = "changed"
)

// Event is an input or a derived event.
type Event struct {
	Type       string          `json:"type"`
	ID         string          `json:"id,omitempty"`
	Attributes json.RawMessage `json:"attributes"`
	DerivedBy  string          `json:"derivedBy,omitempty"`
	Place

	// event becomes Attributes, and arrival the Place, only if the answer keeps it.
	event   *event.Event
	voice   *voice
	arrival uint64
}

// Place is where an input was read: in a file, or in an entry of a journal.
type Place struct {
	File  string `json:"file,omitempty"`
	Entry uint64 `json:"entry,omitempty"`
	Line  int    `json:"line,omitempty"`
}

// Holdings is what a rule has open for a key.
type Holdings struct {
	Open        []Open `json:"open"`
	OpenLeftOut int    `json:"openLeftOut"`
}

// Open is a window or a suppression.
type Open struct {
	Key        []KeyPart `json:"key"`
	Since      Time      `json:"since"`
	Until      *Time     `json:"until,omitempty"`
	Suppressed string    `json:"suppressed,omitempty"`
	Text       string    `json:"text"`
}

// Windows is what every rule has open for a key.
type Windows struct {
	Time   *Time          `json:"time,omitempty"`
	Agents []AgentWindows `json:"agents"`
	Masked bool           `json:"masked"`
}

// AgentWindows is one rule's part of Windows.
type AgentWindows struct {
	Agent   string `json:"agent"`
	EpaType string `json:"epaType"`
	Holdings
}

// Tree is the events behind an alert.
type Tree struct {
	Cursor int64     `json:"cursor,omitempty"`
	Alert  *Evidence `json:"alert"`
	Caveats

	key Selector
}

// Evidence is an event, with the part that it played in the one above it.
type Evidence struct {
	Time       Time        `json:"time"`
	Roles      []string    `json:"roles,omitempty"`
	Event      *Event      `json:"event"`
	Notes      []Note      `json:"notes,omitempty"`
	Derivation *Derivation `json:"derivation,omitempty"`
}

// Derivation is how an event was derived.
type Derivation struct {
	Subject
	Version int         `json:"version,omitempty"`
	Text    string      `json:"text"`
	Notes   []Note      `json:"notes"`
	Behind  []*Evidence `json:"behind"`
	// LeftOut counts the events that are missing from the middle of Behind, and Unknown those that history lacks.
	LeftOut int `json:"leftOut"`
	Unknown int `json:"unknown"`
}
