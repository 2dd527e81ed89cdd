package loader

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/spelling"
)

// part is what an attribute must be to play a part in cases.
type part struct {
	words      string
	kinds      []event.Kind
	dimensions []int
}

var (
	codes   = []event.Kind{event.String, event.Int}
	single  = []int{0}
	aCode   = part{"a String or an Integer", codes, single}
	aText   = part{"a String", codes[:1], single}
	aNumber = part{"a number", []event.Kind{event.Double, event.Int}, single}
	aDouble = part{"a Double", []event.Kind{event.Double}, single}
	aDate   = part{"a Date", []event.Kind{event.Date}, single}
	aScalar = part{"a single value of a plain type", []event.Kind{event.String, event.Int, event.Double, event.Bool, event.Date}, single}
	someIDs = part{"a String, an Integer or an array of them", codes, []int{0, 1}}
	idList  = part{"an array of String or Integer", codes, []int{1}}
	texts   = part{"an array of String", codes[:1], []int{1}}
)

type casesReader struct {
	*loader
	model.Cases
	key, evidence *document.Node
}

// readCases comes after the rules. It returns nil for a network without cases.
func (l *loader) readCases(node *document.Node) *model.Cases {
	if !node.Present() {
		return nil
	}
	r := &casesReader{loader: l, key: node.Get("key"), evidence: node.Get("evidence")}
	r.Key, r.Noun, r.Keep = r.key.Text(), node.Get("noun").Text(), node.Get("keep").Int()
	r.readEvidence(r.evidence)
	for _, item := range node.Get("detections").Items() {
		r.readDetection(item)
	}
	if totals := node.Get("totals"); totals.Present() {
		t := r.types.resolve(r.doc, totals.Get("event"))
		r.Totals = model.Totals{
			Event: totals.Get("event").Text(), Country: r.shown(t, totals.Get("country"), aCode),
			Count: r.shown(t, totals.Get("count"), aNumber), Amount: r.shown(t, totals.Get("amount"), aNumber),
		}
	}
	if verdict := node.Get("verdict"); verdict.Present() {
		r.readVerdict(verdict)
	}
	return &r.Cases
}

// keyed resolves a type that must have the key.
func (r *casesReader) keyed(name *document.Node) *event.Type {
	t := r.types.resolve(r.doc, name)
	if !r.key.Faulty() {
		a := r.attribute(t, r.key, aCode)
		r.Masked = r.Masked || a != nil && a.Sensitive
	}
	return t
}

// attribute returns nil if the node names none, or after an error.
func (r *casesReader) attribute(t *event.Type, name *document.Node, p part) *event.Attribute {
	if t == nil || !name.Present() || r.partial[t] {
		return nil
	}
	slot, ok := t.Slot(name.Text())
	if !ok {
		name.Errorf("%s has no attribute %s%s", document.Quote(t.Name), document.Quote(name.Text()), spelling.Hint(name.Text(), t.Names()))
		return nil
	}
	a := &t.Attributes[slot]
	if !slices.Contains(p.kinds, a.Kind) || !slices.Contains(p.dimensions, a.Dimension) {
		name.Errorf("this needs %s, but %s of %s is %s", p.words, document.Quote(a.Name), document.Quote(t.Name), aValue(a.Kind, a.Dimension))
		return nil
	}
	return a
}

// shown checks an attribute whose values a case keeps and shows as they are.
func (r *casesReader) shown(t *event.Type, name *document.Node, p part) string {
	if a := r.attribute(t, name, p); a != nil && (a.Sensitive || a.Name == r.Key) {
		name.Errorf("%s is sensitive or the key, and a case would show it whole; name another attribute", document.Quote(a.Name))
	}
	return name.Text()
}

var currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)

func (r *casesReader) readEvidence(node *document.Node) {
	t := r.keyed(node.Get("event"))
	if r.isDerived(t) {
		node.Get("event").Warnf("rules derive %s, but only input events become evidence", document.Quote(t.Name))
	}
	r.Evidence = model.Evidence{
		Event: node.Get("event").Text(), ID: r.shown(t, node.Get("id"), aCode), Amount: r.shown(t, node.Get("amount"), aNumber),
		Currency: node.Get("currency").Text(), Country: r.shown(t, node.Get("country"), aCode), CountryCodes: node.Get("countryCodes").Text(),
		Terminal: r.shown(t, node.Get("terminal"), aCode), Expiry: r.shown(t, node.Get("expiry"), aDate), Held: int(node.Get("held").Int()),
	}
	if currency := node.Get("currency"); currency.Present() && !currencyCode.MatchString(currency.Text()) {
		currency.Errorf(`a currency is three capital letters, such as "EUR"`)
	}
	for _, item := range node.Get("columns").Items() {
		name := r.shown(t, item.Get("name"), aScalar)
		column := model.Column{Name: name, Title: cmp.Or(item.Get("title").Text(), name), Otherwise: item.Get("otherwise").Text(), Labels: map[string]string{}}
		for _, label := range item.Get("labels").Others() {
			column.Labels[label.Key()] = label.Text()
		}
		r.Evidence.Columns = append(r.Evidence.Columns, column)
	}
}

