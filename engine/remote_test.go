package engine_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/trace"
)

// cluster is workers in this process. Now and then one is lost, and another is brought to where it stood.
type cluster struct {
	t       failer
	roll    dice
	limits  engine.Limits
	workers []backstage.Worker
	// parts and since are what a worker is rebuilt from.
	parts [][]byte
	since [][][]byte
	calls []int
	fail  error
}

func newCluster(t failer, roll dice, count int, limits engine.Limits) *cluster {
	c := &cluster{t: t, roll: roll, limits: limits, calls: make([]int, count)}
	c.load(make([][]byte, count))
	return c
}

func (c *cluster) load(parts [][]byte) {
	c.workers, c.parts, c.since = make([]backstage.Worker, len(parts)), parts, make([][][]byte, len(parts))
	for i := range parts {
		c.rebuild(i)
	}
}

func (c *cluster) rebuild(i int) {
	c.workers[i] = engine.Worker(backstage.Pass{}, backstage.Share{Index: i, Of: c.Count()}, []epn.Kinds{agents.Builtin()}, engine.Options{Limits: c.limits})
	c.workers[i].Load(c.parts[i])
	for _, request := range c.since[i] {
		_, err := c.workers[i].Answer(request)
		must(c.t, err)
	}
}

func (c *cluster) Count() int { return len(c.workers) }

func (c *cluster) Call(requests [][]byte) ([][]byte, error) {
	if c.fail != nil {
		return nil, c.fail
	}
	answers := make([][]byte, len(requests))
	for i, request := range requests {
		if request == nil {
			continue
		}
		if c.roll != nil && c.roll.oneIn(50+len(c.since[i])*4) {
			c.rebuild(i)
		}
		var err error
		if answers[i], err = c.workers[i].Answer(request); err != nil {
			return nil, err
		}
		c.since[i], c.calls[i] = append(c.since[i], request), c.calls[i]+1
	}
	return answers, nil
}

// with does nothing if c is nil.
func (c *cluster) with(source []byte, options engine.Options) engine.Options {
	if c != nil {
		options.Backstage.Partitions, options.Backstage.Source = c, source
	}
	return options
}

// snapshot returns an engine's own, and the whole one.
func (c *cluster) snapshot(e *engine.Engine) (home, whole []byte) {
	if home = e.Snapshot(); c == nil {
		return home, home
	}
	for i, w := range c.workers {
		c.parts[i], c.since[i] = w.Save(), nil
	}
	whole, err := backstage.Of(e).Join(home, c.parts)
	must(c.t, err)
	return home, whole
}

// checkSome runs about a quarter of the usual checks, since each of these loads its network many times.
func checkSome(t *testing.T, property func(*rapid.T)) {
	rapid.Check(t, func(t *rapid.T) {
		if seededDice(rapid.Uint64().Draw(t, "lot")).oneIn(4) {
			property(t)
		}
	})
}

func TestRandomNetworksGiveTheSameOverPartitions(t *testing.T) {
	t.Parallel()
	checkSome(t, func(t *rapid.T) {
		trial := newTrial(t, shortScenarios.Draw(t, "scenario"))
		spread := trial.randomWay()
		spread.Partitions = pick(trial.roll, 1, 2, 3, 5)
		got := trial.run(spread)
		trial.compareWithInterpreter(got)
		trial.compareRuns(got, trial.run(trial.plainWay()))
	})
}

