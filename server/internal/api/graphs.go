package api

import (
	"errors"
	"math"
	"net/http"
	"time"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/explain"
	"github.com/portent-cep/portent/internal/graph"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/travel"
	"github.com/portent-cep/portent/server/internal/web"
)

func (a *API) graphRoutes() []route {
	const path = networkPath + "/graphs/{graph}"
	return []route{
		{http.MethodGet, networkPath + "/graphs", access.Read, a.on(a.listGraphs), nil},
		{http.MethodGet, path + "/snapshot", access.Read, a.inGraph(getSnapshot), []string{"at"}},
		{http.MethodGet, path + "/hubs", access.Read, a.inGraph(getHubs), []string{"at", "limit"}},
		{http.MethodGet, path + "/values", access.Read, a.inGraph(getValues), []string{"at", "limit"}},
		{http.MethodGet, path + "/range", access.Read, a.inGraph(getRange), []string{"from", "to", "limit"}},
		{http.MethodGet, path + "/activity", access.Read, a.inGraph(getActivity), []string{"from", "to", "step"}},
		{http.MethodGet, path + "/path", access.Read, a.inGraph(getPath), []string{"a", "b", "at", "from", "to", "mode"}},
		{http.MethodGet, path + "/pair", access.Read, a.inGraph(getPair), []string{"a", "b", "from", "to", "limit"}},
	}
}

// graphCall is a question about a graph's past, which is known from a first time to a last.
type graphCall struct {
	*call
	*model.Graph
	past        *travel.Past
	first, last int64
	known       bool
}

func (a *API) openGraph(c *call, n *live.Network, name string) (g graphCall, err error) {
	if g.past, g.Graph, err = a.config.Graphs.Of(c.Context(), n, name); err != nil {
		return g, err
	}
	g.call = c
	if g.first, g.last, g.known, err = g.past.Extent(c.Context()); !g.known {
		g.first, g.last = 0, 0
	}
	return g, err
}

func (a *API) inGraph(handler func(graphCall) (any, error)) func(http.ResponseWriter, *call) error {
	return a.on(func(w http.ResponseWriter, c *call, n *live.Network) error {
		var answer any
		g, err := a.openGraph(c, n, web.Param(c.Request, "graph"))
		if err == nil {
			answer, err = handler(g)
		}
		old, tooOld := errors.AsType[travel.TooOldError](err)
		switch {
		case tooOld:
			return &web.Problem{Status: http.StatusGone, Code: "too-old", Detail: old.Error(), More: map[string]any{"from": instant(old.Horizon)}}
		case errors.Is(err, travel.ErrNoGraph):
			return web.Errorf(http.StatusNotFound, "not-found", "%v", err)
		case errors.Is(err, travel.ErrTooFine):
			return web.BadRequest("%v", err)
		case err != nil:
			return err
		}
		return web.JSON(w, http.StatusOK, answer)
	})
}

func instant(ms int64) moment { return moment(time.UnixMilli(min(ms, event.MaxDate))) }

func (g graphCall) timeOr(name string, otherwise int64) int64 {
	if t := g.time(name); t != nil {
		return *t
	}
	return otherwise
}

func (g graphCall) at() int64 { return g.timeOr("at", g.last) }

func (g graphCall) span() (from, to int64) {
	from = g.timeOr("from", g.first)
	if to = g.timeOr("to", max(from, g.last)+1); !g.query.Has("from") {
		from = min(from, to-1)
	} else if to <= from {
		g.complain("to", `later than "from"`)
	}
	return from, to
}

func (g graphCall) vertices() (a, b string) {
	switch a, b = g.text("a"), g.text("b"); {
	case !g.query.Has("a"):
		g.complain("a", "the name of a vertex")
	case !g.query.Has("b") || a == b:
		g.complain("b", "the name of another vertex")
	}
	return a, b
}

