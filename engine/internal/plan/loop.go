package plan

import (
	"fmt"
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

// Loop is rules that read, at some remove, what they derive.
type Loop struct {
	Names []string
	// Types lists those that its rules read.
	Types []*event.Type
}

func (p *Plan) noteLoop(c *model.Component) {
	if !c.Loop {
		return
	}
	loop := &Loop{}
	for _, r := range p.members(c) {
		r.Loop, loop.Names, loop.Types = loop, append(loop.Names, r.Name), append(loop.Types, r.Spec.Inputs...)
	}
}

// spreadLoop splits a loop only if what goes round it is sure to stay on its shard.
func spreadLoop(rules []*Rule) Spread {
	if !slices.ContainsFunc(rules, func(r *Rule) bool { return !r.Windowless }) {
		return ByPosition
	}
	for _, r := range rules {
		if reason := r.whyLoopUnsplit(rules[0]); reason != "" {
			for _, member := range rules {
				member.Unsplit = reason
			}
			return OneShard
		}
	}
	return ByKey
}

func (r *Rule) whyLoopUnsplit(first *Rule) string {
	switch {
	case r.spread() != ByKey:
		return fmt.Sprintf("it is in a loop in which %s is not split by key", r.Name)
	case !r.keyedLike(first):
		return fmt.Sprintf("it is in a loop in which %s and %s have different keys", first.Name, r.Name)
	}
	for _, d := range r.Derivations {
		for _, s := range r.Keys {
			if slices.Contains(r.Loop.Types, d.Type) && !r.keepsKey(d, s) {
				return fmt.Sprintf("it is in a loop in which %s may give its %s another key in %s", r.Name, d.Type.Name, s.Name)
			}
		}
	}
	return ""
}

// keepsKey reports whether a derived event is sure to have its window's entry in a segmentation.
func (r *Rule) keepsKey(d model.Derivation, s *model.Segmentation) bool {
	target := keyAttribute(s, d.Type)
	if target == nil {
		return false
	}
	i := slices.IndexFunc(d.Assignments, func(a model.Assignment) bool { return &d.Type.Attributes[a.Slot] == target })
	if i < 0 {
		return false
	}
	read, plain := d.Assignments[i].Value.Plain()
	// The key is text, which survives a copy between attributes of one kind.
	keyedAlike := func(t *event.Type) bool {
		source := keyAttribute(s, t)
		return source != nil && source.Kind == target.Kind && (read.Attribute == "" || source.Name == read.Attribute)
	}
	switch {
	case !plain:
		return false
	case read == expression.Read{Name: "context." + s.Name}:
		return target.Kind == event.String || target.Kind == event.Int && all(r.Spec.Inputs, keyedAlike)
	}
	isEvent := slices.ContainsFunc(r.Logic.Names().Events, func(n expression.EventName) bool { return n.Name == read.Name })
	return isEvent && all(r.Spec.Operands, keyedAlike)
}

// keyAttribute returns the single value that is a type's whole entry in a segmentation, or nil.
func keyAttribute(s *model.Segmentation, t *event.Type) *event.Attribute {
	if s.Keys[t] == nil {
		return nil
	}
	read, plain := s.Keys[t].Plain()
	if slot, known := t.Slot(read.Attribute); plain && known && t.Attributes[slot].Dimension == 0 && t.Attributes[slot].Kind != event.Object {
		return &t.Attributes[slot]
	}
	return nil
}

func all(types []*event.Type, holds func(*event.Type) bool) bool {
	return !slices.ContainsFunc(types, func(t *event.Type) bool { return !holds(t) })
}
