package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/trace"
)

const (
	// maxDepth bounds a tree's levels, each of which takes a replay, and maxEvidence its events.
	maxDepth    = 32
	maxEvidence = 5000
	// maxTries covers a window that opened earlier than was thought, and one with more events than are kept.
	maxTries = 3
)

// Lead is what is known of an alert beforehand. Only the ID is needed; the rest saves time.
type Lead struct {
	ID string
	// Type, Time and Attributes come together. The Time is the DetectionTime, and the Attributes are single values as text.
	Type       string
	Time       int64
	Attributes map[string]string
}

// target is a derived event whose derivation is wanted.
type target struct {
	id   string
	rule *model.Rule
	key  trace.Key
	time int64
}

// Alert lists the events behind a derived event. It goes up the chain of rules a level at a time,
// and so traces only the keys that matter, however many there are.
func Alert(past Past, lead Lead, options Options) (*Tree, error) {
	g := &grower{past: past, options: &options, limit: cmp.Or(options.Limit, DefaultBehind), tree: &Tree{Caveats: options.caveats()}}
	found, err := g.gather(lead.guesses(options.Network))
	if err == nil && found[lead.ID] == nil {
		var located []target
		if located, err = g.locate(lead); err == nil {
			found, err = g.gather(located)
		}
	}
	if err != nil {
		return nil, err
	}
	root := found[lead.ID]
	if root == nil {
		return nil, NotFoundError(fmt.Sprintf("no rule derives an event with the id %q from these events", clip(lead.ID)))
	}
	g.tree.Alert = &Evidence{Time: Time(root.time), Event: root.event}
	g.print(root.event, root.pass)
	for _, part := range root.key {
		g.tree.key = append(g.tree.key, Term{part.Name, part.Text})
	}
	level := g.attach(g.tree.Alert, root, nil)
	for depth := 1; len(level) > 0 && err == nil && !options.Shallow; depth++ {
		if depth == maxDepth || g.size >= maxEvidence {
			g.tree.gap("The tree is cut short at %d levels and %d events. To go on, explain a derived event at its edge by its id.", depth, g.size)
			break
		}
		level, err = g.grow(level)
	}
	g.finish(&g.tree.Caveats)
	return g.tree, err
}

// Key returns the alert's own, unmasked, for another question.
func (t *Tree) Key() Selector { return t.key }

// guesses takes an alert's key from the attributes that are read from it. A wrong guess finds nothing, since an id hashes the key.
func (l *Lead) guesses(network *model.Network) (targets []target) {
	newNeeds(network).makers(network.Types.Lookup(l.Type), func(r *model.Rule, d *model.Derivation) {
		guess := target{id: l.ID, rule: r, time: l.Time}
		for _, s := range partsOf(r) {
			for _, a := range d.Assignments {
				read, plain := a.Value.Plain()
				text, given := l.Attributes[d.Type.Attributes[a.Slot].Name]
				if plain && given && (read.Name == "context."+s.Name || read.Attribute != "" && partNamed(r, read.Attribute) == s) {
					guess.key = append(guess.key, trace.Part{Name: s.Name, Text: keyText(s, r, text)})
					break
				}
			}
		}
		if len(guess.key) > 0 || len(partsOf(r)) == 0 {
			targets = append(targets, guess)
		}
	})
	return targets
}

type grower struct {
	past    Past
	options *Options
	limit   int
	tree    *Tree
	size    int
	printer
}

// branch is a derived event in the tree that has no Derivation yet.
type branch struct {
	*Evidence
	target
}

func (g *grower) grow(level []branch) (next []branch, err error) {
	var targets []target
	for _, b := range level {
		targets = append(targets, b.target)
	}
	found, err := g.gather(targets)
	for _, b := range level {
		if f := found[b.id]; f != nil && g.size < maxEvidence {
			next = g.attach(b.Evidence, f, next)
		} else if f != nil {
			next = append(next, b)
		} else {
			g.tree.gap("How %s derived an event at %s is no longer known.", b.rule.Name, g.options.showMoment(b.time))
		}
	}
	return next, err
}

func (g *grower) attach(to *Evidence, f *firing, next []branch) []branch {
	d := f.Derivation
	to.Derivation, d.Behind = &d, []*Evidence{}
	for _, w := range f.witnesses {
		evidence := &Evidence{Time: Time(w.time), Roles: w.roles, Event: w.event, Notes: w.notesFor(w.roles)}
		if w.maker != nil {
			next = append(next, branch{evidence, target{w.id, w.maker.Rule, w.maker.Key, w.time}})
		}
		g.print(w.event, f.pass)
		d.Behind = append(d.Behind, evidence)
	}
	if g.size += len(d.Behind); f.lacking() {
		g.tree.gap("%s", f.whyLacking())
	}
	return next
}

// gather replays for some targets, and again from further back if need be.
func (g *grower) gather(targets []target) (map[string]*firing, error) {
	if len(targets) == 0 {
		return nil, nil
	}
	from, to := Latest, Earliest
	for _, t := range targets {
		from, to = min(from, t.time), max(to, t.time)
		if reach := t.rule.Reach(); reach != agent.Never {
			from = min(from, t.time-(reach-t.rule.Suppress))
		}
	}
	var pinned []pin
	for try := 1; ; try++ {
		h := &hunt{pass: &Pass{From: from, To: to, options: g.options}, targets: targets, pinned: pinned, limit: g.limit}
		if err := h.pass.run(g.past, h); err != nil {
			return nil, err
		}
		again := false
		for _, f := range h.found {
			if f.lacking() && (f.since < h.pass.From || len(f.dropped) > 0) {
				again, from, pinned = true, min(from, f.since), append(pinned, f.dropped...)
			}
		}
		if !again || try == maxTries {
			return h.found, nil
		}
	}
}

// locator is the audience of a replay that looks for an id.
type locator struct {
	Lead
	found []target
}

func (g *grower) locate(lead Lead) ([]target, error) {
	l, p := &locator{Lead: lead}, &Pass{From: Earliest, To: Latest, options: g.options}
	if lead.Type != "" {
		p.From, p.To = lead.Time, lead.Time
	}
	if err := p.run(g.past, l); err != nil {
		return nil, err
	}
	if l.found == nil && p.Begins != nil {
		return nil, NotFoundError(fmt.Sprintf("the events behind that alert are pruned: history goes back only to %s", g.options.showMoment(*p.Begins)))
	}
	return l.found, nil
}

func (l *locator) reset()                           { l.found = nil }
func (l *locator) done() bool                       { return l.found != nil }
func (*locator) observe(*trace.Rule) trace.Observer { return nil }

func (l *locator) want(needs *Needs) {
	for _, r := range needs.network.Rules {
		if slices.ContainsFunc(r.Derivations, func(d model.Derivation) bool { return l.Type == "" || d.Type.Name == l.Type }) {
			needs.whole(r)
		}
	}
}

func (l *locator) derived(e *event.Event, by *trace.Maker) {
	if l.found == nil && idOf(e) == l.ID {
		l.found = []target{{l.ID, by.Rule, by.Key, e.Get(event.DetectionSlot).Int()}}
	}
}
