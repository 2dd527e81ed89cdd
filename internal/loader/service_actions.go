package loader

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/spelling"
)

var actionFields = []document.Field{{
	Name: "action", Form: document.Choice, Required: true, Choices: model.ActionNames, Doc: "What may be changed.",
	Cases: map[string][]document.Field{
		"implementation": {
			actionRule.Needed(),
			{Name: "choices", Many: true, Max: 10, Vital: true, Doc: "The implementations to choose from; by default `portable`, `simd` and `gpu`."},
		},
		"shards": {
			{Name: "min", Form: document.Integer, Min: 1, Max: model.MaxShards, Default: "1", Doc: "The fewest shards to go to. The usual number is `--shards`, even outside these bounds."},
			{Name: "max", Form: document.Integer, Min: 1, Max: model.MaxShards, Required: true, Doc: "The most shards to go to."},
		},
		"parameter": {
			actionRule.Needed(),
			{Name: "parameter", Required: true, Doc: "One that the rule can change while it runs."},
			{Name: "bound", Form: document.Expression, Required: true, Doc: "How far it may go from the rule's own value. The server goes there by doubling or halving."},
		},
		"shed": {
			{Name: "event", Required: true, Doc: "The type of the events to shed."},
			actionRule,
			{
				Name: "by", Form: document.Choice, Vital: true, Default: string(model.ByChance),
				Choices: []string{string(model.ByTurn), string(model.ByChance), string(model.ByKey), string(model.ByExpression)},
				Doc:     "Every nth event, any at random, all the events of some keys, or those that meet a condition.",
			},
			{Name: "key", Form: document.Expression, Vital: true, Doc: "For `key`: an event's key, such as `Tick.symbol`."},
			{Name: "when", Form: document.Expression, Vital: true, Doc: "For `expression`: the condition under which an event may be shed."},
		},
	},
}}

var actionRule = document.Field{Name: "rule", Vital: true, Doc: "The rule that it is about. Without one, events are shed at the source, for all rules."}

const (
	// The server sheds in steps of shedStep percent, and never everything.
	shedStep = 5
	maxShed  = 99
	// shedMargin keeps chance, or a few busy keys, from breaking the level of completeness at the last step.
	shedMargin = 3
)

// listDials adds those that any network has, for use by hand.
func (l *loader) listDials() {
	for _, r := range l.network.Rules {
		if logic, ok := r.Logic.(agent.Adjustable); ok {
			choices := fieldNamed(r.Kind.Fields, "implementation").Choices
			l.network.Dials = append(l.network.Dials, &model.Dial{
				Name: model.DialOf("implementation", r), Action: model.Switch, Rule: r.Index, Usual: logic.Implementation().Requested, Choices: choices, Steps: choices,
			})
		}
	}
	l.network.Dials = append(l.network.Dials, &model.Dial{Name: model.ShardsDial, Action: model.Reshard, Min: 1, Max: model.MaxShards})
}

func fieldNamed(fields []document.Field, name string) *document.Field {
	if i := slices.IndexFunc(fields, func(f document.Field) bool { return f.Name == name }); i >= 0 {
		return &fields[i]
	}
	return &document.Field{}
}

func (l *loader) readAction(node *document.Node) {
	r := l.rules.resolve(l.doc, node.Get("rule"))
	if node.Faulty() || node.Get("rule").Present() && l.sources[r] == nil {
		return
	}
	var d *model.Dial
	switch model.Action(slices.Index(model.ActionNames, node.Get("action").Text())) {
	case model.Switch:
		d = l.readSwitch(node, r)
	case model.Reshard:
		d = l.readReshard(node)
	case model.Ease:
		d = l.readEase(node, r)
	case model.Shed:
		d = l.readShed(node, r)
	}
	switch known := l.network.Dial(cmp.Or(d, &model.Dial{}).Name); {
	case d == nil || node.Faulty():
	case known == nil:
		d.Automatic, l.network.Dials = true, append(l.network.Dials, d)
	case known.Automatic:
		node.Get("action").Errorf("another action already changes %s", document.Quote(d.Name))
	default:
		known.Automatic, known.Steps = true, d.Steps
	}
}

