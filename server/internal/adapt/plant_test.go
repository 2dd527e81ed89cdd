package adapt

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/agents/correlation"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/pairwise"
	"github.com/portent-cep/portent/internal/profile"
	"github.com/portent-cep/portent/server/internal/live"
)

const (
	marketRules = `{"epn": {"service": {%s}, "events": [
		{"name": "Tick", "attributes": [{"name": "symbol", "type": "String"}, {"name": "price", "type": "Double"}]}, {"name": "Pair"}],
		"epas": [{"name": "Pairs", "epaType": "Correlation", "implementation": "portable",
			"inputEvents": [{"name": "Tick", "series": "Tick.symbol", "expression": "Tick.price"}],
			"parameters": {"measure": "hayashi-yoshida", "window": "8s", "slide": "1s", "top": 100}, "derivedEvents": [{"name": "Pair"}]}]}}`
	sumRules = `{"epn": {"service": {%s}, "events": [
		{"name": "Tick", "attributes": [{"name": "symbol", "type": "String"}, {"name": "price", "type": "Double"}]}, {"name": "Pair"}],
		"epas": [{"name": "Sums", "epaType": "Aggregate", "key": "symbol", "window": {"type": "rolling", "duration": "10s"},
			"inputEvents": [{"name": "Tick"}], "derivedEvents": [{"name": "Pair"}]}]}}`

	switching = `{"action": "implementation", "rule": "Pairs", "choices": ["gpu"]}`
	byKey     = `{"action": "shed", "event": "Tick", "by": "key", "key": "Tick.symbol"}`
	atRandom  = `{"action": "shed", "event": "Tick"}`
)

// device stands in for a GPU, so that the tests do not depend on the processor's instructions.
type device struct{ pairwise.Member }

func (device) Name() string                                { return pairwise.GPU }
func (device) Serves(name string, _ *pairwise.Window) bool { return name == pairwise.GPU }

// plant is a simulated network. Each symbol has an event a second.
type plant struct {
	*subject
	rules *live.Rules
	dials map[string]live.Setting
	load  func(second int) float64

	// costs has the seconds for a unit of a window's size, by implementation, and perEvent those for an event, by shards.
	costs    map[string]float64
	perEvent map[int]float64
	// writing is the journal's time, and overhead the engine's for each second whatever it sheds.
	writing, overhead float64
	// heavy is how many times their share of the events the keys have that are shed.
	heavy float64

	// taken has the symbols let through in each second, and backlog is in seconds of work.
	taken   []float64
	backlog float64
	// What happened, by the second.
	latencies []float64
	kept      []float64
	turns     []turn
}

type turn struct {
	second int
	what   string
	why    string
}

// world is a server on a simulated clock.
type world struct {
	t        *testing.T
	random   *rand.Rand
	profiles profile.Book
	plants   []*plant
	second   int
	// crowding is by how much each network slows the others, for each share of the time that it works.
	crowding float64
}

func newWorld(t *testing.T) *world { return &world{t: t, random: rand.New(rand.NewPCG(1, 1))} }

func (w *world) add(rules, service string, load func(int) float64) *plant {
	w.t.Helper()
	network, problems := epn.Load(fmt.Appendf(nil, rules, service), correlation.Kinds(&pairwise.Family{Devices: []pairwise.Device{device{}}}), agents.Builtin())
	if network == nil {
		w.t.Fatal(problems)
	}
	p := &plant{
		subject: newSubject(fmt.Sprint("n", len(w.plants)), &w.profiles, 4), rules: &live.Rules{Version: 1, Network: network}, load: load,
		// A window of 1,000 symbols takes 100 ms in plain Go.
		costs: map[string]float64{"portable": 0.1 / 8e6, "gpu": 0.025 / 8e6}, perEvent: map[int]float64{1: 1e-6, 2: 1e-6, 4: 1e-6}, writing: 0.003, heavy: 1,
	}
	w.plants = append(w.plants, p)
	return p
}

func (w *world) run(seconds int) {
	for range seconds {
		var subjects []*subject
		for _, p := range w.plants {
			slowdown := 1 + 0.1*w.random.NormFloat64()
			for _, other := range w.plants {
				if other != p {
					slowdown += w.crowding * other.Busy
				}
			}
			next := p.work(w.second, slowdown)
			p.observe(&next)
			subjects = append(subjects, p.subject)
		}
		for _, decided := range decide(subjects) {
			w.plants[slices.Index(subjects, decided.subject)].obey(w.second, decided)
		}
		w.second++
	}
}

