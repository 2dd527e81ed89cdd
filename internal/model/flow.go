package model

import (
	"slices"

	"github.com/portent-cep/portent/internal/event"
)

// Component is one rule, or all the rules of a feedback loop.
type Component struct {
	// Rules are in the order of epas.
	Rules []*Rule
	// Loop is set when the rules read, at any remove, what they derive.
	Loop bool
	// Level is 0 for a component that reads only input, else one more than that of
	// the highest component that it reads from.
	Level int
}

// Components groups rules by what they feed each other. A component comes after
// all that it reads from.
func Components(rules []*Rule) []*Component {
	s := componentSearch{derivers: map[*event.Type][]*Rule{}, order: map[*Rule]int{}, done: map[*Rule]*Component{}}
	for _, r := range rules {
		for _, d := range r.Derivations {
			s.derivers[d.Type] = append(s.derivers[d.Type], r)
		}
	}
	for _, r := range rules {
		if s.order[r] == 0 {
			s.visit(r)
		}
	}
	return s.found
}

// componentSearch is Tarjan's algorithm, walking from each rule to those that feed it.
type componentSearch struct {
	derivers map[*event.Type][]*Rule
	order    map[*Rule]int
	stack    []*Rule
	done     map[*Rule]*Component
	found    []*Component
}

func (s *componentSearch) sources(r *Rule) []*Rule {
	var sources []*Rule
	for _, t := range r.Inputs() {
		sources = append(sources, s.derivers[t]...)
	}
	return sources
}

// visit returns the order of the earliest unfinished rule that r reaches.
func (s *componentSearch) visit(r *Rule) int {
	s.order[r] = len(s.order) + 1
	earliest, height := s.order[r], len(s.stack)
	s.stack = append(s.stack, r)
	for _, source := range s.sources(r) {
		if s.order[source] == 0 {
			earliest = min(earliest, s.visit(source))
		} else if s.done[source] == nil {
			earliest = min(earliest, s.order[source])
		}
	}
	if earliest == s.order[r] {
		s.finish(slices.Clone(s.stack[height:]))
		s.stack = s.stack[:height]
	}
	return earliest
}

func (s *componentSearch) finish(rules []*Rule) {
	slices.SortFunc(rules, func(a, b *Rule) int { return a.Index - b.Index })
	c := &Component{Rules: rules}
	for _, r := range rules {
		for _, source := range s.sources(r) {
			if upstream := s.done[source]; upstream != nil {
				c.Level = max(c.Level, upstream.Level+1)
			} else {
				c.Loop = true
			}
		}
	}
	for _, r := range rules {
		s.done[r] = c
	}
	s.found = append(s.found, c)
}
