package correlation_test

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/agents/correlation"
	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/pairwise/pairwisetest"
)

// load takes the members of the rule that differ from test to test.
func load(t *testing.T, members string) *epn.Network {
	t.Helper()
	network, problems := epn.Load([]byte(`{"epn": {
		"events": [
			{"name": "Tick", "attributes": [{"name": "symbol", "type": "String"}, {"name": "price", "type": "Double"}]},
			{"name": "Pair", "attributes": [{"name": "a", "type": "String"}, {"name": "b", "type": "String"}, {"name": "value", "type": "Double"}]}],
		"epas": [{"name": "Pairs", "epaType": "Correlation", `+members+`,
			"inputEvents": [{"name": "Tick", "series": "Tick.symbol", "expression": "Tick.price"}],
			"derivedEvents": [{"name": "Pair", "expressions": {"a": "pair.a", "b": "pair.b", "value": "pair.value"}}]}]}}`), correlation.Kinds(nil))
	if network == nil {
		t.Fatal(problems)
	}
	return network
}

type tick struct {
	symbol string
	pairwise.Tick
}

type output struct {
	rows []pairwisetest.Row
	ids  []string
	// largest is the most events that came at once.
	largest int
}

func (o *output) emit(derived []*epn.Event) error {
	o.largest = max(o.largest, len(derived))
	for _, e := range derived {
		get := func(name string) any { v, _ := e.Get(name); return v }
		o.rows = append(o.rows, pairwisetest.Row{End: e.Time().UnixMilli(), A: strings.Clone(get("a").(string)), B: strings.Clone(get("b").(string)), Value: get("value").(float64)})
		o.ids = append(o.ids, strings.Clone(get("EventId").(string)))
	}
	return nil
}

// run hands the engine's state to the next of the networks after each batch.
func run(t *testing.T, ticks []tick, batchSize int, networks ...*epn.Network) (o output) {
	t.Helper()
	running, turn := engine.New(networks[0], engine.Options{Shards: 1}), 0
	for batch := range slices.Chunk(ticks, batchSize) {
		send(t, running, networks[turn], batch, &o)
		turn = (turn + 1) % len(networks)
		var err error
		if running, err = engine.Restore(networks[turn], running.Snapshot(), engine.Options{Shards: 1 + turn}); err != nil {
			t.Fatal(err)
		}
	}
	if last, pending := running.LastDeadline(); pending {
		if err := running.AdvanceTo(last, o.emit); err != nil {
			t.Fatal(err)
		}
	}
	if stats := running.Stats().Rules[0]; stats.Windows != 0 {
		t.Errorf("something is left open: %+v", stats)
	}
	return o
}

func send(t *testing.T, to *engine.Engine, network *epn.Network, ticks []tick, o *output) {
	t.Helper()
	var events []*epn.Event
	for _, k := range ticks {
		e, err := network.NewEvent("Tick", time.UnixMilli(k.Time), map[string]any{"symbol": k.symbol, "price": k.Price})
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, e)
	}
	if _, err := to.Apply(events, o.emit); err != nil {
		t.Fatal(err)
	}
}

// trial is a rule, and the slow and obvious way to its rows.
type trial struct {
	pairwise.Recipe
	slide           int64
	minSamples, top int
	watch           []string
	watchBoth       bool
	assertion       string
}

var (
	symbols    = []string{"Z10", "Z9", "down", "é", "A", "B", "AB"}
	assertions = map[string]func(pairwisetest.Row) bool{
		"":                        func(pairwisetest.Row) bool { return true },
		"Abs(pair.value) >= 0.31": func(r pairwisetest.Row) bool { return math.Abs(r.Value) >= 0.31 },
		"pair.value < -0.11":      func(r pairwisetest.Row) bool { return r.Value < -0.11 },
		"pair.value > 0.61 || pair.value < -0.21":   func(r pairwisetest.Row) bool { return r.Value > 0.61 || r.Value < -0.21 },
		"Abs(pair.value) < 0.41 && pair.a != 'Z10'": func(r pairwisetest.Row) bool { return math.Abs(r.Value) < 0.41 && r.A != "Z10" },
	}
)

