package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/portent-cep/portent/server/internal/store"
	"github.com/portent-cep/portent/server/internal/travel"
)

const (
	linked = "/api/v1/networks/linked"
	links  = "GET " + linked + "/graphs/Links"
)

// linkRules passes each Reading on as a Pair. Windows end every ten seconds.
const linkRules = `{"epn": {"time": {"clock": "event", "idle": 0},
  "events": [
    {"name": "Reading", "attributes": [{"name": "a", "type": "String"}, {"name": "b", "type": "Integer"}, {"name": "v", "type": "Double"}]},
    {"name": "Pair", "attributes": [{"name": "x", "type": "String"}, {"name": "y", "type": "Integer"}, {"name": "v", "type": "Double"}]},
    {"name": "Change", "attributes": [{"name": "a", "type": "String"}, {"name": "b", "type": "String"}, {"name": "how", "type": "String"},
      {"name": "edges", "type": "Integer"}]}],
  "epas": [
    {"name": "Copy", "epaType": "Basic", "inputEvents": [{"name": "Reading"}],
     "derivedEvents": [{"name": "Pair", "expressions": {"x": "Reading.a", "y": "Reading.b", "v": "Reading.v"}}]},
    {"name": "Links", "epaType": "Graph", "inputEvents": [{"name": "Pair", "a": "Pair.x", "b": "Pair.y", "expression": "Pair.v"}],
     "parameters": {"slide": "10s", "threshold": 0.7, "keep": "1m"},
     "derivedEvents": [{"name": "Change", "expressions": {"a": "edge.a", "b": "edge.b", "how": "edge.change", "edges": "graph.edges"}}]}]}}`

func withGraphs(t *testing.T, with setup) *server {
	s := newServer(t, with)
	s.config.Graphs = travel.New(s.config.Networks, s.kit.Log)
	return s
}

// window takes pairs as "1 2 0.9".
func (s *server) window(second int, pairs ...string) {
	s.t.Helper()
	var lines []string
	for _, pair := range pairs {
		p := strings.Fields(pair)
		lines = append(lines, fmt.Sprintf(`{"Name": "Reading", "a": %q, "b": %s, "v": %s, "OccurrenceTime": %d}`, p[0], p[1], p[2], second*1000))
	}
	s.do("POST "+linked+"/events", strings.Join(lines, "\n"), "Content-Type: application/x-ndjson").is(http.StatusOK)
	s.do("POST "+linked+"/clock", fmt.Sprintf(`{"until": %d}`, second*1000+1)).is(http.StatusOK)
}

func second(n int) string { return fmt.Sprintf(`"1970-01-01T00:00:%02d.000Z"`, n) }

