package graphing

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/graph"
	"github.com/portent-cep/portent/internal/wire"
)

// state is one key's. It has a row or an edge.
type state struct {
	// time is that of the rows, or without any that of the window which gave the edges.
	time int64
	// rows are in the order of their arrival, and edges in that of their pairs.
	rows, edges []row
}

// row is a pair with its value, which is NaN if it has none.
type row struct {
	graph.Pair
	value   float64
	operand int
	mark    agent.Mark
}

func byPair(x, y row) int { return cmp.Or(strings.Compare(x.A, y.A), strings.Compare(x.B, y.B)) }

type change struct {
	row
	added bool
}

func (c change) word() string {
	if c.added {
		return agent.Added
	}
	return agent.Removed
}

// takeRows returns the last row of each pair, in order.
func (s *state) takeRows() []row {
	rows := s.rows
	s.rows = nil
	slices.SortStableFunc(rows, byPair)
	last := rows[:0]
	for i, r := range rows {
		if i+1 == len(rows) || rows[i+1].Pair != r.Pair {
			last = append(last, r)
		}
	}
	return last
}

// moveTo makes the strong rows the edges, and returns the difference in the order of the pairs.
func (s *state) moveTo(rows []row, threshold float64) (changes []change) {
	before := s.edges
	s.edges = make([]row, 0, min(len(before), len(rows)))
	vanish := func() {
		before[0].value = math.NaN()
		changes, before = append(changes, change{row: before[0]}), before[1:]
	}
	for _, r := range rows {
		for len(before) > 0 && byPair(before[0], r) < 0 {
			vanish()
		}
		had, has := len(before) > 0 && before[0].Pair == r.Pair, math.Abs(r.value) >= threshold
		if had {
			before = before[1:]
		}
		if has {
			s.edges = append(s.edges, r)
		}
		if had != has {
			changes = append(changes, change{r, has})
		}
	}
	for len(before) > 0 {
		vanish()
	}
	return changes
}

func (s *state) graph(directed bool) *graph.Graph {
	pairs := make([]graph.Pair, len(s.edges))
	for i, e := range s.edges {
		pairs[i] = e.Pair
	}
	return graph.Of(pairs, directed)
}

// A saved state is its time, its rows and its edges. Each of those has two names and a value.

func (g *grapher) Save(at ref, w *wire.Writer) {
	s := g.states[at]
	w.Int(s.time)
	for _, rows := range [][]row{s.rows, s.edges} {
		w.Count(len(rows))
		for _, r := range rows {
			w.Text(r.A)
			w.Text(r.B)
			if w.Double(r.value); agent.Carrying(g.host.Trace) {
				w.Count(r.operand)
				w.Uint(uint64(r.mark))
			}
		}
	}
}

func (g *grapher) Load(r *wire.Reader) ref {
	s := &state{time: r.Int(), rows: g.loadRows(r), edges: g.loadRows(r)}
	for i := 1; i < len(s.edges); i++ {
		r.Require(byPair(s.edges[i-1], s.edges[i]) < 0)
	}
	if !r.Require(event.MinDate <= s.time && s.time <= g.host.Env.Now && len(s.rows)+len(s.edges) > 0) {
		return 0
	}
	return g.house(s)
}

func (g *grapher) loadRows(r *wire.Reader) (rows []row) {
	for range r.Count() {
		next := row{Pair: graph.Pair{A: strings.Clone(r.Text()), B: strings.Clone(r.Text())}, value: r.Double()}
		if agent.Carrying(g.host.Trace) {
			next.operand, next.mark = r.Below(len(g.operands)), agent.Mark(r.Uint())
		}
		if !r.Require(next.A != next.B && next.Pair == graph.Ordered(next.A, next.B, g.Directed) && len(rows) < maxPairs) {
			break
		}
		rows = append(rows, next)
	}
	return rows
}
