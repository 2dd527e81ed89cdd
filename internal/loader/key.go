package loader

import (
	"maps"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

var (
	keyField = document.Field{
		Name: "key", Many: true, Max: model.MaxSegmentations, Vital: true,
		Doc: "The attribute that splits the events, such as a card's number, or a list of them. A segmentation's name will do too.",
	}
	operandKeyField = document.Field{
		Name: "key", Many: true, Max: model.MaxSegmentations,
		Doc: "What this type calls the attributes of the rule's `key`, if it has other names for them.",
	}
)

// readKey gives a segmentation for each part of the rule's key.
func (r *ruleReader) readKey() (key []*model.Segmentation) {
	parts := r.node.Get("key").Each()
	for _, o := range r.Operands {
		if own := o.Node.Get("key"); own.Present() && len(own.Each()) != len(parts) {
			own.Errorf(`this gives other names to the parts of the rule's "key", so it needs as many: %d`, len(parts))
			return nil
		}
	}
	for position, part := range parts {
		s := r.keyPart(part, position)
		if slices.ContainsFunc(key, func(earlier *model.Segmentation) bool { return earlier.Name == s.Name }) {
			part.Errorf("the key has %s twice", document.Quote(s.Name))
		}
		key = append(key, s)
	}
	return key
}

func (r *ruleReader) keyPart(part *document.Node, position int) *model.Segmentation {
	if declared := r.segmentations.byName[strings.TrimSpace(part.Text())]; declared != nil {
		r.checkDeclaredKey(part, declared)
		return declared
	}
	s := &model.Segmentation{Name: r.attributeIn(part), Keys: map[*event.Type]*expression.Program{}}
	var numbers numberKeys
	renamed := false
	for _, o := range r.Operands {
		at := part
		if own := o.Node.Get("key").Each(); own != nil {
			at, renamed = own[position], true
		}
		key := r.attributeKey(at, o.Type, at != part)
		if key == nil {
			continue
		}
		if earlier := s.Keys[o.Type]; earlier != nil && earlier.Canonical() != key.Canonical() {
			o.Node.Get("key").Errorf("another operand of the type %s has another key; an event has one key in a rule", o.Type.Name)
		}
		s.Keys[o.Type] = key
		numbers.compare(o.Type, key, at)
	}
	if renamed {
		return s
	}
	return r.share(s)
}

func (r *ruleReader) checkDeclaredKey(part *document.Node, s *model.Segmentation) {
	for _, o := range r.Operands {
		if own := o.Node.Get("key"); own.Present() {
			own.Errorf("%s is a segmentation, which has its own expression for each type", document.Quote(s.Name))
		} else if s.Keys[o.Type] == nil && !r.partial[o.Type] && !r.faulty(s) {
			part.Errorf(`the segmentation %s does not list %s among its "participantEvents"`, document.Quote(s.Name), o.Type.Name)
		}
	}
}

// attributeIn also takes "Operand.attr", which is how expressions name an attribute.
func (r *ruleReader) attributeIn(at *document.Node) string {
	name := strings.TrimSpace(at.Text())
	for _, o := range r.Operands {
		for _, owner := range []string{o.Name, o.Type.Name} {
			if attribute, owned := strings.CutPrefix(name, owner+"."); owned {
				return attribute
			}
		}
	}
	return name
}

// attributeKey returns nil if the type has no such attribute.
func (r *ruleReader) attributeKey(at *document.Node, t *event.Type, own bool) *expression.Program {
	name := r.attributeIn(at)
	if _, has := t.Slot(name); !has {
		hint := r.doc.Hint(name, attributeNames(t))
		if hint == "" && !own && slices.ContainsFunc(r.Operands, hasAttribute(name)) {
			hint = `; if it has another name there, give that operand a "key" of its own`
		}
		if !r.partial[t] && !r.segmentations.partial && !at.Faulty() {
			at.Errorf("%s has no attribute %s%s", t.Name, document.Quote(name), hint)
		}
		return nil
	}
	r.network.ReadsEventID = r.network.ReadsEventID || name == "EventId"
	scope := &expression.Scope{Syntax: r.network.Syntax, Zone: r.network.Time.Zone, Names: only(t), Strict: true}
	key, _ := expression.Compile(t.Name+"."+name, scope)
	if key == nil || !slices.Equal(key.Reads(), []expression.Read{{Name: t.Name, Attribute: name}}) {
		at.Errorf("%s.%s cannot be a key, since no expression can name it", t.Name, name)
		return nil
	}
	return key
}

func hasAttribute(name string) func(agent.Operand) bool {
	return func(o agent.Operand) bool {
		_, has := o.Type.Slot(name)
		return has
	}
}

// share gives all rules that are keyed by an attribute one segmentation, and so one look-up.
func (l *loader) share(s *model.Segmentation) *model.Segmentation {
	if l.attributeKeys[s.Name] == nil {
		l.attributeKeys[s.Name] = s
	}
	maps.Copy(l.attributeKeys[s.Name].Keys, s.Keys)
	return l.attributeKeys[s.Name]
}