func randomTrial(r *rand.Rand) (c trial, ticks []tick) {
	c.Recipe = pairwise.Recipe{Measure: pairwise.Measure(r.IntN(4)), Returns: pairwise.Returns(r.IntN(2)), Grid: 1 + r.Int64N(3), Bins: 2 + r.IntN(3)}
	c.Window, c.slide = c.Grid*(4+r.Int64N(12)), c.Grid*(1+r.Int64N(18))
	c.minSamples, c.top, c.assertion = r.IntN(2)*r.IntN(8), r.IntN(2)*r.IntN(8), slices.Sorted(maps.Keys(assertions))[r.IntN(len(assertions))]
	for _, i := range r.Perm(len(symbols))[:r.IntN(2)*(2+r.IntN(3))] {
		c.watch, c.watchBoth = append(c.watch, symbols[i]), r.IntN(2) == 0
	}
	for now := -r.Int64N(100); len(ticks) < 300; now += r.Int64N(3)/2 + 70*(r.Int64N(150)/149) {
		price := 1 + r.Float64()
		if r.IntN(20) == 0 {
			price = []float64{0, -1, math.NaN(), math.Inf(1)}[r.IntN(4)]
		}
		ticks = append(ticks, tick{symbols[r.IntN(1+r.IntN(len(symbols)))], pairwise.Tick{Time: now, Price: price}})
	}
	return c, ticks
}

func (c trial) members(implementation string) string {
	text := fmt.Sprintf(`"implementation": %q, "assertion": %q, "parameters": {"measure": "%v", "returns": %q, "window": %d, "slide": %d, "minSamples": %d`,
		implementation, c.assertion, c.Measure, pairwise.ReturnsNames[c.Returns], c.Window, c.slide, c.minSamples)
	add := func(present bool, format string, args ...any) {
		if present {
			text += fmt.Sprintf(format, args...)
		}
	}
	add(c.Measure != pairwise.HayashiYoshida, `, "grid": %d`, c.Grid)
	add(c.Measure.Binned(), `, "bins": %d`, c.Bins)
	add(c.top > 0, `, "top": %d`, c.top)
	add(c.watch != nil, `, "watch": ["%s"], "watchBoth": %t`, strings.Join(c.watch, `", "`), c.watchBoth)
	return text + "}"
}

// rows takes its values from a window of the two series alone, since ties for the top hang on their last bits.
func (c trial) rows(t *testing.T, ticks []tick, end int64) (rows []pairwisetest.Row) {
	series := map[string][]pairwise.Tick{}
	for _, k := range ticks {
		if end-c.Window <= k.Time && k.Time < end && !math.IsNaN(k.Price) && !math.IsInf(k.Price, 0) && (k.Price > 0 || c.Returns != pairwise.LogReturns) {
			series[k.symbol] = append(slices.DeleteFunc(series[k.symbol], func(old pairwise.Tick) bool { return old.Time == k.Time }), k.Tick)
		}
	}
	names := slices.Sorted(maps.Keys(series))
	for _, a := range names {
		for _, b := range names {
			watchedA, watchedB := c.watch == nil || slices.Contains(c.watch, a), c.watch == nil || slices.Contains(c.watch, b)
			if a == b || a > b && !c.Measure.Directed() || min(len(series[a]), len(series[b])) < c.minSamples || !watchedA && !watchedB || c.watchBoth && watchedA != watchedB {
				continue
			}
			if w, _ := (pairwisetest.Market{Recipe: c.Recipe, End: end, Series: [][]pairwise.Tick{series[a], series[b]}}).Build(); w.Series == 2 {
				row := pairwisetest.Row{End: end, A: a, B: b, Value: w.Against(0)[1]}
				if defined := pairwisetest.Define(c.Recipe, end, series[a], series[b]); math.Abs(row.Value-defined) > 1e-9 {
					t.Fatalf("%v should have %v", row, defined)
				}
				rows = append(rows, row)
			}
		}
	}
	rows = slices.DeleteFunc(rows, func(r pairwisetest.Row) bool { return !assertions[c.assertion](r) })
	if 0 < c.top && c.top < len(rows) {
		slices.SortStableFunc(rows, func(p, q pairwisetest.Row) int { return cmp.Compare(math.Abs(q.Value), math.Abs(p.Value)) })
		rows = rows[:c.top]
		slices.SortFunc(rows, func(p, q pairwisetest.Row) int { return cmp.Or(cmp.Compare(p.A, q.A), cmp.Compare(p.B, q.B)) })
	}
	return rows
}

