package adapt

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/profile"
	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/scenarios/fraud"
	"github.com/portent-cep/portent/server/internal/folder"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a loop on real networks, which a test steps by hand.
type rig struct {
	*Loop
	testing.TB
	now time.Time
}

func newRig(t testing.TB) *rig {
	files, log := must(folder.Open(t.TempDir())), slog.New(slog.DiscardHandler)
	db := must(store.OpenSQLite(t.Context(), files.StorePath()))
	networks := must(live.Open(t.Context(), live.Config{Folder: files, Store: db, Kinds: []epn.Kinds{agents.Builtin()}, Log: log}))
	t.Cleanup(func() { _, _, _ = networks.Close(context.Background()), db.Close(), files.Close() })
	return &rig{New(networks, log), t, time.Now()}
}

func (r *rig) save(name, source string) *live.Network {
	must(r.networks.Save(r.Context(), name, live.Change{Source: []byte(source)}))
	return must(r.networks.Get(name))
}

func (r *rig) second() {
	r.now = r.now.Add(interval)
	r.step(r.Context(), r.now)
	r.working.Wait()
}

func (r *rig) fill(n *live.Network, keys int) {
	var body []byte
	for key := range keys {
		body = fmt.Appendf(body, `{"Name": "Tick", "symbol": "s%d"}`+"\n", key)
	}
	must(n.Post(r.Context(), live.Batch{Body: body}))
}

func (r *rig) timeline(n *live.Network) (lines []string) {
	if err := n.Settle(r.Context()); err != nil {
		r.Fatal(err)
	}
	for _, notice := range must(r.Timeline(r.Context(), n)) {
		lines = append(lines, notice.Kind+": "+notice.What+": "+notice.Why)
	}
	return lines
}

func has(lines []string, parts ...string) bool {
	return slices.ContainsFunc(lines, func(line string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
	})
}

// A memory budget is the one level that a test can break without timing anything.
func overBudget(mode string) string {
	return strings.Replace(fmt.Sprintf(sumRules, allowing(`"memory": "100kB", "mode": "`+mode+`"`, byKey)), `"10s"`, `"1h"`, 1)
}

const watcher = `{"epn": {"events": [
	{"name": "PortentReading", "attributes": [{"name": "network", "type": "String"}, {"name": "memory", "type": "Integer"}]},
	{"name": "PortentRuleReading", "attributes": [{"name": "rule", "type": "String"}, {"name": "windows", "type": "Integer"}]},
	{"name": "PortentNotice", "attributes": [{"name": "network", "type": "String"}, {"name": "kind", "type": "String"}, {"name": "level", "type": "String"}]},
	{"name": "Told", "attributes": [{"name": "text", "type": "String"}]}],
	"epas": [
		{"name": "Large", "epaType": "Basic", "inputEvents": [{"name": "PortentReading", "alias": "r", "filterExpression": "r.memory > 100000"}],
		 "derivedEvents": [{"name": "Told", "expressions": {"text": "r.network ++ ' is large'"}}]},
		{"name": "Full", "epaType": "Basic", "inputEvents": [{"name": "PortentRuleReading", "alias": "r", "filterExpression": "r.windows > 1"}],
		 "derivedEvents": [{"name": "Told", "expressions": {"text": "r.rule ++ ' has ' ++ r.windows"}}]},
		{"name": "Noticed", "epaType": "Basic", "inputEvents": [{"name": "PortentNotice", "alias": "n"}],
		 "derivedEvents": [{"name": "Told", "expressions": {"text": "n.network ++ ' ' ++ n.kind ++ ' ' ++ n.level"}}]}]}}`