func (l *loader) readSwitch(node *document.Node, r *model.Rule) *model.Dial {
	known := l.network.Dial(model.DialOf("implementation", r))
	if known == nil {
		node.Get("rule").Errorf("%s rules have only one implementation", r.Kind.Name)
		return nil
	}
	d := &model.Dial{Name: known.Name, Steps: []string{known.Usual}}
	add := func(choice string) {
		if !slices.Contains(d.Steps, choice) {
			d.Steps = append(d.Steps, choice)
		}
	}
	choices := node.Get("choices").Each()
	for _, choice := range choices {
		value, err := l.network.Check(known, choice.Text())
		if add(value); err != nil {
			choice.Errorf("the %v", err)
		}
	}
	for _, usual := range []string{"portable", "simd", "gpu"} {
		if len(choices) == 0 && slices.Contains(known.Choices, usual) {
			add(usual)
		}
	}
	if len(d.Steps) == 1 {
		node.Get("choices").Errorf("this leaves nothing to switch to, since the rule already asks for %s", known.Usual)
	}
	return d
}

func (l *loader) readReshard(node *document.Node) *model.Dial {
	d, least, most := &model.Dial{Name: model.ShardsDial, Action: model.Reshard}, node.Get("min").Int(), node.Get("max").Int()
	if least > most {
		node.Get("min").Errorf(`this is more than the "max" of %d`, most)
	}
	for _, count := range doublings(least, most) {
		d.Steps = append(d.Steps, d.Spell(count))
	}
	return d
}

// doublings goes from one number to another, both included, by factors of two.
func doublings(from, to int64) (steps []int64) {
	for at := from; at != to; {
		if steps = append(steps, at); from < to {
			at = min(max(2*at, 1), to)
		} else {
			at = max(at/2, to)
		}
	}
	return append(steps, to)
}

func (l *loader) readEase(node *document.Node, r *model.Rule) *model.Dial {
	at, bound := node.Get("parameter"), node.Get("bound")
	field := fieldNamed(fieldNamed(r.Kind.Fields, "parameters").Fields, at.Text())
	logic, adjustable := r.Logic.(agent.Adjustable)
	if !adjustable || field.Eases == 0 {
		at.Errorf("%s", refuseParameter(r.Kind, at.Text()))
		return nil
	}
	own := l.sources[r].Get("parameters").Get(field.Name)
	d := &model.Dial{Name: model.DialOf(field.Name, r), Action: model.Ease, Rule: r.Index, Parameter: field}
	usual, farthest := own.Int(), d.Number(bound.Text())
	switch d.Usual, d.Min, d.Max = d.Spell(usual), min(usual, farthest), max(usual, farthest); {
	case usual < field.Min:
		at.Errorf("%s has no %q to start from; give it one among its parameters", document.Quote(r.Name), field.Name)
	case farthest < field.Min || farthest > field.Max:
		bound.Errorf("this has to be from %s to %s", d.Spell(field.Min), d.Spell(field.Max))
	case cmp.Compare(farthest, usual) != field.Eases:
		bound.Errorf("this saves no work: it has to be %s than the rule's own %s", map[int]string{-1: "less", 1: "more"}[field.Eases], d.Usual)
	default:
		if field.Form == document.Duration {
			bound.WarnOfMissingUnit()
		}
		for _, value := range doublings(usual, farthest) {
			if eased, err := logic.WithParameter(field.Name, value); err == nil {
				d.Steps = append(d.Steps, d.Spell(value))
				l.keepGraphsInStep(at, r, eased)
			} else if value == farthest {
				bound.Errorf("%v", err)
			}
		}
	}
	return d
}

func refuseParameter(kind *agent.Kind, name string) string {
	var names []string
	for _, field := range fieldNamed(kind.Fields, "parameters").Fields {
		if field.Eases != 0 {
			names = append(names, field.Name)
		}
	}
	if names == nil {
		return fmt.Sprintf("%s rules have no parameter that can change while they run", kind.Name)
	}
	return fmt.Sprintf("only %s can change while the rule runs%s", listNames(names), spelling.Hint(name, names))
}

// keepGraphsInStep refuses another beat for a rule that feeds a graph, which would lose all its edges between two windows.
func (l *loader) keepGraphsInStep(at *document.Node, r *model.Rule, eased agent.Logic) {
	periodic, ok := eased.(agent.Periodic)
	if !ok || at.Faulty() || periodic.Period() == r.Logic.(agent.Periodic).Period() {
		return
	}
	for _, reader := range l.network.Rules {
		_, graphs := reader.Logic.(agent.Graphing)
		if graphs && slices.ContainsFunc(r.Derivations, func(d model.Derivation) bool { return slices.Contains(reader.Inputs(), d.Type) }) {
			at.Errorf("the graph of %s expects pairs at every slide, so this one cannot change", document.Quote(reader.Name))
			return
		}
	}
}

