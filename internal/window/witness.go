package window

import "github.com/portent-cep/portent/internal/expression"

// Span describes something that is open.
type Span struct {
	// Opening tells it from the key's others. It is zero where a key has only one.
	Opening
	// Start and Until bound it as far as is known. Until may be Never.
	Start, Until int64
	// Interval names the temporal context of an interval that is not itself a window.
	Interval string
}

// Ending is how something closed.
type Ending uint8

// The endings.
const (
	Terminated Ending = iota
	// Discarded is without an evaluation.
	Discarded
	// Filled is for a window that has had its count of events.
	Filled
	// Expired and Displaced are for a key that was idle, and for one that was too many.
	Expired
	Displaced
)

// Witness hears what a Tracker does, in a rule that is being explained.
type Witness interface {
	Opened(key Key, s Span)
	// Closed comes before the window is evaluated.
	Closed(key Key, s Span, how Ending)
	// Ignored is for an initiator that found its interval open.
	Ignored()
	// Visit comes before each call that gives the Tenant a Partition.
	Visit(p *Partition, s Span)
	// Unmet is for an initiator's or a terminator's condition.
	Unmet(part string, condition *expression.Program)
}
