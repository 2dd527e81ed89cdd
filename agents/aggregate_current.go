package agents

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

// currentName stands for the event in hand, unless the rule has an operand or a variable of that name.
const currentName = "current"

func (l *aggregateLogic) offerCurrent(rule *agent.Draft) {
	if l.isOperand(currentName) || l.variable(currentName) != nil {
		return
	}
	// Where it is refused, the name stays in scope so as not to draw a second error.
	if rule.Deferred && !l.refuseCurrent(rule.Node) {
		return
	}
	name := expression.EventName{Name: currentName, Type: l.operands[0].Type}
	if slices.ContainsFunc(l.operands, func(o agent.Operand) bool { return o.Type != name.Type }) {
		name.Type, name.Mixed = unionOf(l.operands), true
	}
	l.inHand = []expression.EventName{name}
}

// unionOf returns a type with the attributes of all operands. No event has it.
func unionOf(operands []agent.Operand) *event.Type {
	var all []event.Attribute
	for _, o := range operands {
		for _, a := range o.Type.Attributes {
			if i := slices.IndexFunc(all, func(b event.Attribute) bool { return b.Name == a.Name }); i >= 0 {
				all[i].Sensitive = all[i].Sensitive || a.Sensitive
			} else {
				all = append(all, a)
			}
		}
	}
	return event.NewType(currentName, all)
}

func (l *aggregateLogic) refuseCurrent(rule *document.Node) (refused bool) {
	nodes := []*document.Node{rule.Get("assertion")}
	for _, derived := range rule.Get("derivedEvents").Items() {
		nodes = append(append(nodes, derived.Get("condition")), derived.Get("expressions").Others()...)
	}
	for _, node := range nodes {
		for from, name := range l.dottedNames(node.Text()) {
			if strings.HasPrefix(name, currentName+".") {
				refused = true
				node.ReportWithin(from, from+len(name), false,
					"a Deferred rule is evaluated as its window ends, so it has no current event; compute a variable with the aggregationType Last")
			}
		}
	}
	return refused
}

// refuseOperands reports where an assertion reads an operand as if that were one event.
func (l *aggregateLogic) refuseOperands(assertion *document.Node) (refused bool) {
	for from, name := range l.dottedNames(assertion.Text()) {
		operand, attribute, _ := strings.Cut(name, ".")
		if !l.isOperand(operand) {
			continue
		}
		advice := "compute a variable from " + name
		if !l.deferred && l.inHand != nil {
			advice = "write " + currentName + "." + attribute + " for the event in hand, or " + advice
		}
		refused = true
		assertion.ReportWithin(from, from+len(name), false, "the assertion cannot read "+operand+", which stands for many events; "+advice)
	}
	return refused
}

var quotedOrName = regexp.MustCompile("'[^']*'|\"[^\"]*\"|`[^`]*`|" + `[\pL\pM\pN_.]+`)

// dottedNames yields those in an expression that are not variables, with their offsets.
func (l *aggregateLogic) dottedNames(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for _, at := range quotedOrName.FindAllStringIndex(text, -1) {
			if name := text[at[0]:at[1]]; strings.Contains(name, ".") && l.variable(name) == nil && !yield(at[0], name) {
				return
			}
		}
	}
}
