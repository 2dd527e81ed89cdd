// Package window is the contract between the contexts, which know what is open
// for which key, and the engine, which drives them and runs agents inside.
package window

import (
	"cmp"
	"math"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/wire"
)

// Never is the due time of a timer that is not set.
const Never = agent.Never

// Spent is the state of a partition that takes no more events.
const Spent = agent.Spent

// Stamp orders one rule's intervals and windows by when they opened, across shards.
type Stamp struct {
	Time int64
	// Input numbers the input event that led to the opening; 0 if startup or a timer did.
	Input uint64
	// Rank orders the derived events and timers that share a Time and an Input. The
	// input itself has rank 0.
	Rank uint32
	// Nth orders what one event or timer opened.
	Nth uint32
}

// Provisional is set in a Rank that the tenant has yet to settle.
const Provisional = 1 << 31

// Compare returns a negative number if s opened before other.
func (s *Stamp) Compare(other *Stamp) int {
	if s.Time != other.Time {
		return cmp.Compare(s.Time, other.Time)
	}
	return cmp.Or(cmp.Compare(s.Input, other.Input), cmp.Compare(s.Rank, other.Rank), cmp.Compare(s.Nth, other.Nth))
}

// Opening is when something opened, and a hash of what opened it.
type Opening struct {
	Stamp
	Opener uint64
}

// Save writes each field in turn.
func (o *Opening) Save(w *wire.Writer) {
	w.Int(o.Time)
	w.Uint(o.Input)
	w.Uint(uint64(o.Rank))
	w.Uint(uint64(o.Nth))
	w.Uint(o.Opener)
}

// LoadOpening reads what Opening.Save wrote.
func LoadOpening(r *wire.Reader) Opening {
	return Opening{Stamp{r.Int(), r.Uint(), uint32(r.Below(math.MaxInt32)), uint32(r.Below(math.MaxInt32))}, r.Uint()}
}

// Action is what a timer does. One rule's timers that are due together fire in this order.
type Action uint8

// The actions.
const (
	AbsoluteEnd Action = iota
	Deadline
	NextPane
	AbsoluteStart
)

// Opens reports whether the action belongs after every rule's closing ones.
func (a Action) Opens() bool { return a >= NextPane }

// Timer is one rule's next timer.
type Timer struct {
	Due    int64
	Action Action
	// Opening is that of the timer's interval, pane or series of panes. An absolute
	// timer has only Nth, its position among the rule's.
	Opening
}

// Partition is where an agent's state lives. It is good for the call that it is passed to.
type Partition struct {
	State *mem.Ref
	// Opened is when the window or pane opened.
	Opened int64
	// Key is the window's key, and Inner that of the internal segmentation.
	Key, Inner Key
}

// Tenant is the rule that runs in a Tracker's windows.
type Tenant interface {
	agent.Faults
	// Open fills in an Opening, which stays at its address while it is open. Wake
	// says that a timer has been set.
	Open(o *Opening)
	Wake(due int64)
	// Unstamp says that the memory of a Provisional stamp is about to be put to another use.
	Unstamp(s *Stamp)
	// Unkeyed counts the event in hand as skipped for want of a key.
	Unkeyed(err error)
	// TakePart offers the event in hand to a partition.
	TakePart(p *Partition)
	// Finish evaluates a partition of a Deferred rule whose window has terminated.
	Finish(p *Partition)
	// Due returns when a state next needs Rouse, or Never.
	Due(state mem.Ref) int64
	Rouse(p *Partition)
	// Evicted counts a key that is forgotten for being idle, or one too many.
	Evicted()
	// Drop frees a state. Like SaveState and LoadState it takes any, zero included.
	Drop(state mem.Ref)
	SaveState(state mem.Ref, w *wire.Writer)
	LoadState(r *wire.Reader) mem.Ref
}

// Spec is what a Tracker needs to know of a rule.
type Spec struct {
	// A rule has Temporals, or is Keyed.
	Temporals []*model.Temporal
	Keyed     *model.Keyed
	// Fleeting is set if a Keyed rule keeps a key only while its state is not zero, and Horizon bounds how far ahead that is Due.
	Fleeting bool
	// SelfTimed is set if a state is ever Due.
	SelfTimed bool
	Horizon   int64
	// Inputs lists the types of the operands, initiators and terminators.
	Inputs, Operands []*event.Type
	// Inner is nil unless the rule has an internal segmentation.
	Inner    *Keyer
	Deferred bool
	// PerKey bounds the intervals, and the windows, that one key may have open.
	PerKey int
}

// Lease joins a rule to a Store. Env's Now is the clock, and it has room for two events.
type Lease struct {
	Spec   *Spec
	Tenant Tenant
	Env    *expression.Env
	// Lodger is the rule's agent, if it is one.
	Lodger agent.Lodger
	// Witness is nil unless the rule is being explained.
	Witness Witness
}

// Store holds one shard's keys for rules that share a segmentation, so that one
// look-up serves them all. A key with nothing open takes no memory.
type Store interface {
	// Tracker returns that of the ith Lease.
	Tracker(i int) Tracker
	// Select looks a key up, for the calls of Handle that follow.
	Select(key Key, hash uint64)
	// Foresee names keys that will soon be selected, so that their state can be fetched meanwhile.
	Foresee(hashes []uint64)
	// Keys counts the keys for which anything is open.
	Keys() int
}

// Tracker opens and closes one rule's windows on one shard.
type Tracker interface {
	mem.Footprinted
	// Start opens what opens at startup.
	Start()
	// Handle lets an event with the selected key close intervals, open intervals,
	// and take part in the windows that are then open. A Keyed rule is given only events that pass a filter.
	Handle(e *event.Event)
	// Next returns the first timer, with Due Never if there is none. Fire fires it, and
	// returns a time no later than that of the next.
	Next(timer *Timer)
	Fire() (nextDue int64)
	// LastDeadline returns the latest time at which a timer closes anything.
	LastDeadline() (due int64, ok bool)
	// Repeats counts how often by a time a repeating initiator will fire, and a series open panes if it is not ended.
	Repeats(until int64) (starts, panes int64)
	Census() Census
	// Inspect visits the open partitions whose windows agree with a key that is whole, or empty. It changes nothing.
	Inspect(key Key, visit func(*Partition, Span))

	// SaveTimers writes the absolute timers. Save returns all that is open.
	SaveTimers(w *wire.Writer)
	Save() []Saved
	// Load reads a Saved.Body, for the selected key. The calls come oldest first, and then Loaded if all were sound.
	LoadTimers(r *wire.Reader)
	Load(opening Opening, r *wire.Reader)
	Loaded()
	// Skip reads a Saved.Body and keeps nothing.
	Skip(r *wire.Reader)
}

// Census counts what a Tracker holds.
type Census struct {
	Windows, Timers int
	// Parts counts everything that takes memory: intervals, windows and partitions.
	Parts int
}

// Saved is an interval, a window or a series of panes. Its Key borrows from the Store.
type Saved struct {
	Key     Key
	Opening Opening
	Body    []byte
}
