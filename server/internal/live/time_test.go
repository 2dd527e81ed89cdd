package live

import (
	"context"
	"testing"
	"time"
)

func TestAQuietStreamOnTheArrivalClockGivesItsAlertOnTime(t *testing.T) {
	bubble(t, func(_ *testing.T, r *rig) {
		r.start(arrivalClock, noB)
		r.post("A a")
		pass(10*time.Second - time.Millisecond)
		r.expect()
		pass(time.Millisecond)
		r.expect("10 no B for a")
	})
}

func TestAQuietStreamOnTheEventClockGivesItsAlertAfterTheIdleWait(t *testing.T) {
	bubble(t, func(_ *testing.T, r *rig) {
		r.start(idlingClock, noB)
		pass(time.Hour)
		r.post("A@0 a")
		pass(15*time.Second - time.Millisecond)
		r.expect()
		pass(time.Millisecond)
		r.expect("10 no B for a")
	})
}

func TestWithIdlingOffOnlyEventsAndOperatorsMoveTheClock(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, noB)
		r.post("A@0 a", "A@5 b")
		pass(24 * time.Hour)
		r.expect()
		r.post("C@10")
		r.expect("10 no B for a")
		must(t, r.main().MoveClock(t.Context(), second(15), "olga"))
		r.expect("15 no B for b")
		equal(t, "the last act", r.audit()[1], "olga move clock: to 2000-01-01T00:00:15.000Z")
	})
}

func TestAnArrivalClockCannotBeMoved(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(arrivalClock, noB)
		r.post("A a")
		is(t, r.main().MoveClock(t.Context(), second(15), "olga"), ErrArrivalClock)
		r.expect()
	})
}

func TestAQuietNetworkWithNothingDueWritesNothing(t *testing.T) {
	for _, clock := range []string{arrivalClock, idlingClock} {
		bubble(t, func(t *testing.T, r *rig) {
			r.start(clock, noB)
			r.post("A@0 a")
			pass(24 * time.Hour)
			equal(t, "entries: the rules, the batch and one tick", r.main().Status().Position, 3)
		})
	}
}

func TestIdlenessReleasesHeldEvents(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(idlingClock+`, "lateness": 3000`, echoC)
		r.post("C@0 c")
		pass(7 * time.Second)
		equal(t, "held", r.main().Status().Engine.Held, 1)
		pass(time.Second)
		r.expect("0 c")
	})
}

func TestABusySourceKeepsTimeWaiting(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(idlingClock, noB)
		done := r.main().Busy()
		r.post("A@0 a", "A@0 b")
		pass(time.Minute)
		equal(t, "late", r.post("B@5 a").Late, 0)
		r.expect()
		done()
		pass(10 * time.Second)
		r.expect("10 no B for b")
	})
}

func TestTimeDoesNotPassWhileTheJournalCannotBeWritten(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.config.SegmentSize = 1
		r.start(idlingClock, noB)
		r.post("A@0 a", "A@0 b")
		free := r.blockJournal()
		_, err := r.try("", "B@5 a")
		is(t, err, ErrNotWritten)
		pass(time.Minute)
		free()
		pass(3 * time.Second)
		equal(t, "late", r.post("B@5 a").Late, 0)
		pass(time.Minute)
		r.expect("10 no B for b")
	})
}

func TestATickThatWasOvertakenIsVoid(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(idlingClock, noB)
		r.post("A@1000 a")
		n := r.main()
		// The network's own ticker is held back, and this one plays its part slowly.
		defer n.Busy()()
		pass(time.Minute)
		slow := ticker{schedule: n.ticker.schedule}
		tick, _ := slow.next()
		must(t, n.Stop(t.Context(), "olga"))
		must(t, n.Start(t.Context(), "olga"))
		_, err := n.submit(context.Background(), newRequest(tick))
		must(t, err)
		equal(t, "late", r.post("A@0 a").Late, 0)
	})
}

func TestAnEventFarAheadIsSetAsideAndMovesNoClock(t *testing.T) {
	const in2099 = `{"Name":"A","k":"z","OccurrenceTime":"2099-01-01T00:00:00Z"}`
	const reason = "its time, 2099-01-01T00:00:00.000Z, is more than a day ahead of both the wall clock and the stream"
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, noB)
		equal(t, "the receipt", r.post("A@1 a", in2099, "A@2 b"),
			Receipt{Accepted: 2, Refused: 1, Problems: []Problem{{Index: 1, Line: 2, Kind: SetAside, Reason: reason}}, Defaulted: map[string]int64{"A.n": 3}})
		r.expect()
		equal(t, "the clock", r.main().Status().Clock, second(2))
		kept := r.refusals()[0]
		equal(t, "the refusal", []string{kept.Source, kept.Kind, kept.Reason, string(kept.Record)}, []string{"till", SetAside, reason, in2099})
	})
}

func TestFarAheadIsMeasuredFromTheStreamAlsoAfterARestart(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, noB)
		equal(t, "a first event, in two years", r.post("C@63000000").Accepted, 1)
		r.stop()
		r.open()
		equal(t, "a day and a second after it", r.post("C@63086401").Accepted, 0)
		equal(t, "a day after it", r.post("C@63086400").Accepted, 1)
	})
}

func TestDisorderIsPutRightAndALateEventIsVisible(t *testing.T) {
	for policy, want := range map[string]struct {
		accepted int
		fate     string
	}{"process": {1, "it was handled at the current time"}, "reject": {0, "this network rejects late events"}} {
		bubble(t, func(t *testing.T, r *rig) {
			r.start(eventClock+`, "lateness": 5000, "late": "`+policy+`"`, aThenB)
			r.post("B@3 a")
			r.post("A@1 a")
			r.post("B@30 a")
			r.expect("3 A then B for a")

			receipt := r.post("A@1 b")
			reason := "its time, 2000-01-01T00:00:01.000Z, is behind the clock; " + want.fate
			equal(t, "accepted and late", []int{receipt.Accepted, receipt.Late}, []int{want.accepted, 1})
			equal(t, "problems", receipt.Problems, []Problem{{Line: 1, Kind: Late, Reason: reason}})
			equal(t, "the count", r.main().Status().Late, 1)
			equal(t, "the refusal", r.refusals()[0].Reason, reason)
			equal(t, "stored events", len(r.stored()), 1)
		})
	}
}

func TestAnEventStreamThatStartsWithoutATimeStartsNow(t *testing.T) {
	bubble(t, func(_ *testing.T, r *rig) {
		r.start(eventClock, echoC)
		pass(7 * time.Second)
		r.post("C first")
		pass(time.Second)
		r.post("C second")
		r.expect("7 first", "7 second")
	})
}

func TestATimerFallsDueOverARestart(t *testing.T) {
	for name, down := range map[string]func(*rig){"stop": (*rig).stop, "crash": (*rig).crash} {
		outage := func(r *rig, clock string) {
			r.start(clock, noB)
			r.post("A@0 a", "A@0 b")
			pass(4 * time.Second)
			down(r)
			pass(56 * time.Second)
			r.open()
		}
		t.Run(name+" on the arrival clock", func(t *testing.T) {
			bubble(t, func(_ *testing.T, r *rig) {
				outage(r, arrivalClock)
				pass(0)
				r.expect("10 no B for a", "10 no B for b")
			})
		})
		t.Run(name+" on the event clock, with a B that was written meanwhile", func(t *testing.T) {
			bubble(t, func(_ *testing.T, r *rig) {
				outage(r, idlingClock)
				pass(time.Second)
				r.post("B@8 a")
				pass(time.Minute)
				r.expect("10 no B for b")
			})
		})
	}
}