type graphSummary struct {
	Name      string  `json:"name"`
	Directed  bool    `json:"directed"`
	Threshold float64 `json:"threshold"`
	Slide     int64   `json:"slide"`
	Keep      int64   `json:"keep"`
	HasValues bool    `json:"hasValues"`
	Sensitive bool    `json:"sensitive"`
	From      *moment `json:"from"`
	To        *moment `json:"to"`
}

func (a *API) listGraphs(w http.ResponseWriter, c *call, n *live.Network) error {
	network, graphs := n.Rules().Model(), []graphSummary{}
	masked := explain.Secrets(network)
	for _, kept := range network.Graphs {
		g, err := a.openGraph(c, n, kept.Name)
		if errors.Is(err, travel.ErrNoGraph) {
			continue // the rules have just changed
		} else if err != nil {
			return err
		}
		changes, values := kept.Changes, kept.Values
		summary := graphSummary{
			Name: g.Name, Directed: g.Directed, Threshold: g.Threshold, Slide: g.Slide, Keep: g.Keep, HasValues: values.Type != nil,
			Sensitive: masked[&changes.Type.Attributes[changes.A]] || masked[&changes.Type.Attributes[changes.B]] ||
				values.Type != nil && masked[&values.Type.Attributes[values.Value]],
		}
		if g.known {
			summary.From, summary.To = new(instant(g.first)), new(instant(g.last))
		}
		graphs = append(graphs, summary)
	}
	return web.JSON(w, http.StatusOK, map[string]any{"graphs": graphs})
}

func (g graphCall) snapshot() (*graph.Graph, int64, error) {
	at := g.at()
	if g.err != nil {
		return nil, 0, g.err
	}
	then, err := g.past.Snapshot(g.Context(), at)
	return then, at, err
}

func getHubs(g graphCall) (any, error) {
	limit := g.number("limit", 1, 10)
	then, at, err := g.snapshot()
	if err != nil {
		return nil, err
	}
	return map[string]any{"at": instant(at), "hubs": then.Hubs(g.Damping, int(min(limit, maxLimit)))}, nil
}

func getPath(g graphCall) (any, error) {
	a, b := g.vertices()
	mode, ranged := g.text("mode"), g.query.Has("from") || g.query.Has("to") || g.query.Has("mode")
	from, to := g.at(), g.at()+1
	switch {
	case !ranged:
	case g.query.Has("at"):
		g.complain("at", `given without "from", "to" and "mode"`)
	case mode != "continuous" && mode != "best":
		g.complain("mode", `"continuous" or "best" for a range`)
	default:
		from, to = g.span()
	}
	if g.err != nil {
		return nil, g.err
	}
	var path []string
	var err error
	if mode == "best" {
		path, from, err = g.past.BestPath(g.Context(), a, b, from, to)
	} else {
		path, err = g.past.ContinuousPath(g.Context(), a, b, from, to)
	}
	if path == nil {
		return map[string]any{"path": nil, "at": nil}, err
	}
	return map[string]any{"path": path, "at": instant(from)}, err
}

func getPair(g graphCall) (any, error) {
	a, b := g.vertices()
	from, to := g.span()
	pair, limit := graph.Ordered(a, b, g.Directed), g.limit()
	if g.err != nil {
		return nil, g.err
	}
	points, err := g.past.Points(g.Context(), pair, from, to, limit)
	if err != nil {
		return nil, err
	}
	lives, err := g.past.Lives(g.Context(), pair, from, to, limit)
	values, edges := []map[string]any{}, []map[string]any{}
	for _, p := range points {
		if values = append(values, map[string]any{"time": instant(p.Time), "value": nil}); !math.IsNaN(p.Value) {
			values[len(values)-1]["value"] = p.Value
		}
	}
	for _, life := range lives {
		if edges = append(edges, map[string]any{"from": instant(life.From), "to": nil}); life.To < to {
			edges[len(edges)-1]["to"] = instant(life.To)
		}
	}
	return map[string]any{"a": pair.A, "b": pair.B, "values": values, "edges": edges}, err
}