func TestTheLoopActsAdvisesAndTellsOtherRulesOfIt(t *testing.T) {
	r := newRig(t)
	acting, advising, plain := r.save("acting", overBudget("act")), r.save("advising", overBudget("advise")), r.save("plain", strings.Replace(overBudget("act"), `"service"`, `"description"`, 1))
	watching := r.save("watching", watcher)
	for _, n := range []*live.Network{acting, advising, plain} {
		r.fill(n, 2000)
	}
	for range 8 {
		r.second()
	}
	if lines := r.timeline(acting); !has(lines, "action: set shedding of Tick by key to", "memory is about", "against a level of 100 kB") || !has(lines, "breach: the level of memory is broken") {
		t.Error("the timeline is", lines)
	}
	if lines := r.timeline(advising); len(lines) != 2 || !has(lines, "advice: set shedding") || len(r.Report(advising).Advice) != 1 {
		t.Error("the timeline of advice is", lines)
	}
	if len(acting.Steering().Dials) != 1 || len(advising.Steering().Dials)+len(plain.Steering().Dials)+len(r.timeline(plain)) > 0 {
		t.Error("want only the one network adapted")
	}
	r.fill(acting, 1000)
	r.second()
	if report := r.Report(acting); len(report.Readings) != 9 || report.Shed < 500 || report.Readings[8].Shed != report.Shed || report.Readings[8].Completeness > 0.5 {
		t.Errorf("the report is %+v", report)
	}

	var told []string
	for _, e := range must(watching.Derived(t.Context(), store.Query{Limit: 1000})).Events {
		told = append(told, string(e.JSON))
	}
	for _, text := range []string{"plain is large", "Sums has 2000", "acting breach memory", "acting action", "advising advice"} {
		if !has(told, text) {
			t.Errorf("no rule was told that %s", text)
		}
	}
	if status := watching.Status(); status.Refused > 0 || len(status.Unknown) > 0 {
		t.Errorf("the server's events do not fit their types: %+v", status)
	}
}

func TestTheServersEventsHaveWhatCheckSaysOfThem(t *testing.T) {
	about := &watched{subject: newSubject("n", nil, 1), monitor: monitor{names: []string{"Sums"}}}
	about.Lag, about.rules, about.notices = new(0.5), []RuleReading{{}}, []Notice{{Level: latency}}
	for name, kinds := range model.ServerEvents {
		var declared []string
		for attribute, kind := range kinds {
			declared = append(declared, fmt.Sprintf(`{"name": %q, "type": %q, "required": true}`, attribute, kind))
		}
		n := newRig(t).save("watching", fmt.Sprintf(`{"epn": {"events": [{"name": %q, "attributes": [%s]}]}}`, name, strings.Join(declared, ",")))
		to := &watched{subject: &subject{sample: sample{Steering: n.Steering()}}}
		to.hear(about)
		if receipt := must(n.Post(t.Context(), live.Batch{Body: to.waiting})); receipt.Accepted != 1 {
			t.Errorf("%s gave %+v", to.waiting, receipt)
		}
	}
}

// The loop has no recover, and JSON has no NaN.
func TestTheLoopOutlastsWhateverIsDoneToANetwork(t *testing.T) {
	const levels = `"latency": "1ms", "lag": "2ms", "memory": "1kB", "completeness": 0.2, "settle": "1s"`
	actions := []string{
		byKey, atRandom, `{"action": "shards", "max": 4}`, `{"action": "implementation", "rule": "Pairs"}`,
		`{"action": "parameter", "rule": "Pairs", "parameter": "window", "bound": "1s"}`, `{"action": "parameter", "rule": "Pairs", "parameter": "top", "bound": 1}`,
	}
	onEventClock := strings.NewReplacer(`"events":`, `"time": {"clock": "event"}, "events":`, `"Sums"`, `"Pairs"`).Replace
	sources := []string{
		fmt.Sprintf(marketRules, allowing(levels, actions...)), fmt.Sprintf(marketRules, allowing(levels+`, "mode": "advise"`, actions...)),
		fmt.Sprintf(marketRules, allowing(levels+`, "priority": 1`, actions[3:]...)), fmt.Sprintf(marketRules, ""),
		fmt.Sprintf(sumRules, allowing(levels, actions[:3]...)), fmt.Sprintf(sumRules, allowing(`"priority": -1`, atRandom)),
		`{"epn": {"events": [{"name": "Tick"}], "service": {` + levels + `}}}`, `{"epn": {"events": [{"name": "Tick"}]}}`,
	}
	r, random, turns := newRig(t), rand.New(rand.NewPCG(1, 1)), 0
	r.save("watching", watcher)
	for second := range 300 {
		name := fmt.Sprint("n", random.IntN(2))
		n, err := r.networks.Get(name)
		switch fate := random.IntN(60); {
		case err != nil || fate < 4:
			r.save(name, onEventClock(sources[random.IntN(len(sources))]))
		case fate == 4:
			_ = r.networks.Delete(t.Context(), name, "olga")
		case fate == 5:
			_ = n.Stop(t.Context(), "olga")
		case fate < 14:
			_ = n.Start(t.Context(), "olga")
		case fate < 16:
			d := n.Rules().Model().Dials[random.IntN(len(n.Rules().Model().Dials))]
			_ = n.Steer(t.Context(), live.Turn{Dials: map[string]string{d.Name: []string{"", "3", "79", "1500"}[random.IntN(4)]}, ByHand: true})
		default:
			var body []byte
			for key := range random.IntN(60) {
				body = fmt.Appendf(body, `{"Name": "Tick", "symbol": "s%d", "price": %d, "OccurrenceTime": %d}`+"\n", key, 1+random.IntN(9), second*500)
			}
			_, _ = n.Post(t.Context(), live.Batch{Body: body}) // A stopped network refuses it.
		}
		r.second()
		for _, n := range r.networks.List() {
			report := r.Report(n)
			text, err := json.Marshal([]any{report.Readings[len(report.Readings)-1], report.Rules[len(report.Rules)-1], report.Outlook})
			if err != nil || regexp.MustCompile(`NaN|Inf|[ :]-\d`).Match(text) || n.Status().Failure != "" {
				t.Fatalf("in second %d: %s, %v, %s", second, text, err, n.Status().Failure)
			}
			for _, set := range n.Steering().Dials {
				if !set.Held {
					turns++
				}
			}
		}
	}
	if turns == 0 {
		t.Error("the loop never acted")
	}
}

