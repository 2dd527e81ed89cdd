package loader

import (
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/model"
)

const maxKeys = 1_000_000_000

var (
	suppressField = duration("suppress", 1, "Once an entry of `derivedEvents` has derived an event for a key, it derives no other for that key for this long.")
	boundFields   = []document.Field{
		duration("expireAfter", 1, "Forgets a key that has had no event for this long."),
		count("maxKeys", maxKeys, "Forgets the key that has gone longest without an event when there are more than this many."),
	}
)

// readPlace finds where the rule works: in a context that it names, or in a window for each key.
// It leaves the Context nil if that is unknown.
func (r *ruleReader) readPlace() {
	context, key, window := r.node.Get("context"), r.node.Get("key"), r.node.Get("window")
	keyed := written(key) || written(window)
	if r.Kind == nil {
		r.Context = r.ruleContext(context)
		return
	}
	r.refuseStrays()
	switch {
	case keyed && written(context):
		context.KeyErrorf(`a rule has a "context", or else a "key" and a "window"`)
	case keyed || r.Kind.SelfTimed:
		r.readKeyed()
	case written(context):
		r.Context = r.ruleContext(context)
	case r.Kind.Stateless:
		r.Context = r.contexts.byName[always]
	default:
		r.node.Errorf(`this rule needs a "key" and a "window", or a "context"; "Always" is one window that never closes`)
	}
	if !written(key) && !r.node.Faulty() {
		r.refuseWithoutKey()
	}
}

func written(node *document.Node) bool { return node.Present() || node.Rejected() }

// refuseStrays finds the fields that other kinds have, and that would change much if they were heeded.
func (r *ruleReader) refuseStrays() {
	for _, name := range []string{"context", "window", "expireAfter", "maxKeys"} {
		switch stray := r.node.Unread(name); {
		case stray == nil:
		case r.Kind.SelfTimed && r.Kind.Has("parameters"):
			stray.KeyErrorf(`%s rules have no %q; they keep time by their "parameters"`, r.Kind.Name, name)
		case r.Kind.SelfTimed && !r.Kind.Has("within"):
			stray.KeyErrorf(`%s rules have no %q; split the events by a "key"`, r.Kind.Name, name)
		case r.Kind.SelfTimed:
			stray.KeyErrorf(`%s rules have no %q; split the events by a "key", and bound a match by "within"`, r.Kind.Name, name)
		default:
			stray.KeyErrorf("%s rules keep nothing, so they have no %q", r.Kind.Name, name)
		}
	}
}

func (r *ruleReader) refuseWithoutKey() {
	needy := []*document.Node{r.node.Get("expireAfter"), r.node.Get("maxKeys")}
	for _, o := range r.Operands {
		needy = append(needy, o.Node.Get("key"))
	}
	for _, node := range needy {
		if node.Present() {
			node.KeyErrorf(`%q needs a "key" on the rule`, node.Key())
		}
	}
}

func (r *ruleReader) readKeyed() {
	k := r.readWindow(r.node.Get("window"))
	k.Idle, k.MaxKeys = r.node.Get("expireAfter").Int(), int(r.node.Get("maxKeys").Int())
	r.Keyed, r.Context = k, &model.Context{Segmentations: r.readKey()}
	k.Continual = k.Fixed() && r.Deferred && len(r.Context.Segmentations) == 0
	if r.node.Get("key").Faulty() || r.node.Get("window").Faulty() {
		r.excused = append(r.excused, "context")
	}
	if len(r.Internal) > 0 {
		r.node.Get("internalSegmentation").KeyErrorf(`"internalSegmentation" goes with a "context"; list the segmentation in "key"`)
	}
	for i := range r.Operands {
		if o := &r.Operands[i]; r.Kind.Summarises && k.Shape != model.Shapeless && !o.Node.Get("consumptionPolicy").Present() {
			o.Reuse = true
		}
	}
}

// adviseKeyed is the part of advise for a rule without a context.
func (r *ruleReader) adviseKeyed() {
	k, at := r.Keyed, r.node.Get("name")
	bounded := k.Shortest() != model.OrNever(0) || r.Horizon() > 0
	r.warnOfEarlyExpiry()
	switch {
	case r.Kind.Stateless || steers(r.Rule):
	case r.Deferred && k.Shape == model.Shapeless:
		r.node.Get("evaluationPolicy").Warnf(`this rule never fires: it is Deferred, and has no "window" that could end`)
	case bounded:
	case k.Count == 0 && k.Idle == 0 && r.Logic.Grows(r.Reads()):
		at.Warnf(`this rule's state has no time bound, and it keeps more and more events; give it %s`, r.bound())
	case len(r.Context.Segmentations) > 0 && k.Idle == 0 && k.MaxKeys == 0:
		at.Warnf(`this rule's state has no time bound, and it keeps every key that it sees; give it "expireAfter" or "maxKeys"`)
	}
}

// warnOfEarlyExpiry finds an expireAfter that can take a key away before its time is up.
func (r *ruleReader) warnOfEarlyExpiry() {
	k, at := r.Keyed, r.node.Get("expireAfter")
	switch length := k.Shortest(); {
	case k.Idle == 0:
	case k.Idle < r.Horizon() && !r.Kind.Has("within"):
		at.Warnf("this is shorter than the window, so a quiet key is forgotten before its last windows are reported")
	case k.Idle < r.Horizon():
		at.Warnf(`this is shorter than "within", so a quiet key loses its partial matches, with neither a match nor a timeout`)
	case k.Idle < length && length != model.OrNever(0) && r.Deferred:
		at.Warnf("this is shorter than the window, so a quiet key is forgotten before the rule is evaluated for it")
	}
}

func (r *ruleReader) bound() string {
	if r.Kind.SelfTimed {
		return `"within"`
	}
	return `a "window"`
}
