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
	types := map[*event.Type]*vertex{}
	vertexOf := func(t *event.Type) *vertex {
		if types[t] == nil {
			types[t] = &vertex{}
		}
		return types[t]
	}
	var roots []*vertex
	for _, r := range rules {
		v := &vertex{rule: r}
		for _, t := range r.Inputs() {
			v.sources = append(v.sources, vertexOf(t))
		}
		for _, d := range r.Derivations {
			derived := vertexOf(d.Type)
			derived.sources = append(derived.sources, v)
		}
		roots = append(roots, v)
	}
	var s componentSearch
	for _, v := range roots {
		if v.order == 0 {
			s.visit(v)
		}
	}
	return s.found
}

// vertex is a rule, whose sources are the types that it reads, or a type, whose
// sources are the rules that derive it.
type vertex struct {
	rule    *Rule
	sources []*vertex
	order   int
	// Once done, above is the least level of a rule that is fed from here.
	done  bool
	above int
}

// componentSearch is Tarjan's algorithm.
type componentSearch struct {
	visited int
	stack   []*vertex
	found   []*Component
}

// visit returns the order of the earliest unfinished vertex that v reaches.
func (s *componentSearch) visit(v *vertex) int {
	s.visited++
	v.order = s.visited
	earliest, height := v.order, len(s.stack)
	s.stack = append(s.stack, v)
	for _, source := range v.sources {
		if source.order == 0 {
			earliest = min(earliest, s.visit(source))
		} else if !source.done {
			earliest = min(earliest, source.order)
		}
	}
	if earliest == v.order {
		s.finish(s.stack[height:])
		s.stack = s.stack[:height]
	}
	return earliest
}

func (s *componentSearch) finish(members []*vertex) {
	c := &Component{Loop: len(members) > 1}
	for _, v := range members {
		if v.rule != nil {
			c.Rules = append(c.Rules, v.rule)
		}
		for _, source := range v.sources {
			c.Level = max(c.Level, source.above)
		}
	}
	for _, v := range members {
		v.done, v.above = true, c.Level+min(len(c.Rules), 1)
	}
	if len(c.Rules) > 0 {
		slices.SortFunc(c.Rules, func(a, b *Rule) int { return a.Index - b.Index })
		s.found = append(s.found, c)
	}
}
