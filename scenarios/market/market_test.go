package market

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/decision"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/graph"
	"github.com/portent-cep/portent/internal/replay"
	"github.com/portent-cep/portent/rules"
)

var seeds = flag.Uint64("seeds", 1, "how many markets to search")

func simulate(seed uint64, stops ...time.Duration) (*Simulation, []byte) {
	settings := Usual
	settings.Seed, settings.Start = seed, time.Date(2026, 3, 2, 8, 0, 0, 0, time.UTC)
	var ticks []byte
	s := New(settings)
	for _, stop := range stops {
		ticks = append(ticks, linesUntil(s, stop)...)
	}
	return s, ticks
}

func TestTheSeedAloneDecidesTheTicks(t *testing.T) {
	_, whole := simulate(1, time.Minute)
	_, inParts := simulate(1, 1234*time.Millisecond, 1250*time.Millisecond, time.Minute)
	_, other := simulate(2, time.Minute)
	if ticks := bytes.Count(whole, []byte("\n")); !bytes.Equal(whole, inParts) || bytes.Equal(whole, other) || ticks < 13_400 || ticks > 14_400 {
		t.Errorf("there are %d ticks, and %d and %d bytes for %d", ticks, len(inParts), len(other), len(whole))
	}
}

type derived struct {
	Name, A, B, Change, Symbol string
	OccurrenceTime             time.Time
	Words                      []string
	Move                       float64
}

func derive(t *testing.T, ticks []byte) (events []derived) {
	t.Helper()
	source, _ := fs.ReadFile(rules.Files(), "market.json")
	network, problems := epn.Load(source, agents.Builtin(), decision.Kinds())
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	var out bytes.Buffer
	replay.Run(network, []string{replay.StandardInput}, replay.Streams{In: bytes.NewReader(ticks), Out: &out, Messages: t.Output()}, replay.Options{})
	for line := range bytes.Lines(out.Bytes()) {
		if bytes.HasPrefix(line, []byte(`{"Name":"Pair"`)) {
			continue
		}
		var e derived
		if err := json.Unmarshal(line, &e); err != nil {
			t.Fatal(err)
		}
		events = append(events, e)
	}
	return events
}

// stateAt returns the edges that some changes have left, and the latest leaders in order.
func stateAt(events []derived, changes string, at time.Time) (edges []graph.Pair, leaders []string) {
	alive, ranked := map[graph.Pair]bool{}, time.Time{}
	for _, e := range events {
		switch pair := (graph.Pair{A: e.A, B: e.B}); {
		case e.OccurrenceTime.After(at):
		case e.Name == changes && e.Change == "added":
			alive[pair] = true
		case e.Name == changes:
			delete(alive, pair)
		case e.Name == "Leader" && e.OccurrenceTime.After(ranked):
			leaders, ranked = []string{e.Symbol}, e.OccurrenceTime
		case e.Name == "Leader":
			leaders = append(leaders, e.Symbol)
		}
	}
	return slices.Collect(maps.Keys(alive)), leaders
}

func bySymbol(truth []Planted) map[string]Planted {
	planted := map[string]Planted{}
	for _, p := range truth {
		planted[p.Symbol] = p
	}
	return planted
}

func together(a, b Planted) bool { return a.Group == b.Group && a.Group != "" }

func TestTheShippedRulesFindWhatIsPlanted(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates two regimes")
	}
	for seed := Usual.Seed; seed < Usual.Seed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s, ticks := simulate(seed, 2*Usual.Regime)
			events := derive(t, ticks)
			for regime := range 2 {
				end := s.Start.Add(time.Duration(regime+1)*s.Regime - time.Minute)
				findsGroups(t, events, s.Truth(regime), end)
				findsLeaders(t, events, s.Truth(regime), end)
			}
			fewEdgesAreChance(t, s, events, "PairChange", 5*time.Minute, together)
			fewEdgesAreChance(t, s, events, "LeadChange", 10*time.Minute, func(a, b Planted) bool { return together(a, b) && a.Leads })
		})
	}
}

// findsGroups requires a path between two symbols just if they were planted together.
func findsGroups(t *testing.T, events []derived, truth []Planted, at time.Time) {
	t.Helper()
	edges, _ := stateAt(events, "PairChange", at)
	links := graph.Of(edges, false).Links()
	for i, a := range truth {
		for _, b := range truth[:i] {
			if path := links.Path(a.Symbol, b.Symbol, math.MaxInt); (path != nil) != together(a, b) {
				t.Errorf("at %v the path from %v to %v is %v", at, a, b, path)
			}
		}
	}
}

func findsLeaders(t *testing.T, events []derived, truth []Planted, at time.Time) {
	t.Helper()
	var want []string
	for _, p := range truth {
		if p.Leads {
			want = append(want, p.Symbol)
		}
	}
	_, got := stateAt(events, "LeadChange", at)
	if got = got[:min(len(got), len(want))]; !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("at %v the first leaders are %v, not %v", at, got, want)
	}
}

// fewEdgesAreChance counts the edges of every window, from the first, that no regime within it has planted.
func fewEdgesAreChance(t *testing.T, s *Simulation, events []derived, changes string, window time.Duration, planted func(a, b Planted) bool) {
	t.Helper()
	truths, all, chance := []map[string]Planted{bySymbol(s.Truth(0)), bySymbol(s.Truth(1))}, 0, 0
	for at := s.Start; s.RegimeAt(at) < 2; at = at.Add(15 * time.Second) {
		edges, _ := stateAt(events, changes, at)
		older, newer := truths[s.RegimeAt(at.Add(-window))], truths[s.RegimeAt(at)]
		for _, e := range edges {
			if all++; !planted(older[e.A], older[e.B]) && !planted(newer[e.A], newer[e.B]) {
				chance++
			}
		}
	}
	if t.Logf("%s: %d of %d edges are chance", changes, chance, all); 100*chance >= all {
		t.Error("that is 1% or more")
	}
}
