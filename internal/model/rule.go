package model

import (
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

// Rule is one event processing agent.
type Rule struct {
	Name string
	// Index is the rule's position in epas.
	Index int
	// Meaning is a hash of all that decides what the rule holds and derives: its own
	// fields, its contexts, the attributes that it uses, the syntax and the zone. Spacing, the
	// order of members, loose typing and fields that mean nothing do not change it.
	Meaning [32]byte
	Kind    *agent.Kind
	// Keyed is nil if the rule names a context. Otherwise the Context has only the segmentations of its key.
	Keyed   *Keyed
	Context *Context
	// Internal is the internalSegmentation, without repeats; empty unless the kind is Partitioned.
	Internal []*Segmentation
	Operands []agent.Operand
	// Deferred and Single are false for a Stateless kind.
	Deferred, Single bool
	Logic            agent.Logic
	Derivations      []Derivation
	// Suppress is how long a derivation rests for a key once it has derived an event, or 0.
	Suppress int64
	// Sheds is set if events may be shed for this rule alone.
	Sheds bool
	// ContextVariables are the context.* names in scope for the derivations. Their
	// indexes follow those of the Logic's variables.
	ContextVariables []ContextVariable
}

// ContextVariable is context.<Segmentation>, or if that is nil, context.windowStart or context.windowSize.
type ContextVariable struct {
	Segmentation *Segmentation
	Start        bool
	Index        int
}

// Derivation is one entry of derivedEvents.
type Derivation struct {
	Type *event.Type
	// Outcome is a position in the kind's Outcomes.
	Outcome int
	// Condition may be nil.
	Condition   *expression.Program
	Assignments []Assignment
}

// Assignment gives an attribute its value. It never sets Name, EventId or DetectionTime.
type Assignment struct {
	Slot  int
	Value *expression.Program
}

// Reads lists what the rule's derived events read.
func (r *Rule) Reads() []expression.Read {
	var reads []expression.Read
	for _, d := range r.Derivations {
		if d.Condition != nil {
			reads = append(reads, d.Condition.Reads()...)
		}
		for _, a := range d.Assignments {
			reads = append(reads, a.Value.Reads()...)
		}
	}
	return reads
}

// Inputs lists, once each, the types of the rule's operands, initiators and terminators.
func (r *Rule) Inputs() []*event.Type {
	var types []*event.Type
	add := func(t *event.Type) {
		if !slices.Contains(types, t) {
			types = append(types, t)
		}
	}
	for _, o := range r.Operands {
		add(o.Type)
	}
	for _, t := range r.Context.Temporals {
		for _, initiator := range t.Initiators {
			add(initiator.Type)
		}
		for _, terminator := range t.Terminators {
			add(terminator.Type)
		}
	}
	return types
}
