// Package engine runs a network.
package engine

import (
	"time"

	"github.com/portent-cep/portent/epn"
)

// Options tune an Engine. Shards never changes what it derives.
type Options struct {
	// Shards is how many ways the keys are split. Zero means one for each core.
	Shards int
	Limits Limits
	// OnFault, if set, hears the first occurrence of each Fault, on the caller's goroutine.
	OnFault func(Fault)
}

// Limits bound what rules may hold and do. A zero field takes its default.
type Limits struct {
	// WaitingEvents bounds the events that one operand holds in one partition: 1,000,000.
	WaitingEvents int
	// Combinations bounds those that one evaluation of All or Sequence tries: 10,000,000.
	Combinations int
	// WindowsPerKey bounds a rule's open windows for one key: 100,000.
	WindowsPerKey int
	// Windows bounds the open windows and partitions of the whole network: 50,000,000. Passing it stops the engine.
	Windows int
	// HeldEvents bounds the events that wait out the lateness: 10,000,000. Passing it stops the engine.
	HeldEvents int
	// FeedbackDepth bounds how often an event may go round a loop of rules: 1,000.
	FeedbackDepth int
	// FeedbackEvents bounds what a loop derives from one event that enters it: 100,000.
	FeedbackEvents int
}

// Fault is something that went wrong in one rule. The engine goes on.
type Fault struct {
	Rule string
	// Time is the engine's clock at that moment.
	Time    time.Time
	Message string
	// Limit is set when something was left undone because of a limit, and unset
	// when an expression failed or an event had no key.
	Limit bool
}

// Emit receives derived events, in order. The slice and the events are the
// receiver's to keep. An error stops the engine for good.
type Emit func(derived []*epn.Event) error

// Engine is not safe for concurrent use.
type Engine struct{}

// New returns an engine that has seen no event.
func New(network *epn.Network, options Options) *Engine { panic("todo") }

// Restore returns an engine that goes on from a Snapshot.
func Restore(network *epn.Network, snapshot []byte, options Options) (*Engine, error) { panic("todo") }

// Apply takes events in order of arrival, stamps their DetectionTime, and keeps
// nothing of them after it returns. It lists the indexes of those that were late.
func (e *Engine) Apply(batch []*epn.Event, emit Emit) (late []int, err error) { panic("todo") }

// AdvanceTo releases the held events up to t and fires the timers due by then, inclusive.
func (e *Engine) AdvanceTo(t time.Time, emit Emit) error { panic("todo") }

// Flush releases every event that is waiting out the lateness, as at the end of the input.
func (e *Engine) Flush(emit Emit) error { panic("todo") }

// LastDeadline returns the latest time at which a pending timer closes something.
func (e *Engine) LastDeadline() (t time.Time, ok bool) { panic("todo") }

// Snapshot returns the engine's state. The bytes do not depend on the number of shards.
func (e *Engine) Snapshot() []byte { panic("todo") }

// Stats counts what the engine has done since New or Restore, and what it holds.
type Stats struct {
	// Events counts all that Apply was given, and Late the late ones among them.
	Events, Late int64
	// Held counts the events that are waiting out the lateness.
	Held int
	// Keys counts the keys for which anything is open.
	Keys  int
	Rules []RuleStats
}

// RuleStats is one rule's part of Stats.
type RuleStats struct {
	Name string
	// Events counts those of the rule's operands, initiators and terminators.
	Events, Matches, Derived int64
	// Failures counts failed expressions, NoKey the events among them that were skipped for want of a key.
	Failures, NoKey int64
	// OverLimit counts what was left undone because of a limit.
	OverLimit int64
	// Windows counts the open windows and panes, and Timers the pending timers.
	Windows, Timers int
}

// Stats returns the current counts, with the rules in the order of epas.
func (e *Engine) Stats() Stats { panic("todo") }

// Plan describes, for people, how an engine would run the network.
func Plan(network *epn.Network) string { panic("todo") }
