// Package plan decides how a network is run: which rules go together, in what
// order, and which of them can be split by key. It holds no state.
package plan

import (
	"fmt"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/window"
)

// Plan lists a network's units by level. A unit reads the input, and what units of lower levels derive.
type Plan struct {
	Levels [][]*Unit
	// Rules are in the order of epas.
	Rules []*Rule
	// Pulse is the shortest period of any timer that renews itself, or window.Never.
	Pulse int64
	// Stride is the shortest period of any rule that may derive a great many events at each beat, or window.Never.
	Stride int64
}

// Spread says how a unit's work is divided among the shards.
type Spread uint8

// The spreads.
const (
	OneShard Spread = iota
	ByKey
	// ByPosition cuts the stream anywhere, for rules that keep nothing.
	ByPosition
)

// Unit is rules that run together, one event at a time.
type Unit struct {
	// Rules are in the order of epas.
	Rules  []*Rule
	Spread Spread
	// Groups divides the rules that have windows by their segmentation.
	Groups []*Group
	// Sieves has one for each type's Index if the unit is a crowd, and is otherwise nil.
	Sieves []*Sieve
	crowd  bool
	// takers lists, for each type's Index, the positions in Rules of those that read it.
	takers [][]int
}

// Group is rules that share one look-up of an event's key.
type Group struct {
	Keyer *window.Keyer
	// Members are positions in the unit's Rules.
	Members []int
}

// A key's entry has room for every rule of its group, whichever of them the key
// concerns, so groups are kept small. The rules of a crowd seldom meet the same event, and share no look-up.
const maxGroup = 16

// Takers returns the positions in Rules of those that read a type.
func (u *Unit) Takers(t *event.Type) []int { return u.takers[t.Index] }

// New plans a network.
func New(network *model.Network) *Plan {
	p := unplaced(network)
	components := model.Components(network.Rules)
	for _, c := range components {
		p.noteLoop(c)
	}
	if instant := slices.IndexFunc(network.Rules, func(r *model.Rule) bool { return r.Context.Instant() }); instant >= 0 {
		// Such a timer is due among the events of its own instant, in an order that only one queue can tell.
		reason := fmt.Sprintf("%s has a window of no length", network.Rules[instant].Name)
		for _, r := range p.Rules {
			r.Unsplit = reason
		}
		p.Levels = [][]*Unit{{{Rules: p.Rules}}}
	} else {
		p.chooseGuards()
		for _, c := range components {
			p.place(c)
		}
	}
	return p.finish(network)
}

// Undivided plans one unit on one shard, with no loops, for rules that do not feed each other.
func Undivided(network *model.Network) *Plan {
	p := unplaced(network)
	p.Levels = [][]*Unit{{{Rules: p.Rules}}}
	return p.finish(network)
}

func unplaced(network *model.Network) *Plan {
	p := &Plan{Pulse: window.Never, Stride: window.Never}
	for _, r := range network.Rules {
		p.Rules = append(p.Rules, newRule(r))
	}
	return p
}

func (p *Plan) finish(network *model.Network) *Plan {
	for _, u := range slices.Concat(p.Levels...) {
		u.finish(&network.Types)
	}
	derived := network.DerivedTypes()
	for _, r := range p.Rules {
		p.Pulse, r.Perpetual = min(p.Pulse, r.pulse()), !r.endsByItself(derived)
		if logic, ok := r.Logic.(agent.Periodic); ok {
			p.Stride = min(p.Stride, logic.Period())
			p.Pulse = min(p.Pulse, p.Stride)
		}
	}
	return p
}

func (p *Plan) members(c *model.Component) []*Rule {
	var rules []*Rule
	for _, r := range c.Rules {
		rules = append(rules, p.Rules[r.Index])
	}
	return rules
}

// place gives a unit of its own to a loop and to a rule that may shed, and adds any other rule to one that is split alike.
func (p *Plan) place(c *model.Component) {
	for len(p.Levels) <= c.Level {
		p.Levels = append(p.Levels, nil)
	}
	rules := p.members(c)
	if c.Loop {
		p.Levels[c.Level] = append(p.Levels[c.Level], &Unit{Rules: rules, Spread: spreadLoop(rules)})
		return
	}
	r := rules[0]
	crowd := r.guards != nil
	for _, u := range slices.Backward(p.Levels[c.Level]) {
		alike := u.Rules[0].Loop == nil && !u.Rules[0].Sheds && !r.Sheds && u.crowd == crowd && u.Spread == r.spread() && u.Rules[0].keyedLike(r)
		if alike && (crowd || len(u.Rules) < maxGroup) {
			u.Rules = append(u.Rules, r)
			return
		}
	}
	p.Levels[c.Level] = append(p.Levels[c.Level], &Unit{Rules: rules, Spread: r.spread(), crowd: crowd})
}

func (u *Unit) finish(types *event.Catalog) {
	slices.SortFunc(u.Rules, func(a, b *Rule) int { return a.Index - b.Index })
	u.takers = make([][]int, len(types.Types))
	for position, r := range u.Rules {
		for _, t := range r.Spec.Inputs {
			u.takers[t.Index] = append(u.takers[t.Index], position)
		}
		if !r.Windowless {
			g := u.groupFor(r, types)
			g.Members = append(g.Members, position)
		}
	}
	for i := 0; u.crowd && i < len(types.Types); i++ {
		u.Sieves = append(u.Sieves, newSieve(u, types.Types[i]))
	}
}

func (u *Unit) groupFor(r *Rule, types *event.Catalog) *Group {
	var keyer *window.Keyer
	for _, g := range slices.Backward(u.Groups) {
		if !u.Rules[g.Members[0]].keyedLike(r) {
			continue
		}
		if !u.crowd && len(g.Members) < maxGroup {
			return g
		}
		keyer = g.Keyer
		break
	}
	if keyer == nil {
		keyer = window.NewKeyer(r.Keys, types.Types)
	}
	u.Groups = append(u.Groups, &Group{Keyer: keyer})
	return u.Groups[len(u.Groups)-1]
}