func TestProfilesOutlastTheLoop(t *testing.T) {
	r, work := newRig(t), agent.Work{Setting: "pairs", Implementation: "simd", Size: 1000, Took: time.Second}
	r.profiles.Learn(work, time.Now())
	ended, end := context.WithCancel(t.Context())
	end()
	r.Run(ended)
	next := New(r.networks, r.log)
	next.keepProfiles(t.Context())
	if took, trust := next.profiles.Predict(work); trust != profile.Sound || took.Round(time.Millisecond) != time.Second {
		t.Error("got", took, trust)
	}
}

// BenchmarkMonitoring gives the two costs of monitoring as shares: of timing the rules, in the
// engine's time for the fraud rules, and of the loop's step for that network, in a core's second.
func BenchmarkMonitoring(b *testing.B) {
	const batches, size = 100, 2000
	r, start := newRig(b), time.Now()
	rules := strings.Replace(string(must(os.ReadFile("../../../rules/fraud.json"))), `"events":`, `"service": {"latency": "10s"}, "events":`, 1)
	n := r.save("fraud", rules)
	simulation := fraud.New(fraud.Settings{Seed: 1, Cards: 100_000, Rate: 300, AttackEvery: time.Second, Start: start})
	options := []engine.Options{{Shards: 1}, {Shards: 1, Stopwatch: func() time.Duration { return time.Since(start) }}}
	engines := []*engine.Engine{engine.New(n.Rules().Network, options[0]), engine.New(n.Rules().Network, options[1])}
	var ratios []float64
	var stepping time.Duration
	for b.Loop() {
		for range batches {
			var body []byte
			for range size {
				payment, _ := simulation.Next(start.AddDate(1, 0, 0))
				body = payment.AppendJSON(body)
			}
			must(n.Post(b.Context(), live.Batch{Body: body}))
			began := time.Now()
			r.second()
			stepping += time.Since(began)
			var took [2]time.Duration
			for turn := range engines {
				side, decoded := (turn+len(ratios))%2, must(source.Decode("", body, n.Rules().Model(), source.Options{}))
				var events []*epn.Event
				for i := range decoded.Events {
					events = append(events, (*epn.Event)(&decoded.Events[i]))
				}
				began := time.Now()
				must(engines[side].Apply(events, func([]*epn.Event) error { return nil }))
				took[side] = time.Since(began)
			}
			ratios = append(ratios, float64(took[1])/float64(took[0]))
		}
	}
	b.ReportMetric(100*stepping.Seconds()/float64(len(ratios)), "%-of-a-core-stepping")
	b.ReportMetric(100*(median(ratios)-1), "%-more-engine-time")
}
