package engine_test

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
)

func (r *rig) sendAt(ms int64, texts ...string) {
	r.t.Helper()
	must(r.t, r.ApplyAt(time.UnixMilli(ms), r.parse(texts...), r.emit))
}

// shown writes a time in milliseconds, or "none".
func shown(t time.Time, ok bool) string {
	if !ok {
		return "none"
	}
	return fmt.Sprint(t.UnixMilli())
}

func TestApplyAtHandlesEventsOnTheCallersClockWheneverTheyOccurred(t *testing.T) {
	s := sketch{rules: list(noB, aThenB), temporals: afterA("Add", 10), time: `"lateness": 5000, "late": "reject"`}
	onShards(t, s, engine.Limits{}, func(t *testing.T, r *rig) {
		r.sendAt(100, "A@900 k=a", "A@1 k=b", "A k=c")
		r.sendAt(109, "B@2 k=a")
		r.expect("Out@109 k=a")
		r.sendAt(110, "B@3 k=z")
		r.expect("Out@110 k=b", "Out@110 k=c")
		equal(t, "events, late and held", []int64{r.Stats().Events, r.Stats().Late, int64(r.Stats().Held)}, []int64{5, 0, 0})
	})
}

func TestApplyAtNeverTurnsTheClockBack(t *testing.T) {
	r := start(t, sketch{rules: echoA}, engine.Options{})
	r.sendAt(100, "A x=1")
	r.sendAt(50, "A x=2")
	r.expect("Out@100 x=1.0 id=100", "Out@100 x=2.0 id=100")
}

func TestApplyAtStartsTheNetworkUpWithoutAnEvent(t *testing.T) {
	r := start(t, sketch{rules: countA("Win"), temporals: sliding(10, 10)}, engine.Options{})
	r.sendAt(103)
	r.sendAt(112, "A")
	r.sendAt(123)
	r.expect("Out@113 x=1.0", "Out@123 x=0.0")
}

func TestNowAndNextDueFollowHeldEventsAndTimers(t *testing.T) {
	onShards(t, sketch{rules: noB, temporals: afterA("Add", 10), time: `"lateness": 3`}, engine.Limits{}, func(t *testing.T, r *rig) {
		clock := func(now, due string) {
			t.Helper()
			equal(t, "now and next due", []string{shown(r.Now()), shown(r.NextDue())}, []string{now, due})
		}
		clock("none", "none")
		r.send("A@20 k=a")
		clock("17", "20")
		r.advance(20)
		clock("20", "30")
		r.send("A@32 k=b")
		clock("29", "30")
		r.advance(30)
		clock("30", "32")
		r.advance(50)
		clock("50", "none")
		r.expect("Out@30 k=a", "Out@42 k=b")
	})
}

func TestEchoedInputsComeInOrderAmongTheDerivedEvents(t *testing.T) {
	for _, shards := range []int{1, 4} {
		var r *rig
		s := sketch{rules: list(aThenB, noB), temporals: afterA("Add", 10), time: `"lateness": 2`}
		r = start(t, s, engine.Options{Shards: shards, Echo: []string{"B", "C", "Unknown"}, OnEcho: func(inputs []*epn.Event) error { return r.emit(inputs) }})
		batch := r.parse("B@2 k=a", "A@1 k=a", "A@3 k=b", `C@13 k=c EventId="given"`, "X@20")
		_, err := r.Apply(batch, r.emit)
		must(t, err)
		if first, last := idOf(r.derived[0]), idOf(r.derived[3]); len(first) != 36 || last != "given" {
			t.Errorf("the echoes have the ids %q and %q", first, last)
		}
		r.expect("B@2 k=a", "Out@2 k=a", "Out@13 k=b", "C@13 k=c")
	}
}

func TestEchoingChangesNoDerivedEventAndItsErrorStopsTheEngine(t *testing.T) {
	s, stream := sketch{rules: list(aThenB, echoA)}, []string{"A@1 k=a", "B@2 k=a", "A@3 k=b"}
	plain, echoing := start(t, s, engine.Options{}), start(t, s, engine.Options{Echo: []string{"A", "B"}, OnEcho: discard})
	plain.send(stream...)
	echoing.send(stream...)
	equal(t, "derived events", echoing.takeWithIDs(), plain.takeWithIDs())

	r := start(t, s, engine.Options{Echo: []string{"A"}, OnEcho: func([]*epn.Event) error { return errors.New("no room") }})
	_, err := r.Apply(r.parse(stream...), r.emit)
	fails(t, err, "no room")
	fails(t, r.Flush(r.emit), "no room")
}

func TestAStopwatchEstimatesEachRulesTimeFromASample(t *testing.T) {
	const events = 20_000
	stream := numbered(events, "A@%d")
	var readings atomic.Int64
	// Each reading is a microsecond after the last, so that is what an event seems to cost a rule.
	stopwatch := func() time.Duration { return time.Duration(readings.Add(1)) * time.Microsecond }
	s := sketch{rules: list(echoA, relay("X", "Y", 1))}
	timed, untimed := start(t, s, engine.Options{Shards: 1, Stopwatch: stopwatch}), start(t, s, engine.Options{Shards: 1})
	timed.send(stream...)
	untimed.send(stream...)
	equal(t, "derived events", timed.takeWithIDs(), untimed.takeWithIDs())

	rules := timed.Stats().Rules
	if spent := rules[0].Time.Microseconds(); spent < events*99/100 || spent > events*101/100 || readings.Load() > events/5 {
		t.Errorf("%d events took %d µs, by %d readings", events, spent, readings.Load())
	}
	equal(t, "an idle rule's time, and one without a stopwatch", []time.Duration{rules[1].Time, untimed.Stats().Rules[0].Time}, []time.Duration{0, 0})
}
