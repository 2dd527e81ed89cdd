package loader

import (
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

// readGraphs comes after the rules. It holds each graph against the rules that feed it, and lists those that are kept.
func (l *loader) readGraphs() {
	for _, r := range l.network.Rules {
		graphing, ok := r.Logic.(agent.Graphing)
		if !ok {
			continue
		}
		g := &model.Graph{Name: r.Name, Graph: graphing.Graphs()}
		for _, t := range r.Inputs() {
			for _, feeder := range l.derivers(t) {
				l.compareWithFeeder(l.sources[r].Get("parameters"), g, feeder)
			}
		}
		if g.Keep > 0 && l.findChanges(r, g) {
			l.findValues(r, g)
			l.network.Graphs = append(l.network.Graphs, g)
		}
	}
}

// derivers has a rule once for each of its derived events of a type.
func (l *loader) derivers(t *event.Type) (rules []*model.Rule) {
	for _, r := range l.network.Rules {
		for _, d := range r.Derivations {
			if d.Type == t {
				rules = append(rules, r)
			}
		}
	}
	return rules
}

func (l *loader) compareWithFeeder(parameters *document.Node, g *model.Graph, feeder *model.Rule) {
	periodic, ok := feeder.Logic.(agent.Periodic)
	if !ok {
		return
	}
	name := document.Quote(feeder.Name)
	if periodic.Period() != g.Slide {
		parameters.Get("slide").Warnf("%s reports its pairs every %s, so edges will be removed at the wrong times; use the same slide",
			name, document.FormatDuration(periodic.Period()))
	}
	switch pairing, ok := feeder.Logic.(agent.Pairing); {
	case !ok || pairing.Directs() == g.Directed:
	case g.Directed:
		parameters.Get("directed").Warnf("the pairs of %s have no direction, so each edge will lead from the name that sorts first", name)
	default:
		parameters.KeyWarnf(`%s reports each pair in both directions, of which only the last counts here; add "directed": true`, name)
	}
}

// findChanges looks for a derived event that tells of every change, and reports whether there is one.
func (l *loader) findChanges(r *model.Rule, g *model.Graph) bool {
	keep, c := l.sources[r].Get("parameters").Get("keep"), &g.Changes
	if len(r.Context.Segmentations) > 0 || r.Suppress > 0 {
		keep.KeyErrorf(`a graph that is kept is one whole graph, so its rule has no "key" and no "suppress"`)
		return false
	}
	for _, d := range r.Derivations {
		copyOf := func(variable string, kind event.Kind) int {
			for _, a := range d.Assignments {
				read, plain := a.Value.Plain()
				if to := d.Type.Attributes[a.Slot]; plain && read.Name == variable && to.Kind == kind && to.Dimension == 0 {
					return a.Slot
				}
			}
			return -1
		}
		c.Type, c.A, c.B = d.Type, copyOf(agent.EdgeA, event.String), copyOf(agent.EdgeB, event.String)
		c.Change, c.Edges = copyOf(agent.EdgeChange, event.String), copyOf(agent.GraphEdges, event.Int)
		if d.Condition != nil || min(c.A, c.B, c.Change, c.Edges) < 0 {
			continue
		}
		if len(l.derivers(d.Type)) > 1 {
			keep.KeyErrorf("the graph is kept from its %s events, so nothing else may derive that type", d.Type.Name)
			return false
		}
		return true
	}
	keep.KeyErrorf(`a graph is kept from its changes; derive an event without a "condition" that has %s, %s and %s in String attributes, and %s in an Integer`,
		agent.EdgeA, agent.EdgeB, agent.EdgeChange, agent.GraphEdges)
	return false
}

func (l *loader) findValues(r *model.Rule, g *model.Graph) {
	o := r.Operands[0]
	if len(r.Operands) > 1 || o.Filter != nil || l.derivers(o.Type) == nil {
		return
	}
	slotOf := func(p *expression.Program) int {
		read, plain := p.Plain()
		if slot, known := o.Type.Slot(read.Attribute); plain && known {
			return slot
		}
		return -1
	}
	v, pairs := &g.Values, g.Pairs[0]
	if v.A, v.B, v.Value = slotOf(pairs.A), slotOf(pairs.B), slotOf(pairs.Value); !slices.Contains([]int{v.A, v.B, v.Value}, -1) {
		v.Type = o.Type
	}
}

// review lets a kind look at an expression of a derived event, which may be nil.
func (r *ruleReader) review(at *document.Node, d *model.Derivation, p *expression.Program) {
	if reviewer, ok := r.Logic.(agent.Reviewer); ok && p != nil {
		reviewer.Review(at, d.Outcome, p)
	}
}

// date gives a derived event the time that its match is about.
func (r *ruleReader) date(d *model.Derivation, names expression.Names) {
	dated, ok := r.Logic.(agent.Dated)
	if ok && !slices.ContainsFunc(d.Assignments, func(a model.Assignment) bool { return a.Slot == event.OccurrenceSlot }) {
		value, _ := expression.Compile(dated.Date(), &expression.Scope{Syntax: r.network.Syntax, Zone: r.network.Time.Zone, Names: names})
		d.Assignments = append(d.Assignments, model.Assignment{Slot: event.OccurrenceSlot, Value: value})
	}
}
