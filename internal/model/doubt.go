package model

import (
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
)

// NoDoubt is the least doubt. A doubt is the time up to which a rule's results may be missing or other than they should be, because
// events were shed. It is an instant, or counts from the loss. It may be agent.Never.
const NoDoubt int64 = math.MinInt64

// Prolong adds a duration to a doubt, or a doubt to the time of a loss.
func Prolong(doubt, by int64) int64 {
	switch {
	case doubt == NoDoubt || by == NoDoubt:
		return NoDoubt
	case by >= agent.Never-max(doubt, 0):
		return agent.Never
	}
	return doubt + by
}

// Remembers reports whether a result of the rule can depend on more than the event that caused it.
func (r *Rule) Remembers() bool { return !r.Kind.Stateless || r.memory() > 0 }

func (r *Rule) memory() int64 { return max(r.Reach(), r.Lookback()) }

// Trace fills in Doubts. Components are those of the rules.
func (s *Shedding) Trace(rules []*Rule, components []*Component) {
	s.Doubts = slices.Repeat([]int64{NoDoubt}, len(rules))
	for _, r := range rules {
		if s.Starves(r) {
			s.Doubts[r.Index] = r.memory()
		}
	}
	SpreadDoubts(s.Doubts, components)
}

// SpreadDoubts passes each rule's doubt, by its Index, on to the rules that it feeds. One that reaches a loop never leaves it.
func SpreadDoubts(doubts []int64, components []*Component) {
	ofType := map[*event.Type]int64{}
	for _, c := range components {
		doubt := NoDoubt
		for _, r := range c.Rules {
			doubt = max(doubt, doubts[r.Index])
			for _, t := range r.Inputs() {
				if fed, is := ofType[t]; is {
					doubt = max(doubt, Prolong(fed, r.memory()))
				}
			}
		}
		if doubt == NoDoubt {
			continue
		} else if c.Loop {
			doubt = agent.Never
		}
		for _, r := range c.Rules {
			doubts[r.Index] = doubt
			for _, d := range r.Derivations {
				if earlier, is := ofType[d.Type]; !is || earlier < doubt {
					ofType[d.Type] = doubt
				}
			}
		}
	}
}
