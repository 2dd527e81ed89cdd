package agents

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

// narrator tells a Trace what an Aggregate rule does.
type narrator struct {
	*aggregateLogic
	agent.Trace
	env *expression.Env
	// readsCurrent is set if the event in hand has a part in a match, in the window or not.
	readsCurrent bool
}

// member is an event that counts, in one operand.
type member struct {
	operand int
	mark    agent.Mark
}

func (l *aggregateLogic) newNarrator(host agent.Host, reads []expression.Read) *narrator {
	readsCurrent := l.inHand != nil && slices.ContainsFunc(l.withAssertion(reads), func(r expression.Read) bool { return r.Name == currentName })
	return &narrator{l, host.Trace, host.Env, readsCurrent}
}

func eventCount(n int64) string {
	if n == 1 {
		return "1 event"
	}
	return fmt.Sprintf("%d events", n)
}

func (n *narrator) left(events int) {
	if events > 0 {
		n.Say("%s left the window", eventCount(int64(events)))
	}
}

func (n *narrator) state(values []event.Value) {
	var clauses []string
	var args []any
	for i := range n.variables {
		v := &n.variables[i]
		if v.Picks() {
			continue
		}
		clauses, args = append(clauses, "%s is %v"), append(args, v.name, agent.Quote{Value: values[i], Variable: v.name})
	}
	if clauses != nil {
		n.Say(strings.Join(clauses, ", "), args...)
	}
}

// plainNumber writes a whole number without a fraction or an exponent.
func plainNumber(v event.Value) string {
	if whole := int64(v.Double()); float64(whole) == v.Double() && -1<<53 < whole && whole < 1<<53 {
		return strconv.FormatInt(whole, 10)
	}
	return v.String()
}

func (n *narrator) evaluated(matched bool) {
	if n.state(n.env.Variables); !matched {
		n.Unmet("assertion", n.assertion)
	}
}

func (n *narrator) bound(members []member) {
	agent.Met(n.Trace, "assertion", n.assertion)
	for _, m := range members {
		n.Behind(n.operands[m.operand].Name, m.mark)
	}
}

// besides names the event in hand, if it is read but is outside the window.
func (n *narrator) besides(outside bool) {
	if outside && n.readsCurrent {
		n.Behind(currentName, n.Mark())
	}
}

func (l *aggregateLogic) describe(events int64, values []event.Value) string {
	text, separator := "the window holds "+eventCount(events), ": "
	for i := range l.variables {
		if v := &l.variables[i]; !v.Picks() {
			text, separator = text+separator+v.name+" is "+plainNumber(values[i]), ", "
		}
	}
	return text
}

func (a *aggregate) Describe(state mem.Ref) string {
	p, values := a.page(state), make([]event.Value, len(a.variables))
	a.results(p, values)
	var events int64
	for operand := range a.operands {
		events += a.unconsumed(p, operand)
	}
	return a.describe(events, values)
}

// tracedAggregate adds the Marks to an aggregate, which keeps no rows for them to go in.
type tracedAggregate struct {
	*aggregate
	narrator *narrator
	// members has the events that count in each state, up to the last Limits.Waiting.
	members   map[mem.Ref][]member
	evaluated mem.Ref
}

func (t *tracedAggregate) Enter(state *mem.Ref, e *event.Event, operands uint32) (entered bool) {
	members := t.members[*state]
	delete(t.members, *state)
	for operand := range each(operands) {
		if t.aggregate.Enter(state, e, 1<<operand) {
			members, entered = append(members, member{operand, t.narrator.Mark()}), true
		}
	}
	if *state != 0 {
		t.members[*state] = members[max(0, len(members)-t.host.Limits.Waiting):]
	}
	if entered && t.deferred {
		values := make([]event.Value, len(t.variables))
		t.results(t.page(*state), values)
		t.narrator.state(values)
	}
	return entered
}

func (t *tracedAggregate) Evaluate(state mem.Ref) int {
	matches := t.aggregate.Evaluate(state)
	t.narrator.evaluated(matches > 0)
	t.evaluated = state
	return matches
}

func (t *tracedAggregate) Bind(match int) {
	t.aggregate.Bind(match)
	t.narrator.bound(t.members[t.evaluated])
}

func (t *tracedAggregate) Consume(state *mem.Ref) {
	was := *state
	if t.aggregate.Consume(state); *state == 0 {
		delete(t.members, was)
		return
	}
	t.members[*state] = slices.DeleteFunc(t.members[*state], func(m member) bool { return !t.operands[m.operand].Reuse })
}

func (t *tracedAggregate) Drop(state mem.Ref) {
	t.aggregate.Drop(state)
	delete(t.members, state)
}

func (t *tracedAggregate) Save(state mem.Ref, w *wire.Writer) {
	if t.aggregate.Save(state, w); agent.Carrying(t.host.Trace) {
		w.Count(len(t.members[state]))
		for _, m := range t.members[state] {
			w.Count(m.operand)
			w.Uint(uint64(m.mark))
		}
	}
}

func (t *tracedAggregate) Load(r *wire.Reader) mem.Ref {
	state := t.aggregate.Load(r)
	var members []member
	if agent.Carrying(t.host.Trace) {
		for range r.Count() {
			members = append(members, member{r.Below(len(t.operands)), agent.Mark(r.Uint())})
		}
	} else {
		for operand := range t.operands {
			unmarked := min(max(0, t.unconsumed(t.page(state), operand)), int64(t.host.Limits.Waiting-len(members)))
			members = append(members, slices.Repeat([]member{{operand: operand}}, int(unmarked))...)
		}
	}
	t.members[state] = members
	return state
}
