package engine_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// Each copies an A. Sum adds up a key's last 10 ms, Echo copies that, and Total counts the sums of each 100 ms.
const sheddingRules = `{"epn": {"service": {"actions": [%s]},
	"events": [
		{"name": "A", "attributes": [{"name": "k", "type": "String"}, {"name": "x", "type": "Integer"}]}, {"name": "B"},
		{"name": "Copy", "attributes": [{"name": "k", "type": "String"}, {"name": "x", "type": "Integer"}]},
		{"name": "Sum", "attributes": [{"name": "x", "type": "Integer"}]}, {"name": "Echo"}, {"name": "Total", "attributes": [{"name": "x", "type": "Integer"}]}],
	"epas": [
		{"name": "Each", "epaType": "Basic", "inputEvents": [{"name": "A"}], "derivedEvents": [{"name": "Copy", "expressions": {"k": "A.k", "x": "A.x"}}]},
		{"name": "Sum", "epaType": "Aggregate", "key": "k", "window": {"type": "rolling", "duration": 10}, "inputEvents": [{"name": "A"}],
		 "computedVariables": [{"name": "sum", "aggregationType": "Sum", "A": "A.x"}], "derivedEvents": [{"name": "Sum", "expressions": {"x": "sum"}}]},
		{"name": "Echo", "epaType": "Basic", "inputEvents": [{"name": "Sum"}], "derivedEvents": [{"name": "Echo"}]},
		{"name": "Total", "epaType": "Aggregate", "window": {"type": "tumbling", "duration": 100}, "evaluationPolicy": "Deferred", "inputEvents": [{"name": "Sum"}],
		 "computedVariables": [{"name": "n", "aggregationType": "Count", "Sum": "1"}], "derivedEvents": [{"name": "Total", "expressions": {"x": "n"}}]}]}}`

func startShedding(t failer, actions ...string) *rig {
	return startNetwork(t, load(t, fmt.Appendf(nil, sheddingRules, strings.Join(actions, ","))), engine.Options{Shards: 3})
}

// shedding gives each dial that sheds its percent, in order.
func shedding(network *epn.Network, percents ...int) model.Settings {
	settings := model.Settings{}
	for _, d := range checked(network).Dials {
		if d.Action == model.Shed {
			settings[d.Name], percents = d.Spell(int64(percents[0])), percents[1:]
		}
	}
	return settings
}

func (r *rig) shed(percents ...int) { backstage.Of(r).SetShedding(shedding(r.network, percents...)) }

// copies sends events with x from 0, each followed by one of another type, and returns the x of those that got through.
func (r *rig) copies(count, keys int) (through []int) {
	for x := range count {
		r.send(fmt.Sprintf("A@1 k=k%d x=%d", x%keys, x), "B@1")
	}
	for _, e := range r.derived {
		if e := (*event.Event)(e); e.Type().Name == "Copy" {
			slot, _ := e.Type().Slot("x")
			through = append(through, int(e.Get(slot).Int()))
		}
	}
	r.derived = nil
	return through
}

func TestEveryNthEventOfItsTypeIsShed(t *testing.T) {
	r := startShedding(t, `{"action": "shed", "event": "A", "by": "nth"}`)
	r.shed(25)
	equal(t, "a quarter shed", r.copies(8, 1), []int{0, 1, 2, 4, 5, 6})
	r.shed(75)
	equal(t, "a quarter kept", r.copies(8, 1), []int{0, 4})
	r.shed(0)
	equal(t, "none shed", r.copies(3, 1), []int{0, 1, 2})
	equal(t, "the counts", backstage.Of(r).Losses().Flows, map[string]backstage.Flow{"shedding of A by turn": {Seen: 16, Shed: 8}})
}

func TestAConditionShedsWhatMeetsItUpToTheShare(t *testing.T) {
	r := startShedding(t, `{"action": "shed", "event": "A", "when": "A.x >= 4"}`)
	r.shed(50)
	equal(t, "what is left", r.copies(12, 1), []int{0, 1, 2, 3, 8, 10})
}

