package agents

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

// label is a name for some of a match's events.
type label struct {
	name string
	// step is firstEvent or lastEvent if it is none. A label for a whole step has no branch.
	step   int
	branch *probe
	// index is in Env.Groups for a step that repeats, and else in Env.Events, whose first is the event in hand.
	index    int
	repeated bool
	types    []*event.Type
	// typ has the attributes of all the types, and nothing is an event in which each of them is null.
	typ     *event.Type
	nothing *event.Event
}

const (
	firstEvent = -1
	lastEvent  = -2
)

// needs is what some expressions read of a match.
type needs struct {
	labels    []*label
	variables []*patternVariable
	// steps has those whose events could change the result.
	steps ways
}

func (n *needs) none() bool { return len(n.labels)+len(n.variables) == 0 }

var readableName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

func (r patternReader) readLabels() {
	for i, s := range r.steps {
		if s.negated {
			continue
		}
		if s.name != "" {
			r.declare(s.node, label{name: s.name, step: i, repeated: s.most > 1, types: r.typesOf(s.branches)})
		}
		for _, p := range s.branches {
			if p.node != s.node && p.name != "" {
				r.declare(p.node, label{name: p.name, step: i, branch: p, repeated: s.most > 1, types: r.typesOf([]*probe{p})})
			}
		}
	}
}

// addEnds names a match's first and last event, unless a step or a variable has the name for itself.
func (r patternReader) addEnds() {
	for _, given := range []label{
		{name: "first", step: firstEvent, types: r.typesIn(r.starts)},
		{name: "previous", step: lastEvent, types: r.typesIn(^ways(0))},
		{name: "last", step: lastEvent, types: r.typesIn(^ways(0))},
	} {
		if r.label(given.name) == nil && r.variable(given.name) == nil {
			r.add(given)
		}
	}
}

func (r patternReader) declare(node *document.Node, b label) {
	name := node.Get("name")
	switch {
	case name.Present() && (!readableName.MatchString(b.name) || b.name == "context"):
		name.Errorf(`expressions could not read a step named %s; use letters, digits and _, and not "context"`, document.Quote(b.name))
	case r.label(b.name) == nil:
		r.add(b)
	case name.Present():
		name.Errorf("another step is already named %s", document.Quote(b.name))
	default:
		node.Errorf(`another step is already named %s; give this one a "name"`, document.Quote(b.name))
	}
}

func (l *patternLogic) add(b label) {
	if !b.repeated {
		b.index = 1
	}
	for _, other := range l.labels {
		if other.repeated == b.repeated {
			b.index++
		}
	}
	if len(b.types) == 1 {
		b.typ = b.types[0]
	} else {
		b.typ = unionOf(slices.DeleteFunc(slices.Clone(l.operands), func(o agent.Operand) bool { return !slices.Contains(b.types, o.Type) }))
	}
	nothing := event.Make(b.typ, slices.Repeat([]event.Value{event.NullValue()}, len(b.typ.Attributes)))
	b.nothing = &nothing
	l.labels = append(l.labels, b)
}

func (l *patternLogic) label(name string) *label {
	if i := slices.IndexFunc(l.labels, func(b label) bool { return b.name == name }); i >= 0 {
		return &l.labels[i]
	}
	return nil
}

// typesOf takes an unknown operand for any, which spares further errors.
func (l *patternLogic) typesOf(probes []*probe) (types []*event.Type) {
	for i, o := range l.operands {
		if slices.ContainsFunc(probes, func(p *probe) bool { return p.operand == i || p.operand < 0 }) && !slices.Contains(types, o.Type) {
			types = append(types, o.Type)
		}
	}
	return types
}

func (l *patternLogic) typesIn(steps ways) []*event.Type {
	var probes []*probe
	for i, s := range l.steps {
		if steps>>i&1 == 1 && !s.negated {
			probes = append(probes, s.branches...)
		}
	}
	return l.typesOf(probes)
}

