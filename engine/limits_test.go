package engine_test

import (
	"slices"
	"testing"

	"github.com/portent-cep/portent/engine"
)

func TestWaitingEventsAreCappedAndTheRuleGoesOn(t *testing.T) {
	r := start(t, sketch{rules: aAndB("", `"instanceSelectionPolicy": "Every",`)}, engine.Options{Limits: engine.Limits{WaitingEvents: 2}})
	r.send("A@1 x=1", "A@2 x=2")
	r.expectFaults()
	r.send("A@3 x=3", "A@4 x=4", "B@5 x=5", "A@6 x=6", "B@7 x=7")
	r.expect("Out@5 x=1.0 id=5", "Out@5 x=2.0 id=5", "Out@7 x=6.0 id=7")
	r.expectFaults("Pair@3: limit: more than 2 A events wait in one window; further ones are not kept")
	equal(t, "over the limit", r.Stats().Rules[0].OverLimit, 2)
}

func TestAMillionEventsMayWaitByDefault(t *testing.T) {
	r := start(t, sketch{rules: aAndB("", "")}, engine.Options{})
	batch := r.parse(numbered(1000, "A@0 x=%d")...)
	for range 1000 {
		_, err := r.Apply(batch, r.emit)
		must(t, err)
	}
	r.expectFaults()
	r.send("A@1", "B@2 x=7")
	r.expectFaults("Pair@1: limit: more than 1000000 A events wait in one window; further ones are not kept")
	r.expect("Out@2 x=0.0 id=7")
}

func TestASearchIsGivenUpAfterTooManyCombinations(t *testing.T) {
	r := start(t, sketch{rules: aAndB(`"assertion": "A.x = B.x",`, "")}, engine.Options{Limits: engine.Limits{Combinations: 10}})
	r.send(numbered(20, "A@0 x=%d")...)
	r.send("B@1 x=2")
	r.expect("Out@1 x=2.0 id=2")
	r.expectFaults()
	r.send("B@2 x=19")
	r.expect()
	r.expectFaults("Pair@2: limit: a search passed 10 combinations of waiting events or 1000000 matches, and was given up")
	equal(t, "over the limit", r.Stats().Rules[0].OverLimit, 1)
}

func TestOneKeysWindowsAreCappedAndOtherKeysGoOn(t *testing.T) {
	onShards(t, sketch{rules: noB, temporals: afterA("Add", 10)}, engine.Limits{WindowsPerKey: 2}, func(t *testing.T, r *rig) {
		r.send("A@1 k=a", "A@2 k=a", "A@3 k=a", "A@4 k=b", "A@11 k=a")
		r.advance(100)
		r.expect("Out@11 k=a", "Out@12 k=a", "Out@14 k=b", "Out@21 k=a")
		r.expectFaults("NoB@3: limit: more than 2 windows are open for one key; further ones are not opened")
		equal(t, "over the limit", r.Stats().Rules[0].OverLimit, 1)
	})
}

func TestTooManyWindowsStopTheEngine(t *testing.T) {
	s := sketch{rules: list(echoA, countA("Win"), noB), temporals: afterA("Ignore", 10)}
	onShards(t, s, engine.Limits{Windows: 10}, func(t *testing.T, r *rig) {
		r.send(numbered(9, "A@0 k=%d")...)
		_, err := r.Apply(r.parse("A@1 k=last"), r.emit)
		const message = "more than 10 windows and partitions are open, most of them in rule NoB"
		fails(t, err, message)
		equal(t, "the events derived before the stop", len(r.derived), 10)
		r.expectStopped(message)
	})
}

func TestTooManyHeldEventsStopTheEngine(t *testing.T) {
	r := start(t, sketch{rules: echoA, time: `"lateness": 100`}, engine.Options{Limits: engine.Limits{HeldEvents: 2}})
	r.send("A@1", "A@2", "A@101")
	_, err := r.Apply(r.parse("A@102", "A@103"), r.emit)
	const message = "more than 2 events are waiting out the lateness; lower epn.time.lateness"
	fails(t, err, message)
	r.expect("Out@1 x=0.0 id=1", "Out@2 x=0.0 id=2")
	r.expectStopped(message)
}

func TestALoopIsStoppedAtItsDepthAndOtherRulesGoOn(t *testing.T) {
	s := sketch{rules: list(relay("X", "Y", 1), relay("Y", "X", 1), echoA)}
	onShards(t, s, engine.Limits{FeedbackDepth: 3}, func(t *testing.T, r *rig) {
		r.send("X@1 x=0", "A@2 x=7", "Y@3 x=10")
		r.expect("Y@1 x=1.0", "X@1 x=2.0", "Y@1 x=3.0", "Out@2 x=7.0 id=2", "X@3 x=11.0", "Y@3 x=12.0", "X@3 x=13.0")
		r.expectFaults(
			"YToX@1: limit: the loop of XToY, YToX was stopped at a depth of 3",
			"XToY@3: limit: the loop of XToY, YToX was stopped at a depth of 3",
		)
		equal(t, "over the limit", r.Stats().Rules[0].OverLimit, 1)
	})
}

func TestALoopThatFansOutIsStoppedByItsNumberOfEvents(t *testing.T) {
	onShards(t, sketch{rules: list(relay("A", "X", 1), relay("X", "X", 2))}, engine.Limits{FeedbackEvents: 4}, func(_ *testing.T, r *rig) {
		r.send("A@1 x=0")
		// Each of the first two events to go round may lead to four, itself included.
		r.expect(slices.Concat([]string{"X@1 x=1.0"}, slices.Repeat([]string{"X@1 x=2.0"}, 2),
			slices.Repeat([]string{"X@1 x=3.0"}, 4), slices.Repeat([]string{"X@1 x=4.0"}, 2))...)
		r.expectFaults("XToX@1: limit: the loop of XToX was stopped after 4 events from one")
	})
}

func TestEndlessLoopsEndUnderTheDefaultLimits(t *testing.T) {
	for _, c := range []struct {
		copies, derived int
		fault           string
	}{
		{1, 1000, "XToX@1: limit: the loop of XToX was stopped at a depth of 1000"},
		{2, 200_000, "XToX@1: limit: the loop of XToX was stopped after 100000 events from one"},
	} {
		r := start(t, sketch{rules: relay("X", "X", c.copies)}, engine.Options{})
		r.send("X@1")
		equal(t, "derived events", len(r.derived), c.derived)
		r.expectFaults(c.fault)
	}
}

func TestAChainIsNoLoopHoweverLowTheLimits(t *testing.T) {
	s := sketch{rules: list(relay("A", "B", 1), relay("B", "C", 1), relay("C", "X", 2))}
	r := start(t, s, engine.Options{Limits: engine.Limits{FeedbackDepth: 1, FeedbackEvents: 1}})
	r.send("A@1 x=0")
	r.expect("B@1 x=1.0", "C@1 x=2.0", "X@1 x=3.0", "X@1 x=3.0")
	r.expectFaults()
}

func TestARestoredEngineMeetsTheLimitOnWindowsAsItsOriginalDoes(t *testing.T) {
	options := engine.Options{Limits: engine.Limits{Windows: 10}}
	r := start(t, sketch{rules: countA("Keyed"), temporals: afterA("Ignore", 10)}, options)
	r.send(numbered(100, "C@%d")...)
	restored, err := engine.Restore(r.network, r.Snapshot(), options)
	must(t, err)
	for _, e := range []*engine.Engine{r.Engine, restored} {
		_, err := e.Apply(r.parse(append(numbered(18, "A@200 k=k%d"), "C@300")...), r.emit)
		must(t, err)
	}
}