func TestChanceAndKeysShedAboutTheirShare(t *testing.T) {
	const count, keys = 4000, 1000
	random, keyed := startShedding(t, `{"action": "shed", "event": "A"}`), startShedding(t, `{"action": "shed", "event": "A", "key": "A.k"}`)
	var before []int
	for _, percent := range []int{20, 60} {
		random.shed(percent)
		keyed.shed(percent)
		left := keyed.copies(count, keys)
		for _, got := range []int{len(left), len(random.copies(count, keys))} {
			if want := count * (100 - percent) / 100; got < want-count/25 || got > want+count/25 {
				t.Errorf("%d are left at %d%%", got, percent)
			}
		}
		for _, x := range left {
			if !slices.Contains(left, x%keys) || !slices.Contains(left, x%keys+3*keys) || before != nil && !slices.Contains(before, x) {
				t.Fatalf("the key of event %d is not whole, or was shed at a lesser share", x)
			}
		}
		before = left
	}
}

// marks takes the names of what was derived, with a star for a mark.
func (r *rig) marks() string {
	var names []string
	for _, e := range r.derived {
		text, _ := json.Marshal(e)
		names = append(names, e.Name()+strings.Repeat("*", strings.Count(string(text), `"Incomplete":true`)))
	}
	r.derived = nil
	return strings.Join(names, " ")
}

func TestResultsAreMarkedForAsLongAsALossCanTouchThem(t *testing.T) {
	r := startShedding(t, `{"action": "shed", "event": "A", "rule": "Sum", "by": "nth"}`)
	r.shed(50)
	r.send("A@90 k=a", "A@95 k=a", "A@96 k=a")
	equal(t, "only what follows the loss, and not at the rule beside it", r.marks(), "Copy Sum Echo Copy Copy Sum* Echo*")
	r.shed(0)
	r.send("A@105 k=a", "A@106 k=a")
	equal(t, "until it has left the window", r.marks(), "Total* Copy Sum* Echo* Copy Sum Echo")
	r.send("A@250 k=a")
	r.advance(300)
	equal(t, "and a window of such results too", r.marks(), "Total* Copy Sum Echo Total")
}

func TestSheddingIsTheSameHoweverTheEngineRuns(t *testing.T) {
	t.Parallel()
	source := fmt.Appendf(nil, sheddingRules, `{"action": "shed", "event": "A"}, {"action": "shed", "event": "A", "rule": "Sum", "key": "A.k"},
		{"action": "shed", "event": "Sum", "rule": "Total", "by": "nth"}, {"action": "shed", "event": "A", "rule": "Each", "when": "A.x > 5"}`)
	network := load(t, source)
	checkSome(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		run := func(way dice, c *cluster) (derived []string) {
			roll, at := seededDice(seed), 0
			options := func() engine.Options { return c.with(source, engine.Options{Shards: 1 + way(4)}) }
			r := startNetwork(t, network, options())
			for range 8 {
				settings := shedding(network, 30*roll(2), 30*roll(2), 30*roll(2), 30*roll(2))
				backstage.Of(r).SetShedding(settings)
				var events []string
				for range roll(40) {
					at += roll(12)
					events = append(events, fmt.Sprintf("A@%d k=k%d x=%d", at, roll(5), roll(10)))
				}
				for batch := range slices.Chunk(events, 1+way(40)) {
					r.send(batch...)
				}
				derived, r.derived = append(derived, string(must2(json.Marshal(r.derived)))), nil
				if way(3) == 1 {
					next := options()
					next.Backstage.Losses = backstage.Of(r).Losses()
					home, _ := c.snapshot(r.Engine)
					r = restore(t, (*epn.Network)(model.Seal(checked(network).Adjusted(settings))), home, next)
				}
			}
			return derived
		}
		plain, way := run(func(int) int { return 0 }, nil), seededDice(seed+1)
		equal(t, "with other shards, batches and snapshots", run(way, nil), plain)
		equal(t, "over partitions", run(way, newCluster(t, way, 3, engine.Limits{})), plain)
	})
}

func must2[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSizesFollowWhatTheRulesHold(t *testing.T) {
	r := startShedding(t)
	r.copies(1000, 1000)
	thousand := backstage.Of(r).Sizes()
	r.copies(3000, 3000)
	more := backstage.Of(r).Sizes()
	r.advance(1000)
	if thousand[0] != 0 || thousand[1] < 50*1000 || thousand[1] > 1000*1000 || more[1] < 2*thousand[1] || backstage.Of(r).Sizes()[1] != 0 {
		t.Error("the sizes were", thousand, more, "and in the end", backstage.Of(r).Sizes())
	}
}
