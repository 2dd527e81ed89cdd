package agent

import (
	"math"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

// Agent runs one rule on one shard. It serves all of the rule's partitions there,
// and keeps the state of each behind a reference that starts as zero. That is a
// block of the host's Memory, or a number of its own below Spent.
type Agent interface {
	// Enter adds an event to the operands whose bits are set, and reports whether
	// any of them took it. The event is good until the next Enter.
	Enter(state *mem.Ref, e *event.Event, operands uint32) bool
	// Evaluate counts the partition's matches. If it has any, Bind follows for each,
	// in any order and perhaps repeatedly, and then Consume or Drop.
	Evaluate(state mem.Ref) int
	// Bind puts what Logic.Names promised for one match into the host's Env.
	Bind(match int)
	// Consume gives up the events that the consumption policies name.
	Consume(state *mem.Ref)
	// Drop frees a state.
	Drop(state mem.Ref)
	// Save writes a state that is not zero, in a form that does not depend on its
	// layout in memory. Load reads it back.
	Save(state mem.Ref, w *wire.Writer)
	Load(r *wire.Reader) mem.Ref
}

// Never is the due time of a timer that is not set.
const Never int64 = math.MaxInt64

// Sleeper is an Agent that also acts when time passes.
type Sleeper interface {
	// Due returns when a state that is not zero next needs Wake, or Never. It is asked
	// after every change, and names no time that is past.
	Due(state mem.Ref) int64
	// Wake does all that is due by Env.Now. Like Enter, it reports whether Evaluate should follow.
	Wake(state *mem.Ref) bool
}

// Lodger is an Agent whose states may all have one small size, and so can lie in the blocks of their keys.
type Lodger interface {
	// Lodge returns that size, a multiple of 8, or 0 to decline. Having accepted, the agent neither makes nor frees blocks
	// for its states: a new one takes the start of the block that room names at that moment.
	Lodge(room *mem.Ref) (size int)
}

// Classifier is an Agent whose matches have different outcomes.
type Classifier interface {
	// Outcome returns a position in the kind's Outcomes.
	Outcome(match int) int
}

// Spent is the state of a Single partition that has matched. No Agent sees it.
const Spent = mem.FirstRef - 1

// Host is what the engine lends to an Agent.
type Host struct {
	// Env has room for all of Logic.Names, and its Now is the clock.
	Env    *expression.Env
	Memory *mem.Arena
	Limits Limits
	Faults
	// Trace is nil unless the rule is being explained.
	Trace Trace
}

// Limits bound the state and the work of one partition.
type Limits struct {
	// Waiting is the most events that one operand may hold.
	Waiting int
	// Combinations is the most that one evaluation may try.
	Combinations int
}

// Faults hears what went wrong in a rule. The rule then goes on.
type Faults interface {
	// Fail counts an expression that failed in the named part of the rule.
	Fail(part string, err error)
	// Exceed counts something that was left undone because of a limit.
	Exceed(message string)
}