func (r *casesReader) isDerived(t *event.Type) bool {
	return t != nil && slices.ContainsFunc(r.network.Rules, func(rule *model.Rule) bool {
		for _, d := range rule.Derivations {
			if d.Type == t {
				return true
			}
		}
		return false
	})
}

func (r *casesReader) readDetection(node *document.Node) {
	name := node.Get("name")
	t := r.keyed(name)
	switch {
	case name.Present() && r.Detection(name.Text()) != nil:
		name.Errorf("%s is already among the detections", document.Quote(name.Text()))
	case t != nil && !r.doc.Failed() && !r.isDerived(t):
		name.Warnf("no rule derives %s, so it opens no case", document.Quote(t.Name))
	case t != nil && t.Internal:
		name.Warnf("%s is internal, so it opens no case", document.Quote(t.Name))
	}
	d := model.Detection{
		Name: name.Text(), Title: cmp.Or(node.Get("title").Text(), name.Text()), IDs: r.shown(t, node.Get("ids"), someIDs),
		View: node.Get("view").Text(), Sentence: node.Get("sentence").Text(), Quoted: r.readSentence(t, node.Get("sentence")),
	}
	if needed := map[string]string{"Places": "country", "Expiry": "expiry"}[d.View]; r.lacks(needed) {
		node.Get("view").Errorf("this view needs %q in the evidence", needed)
	}
	r.Detections = append(r.Detections, d)
}

// lacks reports whether the evidence leaves out a field.
func (r *casesReader) lacks(field string) bool {
	return field != "" && r.evidence.Present() && !r.evidence.Get(field).Present() && !r.evidence.Get(field).Rejected()
}

func (r *casesReader) readVerdict(node *document.Node) {
	t := r.keyed(node.Get("event"))
	var filled []string
	fill := func(field string, p part) string {
		name := node.Get(field)
		if r.attribute(t, name, p) != nil && (name.Text() == r.Key || slices.Contains(filled, name.Text())) {
			name.Errorf("%s already has another part in the verdict", document.Quote(name.Text()))
		}
		filled = append(filled, name.Text())
		return name.Text()
	}
	r.Verdict = model.Verdict{
		Event: node.Get("event").Text(), Outcome: fill("outcome", aText), Case: fill("case", aCode), Analyst: fill("analyst", aText),
		Amount: fill("amount", aDouble), Patterns: fill("patterns", texts), IDs: fill("ids", idList),
	}
	if t == nil || node.Faulty() {
		return
	}
	for _, a := range t.Attributes {
		if a.Required && !slices.Contains(filled, a.Name) || a.Path != nil {
			node.Get("event").Errorf(`a verdict is flat and may lack %s, so that must have neither "required" nor a "path"`, document.Quote(a.Name))
			return
		}
	}
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// placeholders are what a sentence can say of the contributing evidence, each with the field of the evidence that it needs.
var placeholders = [][2]string{
	{"count"}, {"total"}, {"span"}, {"first.amount"}, {"last.amount"}, {"first.country", "country"}, {"last.country", "country"},
	{"first.terminal", "terminal"}, {"last.terminal", "terminal"}, {"toExpiry", "expiry"},
}

// readSentence returns the attributes of the detection that a sentence quotes.
func (r *casesReader) readSentence(t *event.Type, node *document.Node) (quoted []string) {
	if t == nil || r.partial[t] {
		return nil
	}
	var known []string
	for _, p := range placeholders {
		known = append(known, p[0])
	}
	for _, at := range placeholder.FindAllStringIndex(node.Text(), -1) {
		name, fault := node.Text()[at[0]+1:at[1]-1], ""
		slot, isAttribute := t.Slot(name)
		switch i := slices.Index(known, name); {
		case i >= 0 && r.lacks(placeholders[i][1]):
			fault = "this needs " + document.Quote(placeholders[i][1]) + " in the evidence"
		case i >= 0:
		case !isAttribute:
			fault = "there is no placeholder " + document.Quote(name) +
				cmp.Or(spelling.Hint(name, slices.Concat(known, t.Names())), "; use an attribute of the detection, or "+strings.Join(known, ", "))
		case t.Attributes[slot].Sensitive || name == r.Key || t.Attributes[slot].Dimension > 0:
			fault = "a sentence cannot quote the key, an array or a sensitive attribute"
		default:
			quoted = append(quoted, name)
		}
		if fault != "" {
			node.ReportWithin(at[0], at[1], false, fault)
		}
	}
	return quoted
}
