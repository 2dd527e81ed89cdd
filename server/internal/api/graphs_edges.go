package api

import (
	"cmp"
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/graph"
	"github.com/portent-cep/portent/server/internal/travel"
)

// shownGraph has each edge as the names of its vertices.
type shownGraph struct {
	At       moment      `json:"at"`
	Directed bool        `json:"directed"`
	Vertices []string    `json:"vertices"`
	Edges    [][2]string `json:"edges"`
}

func showGraph(g *graph.Graph, at int64) shownGraph {
	shown := shownGraph{instant(at), g.Directed, g.Names, make([][2]string, len(g.Edges))}
	for i, e := range g.Edges {
		shown.Edges[i] = [2]string{g.Names[e.A()], g.Names[e.B()]}
	}
	return shown
}

func showPairs(pairs []graph.Pair) [][2]string {
	shown := make([][2]string, len(pairs))
	for i, p := range pairs {
		shown[i] = [2]string{p.A, p.B}
	}
	return shown
}

func getSnapshot(g graphCall) (any, error) {
	then, at, err := g.snapshot()
	if err != nil {
		return nil, err
	}
	return showGraph(then, at), nil
}

func getRange(g graphCall) (any, error) {
	from, to := g.span()
	limit := g.limit()
	if g.err != nil {
		return nil, g.err
	}
	r, err := g.past.Range(g.Context(), from, to, limit)
	if err != nil {
		return nil, err
	}
	changes := []map[string]any{}
	for _, s := range r.Steps {
		changes = append(changes, map[string]any{"time": instant(s.Time), "added": showPairs(s.Added), "removed": showPairs(s.Removed)})
	}
	answer := map[string]any{"snapshot": showGraph(r.Start, from), "changes": changes}
	if r.Cut {
		answer["next"] = instant(r.Steps[len(r.Steps)-1].Time)
	}
	return answer, nil
}

func getActivity(g graphCall) (any, error) {
	const usualSteps = 120
	from, to := g.span()
	step := g.duration("step", ((to-from-1)/(usualSteps*g.Slide)+1)*g.Slide)
	if g.err != nil {
		return nil, g.err
	}
	stretches, err := g.past.Activity(g.Context(), from, to, min(step, event.MaxDate))
	steps := []map[string]any{}
	for _, s := range stretches {
		steps = append(steps, map[string]any{"from": instant(s.From), "added": s.Added, "removed": s.Removed, "edges": s.Edges})
	}
	return map[string]any{"step": step, "steps": steps}, err
}

func getValues(g graphCall) (any, error) {
	at, limit := g.at(), int(min(g.number("limit", 1, maxLimit), maxLimit))
	if g.err != nil {
		return nil, g.err
	}
	values, ended, err := g.past.Values(g.Context(), at)
	slices.SortStableFunc(values, func(v, w travel.Value) int { return cmp.Compare(math.Abs(w.Value), math.Abs(v.Value)) })
	pairs := []map[string]any{}
	for _, v := range values[:min(limit, len(values))] {
		pairs = append(pairs, map[string]any{"a": v.A, "b": v.B, "value": v.Value})
	}
	answer := map[string]any{"time": nil, "total": len(values), "pairs": pairs}
	if len(values) > 0 {
		answer["time"] = instant(ended)
	}
	return answer, err
}
