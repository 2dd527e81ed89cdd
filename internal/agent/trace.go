package agent

import (
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
)

// Trace hears what an Agent does with the event or the timer in hand, for people who ask
// why. It changes no result.
type Trace interface {
	// Mark identifies the event in hand. A traced Agent keeps it with what it keeps of the event.
	Mark() Mark
	// Say adds a short clause in lower case, such as "3 of 5 so far". An attribute's value
	// may be sensitive, so it goes in as a Quote.
	Say(format string, args ...any)
	// Unmet says that a condition is false or fails in the host's Env as it is now, which the Trace reads to say why.
	Unmet(part string, condition *expression.Program)
	// Behind is called during Bind for each event of the match, oldest first. The role is its operand or step.
	Behind(role string, event Mark)
}

// Approver is a Trace that also hears of conditions that hold.
type Approver interface {
	// Met is the opposite of Unmet. During Enter it speaks of the event in hand, and during Bind of the match.
	Met(part string, condition *expression.Program)
}

// Met tells a Trace, which may be nil, of a condition that holds, unless that is nil.
func Met(trace Trace, part string, condition *expression.Program) {
	if trace == nil || condition == nil {
		return
	}
	if approver, ok := trace.(Approver); ok {
		approver.Met(part, condition)
	}
}

// Dropper is a Trace that counts the events of which a rule keeps nothing.
type Dropper interface {
	// Dropped is called during Enter, after the reason has been given.
	Dropped()
}

// Dropped tells a Trace, which may be nil, that the event in hand takes no part.
func Dropped(trace Trace) {
	if dropper, ok := trace.(Dropper); ok {
		dropper.Dropped()
	}
}

// Quote is a value among the arguments of Say, with the expression that gave it, or else the name of its variable.
type Quote struct {
	Value    event.Value
	From     *expression.Program
	Variable string
}

// Mark is below 2^53, and greater for a later event. A snapshot has no Marks, so an event that came from one has the Mark 0.
type Mark uint64

// Carrier is a Trace whose Marks outlive a change to other rules, which passes each state through Save and Load.
type Carrier interface {
	// Carrying reports whether the Save or Load under way is such a one, and has the Marks in it.
	Carrying() bool
}

// Carrying asks a Trace, which may be nil.
func Carrying(trace Trace) bool {
	carrier, ok := trace.(Carrier)
	return ok && carrier.Carrying()
}

// Describer is an Agent that can say what a state that is not zero holds as of Env.Now, as in
// "2 events wait in Order". It needs no Trace and changes no result. It quotes no attribute's value,
// and those of variables only after a colon, where the text is cut if one of them is sensitive.
type Describer interface {
	Describe(state mem.Ref) string
}

// Sourced is a Logic that knows what its variables are made of. Without it, they
// all count as sensitive if any attribute of an operand is.
type Sourced interface {
	// Sources lists the expressions whose values may show in a variable: none for a count of events.
	Sources(variable string) []*expression.Program
}
