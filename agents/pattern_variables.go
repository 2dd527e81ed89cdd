package agents

import (
	"slices"
	"strings"

	"github.com/portent-cep/portent/agents/internal/summary"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/spelling"
)

const maxPatternVariables = 64

var patternVariablesField = document.Field{
	Name: "computedVariables", Form: document.List, Vital: true, Max: maxPatternVariables,
	Doc: "Aggregates over the events that a match has taken so far, for its conditions and derived events.",
	Fields: []document.Field{
		{Name: "name", Required: true, Doc: "The name by which expressions read it."},
		aggregationField,
	},
	Others: &document.Field{
		Name: "<step>", Form: document.Expression,
		Doc: "What each event of that step or alternative contributes. Other steps contribute nothing, but a Count that names none counts all events.",
	},
}

// patternVariable is an aggregate over some of a match's events.
type patternVariable struct {
	summary.Formula
	name  string
	index int
	// programs has, by probe, what the events that it takes contribute, or nil. Their steps are in steps.
	programs []*expression.Program
	steps    ways
	// countsAll is set for a Count without expressions.
	countsAll bool
}

func (r patternReader) readVariables() {
	for _, node := range r.rule.Node.Get("computedVariables").Items() {
		switch v := r.readVariable(node); {
		case v.name == "":
		case r.variable(v.name) != nil:
			node.Get("name").Errorf("there is already a variable %q", v.name)
		case r.label(v.name) != nil:
			node.Get("name").Errorf("a step is already named %q", v.name)
		default:
			r.variables = append(r.variables, v)
		}
	}
}

func (r patternReader) readVariable(node *document.Node) *patternVariable {
	v := &patternVariable{name: node.Get("name").Text(), index: len(r.variables), programs: make([]*expression.Program, len(r.probes))}
	how := node.Get("aggregationType")
	for _, term := range node.Others() {
		warnOfTerm(r.rule, node, term, r.readTerm(v, term))
	}
	switch v.Formula = readFormula(node, v.programs...); {
	case v.steps != 0:
	case v.How == summary.Count || node.Faulty() || len(r.labels) == 0:
		v.countsAll, v.steps = true, ^ways(0)
	default:
		b := r.labels[0]
		how.Errorf(`%s needs an expression under a step's name, as in %q: "%[2]s.%s"`, how.Text(), b.name, b.typ.Attributes[event.DetectionSlot+1].Name)
	}
	return v
}

func (r patternReader) readTerm(v *patternVariable, term *document.Node) *expression.Program {
	b := r.label(term.Key())
	if b == nil {
		r.refuseTerm(term)
		return nil
	}
	branches := r.steps[b.step].branches
	if b.branch != nil {
		branches = []*probe{b.branch}
	}
	names := expression.Names{Events: []expression.EventName{{Name: b.name, Type: b.typ, Mixed: len(b.types) != 1}}}
	if operand := soleOperand(branches); operand >= 0 && r.operands[operand].Name != b.name {
		names.Events = append(names.Events, r.operands[operand].Alone().Events...)
	}
	program := r.rule.Value(term, names)
	for _, p := range branches {
		// An alternative's own expression counts for more than its step's.
		if b.branch != nil || v.programs[p.id] == nil {
			v.programs[p.id] = program
		}
	}
	v.steps |= 1 << b.step
	return program
}

func (r patternReader) refuseTerm(term *document.Node) {
	var names []string
	for _, b := range r.labels {
		names = append(names, b.name)
	}
	key := term.Key()
	if term.IsNote() || r.rule.Node.Get("steps").Faulty() {
		return
	}
	hint := spelling.Hint(key, names)
	if hint == "" {
		hint = "; the steps are " + strings.Join(names, ", ")
	}
	term.KeyErrorf("no step that takes events is named %s%s", document.Quote(key), hint)
}

func (l *patternLogic) variable(name string) *patternVariable {
	if i := slices.IndexFunc(l.variables, func(v *patternVariable) bool { return v.name == name }); i >= 0 {
		return l.variables[i]
	}
	return nil
}

func (v *patternVariable) offer(names *expression.Names) {
	names.Variables = append(names.Variables, expression.Variable{Name: v.name, Kind: v.Kind, Index: v.index})
}

func (l *patternLogic) Sources(variable string) []*expression.Program {
	v := l.variable(variable)
	if v == nil || v.How == summary.DistinctCount {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(v.programs), func(p *expression.Program) bool { return p == nil || len(p.Reads()) == 0 })
}
