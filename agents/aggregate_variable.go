package agents

import (
	"slices"

	"github.com/portent-cep/portent/agents/internal/summary"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/spelling"
)

// variable is one of computedVariables.
type variable struct {
	summary.Formula
	name  string
	index int
	// programs has each operand's expression, or nil, and terms the same as numbers.
	programs []*expression.Program
	terms    []measure
}

func hasSetting(aggregation, name string) bool {
	return slices.ContainsFunc(aggregationField.Cases[aggregation], func(f document.Field) bool { return f.Name == name })
}

func readVariable(rule *agent.Draft, node *document.Node) variable {
	v := variable{name: node.Get("name").Text(), programs: make([]*expression.Program, len(rule.Operands))}
	how, stated := node.Get("aggregationType"), false
	for _, term := range node.Others() {
		if operand := slices.IndexFunc(rule.Operands, func(o agent.Operand) bool { return o.Name == term.Key() }); operand >= 0 {
			v.programs[operand], stated = rule.Value(term, rule.Operands[operand].Alone()), true
			warnOfTerm(rule, node, term, v.programs[operand])
		} else {
			warnOfStray(rule, term, how.Text())
		}
	}
	if v.Formula = readFormula(node, v.programs...); !stated && v.How > summary.Average && !node.Faulty() {
		refuseWithoutTerms(rule.Operands[0], how)
	}
	var unstated tally
	if v.How == summary.Count {
		unstated = tally{1, 1}
	}
	for i, o := range rule.Operands {
		v.terms = append(v.terms, newMeasure(v.programs[i], o, unstated))
	}
	return v
}

func warnOfStray(rule *agent.Draft, term *document.Node, aggregation string) {
	switch key := term.Key(); {
	case term.IsNote() || aggregation == "":
	case slices.ContainsFunc(summary.Names, func(other string) bool { return hasSetting(other, key) }):
		term.KeyWarnf("%s has no %q, so this is ignored", aggregation, key)
	default:
		term.KeyWarnf("the rule has no operand %q, so this expression is ignored%s", key, operandHint(rule, key, aggregation))
	}
}

func operandHint(rule *agent.Draft, typed, aggregation string) string {
	var names []string
	for _, o := range rule.Operands {
		if names = append(names, o.Name); o.Type.Name == typed {
			return "; use its alias, " + o.Name
		}
	}
	for _, setting := range aggregationField.Cases[aggregation] {
		names = append(names, setting.Name)
	}
	return spelling.Hint(typed, names)
}

func refuseWithoutTerms(o agent.Operand, how *document.Node) {
	if hasSetting(how.Text(), o.Name) {
		how.Errorf(`%q is a setting of %s, so the operand of that name needs another "alias"`, o.Name, how.Text())
		return
	}
	how.Errorf(`%s needs an expression under an operand's name, as in %q: "%[2]s.%s"`,
		how.Text(), o.Name, o.Type.Attributes[event.DetectionSlot+1].Name)
}

// sample finds what an operand's event, which is also the Env's first, contributes.
func (v *variable) sample(s *summary.Sample, operand int, e *event.Event, host *agent.Host) {
	var err error
	switch term, program := &v.terms[operand], v.programs[operand]; {
	case v.Numeric():
		var number tally
		number, err = term.of(e, host.Env)
		s.Given, s.Number = number.n > 0, number.value
	case term.slot >= 0:
		v.Encode(s, e.Get(term.slot))
	case program == nil:
		s.Given = false
	default:
		var value event.Value
		if value, err = program.Eval(host.Env); err != nil {
			value = event.NullValue()
		}
		v.Encode(s, value)
	}
	if err != nil {
		host.Fail("variable "+v.name, err)
	}
}

// countsEvents reports whether the variable is a Count to which each event adds 1.
func (v *variable) countsEvents() bool {
	return v.How == summary.Count && !slices.ContainsFunc(v.terms, func(m measure) bool { return m.program != nil || m.constant != tally{1, 1} })
}

// samplesLike reports whether every event gives two variables the same sample.
func (v *variable) samplesLike(other *variable) bool {
	if v.Numeric() != other.Numeric() || v.Picks() != other.Picks() {
		return false
	}
	for i, program := range v.programs {
		switch theirs := other.programs[i]; {
		case program == nil && theirs == nil && v.terms[i].constant == other.terms[i].constant:
		case program == nil || theirs == nil || program.Canonical() != theirs.Canonical():
			return false
		}
	}
	return true
}
