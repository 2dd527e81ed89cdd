package explain

import (
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

// secrets is the attributes of one network that are to be masked: the sensitive ones,
// their namesakes in other types, and those that a rule derives from them.
type secrets map[*event.Attribute]bool

// Secrets returns the attributes that explanations mask, for whatever else shows events.
func Secrets(network *model.Network) map[*event.Attribute]bool { return findSecrets(network, network) }

// findSecrets also heeds the current version, so that marking an attribute covers its past.
func findSecrets(network, current *model.Network) secrets {
	s := secrets{}
	for _, t := range network.Types.Types {
		today := current.Types.Lookup(t.Name)
		for slot := range t.Attributes {
			a := &t.Attributes[slot]
			if a.Sensitive || today != nil && sensitiveAmong(today.Attributes, a.Name) || hasSensitiveNamesake(network, a) {
				s[a] = true
			}
		}
	}
	for _, t := range network.Tables {
		for i := range t.Columns {
			for _, today := range append(slices.Clip(current.Tables), t) {
				if today.Name == t.Name && sensitiveAmong(today.Columns, t.Columns[i].Name) {
					s[&t.Columns[i]] = true
				}
			}
		}
	}
	for known := 0; known < len(s); {
		known = len(s)
		for _, r := range network.Rules {
			for _, d := range r.Derivations {
				for _, a := range d.Assignments {
					if s.shownBy(a.Value, r) {
						s[&d.Type.Attributes[a.Slot]] = true
					}
				}
			}
		}
	}
	return s
}

func hasSensitiveNamesake(network *model.Network, a *event.Attribute) bool {
	return !a.BuiltIn && slices.ContainsFunc(network.Types.Types, func(t *event.Type) bool { return sensitiveAmong(t.Attributes, a.Name) })
}

func sensitiveAmong(attributes []event.Attribute, name string) bool {
	return slices.ContainsFunc(attributes, func(a event.Attribute) bool { return a.Name == name && a.Sensitive })
}

// shownBy reports whether the value of one of a rule's expressions may give a secret away.
func (s secrets) shownBy(p *expression.Program, r *model.Rule) bool {
	if len(s) == 0 || p == nil {
		return false
	}
	attributes, variables := p.Sources()
	// One name may stand for the events of several operands, under a type of its own.
	secret := func(a *event.Attribute) bool {
		return s[a] || slices.ContainsFunc(r.Operands, func(o agent.Operand) bool {
			slot, known := o.Type.Slot(a.Name)
			return known && s[&o.Type.Attributes[slot]]
		})
	}
	return slices.ContainsFunc(attributes, secret) || slices.ContainsFunc(variables, func(name string) bool { return s.inVariable(name, r) })
}

func (s secrets) inVariable(name string, r *model.Rule) bool {
	if len(s) == 0 {
		return false
	}
	if !slices.ContainsFunc(r.Logic.Names().Variables, func(v expression.Variable) bool { return v.Name == name }) {
		return slices.ContainsFunc(r.ContextVariables, func(v model.ContextVariable) bool {
			return v.Segmentation != nil && name == "context."+v.Segmentation.Name && s.inKey(v.Segmentation, r)
		})
	}
	if logic, ok := r.Logic.(agent.Sourced); ok {
		return slices.ContainsFunc(logic.Sources(name), func(p *expression.Program) bool { return s.shownBy(p, r) })
	}
	return slices.ContainsFunc(r.Operands, func(o agent.Operand) bool { return s.inType(o.Type) })
}

func (s secrets) inKey(segmentation *model.Segmentation, r *model.Rule) bool {
	for _, p := range segmentation.Keys {
		if s.shownBy(p, r) {
			return true
		}
	}
	return false
}

func (s secrets) inType(t *event.Type) bool {
	for slot := range t.Attributes {
		if s[&t.Attributes[slot]] {
			return true
		}
	}
	return false
}

// mask returns an event as it may be shown.
func (s secrets) mask(e *event.Event) *event.Event {
	if t := e.Type(); s.inType(t) {
		e = e.Clone()
		for slot := range t.Attributes {
			if s[&t.Attributes[slot]] {
				e.Set(slot, e.Get(slot).Masked())
			}
		}
	}
	return e
}
