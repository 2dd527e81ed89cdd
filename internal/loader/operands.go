package loader

import (
	"cmp"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/expression"
)

var operandFields = []document.Field{
	named("The event type."),
	{Name: "alias", Vital: true, Doc: "The operand's name in the rule's expressions, in place of the type's. Two operands of one type need one."},
	{Name: "filterExpression", Form: document.Expression, Doc: "A condition that an event must meet to enter the operand."},
	operandKeyField,
	unused("orderPolicy"),
}

func (r *ruleReader) readOperands(list *document.Node) {
	r.anyName = list.Rejected()
	for _, node := range list.Items() {
		r.anyName = r.anyName || node.Get("alias").Rejected()
		alias := strings.TrimSpace(node.Get("alias").Text())
		t := r.eventType(node.Get("name"), alias)
		o := agent.Operand{Name: cmp.Or(alias, t.Name), Type: t, Reuse: node.Get("consumptionPolicy").Text() == "Reuse", Node: node}
		r.checkOperandName(o, alias != "")
		r.Operands = append(r.Operands, o)
	}
	for i := range r.Operands {
		o := &r.Operands[i]
		o.Filter = r.Condition(o.Node.Get("filterExpression"), r.filterNames(o))
	}
}

func (r *ruleReader) checkOperandName(o agent.Operand, aliased bool) {
	twin := slices.IndexFunc(r.Operands, func(earlier agent.Operand) bool { return earlier.Name == o.Name })
	switch {
	case twin < 0 || o.Node.Faulty():
	case r.Kind != nil && r.Kind.Stateless && r.Operands[twin].Type == o.Type:
		// Both names stand for the same event, so nothing is ambiguous.
	case aliased:
		o.Node.Get("alias").Errorf("another operand is already named %s", document.Quote(o.Name))
	default:
		o.Node.Get("name").Errorf(`another operand is already named %s; give one of them an "alias"`, document.Quote(o.Name))
	}
}

// filterNames has the operand's name. In a stateless rule, or one that may be
// meant as such, the names of the other operands stand for the same event.
func (r *ruleReader) filterNames(o *agent.Operand) expression.Names {
	names := o.Alone()
	if r.Kind != nil && !r.Kind.Stateless {
		return names
	}
	for _, other := range r.Operands {
		if !slices.ContainsFunc(names.Events, func(e expression.EventName) bool { return e.Name == other.Name }) {
			names.Events = append(names.Events, expression.EventName{Name: other.Name, Type: other.Type, Mixed: other.Type != o.Type})
		}
	}
	return names
}
