package engine

import (
	"cmp"
	"math"
	"time"

	"github.com/portent-cep/portent/internal/backstage"
)

// Options tune an Engine.
type Options struct {
	// Shards is how many ways the keys are split, up to 256. Zero means one for each
	// core. It never changes what the engine derives.
	Shards int
	Limits Limits
	// OnFault, if set, hears the first occurrence of each Fault, up to 20 for a rule,
	// on the caller's goroutine. Stats counts them all.
	OnFault func(Fault)
	// Position is how many inputs came before a New engine's first. An input without an
	// EventId goes by its position, so an engine that replaces another should count on.
	Position uint64
	// OnEcho receives the inputs of the types that Echo names, each when it is handled:
	// so in order among the derived events.
	Echo   []string
	OnEcho Emit
	// Stopwatch, if set, is read now and then to estimate RuleStats.Time, from any goroutine.
	Stopwatch func() time.Duration
	// Backstage is for Portent's own server and tools, and is not promised to other programs.
	Backstage backstage.Options
}

// Limits bound what rules may hold and do. A zero field takes its default.
type Limits struct {
	// WaitingEvents bounds the events that one operand holds in one partition: 1,000,000.
	WaitingEvents int
	// Combinations bounds those that one evaluation of All or Sequence tries, and the steps of a CDF: 10,000,000.
	Combinations int
	// WindowsPerKey bounds a rule's open windows for one key: 100,000.
	WindowsPerKey int
	// Windows bounds the open windows and partitions of the whole network: 50,000,000. Passing it stops the engine.
	Windows int
	// HeldEvents bounds the events that wait out the lateness: 10,000,000. Passing it stops the engine.
	HeldEvents int
	// FeedbackDepth bounds a chain of events, each derived from the last, within a loop of rules: 1,000.
	FeedbackDepth int
	// FeedbackEvents bounds the events that go round a loop because of one that went round first: 100,000.
	FeedbackEvents int
	// ClockJump bounds how often one move of the clock may make a timer repeat that nothing
	// but an event can end, such as a sliding window's: 100,000,000. Passing it stops the engine.
	ClockJump int
}

func (l Limits) orDefaults() Limits {
	or := func(limit, otherwise int) int { return cmp.Or(max(limit, 0), otherwise) }
	return Limits{
		WaitingEvents:  or(l.WaitingEvents, 1_000_000),
		Combinations:   or(l.Combinations, 10_000_000),
		WindowsPerKey:  or(l.WindowsPerKey, 100_000),
		Windows:        min(or(l.Windows, 50_000_000), math.MaxInt/2),
		HeldEvents:     or(l.HeldEvents, 10_000_000),
		FeedbackDepth:  or(l.FeedbackDepth, 1000),
		FeedbackEvents: or(l.FeedbackEvents, 100_000),
		ClockJump:      or(l.ClockJump, 100_000_000),
	}
}