// An edit may change how a kept rule is spread, and its windows must then move.
func TestRandomEditsGiveTheSameOverPartitions(t *testing.T) {
	t.Parallel()
	checkSome(t, func(t *rapid.T) {
		s := shortScenarios.Draw(t, "scenario")
		if i := slices.IndexFunc(s.steps, func(s step) bool { return s.event != "" }); i >= 0 && !bytes.Contains([]byte(s.steps[i].event), []byte("@")) {
			t.Skip("the stream would begin in 1970")
		}
		edit, roll := newRandomEdit(s.randomNetwork, rapidDice(t)), seededDice(s.seed)
		first, edited := load(t, edit.versions[1]), load(t, edit.versions[2])
		begin := roll(len(s.steps)) / 2
		takeOver := begin + roll(len(s.steps)-begin)

		newPlayer := func() *player { return &player{rig: rig{t: t, network: first}, scenario: s, dice: roll} }
		alone, shadow, spread := newPlayer(), newPlayer(), newPlayer()
		c := newCluster(t, roll, pick(roll, 2, 3), alone.options().Limits)
		alone.Engine, spread.Engine = engine.New(first, alone.options()), engine.New(first, c.with(edit.versions[1], spread.options()))
		alone.play(0, begin)
		shadow.restore(first, alone.Snapshot())
		shadow.understudy, shadow.next = backstage.Of(shadow).Understudy(partOf(edited, edit.renewed...)), edited
		shadow.play(begin, takeOver)
		alone.play(begin, takeOver)
		spread.play(0, takeOver)
		states, err := shadow.understudy.States()
		must(t, err)

		alone.change(edited, states)
		spread.Engine, err = spread.Change(edited, c.with(edit.versions[2], goingOnFrom(states, spread.options())), spread.emit)
		spread.network = edited
		spread.check(err)
		for _, rule := range checked(edited).Rules {
			want, _ := backstage.Of(alone).Holdings(rule, trace.Key{}, 1000)
			got, _ := backstage.Of(spread).Holdings(rule, trace.Key{}, 1000)
			equal(t, "what is open in "+rule.Name, sortedTexts(got), sortedTexts(want))
		}
		alone.play(takeOver, len(s.steps))
		spread.play(takeOver, len(s.steps))
		equal(t, "derived events", spread.takeWithIDs(), alone.takeWithIDs())
		_, whole := c.snapshot(spread.Engine)
		equal(t, "the snapshot", whole, alone.Snapshot())
	})
}

func sortedTexts(held []trace.Holding) (texts []string) {
	for _, h := range held {
		texts = append(texts, fmt.Sprintf("%v %+v %q %t %t %p", h.Key, h.Span, h.State, h.Empty, h.Spent, h.Suppressed))
	}
	slices.Sort(texts)
	return texts
}

const unpaid = `{"epn": {"name": "orders",
	"events": [{"name": "A", "attributes": [{"name": "k", "type": "String"}]}, {"name": "B", "attributes": [{"name": "k", "type": "String"}]},
		{"name": "Out", "attributes": [{"name": "k", "type": "String"}]}],
	"epas": [{"name": "Unpaid", "epaType": "Pattern", "key": "k", "within": 100, "inputEvents": [{"name": "A"}, {"name": "B"}],
		"steps": [{"name": "a", "event": "A"}, {"not": "B"}], "derivedEvents": [{"name": "Out", "expressions": {"k": "a.k"}}]}]}}`

func startOverPartitions(t *testing.T, limits engine.Limits) (*rig, *cluster) {
	c := newCluster(t, nil, 4, limits)
	return startNetwork(t, load(t, []byte(unpaid)), c.with([]byte(unpaid), engine.Options{Limits: limits})), c
}

func TestAPartitionHearsOnlyWhatConcernsIt(t *testing.T) {
	r, c := startOverPartitions(t, engine.Limits{})
	r.send("A@0 k=x")
	clear(c.calls)
	r.send("A@10 k=x")
	r.advance(50)
	r.advance(100)
	r.expect("Out@100 k=x")
	slices.Sort(c.calls)
	equal(t, "calls", c.calls, []int{0, 0, 0, 2})
}

func TestTheLimitOnWindowsIsEachPartitions(t *testing.T) {
	r, _ := startOverPartitions(t, engine.Limits{Windows: 50})
	r.send(numbered(100, "A@0 k=a%d")...)
	equal(t, "keys", r.Stats().Keys, 100)
	_, err := r.Apply(r.parse(numbered(150, "A@0 k=b%d")...), discard)
	fails(t, err, "more than 50 windows and partitions are open, most of them in rule Unpaid")
}

func TestAnEngineThatIsCutOffStopsEvenIfItWasOnlyAskedAQuestion(t *testing.T) {
	r, c := startOverPartitions(t, engine.Limits{})
	r.send("A@0 k=x")
	c.fail = backstage.ErrCutOff
	r.Repeats(time.UnixMilli(5))
	c.fail = nil
	if err := r.AdvanceTo(time.UnixMilli(5), discard); !errors.Is(err, backstage.ErrCutOff) || r.Snapshot() != nil {
		t.Errorf("got %v, and a snapshot of %d bytes", err, len(r.Snapshot()))
	}
}

func TestAWorkerRefusesWhatItCannotGoOnFrom(t *testing.T) {
	r, c := startOverPartitions(t, engine.Limits{})
	r.send("A@0 k=x")
	c.load(make([][]byte, c.Count()))
	fails(t, r.AdvanceTo(time.UnixMilli(100), discard), "the partition has no state to go on from")
}
