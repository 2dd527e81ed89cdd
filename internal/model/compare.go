package model

import (
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
)

// Succession is the rules of one name in two versions of a network. One of them may be nil.
type Succession struct{ Before, After *Rule }

// Name returns the rules' name.
func (s Succession) Name() string {
	if s.After == nil {
		return s.Before.Name
	}
	return s.After.Name
}

// Unchanged reports whether the later rule can go on with the state of the earlier.
func (s Succession) Unchanged() bool {
	return s.Before != nil && s.After != nil && s.Before.Meaning == s.After.Meaning
}

// Successions pairs the rules of two versions: those of the later in order, and then those that it removes.
func Successions(before, after []*Rule) []Succession {
	left := map[string]*Rule{}
	for _, r := range before {
		left[r.Name] = r
	}
	var all []Succession
	for _, r := range after {
		all = append(all, Succession{left[r.Name], r})
		delete(left, r.Name)
	}
	for _, r := range before {
		if left[r.Name] != nil {
			all = append(all, Succession{Before: r})
		}
	}
	return all
}

// DerivedTypes returns the set of the types that some rule derives.
func (n *Network) DerivedTypes() map[*event.Type]bool {
	derived := map[*event.Type]bool{}
	for _, r := range n.Rules {
		for _, d := range r.Derivations {
			derived[d.Type] = true
		}
	}
	return derived
}

// ReadsAlike reports whether the network would have given an event of another version's type the same attributes.
func (n *Network) ReadsAlike(t *event.Type) bool {
	own := n.Types.Lookup(t.Name)
	return own != nil && slices.EqualFunc(Unmarked(t), Unmarked(own), func(a, b event.Attribute) bool {
		return a.Name == b.Name && a.Kind == b.Kind && a.Dimension == b.Dimension && slices.Equal(a.Path, b.Path)
	})
}

// Lookback returns how much history fills the rule's windows, or agent.Never. That is
// its Reach, unless those windows lie within an interval that may have opened earlier.
func (r *Rule) Lookback() int64 {
	if r.Kind.Announces {
		return 0
	}
	lookback := r.Reach()
	for _, t := range r.Context.Temporals {
		switch {
		case r.Keyed != nil || t.AtStartup && !t.Ends():
		case t.Deadline == nil:
			return agent.Never
		default:
			lookback = max(lookback, t.Deadline.After+r.Suppress)
		}
	}
	return lookback
}
