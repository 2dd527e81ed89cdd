package correlation

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/pairwise"
)

func (c *correlator) say(clause string) {
	if c.host.Trace != nil {
		c.host.Trace.Say(clause)
	}
}

func (c *correlator) tellOfUnfit(operand int, number float64) {
	if c.host.Trace == nil {
		return
	}
	why := "is not finite"
	if pairwise.Differences.Takes(number) {
		why = "has no logarithm"
	}
	c.host.Trace.Say("was dropped: %s %s", agent.Quote{Value: event.DoubleValue(number), From: c.numbers[operand]}, why)
}

func (c *correlator) tellOfTick(s *series, operand int, replaced bool) {
	trace := c.host.Trace
	if s.origins = append(s.origins[:len(s.ticks)-1], origin{trace.Mark(), operand}); replaced {
		trace.Say("replaced the event that %s had for the same instant", named(s.name))
	} else {
		trace.Say("joined %s, which has %s in the window", named(s.name), events(s.samples))
	}
}

func (c *correlator) tellOfWindow(m *market, w *pairwise.Window) {
	trace := c.host.Trace
	if inquirer, ok := trace.(agent.Inquirer); ok {
		c.asked = inquirer.Asked()
	}
	if c.asked == nil {
		trace.Say("a window ended with %s of %s series fit to compare, and kept %s of their %s pairs",
			comma(w.Series), comma(len(m.all)), comma(len(c.rows)), humanize.Comma(w.Pairs()))
		return
	}
	// A question is not about the windows that hold none of its series.
	if !slices.ContainsFunc(c.asked, func(name string) bool { return m.byName[name] != nil }) {
		return
	}
	var present []int
	for _, name := range c.asked {
		if position := slices.Index(c.members, m.byName[name]); position >= 0 {
			present = append(present, position)
		} else {
			trace.Say("a window ended without %s: %s", named(name), c.whyLeftOut(m.byName[name]))
		}
	}
	if !slices.ContainsFunc(c.rows, c.concerns) {
		c.tellOfNearest(w, present)
	}
}

func (c *correlator) whyLeftOut(s *series) string {
	switch needed := max(2, c.minSamples); {
	case s == nil:
		return "it had no event"
	case s.samples < needed:
		return fmt.Sprintf("it had %s, and needs %d", events(s.samples), needed)
	case len(c.members) == 0 && !c.watches(s.name):
		return "no series on the watch list was fit to compare"
	}
	return "it was flat"
}

// tellOfNearest says why the strongest of the pairs that were asked about is not kept.
func (c *correlator) tellOfNearest(w *pairwise.Window, present []int) {
	var nearest *pairwise.Pair
	for _, a := range present {
		for b, value := range w.Against(a) {
			p := pairwise.Pair{A: uint32(a), B: uint32(b), Value: value}
			if a != b && min(a, b) < w.Watched && c.concerns(p) && (nearest == nil || math.Abs(value) > math.Abs(nearest.Value)) {
				nearest = &p
			}
		}
	}
	trace := c.host.Trace
	switch {
	case nearest == nil && len(present) > 1:
		trace.Say("a window ended, and these series are not on the watch list")
		return
	case nearest == nil && len(c.asked) == len(present):
		trace.Say("a window ended with no other series fit to compare")
		return
	case nearest == nil:
		return
	case !w.Measure.Directed() && c.members[nearest.A].name > c.members[nearest.B].name:
		nearest.A, nearest.B = nearest.B, nearest.A
	}
	c.bind(*nearest)
	trace.Say("a window ended, and the strongest pair in question, %s with %s, has %s", c.variable(pairA), c.variable(pairB), c.variable(pairValue))
	if c.assertion != nil {
		if holds, err := c.assertion.Test(c.host.Env); !holds || err != nil {
			trace.Unmet("assertion", c.assertion)
			return
		}
	}
	trace.Say("that pair is not among the window's top %d", len(c.rows))
}

// concerns reports whether a pair has the one series that was asked about, or two of several.
func (c *correlator) concerns(p pairwise.Pair) bool {
	a, b := slices.Contains(c.asked, c.members[p.A].name), slices.Contains(c.asked, c.members[p.B].name)
	return a && b || len(c.asked) == 1 && (a || b)
}

func (c *correlator) tellOfRow(p pairwise.Pair) {
	trace := c.host.Trace
	if c.asked != nil {
		trace.(agent.Inquirer).Concerns(c.concerns(p))
	}
	agent.Met(trace, "assertion", c.assertion)
	for _, s := range []*series{c.members[p.A], c.members[p.B]} {
		for _, o := range s.origins {
			trace.Behind(c.operands[o.operand], o.mark)
		}
	}
}

func (c *correlator) Describe(state ref) string {
	m, samples := c.markets[state], 0
	for _, s := range m.all {
		samples += s.samples
	}
	return fmt.Sprintf("%s of %s series in the next window", events(samples), comma(len(m.all)))
}

func (c *correlator) variable(index int) agent.Quote {
	return agent.Quote{Value: c.host.Env.Variables[index], Variable: variables[index].Name}
}

func named(series string) agent.Quote {
	return agent.Quote{Value: event.StringValue(series), Variable: variables[pairA].Name}
}

func events(n int) string { return english.Plural(n, "event", "") }

func comma(n int) string { return humanize.Comma(int64(n)) }
