package plan

import (
	"cmp"
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

// A crowd is a unit of rules that each wait for their own values of an attribute, such as one rule
// for each merchant. It may be of any size, since a Sieve spares each event the rules that it does not concern.

// minVariety is how many values of an attribute the rules must ask for before an index beats trying each rule.
const minVariety = 4

// attribute is one slot of one type.
type attribute struct {
	typ  *event.Type
	slot int
}

// chooseGuards gives each rule, for each type for which it can, guards one of which an event must meet to matter.
func (p *Plan) chooseGuards() {
	variety := p.variety()
	for _, r := range p.Rules {
		for _, t := range r.Spec.Inputs {
			if guards := bestGuards(t, r.conditions(t), variety); guards != nil {
				if r.guards == nil {
					r.guards = map[*event.Type][]expression.Guard{}
				}
				r.guards[t] = guards
			}
		}
	}
}

// variety counts the different demands that the rules make of each attribute.
func (p *Plan) variety() map[attribute]int {
	type demand struct {
		attribute
		firstValue string
	}
	seen, variety := map[demand]bool{}, map[attribute]int{}
	for _, r := range p.Rules {
		for _, t := range r.Spec.Inputs {
			for _, condition := range r.conditions(t) {
				for _, g := range condition.Guards() {
					if d := (demand{attribute{t, g.Slot}, firstValue(g)}); !seen[d] {
						seen[d] = true
						variety[d.attribute]++
					}
				}
			}
		}
	}
	return variety
}

func firstValue(g expression.Guard) string {
	if len(g.Values) == 0 {
		return ""
	}
	return g.Values[0].String()
}

// bestGuards returns each condition's most telling guard, or nil if one of them has none that is worth an index.
func bestGuards(t *event.Type, conditions []*expression.Program, variety map[attribute]int) (best []expression.Guard) {
	worth := func(g expression.Guard) int { return variety[attribute{t, g.Slot}] }
	for _, condition := range conditions {
		if len(condition.Guards()) == 0 {
			return nil
		}
		g := slices.MaxFunc(condition.Guards(), func(a, b expression.Guard) int { return cmp.Compare(worth(a), worth(b)) })
		if worth(g) < minVariety {
			return nil
		}
		best = append(best, g)
	}
	return best
}

// conditions returns those one of which an event must meet to change anything in the
// rule, given that it has a key. It returns nil if any event of the type may.
func (r *Rule) conditions(t *event.Type) (conditions []*expression.Program) {
	if r.Spec.Inner != nil || r.Loop != nil {
		return nil // a partition is made before the filters are asked, and feedback is not routed
	}
	for _, o := range r.Operands {
		if o.Type == t {
			conditions = append(conditions, o.Filter)
		}
	}
	add := func(trigger model.Trigger) {
		if trigger.Type == t {
			conditions = append(conditions, trigger.Condition)
		}
	}
	for _, temporal := range r.Spec.Temporals {
		for _, initiator := range temporal.Initiators {
			add(initiator.Trigger)
		}
		for _, terminator := range temporal.Terminators {
			add(terminator.Trigger)
		}
	}
	if slices.Contains(conditions, nil) {
		return nil
	}
	return conditions
}

// indexed lists the attributes by which a crowd's rules are found, as Type.attribute.
func (u *Unit) indexed() (names []string) {
	for _, s := range u.Sieves {
		for _, x := range s.indexes {
			names = append(names, s.typ.Name+"."+s.typ.Attributes[x.slot].Name)
		}
	}
	return names
}
