package loader

import (
	"iter"
	"maps"
	"regexp"
	"slices"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

var derivationFields = []document.Field{
	named("The event type."),
	{Name: "condition", Form: document.Expression, Doc: "Derives the event only from matches that meet this."},
	{
		Name: "expressions", Form: document.Object, Doc: "An expression for each attribute, by name. The rest take their defaults.",
		Others: &document.Field{Name: "<attribute>", Form: document.Expression, Doc: "The attribute's value."},
	},
	unused("reportParticipants"),
}

// stamped lists the attributes that only the engine sets.
var stamped = []string{"Name", "EventId", "DetectionTime"}

const (
	windowSize  = "context.windowSize"
	windowStart = "context.windowStart"
)

var contextName = regexp.MustCompile(`context\.([\pL\pN_]+)`)

func (r *ruleReader) readDerivations(list *document.Node) {
	var names expression.Names
	if r.Logic != nil {
		names = r.Logic.Names()
		r.offerContext(&names)
	} else {
		r.anyName = true // without the kind or the operands there is no telling what is in scope
	}
	for _, node := range list.Items() {
		d := model.Derivation{Type: r.types.resolve(r.doc, node.Get("name")), Condition: r.Condition(node.Get("condition"), names)}
		if r.Kind != nil {
			d.Outcome = max(0, slices.Index(r.Kind.Outcomes, node.Get("on").Text()))
		}
		r.review(node.Get("condition"), &d, d.Condition)
		for _, member := range node.Get("expressions").Others() {
			r.assign(&d, member, names)
		}
		r.date(&d, names)
		slices.SortFunc(d.Assignments, func(a, b model.Assignment) int { return a.Slot - b.Slot })
		if d.Type != nil {
			r.Derivations = append(r.Derivations, d)
		}
	}
}

// offerContext adds context.* to the names.
func (r *ruleReader) offerContext(names *expression.Names) {
	if r.Kind.Stateless {
		return
	}
	names.Variables = slices.Clip(names.Variables)
	offer := func(name string, kind event.Kind, s *model.Segmentation) {
		if !slices.ContainsFunc(names.Variables, func(v expression.Variable) bool { return v.Name == name }) {
			index := len(names.Variables)
			r.ContextVariables = append(r.ContextVariables, model.ContextVariable{Segmentation: s, Start: kind == event.Date, Index: index})
			names.Variables = append(names.Variables, expression.Variable{Name: name, Kind: kind, Index: index})
		}
	}
	if !r.Kind.SelfTimed {
		offer(windowSize, event.Int, nil)
	}
	for _, s := range r.readableSegmentations() {
		offer("context."+s.Name, event.String, s)
	}
	if !r.Kind.SelfTimed {
		offer(windowStart, event.Date, nil)
	}
	if !r.contextsSound() {
		r.excused = append(r.excused, "context")
	}
}

// readableSegmentations lists those of the rule's own keys, and then any other that
// its derived events mention, which reads as the empty string.
func (r *ruleReader) readableSegmentations() []*model.Segmentation {
	var own []*model.Segmentation
	if r.Context != nil {
		own = slices.Clone(r.Context.Segmentations)
	}
	for _, s := range r.Internal {
		if !slices.Contains(own, s) {
			own = append(own, s)
		}
	}
	foreign := map[string]*model.Segmentation{}
	for _, d := range r.node.Get("derivedEvents").Items() {
		for _, node := range append(d.Get("expressions").Others(), d.Get("condition")) {
			for _, mention := range contextName.FindAllStringSubmatch(node.Text(), -1) {
				if s := r.segmentations.byName[mention[1]]; s != nil && !slices.Contains(own, s) {
					foreign[s.Name] = s
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(foreign)) {
		own = append(own, foreign[name])
	}
	return own
}

func (r *ruleReader) assign(d *model.Derivation, member *document.Node, names expression.Names) {
	if d.Type == nil || r.partial[d.Type] {
		r.Value(member, names)
		return
	}
	slot, declared := d.Type.Slot(member.Key())
	switch {
	case !declared:
		member.KeyWarnf("%s has no attribute %s, so this expression is ignored%s",
			d.Type.Name, document.Quote(member.Key()), r.doc.Hint(member.Key(), attributeNames(d.Type)))
	case slices.Contains(stamped, member.Key()):
		member.KeyWarnf("the engine sets %s, so this expression is ignored", member.Key())
	default:
		if value := r.Value(member, names); value != nil {
			r.review(member, d, value)
			r.warnOfArray(member, &d.Type.Attributes[slot], value)
			d.Assignments = append(d.Assignments, model.Assignment{Slot: slot, Value: value})
		}
	}
}

func attributeNames(t *event.Type) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range t.Attributes {
			if !yield(t.Attributes[i].Name) {
				return
			}
		}
	}
}

// warnOfArray catches Operand.attr taken for one value where it is an array.
func (r *ruleReader) warnOfArray(at *document.Node, a *event.Attribute, value *expression.Program) {
	switch _, dimension := value.Type(); {
	case dimension == 0 || a.Dimension > 0 || a.Kind == event.Object:
	case a.Kind != event.String:
		at.Warnf("this always fails: it gives an array, and %s is %s; ArrayGet picks one element", a.Name, aValue(a.Kind, 0))
	case !r.protonStyle():
		at.Warnf(`this gives an array, so %s will be text such as "[a, a]"; read the key from context, pick an element with ArrayGet, or ask for the text with String`, a.Name)
	}
}