func TestAGraphsPastIsServedAndOutlivesARestart(t *testing.T) {
	s := withGraphs(t, setup{})
	s.do("PUT "+linked, linkRules).is(http.StatusCreated)
	s.do("GET "+linked+"/graphs", "").has(`{"graphs": [{"name": "Links", "slide": 10000, "hasValues": true, "sensitive": false, "from": null}]}`)
	for _, route := range []string{"snapshot", "hubs", "values", "range", "activity", "path?a=1&b=2", "pair?a=1&b=2"} {
		s.do(links+"/"+route, "").is(http.StatusOK)
	}
	s.window(10, "1 2 0.9", "3 2 -0.8", "3 4 0.7", "1 4 0.1")
	s.window(20, "1 2 0.9", "2 3 0.8", "3 4 0.7", "1 4 0.75")
	s.do(links+"/snapshot", "").has(`{"at": ` + second(20) + `}`)
	s.window(30, "1 2 0.6", "2 3 0.8")
	s.stop()

	s = withGraphs(t, setup{data: s.data})
	s.window(50, "1 2 0.95")
	s.do("GET "+linked+"/graphs", "").has(`{"graphs": [{"from": ` + second(10) + `, "to": ` + second(50) + `}]}`)
	for query, want := range map[string]string{
		"snapshot?at=9999":  `{"vertices": [], "edges": []}`,
		"snapshot?at=19999": `{"vertices": ["1", "2", "3", "4"], "edges": [["1", "2"], ["2", "3"], ["3", "4"]]}`,
		"snapshot?at=40000": `{"edges": []}`,
		"hubs?at=10000":     `{"hubs": [{"name": "2", "edges": 2}, {"name": "3"}, {"name": "1"}, {"name": "4", "rank": 0.1754386}]}`,
		"range?to=40000": `{"snapshot": {"at": ` + second(10) + `}, "next": null, "changes": [{"added": [["1", "4"]], "removed": []},
			{"time": ` + second(30) + `, "removed": [["1", "2"], ["1", "4"], ["3", "4"]]}]}`,
		"range?limit=1":                         `{"changes": [{}], "next": ` + second(20) + `}`,
		"activity?from=0&step=20000":            `{"steps": [{"added": 3, "edges": 3}, {"added": 1, "removed": 3, "edges": 1}, {"added": 1, "removed": 1}]}`,
		"values?at=19999&limit=2":               `{"time": ` + second(10) + `, "total": 4, "pairs": [{"value": 0.9}, {"a": "2", "b": "3", "value": -0.8}]}`,
		"activity?from=0&step=0.5m":             `{"step": 30000, "steps": [{"added": 4, "edges": 4}, {"added": 1, "removed": 4}]}`,
		"activity?to=10001":                     `{"steps": [{"added": 3}]}`,
		"values?at=45000":                       `{"time": null, "pairs": []}`,
		"path?a=1&b=3&at=20000":                 `{"path": ["1", "2", "3"]}`,
		"path?a=1&b=4":                          `{"path": null}`,
		"path?a=4&b=1&mode=best":                `{"path": ["4", "1"], "at": ` + second(20) + `}`,
		"path?a=4&b=1&mode=continuous&to=30000": `{"path": ["4", "3", "2", "1"]}`,
		"path?a=4&b=1&mode=continuous&to=30001": `{"path": null}`,
		"pair?a=2&b=1": `{"a": "1", "values": [{"value": 0.9}, {"value": 0.9}, {"value": 0.6}, {"value": 0.95}],
			"edges": [{"from": ` + second(10) + `, "to": ` + second(30) + `}, {"from": ` + second(50) + `, "to": null}]}`,
	} {
		s.do(links+"/"+query, "").is(http.StatusOK).has(want)
	}
	for query, detail := range map[string]string{
		"snapshot?at=noon":           `"at" must be ` + timeForms,
		"range?from=5&to=5":          `"to" must be later than "from"`,
		"activity?step=0s":           `"step" must be a duration such as 30s or 5m, or a whole number of milliseconds from 1`,
		"path?b=1":                   `"a" must be the name of a vertex`,
		"pair?a=1&b=1":               `"b" must be the name of another vertex`,
		"path?a=1&b=2&from=0":        `"mode" must be "continuous" or "best" for a range`,
		"path?a=1&b=2&at=0&from=0":   `"at" must be given without "from", "to" and "mode"`,
		"activity?from=0&step=1&to=": "the range has more than 10,000 such steps",
	} {
		s.do(links+"/"+query, "").fails(400, "bad-request", detail)
	}
	s.do("GET "+linked+"/graphs/Copy/snapshot", "").fails(404, "not-found", travel.ErrNoGraph.Error())
	s.window(90, "1 2 0.95")
	s.do(links+"/snapshot?at=29999", "").fails(410, "too-old", "the graph is kept only from 1970-01-01T00:00:30.000Z")
	s.do(links+"/activity", "").is(http.StatusOK)
}

func TestAGraphIsKeptWhileNobodyAsks(t *testing.T) {
	s := withGraphs(t, setup{})
	s.do("PUT "+linked, linkRules).is(http.StatusCreated)
	s.window(10, "1 2 0.9")
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { s.config.Graphs.Run(ctx) })
	defer running.Wait()
	defer cancel()
	n := must(s.config.Networks.Get("linked"))
	eventually(t, "the store had the graph", func() (has bool) {
		check(n.Store().Graph("Links").Read(ctx, func(r store.GraphReader) error {
			has = r.Cursor == n.Cursor()
			return nil
		}))
		return has
	})
}

func TestAGraphsPastStaysTrueThroughEdits(t *testing.T) {
	s := withGraphs(t, setup{})
	s.do("PUT "+linked, linkRules).is(http.StatusCreated)
	pairs := []string{"1 2 0.75", "2 3 0.85", "3 4 0.95"}
	for i, edit := range []struct{ old, new, want string }{
		{"", "", `[["1", "2"], ["2", "3"], ["3", "4"]]`},
		{"0.7", "0.99", `[]`},
		{"0.7", "0.8", `[["2", "3"], ["3", "4"]]`},
		{`"a": "Pair.x"`, `"filterExpression": "Pair.y < 4", "a": "Pair.x"`, `[["1", "2"], ["2", "3"]]`},
		{`"a": "Pair.x", "b": "Pair.y", "expression": "Pair.v"}],
     "parameters": {`, `"a": "Pair.y", "b": "Pair.x", "expression": "Pair.v"}], "parameters": {"directed": true, `, `[["2", "1"], ["3", "2"], ["4", "3"]]`},
	} {
		s.do("PUT "+linked, strings.Replace(linkRules, edit.old, edit.new, 1)).is(http.StatusOK)
		s.window(10*(i+1), pairs...)
		s.do(links+"/snapshot", "").has(`{"edges": ` + edit.want + `}`)
	}
	s.do(links+"/snapshot?at=49999", "").has(`{"directed": false}`)
	s.do(links+"/snapshot", "").has(`{"directed": true}`)
	s.do("PUT "+linked, strings.Replace(linkRules, `"name": "a", "type": "String"`, `"name": "a", "type": "String", "sensitive": true`, 1))
	s.do("GET "+linked+"/graphs", "").has(`{"graphs": [{"sensitive": true}]}`)
}
