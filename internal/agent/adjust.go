package agent

import "time"

// Adjustable is a Logic that can be exchanged, while it runs, for one that does less work or does it
// otherwise. An Agent of either loads the states of the other.
type Adjustable interface {
	Interchangeable
	// WithImplementation takes one of the choices of the kind's "implementation".
	WithImplementation(name string) Logic
	// WithParameter takes one whose Field Eases, and a value within that field's bounds. It says why the value does not suit the others.
	WithParameter(name string, value int64) (Logic, error)
}

// Bulky is an Agent that keeps its states outside the host's Memory, and does most of its work at a few timers.
type Bulky interface {
	// Bytes estimates the size of all its states.
	Bytes() int
}

// Work is what a Periodic rule did at one beat, for one key.
type Work struct {
	// Setting names all else that the cost depends on, in words.
	Setting, Implementation string
	// Size is roughly proportional to the cost.
	Size float64
	// Took is filled in by whoever has a clock.
	Took time.Duration
}

// Profiled is a Bulky agent whose cost can be predicted.
type Profiled interface {
	// TakeWork returns that of the last Wake, once. Its Size is 0 if there was none.
	TakeWork() Work
}

// Rehearsing is the Logic of a Profiled agent.
type Rehearsing interface {
	// Rehearsal makes up the state of so many series, and returns a function that does one beat's work on it.
	Rehearsal(series int) func() Work
}
