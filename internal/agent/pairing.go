package agent

import (
	"slices"

	"github.com/portent-cep/portent/internal/document"
)

// Has reports whether the kind has a field of its own by that name.
func (k *Kind) Has(field string) bool {
	return slices.ContainsFunc(k.Fields, func(f document.Field) bool { return f.Name == field })
}

// Pairing is a Logic whose one state holds many series, and whose matches are pairs of them.
type Pairing interface {
	// NamesSeries reports whether an attribute's value is the name of an event's series.
	NamesSeries(attribute string) bool
	// Directs reports whether the order within a pair means something.
	Directs() bool
}

// Inquirer is a Trace that may have been asked about some of a Pairing's series only.
type Inquirer interface {
	// Asked returns their names. It is nil if the question is not of that kind, or not about the step in hand.
	Asked() []string
	// Concerns says whether the match that is being bound is part of the answer. It follows an Asked that was not nil.
	Concerns(match bool)
}

// Periodic is the Logic of a SelfTimed kind that may derive a great many events at each beat.
type Periodic interface {
	Period() int64
}

// Interchangeable is a Logic that can work in several ways, with the same results.
type Interchangeable interface {
	// Implementation is safe for concurrent use. No result depends on it.
	Implementation() Implementation
}

// Implementation says how an Interchangeable rule works at present.
type Implementation struct {
	// Requested is what the rule asks for, and Active what last did its work, or else would be tried first.
	Requested, Active string
	// Trouble says why Active is a stand-in, if it is one.
	Trouble error
}
