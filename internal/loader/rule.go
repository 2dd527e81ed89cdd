package loader

import (
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/model"
)

func ruleFields(kinds []*agent.Kind) []document.Field {
	epaType := document.Field{Name: "epaType", Form: document.Choice, Required: true, Doc: "The operator.", Cases: map[string][]document.Field{}}
	for _, kind := range kinds {
		epaType.Choices = append(epaType.Choices, kind.Name)
		epaType.Cases[kind.Name] = kindFields(kind)
	}
	return annotated(
		named("The rule's name, which no other rule has."),
		epaType,
		keyField,
		document.Field{
			Name: "inputEvents", Form: document.List, Required: true, Min: 1, Max: agent.MaxOperands,
			Doc: "The operands, in order.", Fields: operandFields, Misplaced: misplacedInOperand,
		},
		document.Field{
			Name: "derivedEvents", Form: document.List, Vital: true, Max: maxEntries,
			Doc: "What each match derives, in order.", Fields: derivationFields, Misplaced: misplacedInDerivation,
		},
		suppressField,
		unused("derivedActions"), unused("rankingRelation"), unused("isFair"),
	)
}

var (
	contextField = document.Field{
		Name: "context", Vital: true,
		Doc: "The temporal or composite context whose windows the rule works in, or `Always`, in place of a `key` and a `window`.",
	}
	policyFields = []document.Field{
		{
			Name: "evaluationPolicy", Form: document.Choice, Choices: []string{"Immediate", "Deferred"}, Default: "Immediate",
			Doc: "When to look for matches: after each event that enters, or once as the window ends.",
		},
		{
			Name: "cardinalityPolicy", Form: document.Choice, Choices: []string{"Unrestricted", "Single"}, Default: "Unrestricted",
			Doc: "Whether a partition may match again and again, or ignores all events after its first match.",
		},
	}
	consumptionField = document.Field{
		Name: "consumptionPolicy", Form: document.Choice, Choices: []string{"Consume", "Reuse"}, Default: "Consume",
		Doc: "Whether a match uses up the operand's events. In an Aggregate rule with a `window` the default is `Reuse`.",
	}
	internalField = references("internalSegmentation", model.MaxSegmentations, "Segmentations that split each window into partitions with separate state.")
)

// kindFields returns what a rule of one kind has beyond the fields of all rules.
func kindFields(kind *agent.Kind) []document.Field {
	var fields, operand []document.Field
	switch {
	case kind.Stateless:
		fields = append(fields, contextField)
	case kind.SelfTimed:
		fields = append(fields, boundFields...)
	default:
		fields = slices.Concat([]document.Field{windowField, contextField}, boundFields, policyFields)
		operand = append(operand, consumptionField)
	}
	if len(kind.Outcomes) > 0 {
		on := document.Field{Name: "on", Form: document.Choice, Choices: kind.Outcomes, Default: kind.Outcomes[0], Doc: "What the event is derived from."}
		fields = append(fields, document.Field{Name: "derivedEvents", Form: document.List, Fields: []document.Field{on}})
	}
	if kind.Partitioned {
		fields = append(fields, internalField)
	}
	if operand = append(operand, kind.OperandFields...); len(operand) > 0 {
		fields = append(fields, document.Field{Name: "inputEvents", Form: document.List, Fields: operand})
	}
	return append(fields, kind.Fields...)
}

// ruleReader reads one rule. Its Kind and Context are nil while they are unknown.
type ruleReader struct {
	compiler
	*model.Rule
	node *document.Node
}

func (l *loader) readRules(list *document.Node) {
	for index, node := range l.rules.declarations(list) {
		r := ruleReader{compiler{loader: l}, &model.Rule{Name: node.Get("name").Text(), Index: index}, node}
		l.rules.declare(node.Get("name"), r.Rule)
		if r.read(); r.Logic != nil && !node.Faulty() && !r.anyType && r.contextsSound() {
			r.advise()
			l.network.Rules, l.sources[r.Rule] = append(l.network.Rules, r.Rule), node
		}
	}
}

func (r *ruleReader) read() {
	if i := slices.IndexFunc(r.kinds, func(k *agent.Kind) bool { return k.Name == r.node.Get("epaType").Text() }); i >= 0 {
		r.Kind = r.kinds[i]
	}
	r.Internal = r.readSegmentationNames(r.node.Get("internalSegmentation"))
	r.Deferred = r.node.Get("evaluationPolicy").Text() == "Deferred"
	r.Single = r.node.Get("cardinalityPolicy").Text() == "Single"
	r.Suppress = r.node.Get("suppress").Int()
	r.readOperands(r.node.Get("inputEvents"))
	r.readPlace()
	if r.Kind != nil && len(r.Operands) > 0 {
		r.anyName = r.anyName || slices.ContainsFunc(r.Kind.Fields, r.hidesNames)
		r.Logic = r.Kind.Build(&agent.Draft{
			Node: r.node, Operands: r.Operands, Deferred: r.Deferred, Single: r.Single,
			Rolling: r.rolling(), OpensByEvent: r.Keyed != nil && !r.Keyed.Continual, Compiler: &r.compiler,
		})
	}
	r.readDerivations(r.node.Get("derivedEvents"))
}

// hidesNames reports whether a field of the kind declares names, some of them unreadable.
func (r *ruleReader) hidesNames(f document.Field) bool {
	return f.Form == document.List && f.Vital && !wellNamed(r.node.Get(f.Name))
}

// contextsSound reports whether all the contexts that the rule uses were read without an error.
func (r *ruleReader) contextsSound() bool {
	c := r.Context
	return c != nil && !r.temporals.partial && !r.segmentations.partial && !r.node.Get("internalSegmentation").Faulty() && !r.faulty(c) &&
		!slices.ContainsFunc(c.Temporals, func(t *model.Temporal) bool { return r.faulty(t) }) &&
		!slices.ContainsFunc(slices.Concat(c.Segmentations, r.Internal), func(s *model.Segmentation) bool { return r.faulty(s) })
}

func (l *loader) faulty(declared any) bool {
	node := l.sources[declared]
	return node != nil && node.Faulty()
}
