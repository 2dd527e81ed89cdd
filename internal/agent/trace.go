package agent

import (
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
)

// Trace hears what an Agent does with the event or the timer in hand, for people who ask
// why. It changes no result.
type Trace interface {
	// Mark identifies the event in hand. A traced Agent keeps it with what it keeps of the event.
	Mark() Mark
	// Say adds a short clause in lower case, such as "3 of 5 so far". It quotes no attribute's value, which may be sensitive.
	Say(format string, args ...any)
	// Unmet says that a condition is false or fails in the host's Env as it is now, which the Trace reads to say why.
	Unmet(part string, condition *expression.Program)
	// Behind is called during Bind for each event of the match, oldest first. The role is its operand or step.
	Behind(role string, event Mark)
}

// Mark is below 2^53. Marks are not saved, so an event that came from a snapshot has the Mark 0.
type Mark uint64

// Describer is an Agent that can say what a state that is not zero holds as of Env.Now, as in
// "2 events wait in Order". It changes no result.
type Describer interface {
	Describe(state mem.Ref) string
}
