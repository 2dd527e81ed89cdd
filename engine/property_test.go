package engine_test

import (
	"bytes"
	"flag"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/engine/internal/reference"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
)

const usualChecks = 600

// TestMain fixes rapid's defaults. To search further:
//
//	go test ./engine -run Random -rapid.checks 50000 -rapid.seed 0
func TestMain(m *testing.M) {
	checks := usualChecks
	if underRaceDetector() {
		checks /= 8
	}
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	debug.SetGCPercent(400) // the tests make thousands of short-lived engines
	m.Run()
}

// fewChecks reports whether there are too few random cases to expect them to reach everything.
func fewChecks() bool { return testing.Short() || underRaceDetector() }

func underRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func TestRandomNetworksAgreeWithTheInterpreter(t *testing.T) {
	t.Parallel()
	reached := shares{}
	rapid.Check(t, func(t *rapid.T) {
		trial := newTrial(t, scenarios.Draw(t, "scenario"))
		first := trial.run(trial.plainWay())
		trial.compareWithInterpreter(first)
		for range 2 {
			other := trial.run(trial.randomWay())
			trial.compareWithInterpreter(other)
			trial.compareRuns(other, first)
		}
		reached.add(trial)
	})
	reached.check(t)
}

// The interpreter has no limits, so under tight ones the engine is held to itself.
func TestRandomNetworksMeetTheirLimitsAlikeHoweverTheyRun(t *testing.T) {
	t.Parallel()
	checks, limited := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		trial := newTrial(t, shortScenarios.Draw(t, "scenario"))
		tight := func() int { return pick(trial.roll, 1, 2, 5) }
		trial.limits = engine.Limits{
			WaitingEvents: tight(), Combinations: tight(), WindowsPerKey: tight(), FeedbackDepth: tight(), FeedbackEvents: tight(),
		}
		first := trial.run(trial.plainWay())
		trial.compareRuns(trial.run(trial.randomWay()), first)
		checks++
		if slices.ContainsFunc(first.faults, func(f engine.Fault) bool { return f.Limit }) {
			limited++
		}
	})
	if t.Logf("%d of %d met a limit", limited, checks); limited < checks/5 && !fewChecks() {
		t.Error("too few met a limit")
	}
}

// trial is a scenario that the interpreter has run.
type trial struct {
	scenario
	t       *rapid.T
	roll    dice
	network *epn.Network
	limits  engine.Limits
	events  []*epn.Event
	// marks has the interpreter's position after each step.
	marks   []mark
	derived []*epn.Event
}

type mark struct {
	late          bool
	watermark     int64
	derived, held int
	counts        []reference.Count
}

// newTrial ends the stream early where the network's work explodes, as with a
// loop that never ends or a join of everything with everything.
func newTrial(t *rapid.T, s scenario) *trial {
	tr := &trial{scenario: s, t: t, roll: seededDice(s.seed), network: load(t, s.source)}
	tr.events = s.parse(t, tr.network)
	in, err := reference.New(tr.network, s.source)
	must(t, err)
	in.Budget = 100_000 + 1500*len(s.steps)
	for i, step := range s.steps {
		var m mark
		switch {
		case step.event != "":
			m.late = in.Apply(tr.events[i])
		case step.table != "":
			in.ChangeTable(step.change(t, tr.network))
		case step.flush:
			in.Flush()
		default:
			in.AdvanceTo(step.at)
		}
		if in.Budget < 0 {
			break
		}
		m.watermark, m.derived, m.held, m.counts = in.Watermark(), len(in.Derived), in.Held(), in.Counts()
		tr.marks, tr.derived = append(tr.marks, m), in.Derived
	}
	return tr
}

func (tr *trial) compareWithInterpreter(got *outcome) {
	for i, e := range got.derived[:min(len(got.derived), len(tr.derived))] {
		if !sameEvent(e, tr.derived[i]) {
			step := slices.IndexFunc(tr.marks, func(m mark) bool { return m.derived > i })
			tr.t.Fatalf("%+v: derived event %d, in step %d, is\n%s, but the interpreter's is\n%s",
				got.way, i, step, describe(e), describe(tr.derived[i]))
		}
	}
	if n := len(got.derived); n < len(tr.derived) {
		tr.t.Fatalf("%+v: the engine stops short of derived event %d, %s", got.way, n, describe(tr.derived[n]))
	} else if n > len(tr.derived) {
		tr.t.Fatalf("%+v: the engine goes on to %s", got.way, describe(got.derived[len(tr.derived)]))
	}
	for _, stop := range got.stops {
		want := tr.marks[stop.step]
		counts := make([]reference.Count, len(stop.stats.Rules))
		for i, r := range stop.stats.Rules {
			counts[i] = reference.Count{Events: r.Events, Matches: r.Matches, Derived: r.Derived, Windows: r.Windows}
		}
		if stop.derived != want.derived || stop.stats.Held != want.held || !slices.Equal(counts, want.counts) {
			tr.t.Fatalf("%+v: after step %d the engine has derived %d, holds %d and counts %+v; the interpreter %d, %d and %+v",
				got.way, stop.step, stop.derived, stop.stats.Held, counts, want.derived, want.held, want.counts)
		}
	}
	for step, m := range tr.marks {
		if _, late := slices.BinarySearch(got.late, step); late != m.late {
			tr.t.Fatalf("%+v: step %d is late: %t, but for the interpreter %t", got.way, step, late, m.late)
		}
	}
}

// compareRuns holds got to all that first, a run in the plain way, showed.
func (tr *trial) compareRuns(got, first *outcome) {
	tr.t.Logf("comparing %+v with %+v", got.way, first.way)
	if !slices.EqualFunc(got.derived, first.derived, sameEvent) {
		equal(tr.t, "derived events", (&rig{derived: got.derived}).take(), (&rig{derived: first.derived}).take())
		tr.t.Fatalf("the derived events differ in a built-in attribute")
	}
	seen := map[string]bool{"": true}
	for i, e := range got.derived {
		if id := idOf(e); seen[id] || id != idOf(first.derived[i]) {
			tr.t.Fatalf("derived event %d has the id %q (seen before: %t) and had %q", i, id, seen[id], idOf(first.derived[i]))
		}
		seen[idOf(e)] = true
	}
	for _, stop := range got.stops {
		i := slices.IndexFunc(first.stops, func(s position) bool { return s.step == stop.step })
		if i < 0 {
			continue
		}
		equal(tr.t, "stats", stop.stats, first.stops[i].stats)
		equal(tr.t, "the last deadline", stop.deadline, first.stops[i].deadline)
		// A change is numbered among the inputs, and so shows in the stamps of windows.
		if !got.way.Changes && !bytes.Equal(stop.snapshot, first.stops[i].snapshot) {
			tr.t.Fatalf("the snapshots after step %d differ:\n%q\n%q", stop.step, stop.snapshot, first.stops[i].snapshot)
		}
	}
	if !got.way.Restores && !got.way.Changes {
		equal(tr.t, "faults", got.faults, first.faults)
	}
}

// sameEvent ignores EventId. It lets p, a probability, differ by rounding.
func sameEvent(a, b *epn.Event) bool {
	x, y := (*event.Event)(a), (*event.Event)(b)
	if x.Type() != y.Type() {
		return false
	}
	for slot, attribute := range x.Type().Attributes {
		v, w := x.Get(slot), y.Get(slot)
		rounded := attribute.Name == "p" && near(v.Double(), w.Double())
		if slot != x.Type().IDSlot && (v.Kind() != w.Kind() || !rounded && v.String() != w.String()) {
			return false
		}
	}
	return true
}
