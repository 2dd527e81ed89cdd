package agents

import (
	"slices"

	"github.com/portent-cep/portent/agents/internal/summary"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
)

var aggregateKind = &agent.Kind{
	Name: "Aggregate",
	Doc: "Computes [variables](aggregates.md) over the events of all operands, and matches when the assertion holds. Derived events " +
		"may read the variables, `current.attr` of the event in hand, and `Operand.attr` as an array.",
	Partitioned: true, Rolls: true, Summarises: true,
	Fields: []document.Field{
		{
			Name: "computedVariables", Form: document.List, Vital: true, Max: 1000, Doc: "The variables.",
			Fields: []document.Field{
				{Name: "name", Form: document.Text, Required: true, Doc: "The name by which expressions read it."},
				aggregationField,
			},
			Others: &document.Field{
				Name: "<operand>", Form: document.Expression,
				Doc: "What each event of that operand contributes; null contributes nothing. Without it an event counts 1 in a Count and nothing elsewhere.",
			},
		},
		{Name: "assertion", Form: document.Expression, Doc: "A condition on the variables and, in an Immediate rule, on `current.attr`."},
	},
	Build: newAggregateLogic,
}

type aggregateLogic struct {
	operands  []agent.Operand
	variables []variable
	assertion *expression.Program
	deferred  bool
	// rolling is nil unless the rule has such a window.
	rolling *agent.Rolling
	// inHand names the event in hand, if the rule can read it.
	inHand []expression.EventName
	// consumed is the set of operands that give up their events after a match, if the partition goes on.
	consumed uint32
}

func newAggregateLogic(rule *agent.Draft) agent.Logic {
	l := &aggregateLogic{operands: rule.Operands, rolling: rule.Rolling, deferred: rule.Deferred}
	for _, node := range rule.Node.Get("computedVariables").Items() {
		v := readVariable(rule, node)
		if l.variable(v.name) != nil {
			node.Get("name").Errorf("there is already a variable %q", v.name)
		} else if v.name != "" {
			v.index = len(l.variables)
			l.variables = append(l.variables, v)
		}
	}
	for i, o := range l.operands {
		if !o.Reuse && !rule.Deferred && !rule.Single {
			l.consumed |= 1 << i
		}
	}
	l.offerCurrent(rule)
	if assertion := rule.Node.Get("assertion"); !l.refuseOperands(assertion) {
		l.assertion = rule.Condition(assertion, expression.Names{Events: l.inHand, Variables: l.Names().Variables})
	}
	return l
}

func (l *aggregateLogic) variable(name string) *variable {
	if i := slices.IndexFunc(l.variables, func(v variable) bool { return v.name == name }); i >= 0 {
		return &l.variables[i]
	}
	return nil
}

func (l *aggregateLogic) isOperand(name string) bool {
	return slices.ContainsFunc(l.operands, func(o agent.Operand) bool { return o.Name == name })
}

func (l *aggregateLogic) Names() expression.Names {
	names := expression.Names{Events: l.inHand, Groups: operandArrays(l.operands)}
	for i, v := range l.variables {
		names.Variables = append(names.Variables, expression.Variable{Name: v.name, Kind: v.Kind, Index: i, Uncertain: v.How == summary.Count})
	}
	return names
}

func (l *aggregateLogic) Grows(reads []expression.Read) bool {
	return l.rolling != nil || len(l.uncertain(reads)) > 0 || slices.ContainsFunc(l.variables, variable.Grows) ||
		slices.ContainsFunc(reads, func(r expression.Read) bool { return r.Attribute != "" && l.isOperand(r.Name) })
}

// Empties holds if every operand consumes, unless one is read as an array, which outlives that.
func (l *aggregateLogic) Empties(reads []expression.Read) bool {
	arrays, _ := l.arrayShapes(reads)
	return l.rolling == nil && l.consumed == 1<<len(l.operands)-1 && arrays == 0
}

func (l *aggregateLogic) Sources(name string) []*expression.Program {
	v := l.variable(name)
	if v == nil || v.How == summary.DistinctCount {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(v.programs), func(p *expression.Program) bool { return p == nil || len(p.Reads()) == 0 })
}

func (l *aggregateLogic) New(host agent.Host, reads []expression.Read) agent.Agent {
	if l.rolling != nil {
		return l.newRolling(host, reads)
	}
	a := l.newAggregate(host, reads)
	if host.Trace != nil {
		return &tracedAggregate{aggregate: a, narrator: l.newNarrator(host, reads), members: map[mem.Ref][]member{}}
	}
	return a
}

// withAssertion adds to what the derived events read.
func (l *aggregateLogic) withAssertion(reads []expression.Read) []expression.Read {
	if l.assertion == nil {
		return reads
	}
	return slices.Concat(reads, l.assertion.Reads())
}

// uncertain lists the variables that CDF asks about.
func (l *aggregateLogic) uncertain(reads []expression.Read) []int {
	reads = l.withAssertion(reads)
	var indexes []int
	for i, v := range l.variables {
		if slices.Contains(reads, expression.Read{Name: v.name, Distribution: true}) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// arrayShapes returns the set of operands that derived events read as arrays, and what they read.
func (l *aggregateLogic) arrayShapes(reads []expression.Read) (arrays uint32, kept shapes) {
	kept = newShapes(l.operands)
	reads = slices.DeleteFunc(slices.Clone(reads), func(r expression.Read) bool { return r.Attribute == "" })
	for i, o := range l.operands {
		if kept[i].keep(o.Name, reads) {
			arrays |= 1 << i
		}
	}
	return arrays, kept
}
