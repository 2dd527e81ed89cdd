package explain

import (
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/trace"
)

// Needs is the part of a network, and of its input, that decides what some rules do for
// some keys. It is found by following each key upstream, for as long as rules plainly copy it.
type Needs struct {
	network *model.Network
	// shares lacks the rules that do not matter.
	shares map[*model.Rule]*trace.Share
	// An event matters if its type is among types, or it has one of values.
	types  map[*event.Type]bool
	values map[value]bool
	// unkeyed adds the events that have no value where one is looked for.
	unkeyed bool
}

type value struct {
	typ  *event.Type
	slot int
	text string
}

func newNeeds(network *model.Network) *Needs {
	return &Needs{network: network, shares: map[*model.Rule]*trace.Share{}, types: map[*event.Type]bool{}, values: map[value]bool{}}
}

func (n *Needs) share(r *model.Rule) trace.Share {
	if share := n.shares[r]; share != nil {
		return *share
	}
	return trace.Share{None: true}
}

// Stateless reports whether nothing that came before an event matters to it.
func (n *Needs) Stateless() bool {
	for r := range n.shares {
		if !keepsNothing(r) {
			return false
		}
	}
	return true
}

// Follows reports whether every state that is needed, and that a change of the rules hands on, was kept under earlier.
func (n *Needs) Follows(earlier *Needs) bool {
	for _, before := range earlier.network.Rules {
		for r, share := range n.shares {
			if r.Name != before.Name || r.Meaning != before.Meaning || keepsNothing(r) {
				continue
			}
			kept := earlier.share(before)
			missing := func(part trace.Part) bool { return !slices.Contains(kept.Only, part) }
			if kept.None || kept.Only != nil && (share.Only == nil || slices.ContainsFunc(share.Only, missing)) {
				return false
			}
		}
	}
	return true
}

func keepsNothing(r *model.Rule) bool {
	return r.Kind.Stateless && r.Suppress == 0 && r.Context.Endless() && len(r.Context.Segmentations) == 0
}

// key needs a rule for one key. One part of it is enough to follow, and the longest is likely the rarest.
func (n *Needs) key(r *model.Rule, key trace.Key) {
	var best *model.Segmentation
	var longest string
	for _, s := range splitters(r) {
		if text, has := key.Text(s.Name); has && (best == nil || len(text) > len(longest)) {
			best, longest = s, text
		}
	}
	n.part(r, best, longest)
}

// splitters lists the segmentations in which a rule's keys have nothing to do with each other.
func splitters(r *model.Rule) []*model.Segmentation {
	parts := r.Context.Segmentations
	if len(parts) == 0 && r.Context.Endless() {
		parts = r.Internal
	} else if slices.ContainsFunc(r.Context.Temporals, func(t *model.Temporal) bool {
		return t.AtStartup || len(t.AbsoluteInitiators)+len(t.AbsoluteTerminators) > 0
	}) {
		return nil
	}
	for _, t := range r.Inputs() {
		if r.Keyed != nil && r.Keyed.MaxKeys > 0 || slices.ContainsFunc(parts, func(s *model.Segmentation) bool { return s.Keys[t] == nil }) {
			return nil
		}
	}
	return parts
}

func (n *Needs) whole(r *model.Rule) {
	n.shares[r] = &trace.Share{}
	for _, t := range r.Inputs() {
		n.every(t)
	}
}

// part needs a rule for the keys that have a text in a segmentation, which may be nil.
func (n *Needs) part(r *model.Rule, s *model.Segmentation, text string) {
	if !slices.Contains(splitters(r), s) {
		n.whole(r)
		return
	}
	switch share, part := n.shares[r], (trace.Part{Name: s.Name, Text: text}); {
	case share == nil:
		n.shares[r] = &trace.Share{Only: trace.Key{part}}
	case share.Only != nil && !slices.Contains(share.Only, part):
		share.Only = append(share.Only, part)
	}
	for _, t := range r.Inputs() {
		if slot, plain := keySlot(s, t); plain {
			n.having(value{t, slot, text})
		} else {
			n.every(t)
		}
	}
}

// passing needs a rule that keeps nothing, for the events whose attribute has a text.
func (n *Needs) passing(r *model.Rule, attribute, text string) {
	n.shares[r] = &trace.Share{}
	for _, t := range r.Inputs() {
		if slot, known := t.Slot(attribute); known {
			n.having(value{t, slot, canonical(text, t.Attributes[slot].Kind)})
		} else {
			n.every(t)
		}
	}
}

func (n *Needs) every(t *event.Type) {
	if !n.types[t] {
		n.types[t] = true
		n.makers(t, func(r *model.Rule, _ *model.Derivation) { n.whole(r) })
	}
}

func (n *Needs) having(v value) {
	if n.values[v] {
		return
	}
	if a := &v.typ.Attributes[v.slot]; a.BuiltIn || a.Dimension > 0 || a.Kind == event.Object {
		n.every(v.typ) // The engine may set a built-in.
		return
	}
	n.values[v] = true
	n.makers(v.typ, func(r *model.Rule, d *model.Derivation) { n.copied(r, d, v) })
}

func (n *Needs) makers(t *event.Type, each func(*model.Rule, *model.Derivation)) {
	for _, r := range n.network.Rules {
		for i := range r.Derivations {
			if r.Derivations[i].Type == t {
				each(r, &r.Derivations[i])
			}
		}
	}
}

// copied needs what can give a derived event a value. A key is text, which survives a copy between attributes of one kind.
func (n *Needs) copied(r *model.Rule, d *model.Derivation, v value) {
	kind := d.Type.Attributes[v.slot].Kind
	var read expression.Read
	if i := slices.IndexFunc(d.Assignments, func(a model.Assignment) bool { return a.Slot == v.slot }); i >= 0 {
		read, _ = d.Assignments[i].Value.Plain()
	}
	// keyed reports whether each operand's entry in a segmentation is an attribute of that kind, and that name if one is read.
	keyed := func(s *model.Segmentation) bool {
		return !slices.ContainsFunc(r.Inputs(), func(t *event.Type) bool {
			slot, plain := keySlot(s, t)
			return !plain || !isA(t, slot, kind) || read.Attribute != "" && t.Attributes[slot].Name != read.Attribute
		})
	}
	names := r.Logic.Names()
	fromEvent := slices.ContainsFunc(names.Events, func(e expression.EventName) bool { return e.Name == read.Name })
	shadowed := slices.ContainsFunc(names.Variables, func(v expression.Variable) bool { return v.Name == read.Name })
	for _, s := range splitters(r) {
		fromContext := read == expression.Read{Name: "context." + s.Name} && !shadowed
		if fromContext && (kind == event.String || kind == event.Int && keyed(s)) || fromEvent && keyed(s) {
			n.part(r, s, v.text)
			return
		}
	}
	if fromEvent && keepsNothing(r) && !slices.ContainsFunc(r.Operands, func(o agent.Operand) bool {
		slot, known := o.Type.Slot(read.Attribute)
		return !known || !isA(o.Type, slot, kind)
	}) {
		n.passing(r, read.Attribute, v.text)
		return
	}
	n.whole(r)
}

func isA(t *event.Type, slot int, kind event.Kind) bool {
	return t.Attributes[slot].Kind == kind && t.Attributes[slot].Dimension == 0
}
