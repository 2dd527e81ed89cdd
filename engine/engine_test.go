package engine_test

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
)

// expectStopped checks that every call gives the error that stopped the engine.
func (r *rig) expectStopped(message string) {
	r.t.Helper()
	r.derived = nil
	_, err := r.Apply(r.parse("A@1000000"), r.emit)
	fails(r.t, err, message)
	fails(r.t, r.AdvanceTo(time.UnixMilli(2000000), r.emit), message)
	fails(r.t, r.Flush(r.emit), message)
	equal(r.t, "the snapshot", r.Snapshot(), nil)
	r.expect()
}

func TestAnErrorFromEmitStopsTheEngine(t *testing.T) {
	full := errors.New("the disk is full")
	calls := map[string]func(*rig, engine.Emit) error{
		"Apply": func(r *rig, emit engine.Emit) error {
			_, err := r.Apply(r.parse("A@9000"), emit)
			return err
		},
		"AdvanceTo": func(r *rig, emit engine.Emit) error { return r.AdvanceTo(time.UnixMilli(9000), emit) },
		"Flush":     func(r *rig, emit engine.Emit) error { return r.Flush(emit) },
	}
	for name, call := range calls {
		t.Run(name, func(t *testing.T) {
			r := start(t, sketch{rules: echoA, time: `"lateness": 5000`}, engine.Options{})
			r.send(numbered(1000, "A@%d")...)
			emits := 0
			err := call(r, func([]*epn.Event) error {
				emits++
				return full
			})
			if !errors.Is(err, full) || emits != 1 {
				t.Fatalf("got %v after %d calls of emit", err, emits)
			}
			r.expectStopped(full.Error())
		})
	}
}

func TestABatchWithAnEventOfAnotherNetworkIsRefusedWhole(t *testing.T) {
	r, twin := start(t, sketch{rules: echoA}, engine.Options{}), start(t, sketch{rules: echoA}, engine.Options{})
	for _, stranger := range []*epn.Event{twin.parse("A@9")[0], nil, {}} {
		_, err := r.Apply(append(r.parse("A@9"), stranger), r.emit)
		fails(t, err, "event 1 of the batch was not made by the engine's network")
	}
	equal(t, "late", r.send("A@1 x=1"), nil)
	r.expect("Out@1 x=1.0 id=1")
	equal(t, "events", r.Stats().Events, 1)
}

func TestAnEngineThatHasSeenNothingTakesEveryCall(t *testing.T) {
	r := start(t, sketch{rules: countA("Win"), temporals: sliding(10, 10)}, engine.Options{})
	r.send()
	must(t, r.Flush(r.emit))
	must(t, r.AdvanceTo(time.Time{}, r.emit))
	_, pending := r.LastDeadline()
	equal(t, "pending", pending, false)
	equal(t, "stats", r.Stats(), engine.Stats{Rules: []engine.RuleStats{{Name: "Count"}}})
	r = restore(t, r.network, r.Snapshot(), engine.Options{})
	r.send("A@5", "A@15")
	r.expect("Out@15 x=1.0")
}

func TestAnyNumberOfShardsWillDo(t *testing.T) {
	for _, shards := range []int{-1, 0, 256, 1 << 30} {
		t.Run(fmt.Sprint(shards), func(t *testing.T) {
			r := start(t, sketch{rules: noB, temporals: afterA("Add", 10)}, engine.Options{Shards: shards})
			r.send(numbered(300, "A@0 k=%d")...)
			r.advance(10)
			r.expect(numbered(300, "Out@10 k=%d")...)
		})
	}
}

func TestStatsCountWhatEachRuleDidAndHolds(t *testing.T) {
	s := sketch{rules: list(noB, echoA, aThenB), temporals: afterA("Add", 10), time: `"lateness": 2`}
	onShards(t, s, engine.Limits{}, func(t *testing.T, r *rig) {
		r.send("A@0 k=a", "A@5 k=b", "A@6 k=b", "B@7 k=b", "C@13", "B@1")
		equal(t, "stats", r.Stats(), engine.Stats{Events: 6, Late: 1, Held: 1, Keys: 2, Rules: []engine.RuleStats{
			{Name: "NoB", Events: 5, Matches: 1, Derived: 1, Failures: 1, NoKey: 1, Windows: 2, Timers: 2},
			{Name: "Echo", Events: 3, Matches: 3, Derived: 3, Windows: 1},
			{Name: "AThenB", Events: 5, Matches: 1, Derived: 1, Failures: 1, NoKey: 1, Windows: 1},
		}})
	})
}

func TestPlans(t *testing.T) {
	eachArchive(t, "testdata/plans", func(t *testing.T, files fs.FS) {
		equal(t, "the plan", engine.Plan(load(t, readFile(t, files, "rules.json"))), string(readFile(t, files, "plan")))
	})
}

func TestAChangeKeepsOpenWindowsAndStartsANewRuleNow(t *testing.T) {
	r := start(t, sketch{rules: noB, temporals: afterA("Add", 10)}, engine.Options{Shards: 4})
	r.send("A@1 k=a", "A@5 k=b")
	r.network = load(t, sketch{rules: list(countA("Win"), noB), temporals: afterA("Add", 10)}.source())
	var err error
	r.Engine, err = r.Change(r.network, engine.Options{Shards: 2}, r.emit)
	must(t, err)
	r.send("A@6 k=c", "B@7 k=b")
	r.advance(20)
	r.expect("Out@11 k=a", "Out@16 x=1.0", "Out@16 k=c")
}