func TestRandomRulesGiveTheObviousRowsAcrossSnapshotsAndImplementations(t *testing.T) {
	trials, total := uint64(100), 0
	if testing.Short() {
		trials = 15
	}
	for seed := range trials {
		r := rand.New(rand.NewPCG(seed, 0))
		c, ticks := randomTrial(r)
		var want []pairwisetest.Row
		for end := -200 / c.slide * c.slide; end <= ticks[len(ticks)-1].Time+c.Window; end += c.slide {
			want = append(want, c.rows(t, ticks, end)...)
		}
		auto, portable := load(t, c.members(pairwise.Auto)), load(t, c.members(pairwise.Portable))
		whole, broken := run(t, ticks, len(ticks), auto), run(t, ticks, 10+r.IntN(40), portable, auto)
		if !slices.Equal(whole.rows, want) || !slices.Equal(broken.rows, want) || !slices.Equal(whole.ids, broken.ids) {
			t.Fatalf("seed %d, %s:\ngot  %v\nand  %v\nwant %v", seed, c.members(pairwise.Auto), whole.rows, broken.rows, want)
		}
		total += len(want)
	}
	if total < 10*int(trials) {
		t.Errorf("only %d rows were compared", total)
	}
}

// rising gives each of so many series two ticks.
func rising(series int) (ticks []tick) {
	for i := range 2 * series {
		ticks = append(ticks, tick{fmt.Sprint("S", i%series), pairwise.Tick{Time: int64(i / series), Price: float64(1 + i/series)}})
	}
	return ticks
}

func TestAJumpOfTheClockHoldsOneWindowAtATime(t *testing.T) {
	o := run(t, rising(5), 10, load(t, `"parameters": {"measure": "hayashi-yoshida", "window": "100s", "slide": "1s"}`))
	if len(o.rows) != 100*10 || o.largest != 10 {
		t.Errorf("got %d rows, and up to %d at once", len(o.rows), o.largest)
	}
}

func TestAPairsIDDoesNotDependOnTheOtherPairs(t *testing.T) {
	const parameters = `"parameters": {"measure": "hayashi-yoshida", "window": "2s", "slide": "1s"}`
	all, some := run(t, rising(3), 6, load(t, parameters)), run(t, rising(3), 6, load(t, parameters+`, "assertion": "pair.a == 'S1'"`))
	if distinct := slices.Compact(slices.Sorted(slices.Values(all.ids))); len(distinct) != 6 || !slices.Equal(some.ids, []string{all.ids[2], all.ids[5]}) {
		t.Errorf("got %v among %v", some.ids, all.ids)
	}
}

func TestASnapshotWithAnyByteChangedIsRefusedOrRuns(t *testing.T) {
	const checksumSize = crc32.Size
	for _, parameters := range []string{`"hayashi-yoshida"`, `"transfer-entropy", "grid": 2, "bins": 2`} {
		network := load(t, `"parameters": {"window": 8, "slide": 2, "measure": `+parameters+`}`)
		var ticks []tick
		for i := range int64(14) {
			ticks = append(ticks, tick{symbols[i%2], pairwise.Tick{Time: i, Price: float64(1 + i%5)}})
		}
		running, accepted, refused := engine.New(network, engine.Options{Shards: 1}), 0, 0
		send(t, running, network, ticks[:10], new(output))
		sound := running.Snapshot()
		for i := range len(sound) - checksumSize {
			for _, change := range []byte{1, 0x80, 0xff} {
				forged := slices.Clone(sound[:len(sound)-checksumSize])
				forged[i] += change
				forged = binary.LittleEndian.AppendUint32(forged, crc32.Checksum(forged, crc32.MakeTable(crc32.Castagnoli)))
				restored, err := engine.Restore(network, forged, engine.Options{Shards: 1})
				if err != nil {
					refused++
					continue
				}
				var o output
				accepted++
				if send(t, restored, network, ticks[10:], &o); slices.ContainsFunc(o.rows, func(r pairwisetest.Row) bool { return !(math.Abs(r.Value) <= 1) }) {
					t.Errorf("with byte %d changed: %v", i, o.rows)
				}
			}
		}
		if accepted == 0 || refused == 0 {
			t.Errorf("%d were accepted and %d refused", accepted, refused)
		}
	}
}

func TestTooManySeriesAreReported(t *testing.T) {
	if testing.Short() {
		t.Skip("it has no concurrency of its own")
	}
	network := load(t, `"parameters": {"measure": "hayashi-yoshida", "window": "1s", "slide": "1s", "watch": "S0"}`)
	var (
		o      output
		faults []engine.Fault
	)
	running := engine.New(network, engine.Options{OnFault: func(f engine.Fault) { faults = append(faults, f) }})
	send(t, running, network, append(rising(100_001), tick{"S0", pairwise.Tick{Time: 1000, Price: 1}}), &o)
	if len(o.rows) != 99_999 || len(faults) != 1 || !strings.Contains(fmt.Sprint(faults[0]), "more than 100000 series") {
		t.Errorf("got %d rows and %v", len(o.rows), faults)
	}
}