func (b *label) offer(names *expression.Names) {
	if mixed := len(b.types) != 1; b.repeated {
		names.Groups = append(names.Groups, expression.GroupName{Name: b.name, Types: b.types, Index: b.index, Whole: mixed})
	} else {
		names.Events = append(names.Events, expression.EventName{Name: b.name, Type: b.typ, Index: b.index, Mixed: mixed})
	}
}

func (l *patternLogic) Names() (names expression.Names) {
	for i := range l.labels {
		l.labels[i].offer(&names)
	}
	for _, v := range l.variables {
		v.offer(&names)
	}
	return names
}

func (r patternReader) readConditions() {
	for _, s := range r.steps {
		for _, p := range s.branches {
			r.readCondition(p, "condition of "+p.name, p.name, s.name)
		}
		if p := s.until; p != nil && soleOperand(s.branches) != p.operand {
			r.readCondition(p, "until of "+s.title())
		} else if p != nil {
			r.readCondition(p, "until of "+s.title(), s.name)
		}
	}
	for _, p := range r.unless {
		r.readCondition(p, "unless "+p.name)
	}
}

// readCondition compiles a condition in which the operand's name, and some more, are the event in hand.
func (r patternReader) readCondition(p *probe, part string, inHand ...string) {
	if p.part = part; p.operand < 0 {
		return
	}
	var names expression.Names
	o := r.operands[p.operand]
	inHand = append(inHand, o.Name)
	for i, name := range inHand {
		if name != "" && !slices.Contains(inHand[:i], name) {
			names.Events = append(names.Events, expression.EventName{Name: name, Type: o.Type})
		}
	}
	for i := range r.labels {
		if b := &r.labels[i]; !slices.Contains(inHand, b.name) {
			b.offer(&names)
		}
	}
	for _, v := range r.variables {
		v.offer(&names)
	}
	if p.condition = r.rule.Condition(p.node.Get("condition"), names); p.condition == nil {
		return
	}
	p.needs = r.needsOf(slices.DeleteFunc(p.condition.Reads(), func(read expression.Read) bool {
		return read.Attribute != "" && slices.Contains(inHand, read.Name)
	}))
	r.refuseForesight(p)
}

// refuseForesight finds what a condition reads that is always empty when it is tested.
func (r patternReader) refuseForesight(p *probe) {
	before, at := r.before(p.step), p.node.Get("condition")
	for _, b := range p.needs.labels {
		if b.step < 0 && before == 0 {
			at.Errorf("nothing comes before the first step, so its condition cannot read %s", b.name)
		} else if b.step >= 0 && before>>b.step&1 == 0 {
			at.Errorf("%s has no event yet when this is tested; a condition reads only earlier steps", b.name)
		}
	}
	for _, v := range p.needs.variables {
		if v.steps&before == 0 {
			at.Errorf("%s has no values yet when this is tested; a condition reads only earlier steps", v.name)
		}
	}
}

// before returns the steps that may have events when a step is tried. An unless counts as past the last.
func (l *patternLogic) before(step int) ways {
	if step < len(l.steps) && l.steps[step].most > 1 {
		step++
	}
	return 1<<step - 1
}

func (l *patternLogic) needsOf(reads []expression.Read) (n needs) {
	for _, read := range reads {
		if v := l.variable(read.Name); v != nil && read.Attribute == "" && !slices.Contains(n.variables, v) {
			n.variables, n.steps = append(n.variables, v), n.steps|v.steps
		}
		b := l.label(read.Name)
		if b == nil || slices.Contains(n.labels, b) {
			continue
		}
		if n.labels = append(n.labels, b); b.step == lastEvent {
			n.steps = ^ways(0)
		} else if b.step >= 0 {
			n.steps |= 1 << b.step
		}
	}
	return n
}

// title is what messages call a step.
func (s *patternStep) title() string {
	var names []string
	for _, p := range s.branches {
		names = append(names, p.name)
	}
	return cmp.Or(s.name, strings.Join(names, " or "))
}
