package backtest_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backtest"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/replay"
)

const rules = `{"epn": {"name": "shop",
  "events": [
    {"name": "Sale", "attributes": [{"name": "till", "type": "String"}, {"name": "price", "type": "Double"}]},
    {"name": "Note", "attributes": []},
    {"name": "Large", "attributes": [{"name": "till", "type": "String"}, {"name": "value", "type": "Double"}]},
    {"name": "Quiet", "attributes": [{"name": "till", "type": "String"}, {"name": "n", "type": "Integer"}]},
    {"name": "Count", "attributes": [{"name": "n", "type": "Integer"}]}],
  "epas": [
    {"name": "Filter", "epaType": "Basic", "inputEvents": [{"name": "Sale", "filterExpression": "Sale.price > 100"}],
     "derivedEvents": [{"name": "Large", "expressions": {"till": "Sale.till", "value": "Sale.price"}}]},
    {"name": "Burst", "epaType": "Aggregate", "evaluationPolicy": "Deferred", "key": "till", "window": {"type": "Session", "gap": "1m"},
     "inputEvents": [{"name": "Large"}], "computedVariables": [{"name": "n", "aggregationType": "Count"}],
     "derivedEvents": [{"name": "Quiet", "expressions": {"till": "context.till", "n": "n"}}]}]}}`

// edited takes pairs of old and new text.
func edited(t *testing.T, edits ...string) *epn.Network {
	t.Helper()
	text := rules
	for i := 0; i < len(edits); i += 2 {
		if !strings.Contains(text, edits[i]) {
			t.Fatalf("the rules lack %s", edits[i])
		}
		text = strings.Replace(text, edits[i], edits[i+1], 1)
	}
	network, problems := epn.Load([]byte(text), agents.Builtin())
	if network == nil {
		t.Fatal(problems)
	}
	return network
}

func sale(second int, till string, price int) string {
	return fmt.Sprintf(`{"Name":"Sale","OccurrenceTime":%d,"till":%q,"price":%d}`+"\n", second*1000, till, price)
}

