package engine_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
)

func TestDisorderWithinTheLatenessIsPutRight(t *testing.T) {
	onShards(t, sketch{rules: aThenB, time: `"lateness": 5000`}, engine.Limits{}, func(t *testing.T, r *rig) {
		equal(t, "late", r.send("B@3000 k=a", "A@1000 k=a", "C@7999"), nil)
		r.expect()
		equal(t, "held", r.Stats().Held, 2)
		r.send("C@8000")
		r.expect("Out@3000 k=a")
	})
}

func TestALateEventIsCountedAndLeavesEarlierResultsAlone(t *testing.T) {
	for policy, want := range map[string][]string{"process": {"Out@25000 x=2.0 id=25000"}, "reject": nil} {
		t.Run(policy, func(t *testing.T) {
			r := start(t, sketch{rules: echoA, time: `"lateness": 5000, "late": "` + policy + `"`}, engine.Options{})
			r.send("A@2000 x=1", "B@30000")
			r.expect("Out@2000 x=1.0 id=2000")
			equal(t, "late", r.send("B@25000", "A@1000 x=2"), []int{1})
			r.expect(want...)
			equal(t, "the count of late events", r.Stats().Late, 1)
		})
	}
}

func TestFlushReleasesHeldEventsButFiresNoLaterTimer(t *testing.T) {
	r := start(t, sketch{rules: list(echoA, noB), temporals: afterA("Add", 10), time: `"lateness": 5000`}, engine.Options{})
	r.send("A@20 k=b x=2", "A@5 k=a x=1")
	r.expect()
	must(t, r.Flush(r.emit))
	r.expect("Out@5 x=1.0 id=5", "Out@15 k=a", "Out@20 x=2.0 id=20")
	deadline, pending := r.LastDeadline()
	equal(t, "the last deadline", deadline.UnixMilli(), 30)
	equal(t, "pending", pending, true)
	r.advance(30)
	r.expect("Out@30 k=b")
	_, pending = r.LastDeadline()
	equal(t, "pending", pending, false)
}

func TestAnEventWithoutATimeGetsTheLatestSoFar(t *testing.T) {
	r := start(t, sketch{rules: echoA}, engine.Options{})
	r.send("A x=1", "B@7", "A x=2")
	r.advance(20)
	equal(t, "late", r.send("A x=3"), nil)
	r.expect("Out@0 x=1.0 id=0", "Out@7 x=2.0 id=7", "Out@20 x=3.0 id=20")
}

func TestEventsOfOneTimeKeepTheirOrderOfArrival(t *testing.T) {
	for _, lateness := range []string{`"lateness": 0`, `"lateness": 5000`} {
		onShards(t, sketch{rules: aThenB, time: lateness}, engine.Limits{}, func(t *testing.T, r *rig) {
			r.send(slices.Concat(numbered(20, "B@7 k=backwards%d"), numbered(20, "A@7 k=forwards%d"),
				numbered(20, "A@7 k=backwards%d"), numbered(20, "B@7 k=forwards%d"))...)
			must(t, r.Flush(r.emit))
			r.expect(numbered(20, "Out@7 k=forwards%d")...)
		})
	}
}

func TestAnEventOnTheEdgeBelongsToTheLaterWindowAlone(t *testing.T) {
	r := start(t, sketch{rules: countA("Win"), temporals: sliding(10, 10)}, engine.Options{})
	r.send("A@0", "A@9", "A@10", "A@10", "A@10", "A@20")
	r.advance(30)
	r.expect("Out@10 x=2.0", "Out@20 x=3.0", "Out@30 x=1.0")
}

func TestAReplayFollowsTheEventsClockAtAnyPace(t *testing.T) {
	const in2015 = 1420070400000
	s := sketch{rules: countA("Win"), temporals: sliding(2000, 1000)}
	times := []int64{in2015, in2015 + 1500, in2015 + 2500}
	fast, slow := start(t, s, engine.Options{}), start(t, s, engine.Options{})
	var all []string
	for _, at := range times {
		all = append(all, fmt.Sprint("A@", at))
		for idle := at - 400; idle < at; idle += 100 {
			slow.advance(idle)
		}
		slow.send(fmt.Sprint("A@", at))
	}
	fast.send(all...)
	fast.advance(in2015 + 4000)
	slow.advance(in2015 + 4000)
	equal(t, "the slow replay", slow.takeWithIDs(), (&rig{derived: fast.derived}).takeWithIDs())
	fast.expect("Out@1420070402000 x=2.0", "Out@1420070403000 x=2.0", "Out@1420070404000 x=1.0")
}

func TestPanesOfAMillisecondCountEachEventOnAnyNumberOfShards(t *testing.T) {
	const keys, events, duration = 50, 10_000, 3
	s := sketch{rules: countA("Keyed"), temporals: fmt.Sprintf(`{"name": "Win", "type": "SlidingTimeWindow", "duration": %d,
		"slidingPeriod": 1, "initiators": [{"initiatorType": "Event", "name": "B", "initiatorPolicy": "Ignore"}]}`, duration)}
	stream := numbered(keys, "B@0 k=%d")
	for i := range events {
		stream = append(stream, fmt.Sprintf("A@%d k=%d", duration+i/37, i%keys))
	}
	run := func(shards int) []string {
		r := start(t, s, engine.Options{Shards: shards})
		r.send(stream...)
		r.advance(events/37 + 2*duration)
		var total float64
		for _, e := range r.derived {
			n, _ := e.Get("x")
			total += n.(float64)
		}
		equal(t, "the total", total, events*duration)
		return r.takeWithIDs()
	}
	if !slices.Equal(run(8), run(1)) {
		t.Error("eight shards derive other events than one")
	}
}

func TestALongStretchOfTimersComesOutInBoundedPortions(t *testing.T) {
	const far, largestPortion = 500_000, 1 << 16
	moves := map[string]func(*rig, engine.Emit) error{
		"by AdvanceTo": func(r *rig, emit engine.Emit) error { return r.AdvanceTo(time.UnixMilli(far), emit) },
		"by an event": func(r *rig, emit engine.Emit) error {
			_, err := r.Apply(r.parse(fmt.Sprint("A@", far)), emit)
			return err
		},
	}
	for name, move := range moves {
		t.Run(name, func(t *testing.T) {
			r := start(t, sketch{rules: countA("Win"), temporals: sliding(1, 1)}, engine.Options{})
			r.send("A@0")
			var last int64
			must(t, move(r, func(portion []*epn.Event) error {
				if len(portion) > largestPortion {
					t.Fatalf("a portion has %d events", len(portion))
				}
				for _, e := range portion {
					if last++; e.Time().UnixMilli() != last {
						t.Fatalf("pane %d ends at %d", last, e.Time().UnixMilli())
					}
				}
				return nil
			}))
			equal(t, "panes", last, far)
		})
	}
}
