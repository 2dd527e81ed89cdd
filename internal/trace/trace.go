// Package trace is the contract between the engine and whoever asks why a rule did what it
// did. The engine reports facts, and words none of them.
//
// Whatever a call is given it only borrows, unless it says otherwise.
package trace

import (
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/window"
)

// Tracer follows an engine, and those that succeed it. Such an engine has one shard.
type Tracer interface {
	// Follow is asked once for each rule of each engine, and may keep it. The Observer may be nil.
	Follow(r *Rule) (Share, Observer)
	// Derived hears of every derived event, which it may keep.
	Derived(e *event.Event, by *Maker)
}

// Rule is one rule in one engine.
type Rule struct {
	*model.Rule
	Network *model.Network
	// Env is the one that it runs in.
	Env *expression.Env
	Inspector
}

// Inspector may be asked during Begin, and between the engine's calls.
type Inspector interface {
	// Clock returns the time up to which the engine's last call goes.
	Clock() int64
	// Holdings lists what is open for a key, the oldest first, and counts what is past the limit. The rule has had no step later than now.
	Holdings(key Key, now int64, limit int) (held []Holding, more int)
}

// Share is how much of a rule the engine runs. The zero Share is all of it.
type Share struct {
	None bool
	// Only, unless it is empty, leaves out the keys that have none of its parts.
	Only Key
}

// Part is a key's entry in one segmentation. Segmentations go by name, which outlasts a change of the rules.
type Part struct{ Name, Text string }

// Key is that of a window, a partition or an event. It may lack some of its rule's parts.
type Key []Part

// Text returns the entry in a segmentation, if the key has one.
func (k Key) Text(name string) (string, bool) {
	for _, part := range k {
		if part.Name == name {
			return part.Text, true
		}
	}
	return "", false
}

// Clone returns a copy that shares no memory with k.
func (k Key) Clone() (clone Key) {
	for _, part := range k {
		clone = append(clone, Part{part.Name, strings.Clone(part.Text)})
	}
	return clone
}

// Agrees reports whether two keys are equal in the parts that both have.
func (k Key) Agrees(other Key) bool {
	for _, part := range k {
		if text, has := other.Text(part.Name); has && text != part.Text {
			return false
		}
	}
	return true
}

// Maker is what derived an event. It may be kept.
type Maker struct {
	Rule *model.Rule
	Key  Key
}

// Step is an event, a timer or startup, as one rule meets it.
type Step struct {
	// Time is the engine's clock. Event is nil for a timer and for startup.
	Time    int64
	Event   *event.Event
	Startup bool
	// An input has its Arrival, its position in the stream from 1, and a derived event its Maker.
	Arrival uint64
	Maker   *Maker
	// Key is the event's, unless Unkeyed says why it has none.
	Key     Key
	Unkeyed error
	// Shed says why a rejected event was shed, if it was.
	Shed string
}

// Window is a window, a pane, or an interval that only helps to make windows.
type Window struct {
	Key Key
	window.Span
}

// Observer hears what one rule does. All the calls for a step lie between Begin and End.
type Observer interface {
	agent.Trace
	agent.Approver

	Begin(s *Step)
	End()
	// Rejected stands for both, for an event that was shed, or a late one that no rule may see. The Time of that is the clock as it arrived.
	Rejected(s *Step)

	Opened(w *Window)
	Closed(w *Window, how window.Ending)
	// Ignored is for an initiator that found its interval open.
	Ignored()
	// Visit names the partition of which the calls that follow speak. A rule without windows has nil for one.
	Visit(w *Window, key Key)

	// Filtered gives the operands whose filters the event passed, with Env as they saw it.
	Filtered(passed uint32)
	// Offered says that the event goes to the partition, or would if that were not spent.
	Offered(spent bool)
	// Bind comes before the Agent's, and Fired gives an event that it may keep.
	Bind()
	Fired(e *event.Event, d *model.Derivation)
	Suppressed(d *model.Derivation, until int64)
	// Failed is for any expression, and the Program is nil if it is not known.
	Failed(part string, program *expression.Program, err error)
	Exceeded(message string)
}

// Holding is a partition that is open, or a suppression that is in force.
type Holding struct {
	Window
	// State is what the Agent says of it, if anything.
	State        string
	Empty, Spent bool
	// Suppressed is set for a suppression, which lasts Until.
	Suppressed *model.Derivation
}

// Progress is how far an engine has got through its input.
type Progress struct {
	Started             bool
	Arrived, Numbered   uint64
	Greatest, Watermark int64
}
