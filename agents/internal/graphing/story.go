package graphing

import (
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/graph"
)

func (g *grapher) say(clause string) {
	if g.host.Trace != nil {
		g.host.Trace.Say(clause)
	}
}

func (g *grapher) tellOfRow(r row) {
	value := agent.Quote{Value: valueOf(r), From: g.Pairs[r.operand].Value}
	switch {
	case math.IsNaN(r.value):
		g.say("makes no edge: it has no number")
	case math.Abs(r.value) >= g.Threshold:
		g.host.Trace.Say("makes an edge: %s reaches the threshold of %v", value, g.Threshold)
	default:
		g.host.Trace.Say("makes no edge: %s is weaker than the threshold of %v", value, g.Threshold)
	}
}

func (g *grapher) tellOfWindow(rows []row) {
	trace := g.host.Trace
	if inquirer, ok := trace.(agent.Inquirer); ok {
		g.asked = inquirer.Asked()
	}
	pairs, edges, added, removed := g.concerning(rows), g.concerning(g.of.edges), 0, 0
	for _, c := range g.changes {
		if g.concerns(c.Pair) && c.added {
			added++
		} else if g.concerns(c.Pair) {
			removed++
		}
	}
	among := ""
	if g.asked != nil {
		among = " in question"
	}
	switch {
	case added+removed > 0:
		trace.Say("a window ended with %s%s: %d added, %d removed", english.Plural(pairs, "pair", ""), among, added, removed)
	case edges > 0:
		trace.Say("a window ended with no change: the graph had its %s%s already", english.Plural(edges, "edge", ""), among)
	case pairs > 0:
		trace.Say("a window ended, and no pair%s reached the threshold of %v", among, g.Threshold)
	}
}

func (g *grapher) concerning(rows []row) (n int) {
	for _, r := range rows {
		if g.concerns(r.Pair) {
			n++
		}
	}
	return n
}

// concerns reports whether a pair has the one vertex that was asked about, or two of several.
func (g *grapher) concerns(p graph.Pair) bool {
	a, b := slices.Contains(g.asked, p.A), slices.Contains(g.asked, p.B)
	return g.asked == nil || a && b || len(g.asked) == 1 && (a || b)
}

// tellOfChange puts the row behind it, or for a pair that has vanished the last that it had.
func (g *grapher) tellOfChange(c change) {
	if trace := g.host.Trace; trace != nil {
		g.mention(g.concerns(c.Pair))
		trace.Behind(g.operands[c.operand], c.mark)
	}
}

func (g *grapher) tellOfHub(hub graph.Hub) {
	if g.host.Trace == nil {
		return
	}
	g.mention(len(g.asked) == 1 && g.asked[0] == hub.Name)
	own := slices.DeleteFunc(slices.Clone(g.of.edges), func(e row) bool { return e.A != hub.Name && e.B != hub.Name })
	slices.SortFunc(own, func(x, y row) int { return int(x.mark) - int(y.mark) })
	for _, e := range own {
		g.host.Trace.Behind(g.operands[e.operand], e.mark)
	}
}

func (g *grapher) mention(concerned bool) {
	if g.asked != nil {
		g.host.Trace.(agent.Inquirer).Concerns(concerned)
	}
}

func (g *grapher) Describe(at ref) string {
	s := g.states[at]
	text := english.Plural(len(s.edges), "edge", "")
	if len(s.rows) > 0 {
		text += ", and " + english.Plural(len(s.rows), "pair", "") + " of a new window"
	}
	return text
}
