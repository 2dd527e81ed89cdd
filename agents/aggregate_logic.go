package agents

import (
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/spelling"
)

type aggregation int

const (
	count aggregation = iota
	sum
	least
	greatest
	average
)

var aggregationNames = []string{count: "Count", sum: "Sum", least: "Min", greatest: "Max", average: "Average"}

var aggregateKind = &agent.Kind{
	Name: "Aggregate",
	Doc: "Computes variables over the events of all operands, and matches when the assertion holds. Derived events " +
		"may read the variables, and `Operand.attr` as an array over every event that has entered, consumed or not.",
	Partitioned: true,
	Fields: []document.Field{
		{
			Name: "computedVariables", Form: document.List, Vital: true, Max: 1000, Doc: "The variables, each a double.",
			Fields: []document.Field{
				{Name: "name", Form: document.Text, Required: true, Doc: "The name by which expressions read it."},
				{
					Name: "aggregationType", Form: document.Choice, Choices: aggregationNames, Required: true,
					Doc: "Count adds up its expression, as Sum does. Over no events both are 0, Min is infinity, Max minus infinity and Average NaN.",
				},
			},
			Others: &document.Field{
				Name: "<operand>", Form: document.Expression,
				Doc: "What each event of that operand contributes; null contributes nothing. Without it an event counts 1 in a Count and nothing elsewhere.",
			},
		},
		{Name: "assertion", Form: document.Expression, Doc: "A condition on the variables."},
	},
	Build: newAggregateLogic,
}

type variable struct {
	name string
	how  aggregation
	// terms has what each operand's events contribute.
	terms []measure
}

type aggregateLogic struct {
	operands  []agent.Operand
	variables []variable
	assertion *expression.Program
}

func newAggregateLogic(rule *agent.Draft) agent.Logic {
	l := &aggregateLogic{operands: rule.Operands}
	for _, node := range rule.Node.Get("computedVariables").Items() {
		v := readVariable(rule, node)
		if slices.ContainsFunc(l.variables, func(other variable) bool { return other.name == v.name }) {
			node.Get("name").Errorf("there is already a variable %q", v.name)
		} else if v.name != "" {
			l.variables = append(l.variables, v)
		}
	}
	l.assertion = rule.Condition(rule.Node.Get("assertion"), expression.Names{Variables: l.Names().Variables})
	return l
}

func readVariable(rule *agent.Draft, node *document.Node) variable {
	v := variable{
		name: node.Get("name").Text(),
		how:  aggregation(slices.Index(aggregationNames, node.Get("aggregationType").Text())),
	}
	var unstated tally
	if v.how == count {
		unstated = tally{1, 1}
	}
	var names []string
	for _, o := range rule.Operands {
		names, v.terms = append(names, o.Name), append(v.terms, newMeasure(nil, o, unstated))
	}
	for _, term := range node.Others() {
		if operand := slices.Index(names, term.Key()); operand >= 0 {
			o := rule.Operands[operand]
			v.terms[operand] = newMeasure(rule.Value(term, o.Alone()), o, unstated)
		} else if !slices.Contains([]string{"description", "createdDate", "createdBy"}, term.Key()) && term.Present() {
			term.KeyWarnf("the rule has no operand %q, so this expression is ignored%s", term.Key(), operandHint(rule, term.Key(), names))
		}
	}
	return v
}

func operandHint(rule *agent.Draft, typed string, names []string) string {
	for _, o := range rule.Operands {
		if o.Type.Name == typed {
			return "; use its alias, " + o.Name
		}
	}
	return spelling.Hint(typed, names)
}

func (l *aggregateLogic) Names() expression.Names {
	names := expression.Names{Groups: operandArrays(l.operands)}
	for i, v := range l.variables {
		names.Variables = append(names.Variables, expression.Variable{Name: v.name, Kind: event.Double, Index: i, Uncertain: v.how == count})
	}
	return names
}

func (l *aggregateLogic) Grows(reads []expression.Read) bool {
	return len(l.uncertain(reads)) > 0 || slices.ContainsFunc(reads, func(r expression.Read) bool {
		return r.Attribute != "" && slices.ContainsFunc(l.operands, func(o agent.Operand) bool { return o.Name == r.Name })
	})
}

// uncertain lists the variables that CDF asks about.
func (l *aggregateLogic) uncertain(reads []expression.Read) []int {
	if l.assertion != nil {
		reads = slices.Concat(reads, l.assertion.Reads())
	}
	var indexes []int
	for i, v := range l.variables {
		if slices.Contains(reads, expression.Read{Name: v.name, Distribution: true}) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
