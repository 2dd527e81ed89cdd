package reference

import (
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

type operator interface {
	// admit readies an item, and its partition, for entry. It may refuse the item.
	admit(p *partition, it *item) bool
	// evaluate returns the matches, and the items that Consume operands then give up.
	evaluate(p *partition) (matches []match, used []*item)
}

type basic struct{ *rule }

func (basic) admit(p *partition, _ *item) bool {
	p.held, p.entered = nil, nil
	return true
}

func (b basic) evaluate(p *partition) ([]match, []*item) {
	m := newMatch()
	for _, operand := range b.Operands {
		m.events[operand.Name] = p.held[0].event
	}
	return []match{m}, nil
}

type absence struct{}

func (absence) admit(*partition, *item) bool { return true }

func (absence) evaluate(p *partition) ([]match, []*item) {
	if len(p.entered) > 0 {
		return nil, nil
	}
	return []match{newMatch()}, nil
}

// join is All, or with ordered set, Sequence.
type join struct {
	*rule
	ordered   bool
	selection []string
	assertion *expression.Program
}

func (j *join) admit(p *partition, it *item) bool {
	if j.selection[it.operand] == "override" {
		p.held = slices.DeleteFunc(p.held, func(old *item) bool { return old.operand == it.operand })
	}
	return true
}

func (j *join) evaluate(p *partition) (matches []match, used []*item) {
	lists := make([][]*item, len(j.Operands))
	for i := range lists {
		lists[i] = ofOperand(p.held, i)
		if j.selection[i] == "last" {
			slices.Reverse(lists[i])
		}
	}
	for _, combination := range j.search(lists, nil) {
		m := newMatch()
		for i, it := range combination {
			m.events[j.Operands[i].Name] = it.event
		}
		matches = append(matches, m)
		if j.ordered {
			used = nil
		}
		used = append(used, combination...)
	}
	return matches, used
}

// search is the nested loops, from the operand after those chosen.
func (j *join) search(lists [][]*item, chosen []*item) (found [][]*item) {
	operand := len(chosen)
	if operand == len(lists) {
		inOrder := slices.IsSortedFunc(chosen, func(a, b *item) int { return a.arrival - b.arrival })
		if (inOrder || !j.ordered) && holds(j.assertion, j.in.env(events(chosen)...)) && j.in.spend(20) {
			return [][]*item{slices.Clone(chosen)}
		}
		return nil
	}
	for _, it := range lists[operand] {
		if !j.in.spend(3) {
			break
		}
		found = append(found, j.search(lists, append(chosen, it))...)
		if len(found) > 0 && !j.goesOn(operand) {
			break
		}
	}
	return found
}

// goesOn reports whether an operand's loop goes on after a match.
func (j *join) goesOn(operand int) bool {
	if !j.ordered {
		return j.selection[operand] == "every"
	}
	for i, o := range j.Operands {
		if j.selection[i] == "every" && o.Reuse {
			return true
		}
	}
	return false
}

type trend struct {
	*rule
	relation    string
	length      int
	ratio       float64
	expressions []*expression.Program
}

func (t *trend) admit(_ *partition, it *item) bool {
	it.values = []event.Value{t.in.number(t.expressions[it.operand], it.event)}
	return !it.values[0].Is(event.Null)
}

func (t *trend) evaluate(p *partition) ([]match, []*item) {
	var run []*item
	for _, it := range p.held {
		if len(run) > 0 && !t.continues(run[len(run)-1].values[0].Double(), it.values[0].Double()) {
			run = nil
		}
		run = append(run, it)
	}
	if len(run) < max(t.length, 2) {
		return nil, nil
	}
	m := newMatch()
	m.variables["trend.count"] = event.IntValue(int64(len(run)))
	m.groups["trend.participants"] = events(run)
	for i, operand := range t.Operands {
		m.groups[operand.Name] = events(ofOperand(run, i))
	}
	return []match{m}, p.held
}

func (t *trend) continues(previous, value float64) bool {
	switch t.relation {
	case "increase":
		return value > previous*t.ratio
	case "decrease":
		return value < previous*t.ratio
	}
	return value == previous
}