func (l *loader) readShed(node *document.Node, r *model.Rule) *model.Dial {
	c := compiler{loader: l}
	s := &model.Shedding{Type: c.eventType(node.Get("event"), ""), By: model.Method(node.Get("by").Text())}
	// Whoever gives a key or a condition has said how.
	for method, name := range map[model.Method]string{model.ByKey: "key", model.ByExpression: "when"} {
		if !node.Get("by").Present() && node.Get(name).Present() && node.Get("key").Present() != node.Get("when").Present() {
			s.By = method
		}
	}
	suit := func(name string, method model.Method) *document.Node {
		member := node.Get(name)
		if member.Present() && s.By != method {
			member.KeyErrorf(`%q goes with "by": %q`, name, method)
		} else if !member.Present() && s.By == method {
			node.Get("by").Errorf("this needs a %q", name)
		}
		return member
	}
	s.Choice = cmp.Or(c.Value(suit("key", model.ByKey), only(s.Type)), c.Condition(suit("when", model.ByExpression), only(s.Type)))
	d := &model.Dial{Name: "shedding of " + s.Type.Name, Action: model.Shed, Shedding: s, Usual: "0%"}
	if r != nil {
		s.At, r.Sheds, d.Name = r.Name, true, d.Name+" at "+r.Name
	}
	if d.Name += " by " + cmp.Or(map[model.Method]string{model.ByTurn: "turn", model.ByChance: "chance"}[s.By], string(s.By)); node.Faulty() || len(l.network.Rules) < len(l.rules.byName) {
		return nil
	}
	components := model.Components(l.network.Rules)
	l.checkShed(node, s, r, components)
	s.Trace(l.network.Rules, components)
	l.stepShed(node, d)
	return d
}

func (l *loader) checkShed(node *document.Node, s *model.Shedding, r *model.Rule, components []*model.Component) {
	loops := func(c *model.Component) bool { return c.Loop && slices.Contains(c.Rules, r) }
	switch at := node.Get("event"); {
	case r != nil && !s.Starves(r):
		at.Errorf("%s does not read %s", document.Quote(r.Name), s.Type.Name)
	case !slices.ContainsFunc(l.network.Rules, s.Starves):
		at.Errorf("no rule reads %s, so shedding it saves nothing", s.Type.Name)
	case r == nil && l.derivers(s.Type) != nil:
		at.Warnf(`only the %s events that are sent in are shed at the source; name a "rule" to shed those that rules derive`, s.Type.Name)
	case r != nil && slices.ContainsFunc(components, loops):
		node.Get("rule").Errorf("%s is in a cycle of rules, which cannot shed apart; shed at the source", document.Quote(r.Name))
	case r != nil && slices.ContainsFunc(l.network.Rules, func(other *model.Rule) bool { return other.Context.Instant() }):
		node.Get("rule").Errorf("a window of no length makes all rules run together, so one cannot shed apart; shed at the source")
	}
	if s.By == model.ByKey && s.Choice != nil && len(s.Choice.Reads()) == 0 {
		node.Get("key").Errorf("this is the same for every %s, so all of them or none would be shed", s.Type.Name)
	}
	for _, t := range l.network.Types.Types {
		if _, taken := t.Slot(model.IncompleteAttribute); taken && l.derivers(t) != nil {
			node.Get("action").Errorf("shedding marks derived events as %s, so rename that attribute of %s", model.IncompleteAttribute, t.Name)
			return
		}
	}
}

func (l *loader) stepShed(node *document.Node, d *model.Dial) {
	floor := l.network.Service.Completeness
	if d.Max = min(maxShed, int64(math.Floor(100*(1-floor)+1e-6))); d.Max == 0 {
		node.Get("action").Errorf(`a "completeness" of %v leaves less than 1%% to shed`, floor)
		return
	}
	farthest := min(d.Max, 100-shedStep)
	if inexact := d.Shedding.By == model.ByChance || d.Shedding.By == model.ByKey; inexact && floor > 0 {
		farthest = max(farthest-shedMargin, (farthest+1)/2)
	}
	for share := int64(0); share < farthest; share += shedStep {
		d.Steps = append(d.Steps, d.Spell(share))
	}
	d.Steps = append(d.Steps, d.Spell(farthest))
}
