package loader

import (
	"slices"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

var segmentationFields = annotated(
	named("The context's name. Derived events read the key as `context.<name>`."),
	document.Field{
		Name: "participantEvents", Form: document.List, Vital: true, Max: maxDeclarations, Doc: "The event types that have this key.",
		Fields: []document.Field{
			named("The event type."),
			{Name: "expression", Form: document.Expression, Required: true, Doc: "The key of such an event. Keys are compared as text."},
		},
	},
)

var compositeFields = annotated(
	named("The context's name."),
	references("temporalContexts", model.MaxTemporals, "A window is open while an interval of each of these is. At most one of them slides."),
	references("segmentationContexts", model.MaxSegmentations, "Each interval takes its key in these from the event that opened it."),
)

// always is the built-in context. It hides any that a network declares by that name.
const always = "Always"

func (l *loader) readContexts(node *document.Node) {
	for _, declaration := range l.temporals.declarations(node.Get("temporal")) {
		t, name := l.readTemporal(declaration), declaration.Get("name")
		if l.declareContext(declaration, alone(t)) {
			l.temporals.byName[name.Text()], l.sources[t] = t, declaration
		}
	}
	l.temporals.byName[always] = &model.Temporal{Name: always, AtStartup: true}
	l.contexts.byName[always] = alone(l.temporals.byName[always])
	for _, declaration := range l.segmentations.declarations(node.Get("segmentation")) {
		s := l.readSegmentation(declaration)
		l.segmentations.declare(declaration.Get("name"), s)
		l.sources[s] = declaration
	}
	l.contexts.partial = l.temporals.partial
	for _, declaration := range l.contexts.declarations(node.Get("composite")) {
		l.declareContext(declaration, l.readComposite(declaration))
	}
}

func alone(t *model.Temporal) *model.Context {
	return &model.Context{Name: t.Name, Temporals: []*model.Temporal{t}}
}

func (l *loader) declareContext(node *document.Node, c *model.Context) bool {
	if c.Name != always {
		l.sources[c] = node
		return l.contexts.declare(node.Get("name"), c)
	}
	if !node.Faulty() && (!c.Endless() || len(c.Segmentations) > 0) {
		node.Get("name").Warnf(`the built-in "Always", which never closes, hides this context; give it another name`)
	}
	return false
}

func (l *loader) readSegmentation(node *document.Node) *model.Segmentation {
	s := &model.Segmentation{Name: node.Get("name").Text(), Keys: map[*event.Type]*expression.Program{}}
	var numbers numberKeys
	for _, participant := range node.Get("participantEvents").Items() {
		c := compiler{loader: l, strict: true}
		t := c.eventType(participant.Get("name"), "")
		key := c.Value(participant.Get("expression"), only(t))
		if key == nil || participant.Faulty() {
			continue
		}
		if earlier := s.Keys[t]; earlier != nil && earlier.Canonical() != key.Canonical() {
			participant.Get("name").Errorf("this segmentation already has another key for %s; for a key of two parts, use two segmentations", t.Name)
		}
		s.Keys[t] = key
		numbers.compare(t, key, participant.Get("expression"))
	}
	return s
}

// numberKeys remembers the first numeric key of a segmentation.
type numberKeys struct {
	of   *event.Type
	kind event.Kind
}

// compare warns of an integer key beside a double one, since their texts never agree.
func (first *numberKeys) compare(t *event.Type, key *expression.Program, at *document.Node) {
	switch kind, dimension := key.Type(); {
	case dimension > 0 || kind != event.Int && kind != event.Double:
	case first.of == nil:
		*first = numberKeys{t, kind}
	case kind != first.kind:
		at.Warnf("this key is %s and that of %s is %s, so they never agree: keys are compared as text, and 7 is not 7.0",
			aValue(kind, 0), first.of.Name, aValue(first.kind, 0))
	}
}

func (l *loader) readComposite(node *document.Node) *model.Context {
	c := &model.Context{Name: node.Get("name").Text(), Segmentations: l.readSegmentationNames(node.Get("segmentationContexts"))}
	var sliding *model.Temporal
	for _, item := range node.Get("temporalContexts").Items() {
		t := resolveContext(l, &l.temporals, item.Get("name"))
		if t == nil || slices.Contains(c.Temporals, t) {
			continue
		}
		if t.Sliding != nil && sliding != nil {
			item.Get("name").Errorf("a composite may have one sliding context, and already has %s", document.Quote(sliding.Name))
		} else if t.Sliding != nil {
			sliding = t
		}
		c.Temporals = append(c.Temporals, t)
	}
	return c
}

func (l *loader) readSegmentationNames(list *document.Node) []*model.Segmentation {
	var segmentations []*model.Segmentation
	for _, item := range list.Items() {
		if s := resolveContext(l, &l.segmentations, item.Get("name")); s != nil && !slices.Contains(segmentations, s) {
			segmentations = append(segmentations, s)
		}
	}
	return segmentations
}

// resolveContext is resolve, but recognises a context of the wrong sort.
func resolveContext[T any](l *loader, wanted *namespace[T], name *document.Node) (found T) {
	var sort string
	switch typed := name.Text(); {
	case wanted.has(typed):
	case l.temporals.has(typed):
		sort = "temporal"
	case l.segmentations.has(typed):
		sort = "segmentation"
	case l.contexts.has(typed):
		sort = "composite"
	}
	if sort == "" {
		return wanted.resolve(l.doc, name)
	}
	name.Errorf("%s is a %s context, and this list takes %ss", document.Quote(name.Text()), sort, wanted.noun)
	return found
}

// ruleContext returns nil for a context that is unknown.
func (l *loader) ruleContext(name *document.Node) *model.Context {
	if s := l.segmentations.byName[name.Text()]; s != nil && !l.contexts.has(s.Name) {
		return &model.Context{Name: s.Name, Segmentations: []*model.Segmentation{s}}
	}
	return l.contexts.resolve(l.doc, name)
}
