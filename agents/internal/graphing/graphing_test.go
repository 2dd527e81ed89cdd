package graphing_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/graph"
)

const slide = 3

const network = `{"epn": {"expressions": %q,
  "events": [
    {"name": "Pair", "attributes": [{"name": "k", "type": "String"}, {"name": "a", "type": "String"}, {"name": "b", "type": "String"}, {"name": "v", "type": "Double"}]},
    {"name": "Said", "attributes": [{"name": "k", "type": "String"}, {"name": "a", "type": "String"}, {"name": "b", "type": "String"},
      {"name": "how", "type": "String"}, {"name": "n", "type": "Integer"}]}],
  "epas": [{"name": "G", "epaType": "Graph", "key": "k",
    "inputEvents": [{"name": "Pair", "a": "Pair.a", "b": "Pair.b", "expression": "Pair.v"}],
    "parameters": {"slide": "3ms", "directed": %t, "hubs": 2},
    "derivedEvents": [
      {"name": "Said", "expressions": {"k": "context.k", "a": "edge.a", "b": "edge.b", "how": "edge.change", "n": "graph.edges"}},
      {"name": "Said", "on": "hub", "expressions": {"k": "context.k", "a": "hub.name", "b": "'-'", "how": "'hub'", "n": "hub.position"}}]}]}}`

type row struct {
	time    int64
	k, a, b string
	value   float64
}

// byDefinition looks at every millisecond in turn.
func byDefinition(rows []row, key string, directed bool, until int64) (said []string) {
	var edges map[graph.Pair]bool
	for now, last := int64(0), int64(math.MinInt64); now < until; now++ {
		next, fresh := map[graph.Pair]bool{}, false
		for _, r := range rows {
			if r.time == now && r.k == key && r.a != r.b {
				next[graph.Ordered(r.a, r.b, directed)], fresh, last = math.Abs(r.value) >= 0.7, true, now
			}
		}
		if maps.DeleteFunc(next, func(_ graph.Pair, strong bool) bool { return !strong }); !fresh && now != last+slide || maps.Equal(next, edges) {
			continue
		}
		for _, a := range "pqrs" {
			for _, b := range "pqrs" {
				if p := (graph.Pair{A: string(a), B: string(b)}); next[p] != edges[p] {
					said = append(said, fmt.Sprintln(now, p.A, p.B, map[bool]string{true: "added", false: "removed"}[next[p]], len(next)))
				}
			}
		}
		for i, hub := range graph.Of(slices.Collect(maps.Keys(next)), directed).Hubs(0.85, 2) {
			said = append(said, fmt.Sprintln(now, hub.Name, "-", "hub", i+1))
		}
		edges = next
	}
	return said
}

func TestChangesAndHubsAreAsDefinedAcrossShardsAndSnapshots(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		directed, syntax := rapid.Bool().Draw(t, "directed"), rapid.SampledFrom([]string{"proton", "expr"}).Draw(t, "syntax")
		rules, problems := epn.Load(fmt.Appendf(nil, network, syntax, directed), agents.Builtin())
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		said := map[string][]string{}
		hear := func(derived []*epn.Event) error {
			for _, e := range derived {
				get := func(name string) any { v, _ := e.Get(name); return v }
				key := strings.Clone(get("k").(string))
				said[key] = append(said[key], fmt.Sprintln(e.Time().UnixMilli(), get("a"), get("b"), get("how"), get("n")))
			}
			return nil
		}
		check := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		var rows []row
		var now int64
		running, vertex := engine.New(rules, engine.Options{}), rapid.SampledFrom([]string{"p", "q", "r", "s"})
		for range rapid.IntRange(0, 60).Draw(t, "rows") {
			now += rapid.SampledFrom([]int64{0, 0, 0, 0, 0, 1, slide, slide + 1, 9}).Draw(t, "pause")
			r := row{
				now, rapid.SampledFrom([]string{"x", "y"}).Draw(t, "key"), vertex.Draw(t, "a"), vertex.Draw(t, "b"),
				rapid.SampledFrom([]float64{0.7, 1, -0.8, 0.69, math.NaN()}).Draw(t, "value"),
			}
			e, err := rules.NewEvent("Pair", time.UnixMilli(now), map[string]any{"k": r.k, "a": r.a, "b": r.b, "v": r.value})
			check(err)
			_, err = running.Apply([]*epn.Event{e}, hear)
			if check(err); rapid.IntRange(0, 5).Draw(t, "restart") == 0 {
				running, err = engine.Restore(rules, running.Snapshot(), engine.Options{Shards: rapid.IntRange(1, 3).Draw(t, "shards")})
				check(err)
			}
			rows = append(rows, r)
		}
		check(running.AdvanceTo(time.UnixMilli(now+10), hear))
		for _, key := range []string{"x", "y"} {
			if diff := cmp.Diff(byDefinition(rows, key, directed, now+10), said[key]); diff != "" {
				t.Fatal(key, diff)
			}
		}
		if _, pending := running.NextDue(); pending {
			t.Fatal("a graph without edges is still held")
		}
	})
}