func (p *plant) obey(second int, decided *plan) {
	p.turns = append(p.turns, turn{second, live.Turn{Dials: decided.turns()}.Describe(p.rules.Model()), decided.why})
	if p.service().Advises {
		return
	}
	dials := map[string]live.Setting{}
	maps.Copy(dials, p.dials)
	for name, value := range decided.turns() {
		if dials[name] = (live.Setting{Value: value}); value == "" {
			delete(dials, name)
		}
	}
	p.dials = dials
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func (p *plant) work(second int, slowdown float64) sample {
	settings := model.Settings{}
	for name, set := range p.dials {
		settings[name] = set.Value
	}
	running, symbols, shards := p.rules.Model().Adjusted(settings), p.load(second), 1
	if value, set := settings[model.ShardsDial]; set {
		shards = int(running.Dial(model.ShardsDial).Number(value))
	}
	kept := running.Completeness(func(d *model.Dial) float64 { return min(1, p.heavy*settings.Dropped(d)) })
	p.taken, p.kept = append(p.taken, kept*symbols), append(p.kept, kept)
	r, events := running.Rules[0], 0.0
	inWindow := p.taken[max(0, len(p.taken)-int(r.Reach()/1000)):]
	for _, taken := range inWindow {
		events += taken
	}
	stretch := live.Stretch{Length: time.Second, Offered: int64(symbols), Writing: seconds(p.writing)}
	need, window := slowdown*(p.overhead+kept*symbols*p.perEvent[shards]), 0.0
	if logic, ok := r.Logic.(agent.Interchangeable); ok && int64(second)*1000%r.Logic.(agent.Periodic).Period() == 0 {
		work := agent.Work{Setting: "pairs", Implementation: logic.Implementation().Active, Size: events * slices.Max(inWindow)}
		window = slowdown * work.Size * p.costs[work.Implementation]
		work.Took = seconds(window)
		stretch.Beats = map[string]live.Beats{r.Name: {Largest: work, Count: 1, Took: work.Took}}
	}
	latency, busy := p.writing+p.backlog+window+need/20, min(1, p.backlog+need+window)
	p.backlog += need + window - busy
	p.latencies = append(p.latencies, 1000*latency)
	stretch.Latency, stretch.Busy, stretch.Worked, stretch.Handled = seconds(latency), seconds(busy), seconds(busy), int64(symbols*busy/(need+window))
	return sample{
		Reading: Reading{
			Time: time.Unix(int64(1e9+second), 0), Latency: 1000 * latency, Rate: symbols, Busy: busy, Memory: int64(100 * events),
			Completeness: kept, Shed: int64((1 - kept) * symbols), Queue: int64(20 * p.backlog),
		},
		Steering: live.Steering{Rules: p.rules, Running: running, Dials: p.dials, Shards: 1}, stretch: stretch,
		rules: []RuleReading{{Rate: kept * symbols, Busy: need + window, Memory: int64(100 * events), Windows: 1}},
	}
}

// ramp goes straight from each pair of a second and a load to the next.
func ramp(points ...float64) func(int) float64 {
	return func(second int) float64 {
		for i, at := 2, float64(second); i < len(points); i += 2 {
			if at < points[i] {
				return points[i-1] + (points[i+1]-points[i-1])*(at-points[i-2])/(points[i]-points[i-2])
			}
		}
		return points[len(points)-1]
	}
}

// late lists the seconds in which the latency was broken.
func (p *plant) late() (late []int) {
	for second, latency := range p.latencies {
		if latency > float64(p.service().Latency) {
			late = append(late, second)
		}
	}
	return late
}

func (p *plant) story() string {
	var text strings.Builder
	for _, t := range p.turns {
		fmt.Fprintf(&text, "\n%d: %s, because %s", t.second, t.what, t.why)
	}
	return fmt.Sprintf("%s\nlate in %v; %s", &text, p.late(), p.outlook)
}

// first returns the second of the first turn that has some words, or -1.
func (p *plant) first(words string) int {
	if i := slices.IndexFunc(p.turns, func(t turn) bool { return strings.Contains(t.what+" because "+t.why, words) }); i >= 0 {
		return p.turns[i].second
	}
	return -1
}

func (p *plant) expect(t *testing.T, holds bool, what string) {
	t.Helper()
	if !holds {
		t.Errorf("want %s:%s", what, p.story())
	}
}