func compare(t *testing.T, current, draft *epn.Network, input string) *backtest.Result {
	t.Helper()
	streams := replay.Streams{In: strings.NewReader(input), Messages: io.Discard}
	result, _, err := replay.Backtest(replay.Version{Network: current}, replay.Version{Network: draft}, []string{"-"}, streams, backtest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func counts(r *backtest.Result) string {
	return fmt.Sprintf("+%d -%d ~%d =%d moved %d", r.Added, r.Removed, r.Changed, r.Unchanged, r.Moved)
}

const everyTenSeconds = `"epas": [{"name": "Clock", "epaType": "Aggregate", "evaluationPolicy": "Deferred", "window": {"type": "Tumbling", "duration": "10s"},
	"inputEvents": [{"name": "Sale"}], "computedVariables": [{"name": "n", "aggregationType": "Count"}],
	"derivedEvents": [{"name": "Count", "expressions": {"n": "n"}}]},`

func TestWhatCountsAsTheSameAlert(t *testing.T) {
	input := `{"Name":"Note","OccurrenceTime":0}` + "\n" + sale(0, "a", 80) + sale(10, "a", 150) + sale(10, "b", 300)
	const doubled, noNote = `"2 * Sale.price"}`, `"Memo"`
	for name, c := range map[string]struct {
		edits []string
		want  string
	}{
		"no edit":                     {nil, "+0 -0 ~0 =4 moved 0"},
		"shedding allowed":            {[]string{`"events"`, `"service": {"actions": [{"action": "shed", "event": "Sale"}]}, "events"`}, "+0 -0 ~0 =4 moved 0"},
		"a rule renamed":              {[]string{`"Filter"`, `"Sieve"`}, "+0 -0 ~0 =4 moved 0"},
		"a type that is now refused":  {[]string{`"Note"`, noNote}, "+0 -0 ~0 =4 moved 0"},
		"an integer for a double":     {[]string{`"value", "type": "Double"`, `"value", "type": "Long"`}, "+0 -0 ~0 =4 moved 0"},
		"a value, in another network": {[]string{`"Sale.price"}`, doubled, `"shop"`, `"draft"`}, "+0 -0 ~2 =2 moved 0"},
		"a new attribute":             {[]string{`{"name": "value",`, `{"name": "x", "type": "Long"}, {"name": "value",`}, "+0 -0 ~2 =2 moved 0"},
		"a value, and another event first": {
			[]string{`"Sale.price"}`, doubled, `"derivedEvents": [`, `"derivedEvents": [{"name": "Note"}, `}, "+2 -0 ~2 =2 moved 0",
		},
		"a window that opens sooner":         {[]string{"> 100", "> 50"}, "+1 -0 ~1 =3 moved 0"},
		"other events at the same time":      {[]string{"> 100", "> 200"}, "+0 -2 ~0 =2 moved 0"},
		"a longer timeout":                   {[]string{`"1m"`, `"5m"`}, "+2 -2 ~0 =2 moved 2"},
		"a clock that runs to the other end": {[]string{`"epas": [`, everyTenSeconds, `"1m"`, `"1s"`}, "+9 -2 ~0 =2 moved 2"},
	} {
		if got := counts(compare(t, edited(t), edited(t, c.edits...), input)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

// Whatever is paired, each side's alerts are those of a plain run, and each is counted once.
func TestTheCountsAgreeWithPlainRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		var input strings.Builder
		for at, i := 0, random.IntN(9000); i > 0; i-- {
			at += random.IntN(3) * random.IntN(9)
			input.WriteString(sale(at, fmt.Sprint(random.IntN(9)), random.IntN(200)))
		}
		var networks [2]*epn.Network
		var derived [2]int64
		for i := range networks {
			networks[i] = edited(t, "> 100", fmt.Sprint("> ", 50*random.IntN(5)), `"1m"`, fmt.Sprintf(`"%dm"`, 1+random.IntN(2)))
			streams := replay.Streams{In: strings.NewReader(input.String()), Out: io.Discard, Messages: io.Discard}
			derived[i] = replay.Run(networks[i], []string{"-"}, streams, replay.Options{Until: new(time.Unix(1e6, 0))}).Derived
		}
		r := compare(t, networks[0], networks[1], input.String())
		var charted backtest.Counts
		for _, b := range r.Timeline.Buckets {
			charted = backtest.Counts{
				Added: charted.Added + b.Added, Removed: charted.Removed + b.Removed, Changed: charted.Changed + b.Changed, Unchanged: charted.Unchanged + b.Unchanged,
			}
		}
		both, byRule := r.Changed+r.Unchanged, [2]int64{r.Rules[0].Before + r.Rules[1].Before, r.Rules[0].After + r.Rules[1].After}
		if [2]int64{r.Removed + both, r.Added + both} != derived || byRule != derived || charted != r.Counts || len(r.Timeline.Buckets) > 100 {
			t.Fatalf("plain runs derive %v, but got %s, by rule %v, charted %v", derived, counts(r), byRule, charted)
		}
	}
}

func TestMemoryDoesNotGrowWithTheInput(t *testing.T) {
	const batches, size = 300, 1000
	for name, step := range map[string]time.Duration{"with times": time.Second, "all at one instant": 0} {
		var most uint64
		result, err := backtest.Compare(edited(t), edited(t, "> 100", "> 500"), backtest.Options{}, func(s *backtest.Side) error {
			e := engine.New(s.Network, engine.Options{Shards: 1})
			emit := func(derived []*epn.Event) error { return s.Take(e, derived) }
			batch := make([]*epn.Event, size)
			for i := range batches {
				for j := range batch {
					at := time.Unix(1, 0).Add(time.Duration(i) * step)
					batch[j], _ = s.Network.NewEvent("Sale", at, map[string]any{"till": "a", "price": float64(500 + j)})
				}
				if _, err := e.Apply(batch, emit); err != nil {
					return err
				}
				if err := s.Rest(e); err != nil {
					return err
				}
				if i%20 == 19 {
					var stats runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&stats)
					most = max(most, stats.HeapAlloc)
				}
			}
			return s.Finish(e, 0, emit)
		})
		if want := "+0 -300 ~0 =299700 moved 0"; err != nil || counts(result) != want || most > 48<<20 {
			t.Errorf("%s: got %s with %d MiB (%v), want %s", name, counts(result), most>>20, err, want)
		}
	}
}

func TestReachAddsUpAlongAChain(t *testing.T) {
	network := edited(t, `"epaType": "Basic"`, `"epaType": "Basic", "key": "till", "suppress": "1h"`, `"Session", "gap"`, `"Tumbling", "duration"`)
	if got := backtest.Reach((*model.Sealed)(network).Open()); got != (time.Hour + time.Minute).Milliseconds() {
		t.Error(got)
	}
}
