package loader

import (
	"regexp"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

var typeFields = annotated(
	named("The type's name, which an event gives as its `Name`."),
	document.Field{Name: "attributes", Form: document.List, Vital: true, Max: maxAttributes, Doc: "The type's attributes.", Fields: attributeFields},
	document.Field{
		Name: "internal", Form: document.Boolean, Default: "false",
		Doc: "Keeps the events of this type that rules derive out of the output and the store. Other rules still see them.",
	},
)

var attributeFields = annotated(
	named("The attribute's name."),
	document.Field{
		Name: "type", Form: document.Choice, Required: true,
		Choices: []string{"Integer", "Long", "Float", "Double", "Boolean", "String", "Date", "Object"},
		Doc:     "Integer and Long are the same 64-bit integer, Float and Double the same 64-bit double. Object holds any value.",
	},
	document.Field{Name: "dimension", Form: document.Integer, Max: 2, Default: "0", Doc: "1 for an array, 2 for an array of arrays."},
	document.Field{Name: "defaultValue", Form: document.Expression, Doc: "A constant, such as `2.5` or `'none'`, for events that leave the attribute out."},
	document.Field{Name: "required", Form: document.Boolean, Default: "false", Doc: "Refuses an input event in which the attribute is missing or null."},
	document.Field{Name: "path", Doc: "A JSON Pointer, such as `/card/number`, to the value in nested input."},
	document.Field{Name: "sensitive", Form: document.Boolean, Default: "false", Doc: "Masks the attribute's values in the dashboard, exports, explanations and backtests, and keeps them out of messages about refused input."},
)

var attributeKinds = map[string]event.Kind{
	"Integer": event.Int, "Long": event.Int, "Float": event.Double, "Double": event.Double,
	"Boolean": event.Bool, "String": event.String, "Date": event.Date, "Object": event.Object,
}

func (l *loader) readTypes(list *document.Node) {
	for _, node := range l.types.declarations(list) {
		attributes := node.Get("attributes")
		t := event.NewType(node.Get("name").Text(), l.readAttributes(attributes))
		t.Internal = node.Get("internal").Bool()
		if !wellNamed(attributes) {
			l.partial[t] = true
		}
		if l.types.declare(node.Get("name"), t) {
			l.network.Types.Add(t)
		}
	}
}

// warnOfUnseen finds the internal types that nothing reads.
func (l *loader) warnOfUnseen(list *document.Node) {
	for _, node := range list.Items() {
		t := l.network.Types.Lookup(node.Get("name").Text())
		reads := func(r *model.Rule) bool { return slices.Contains(r.Inputs(), t) }
		if !l.doc.Failed() && t != nil && t.Internal && !slices.ContainsFunc(l.network.Rules, reads) {
			node.Get("internal").Warnf("no rule reads %s, so its events go unseen", document.Quote(t.Name))
		}
	}
}

func (l *loader) readAttributes(list *document.Node) []event.Attribute {
	var attributes []event.Attribute
	seen := map[string]*document.Node{}
	for _, node := range list.Items() {
		a, name := l.readAttribute(node), node.Get("name")
		switch first := seen[a.Name]; {
		case !name.Present():
		case first == nil:
			seen[a.Name], attributes = node, append(attributes, a)
		case first.Describe((*document.Node).Text) == node.Describe((*document.Node).Text):
			name.Warnf("the attribute %s is listed twice", document.Quote(a.Name))
		default:
			name.Errorf("another attribute of this type is already named %s", document.Quote(a.Name))
		}
	}
	return attributes
}

var builtIns = event.BuiltIns("")

func (l *loader) readAttribute(node *document.Node) event.Attribute {
	a := event.Attribute{
		Name:      node.Get("name").Text(),
		Kind:      attributeKinds[node.Get("type").Text()],
		Dimension: int(node.Get("dimension").Int()),
		Required:  node.Get("required").Bool(),
		Sensitive: node.Get("sensitive").Bool(),
		Path:      readPointer(node.Get("path")),
	}
	if node.Get("type").Rejected() || node.Get("dimension").Rejected() {
		a.Kind = event.Object
	}
	if i := slices.IndexFunc(builtIns, func(b event.Attribute) bool { return b.Name == a.Name }); i >= 0 {
		if own := builtIns[i].Kind; !node.Faulty() && (a.Kind != own || a.Dimension > 0) {
			node.Get("type").Warnf("every event has %s as %s, so this type is ignored", a.Name, aValue(own, 0))
		}
		a.Kind, a.Dimension = builtIns[i].Kind, 0
	}
	a.Default = l.readDefault(node.Get("defaultValue"), &a)
	return a
}

// readDefault returns Absent if there is no default.
func (l *loader) readDefault(node *document.Node, a *event.Attribute) event.Value {
	c := compiler{loader: l, noTables: "a default"}
	program, problems := c.compile(node, expression.Names{})
	if program == nil && len(problems) > 0 && a.Kind == event.String && !strings.ContainsAny(node.Text(), `'"(`) {
		node.Errorf("a default is an expression, so text needs quotes of its own: %s", document.Quote("'"+node.Text()+"'"))
		return event.Value{}
	}
	for _, p := range problems {
		node.ReportWithin(p.From, p.To, p.Warning, p.Message)
	}
	if program == nil {
		return event.Value{}
	}
	if program.ReadsClock() {
		node.Errorf("a default is a constant, and cannot read the clock")
		return event.Value{}
	}
	v, err := program.Eval(&expression.Env{})
	if err == nil {
		v, err = a.Convert(v, l.network.Time.Zone)
	}
	if err != nil {
		node.Errorf("this default fails: %v", err)
		return event.Value{}
	}
	return v.Clone()
}

var (
	strayTilde   = regexp.MustCompile(`~([^01]|$)`)
	pointerSteps = strings.NewReplacer("~1", "/", "~0", "~")
)

// readPointer splits a JSON Pointer, as RFC 6901 defines it, into its steps.
func readPointer(node *document.Node) []string {
	if !node.Present() {
		return nil
	}
	rest, rooted := strings.CutPrefix(node.Text(), "/")
	if !rooted {
		meant := "/" + strings.ReplaceAll(strings.TrimPrefix(rest, "$."), ".", "/")
		node.Errorf("a path is a JSON Pointer, with a slash before each step; did you mean %s?", document.Quote(meant))
		return nil
	}
	if at := strayTilde.FindStringIndex(node.Text()); at != nil {
		node.ReportWithin(at[0], at[0]+1, false, "in a path, write ~0 for a tilde and ~1 for a slash")
		return nil
	}
	steps := strings.Split(rest, "/")
	for i, step := range steps {
		steps[i] = pointerSteps.Replace(step)
	}
	return steps
}
