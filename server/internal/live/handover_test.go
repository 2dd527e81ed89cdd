package live

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

const lateClock = eventClock + `, "lateness": 60000`

func TestHeldEventsAreHandledBeforeAnythingCouldLoseThem(t *testing.T) {
	source := sketch(lateClock, echoC)
	for name, change := range map[string]Change{
		"fresh":          {Source: source, Fresh: true},
		"another clock":  {Source: sketch(arrivalClock, echoC)},
		"a changed type": {Source: bytes.ReplaceAll(source, []byte(`"Integer"`), []byte(`"Double"`))},
		"stop":           {},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, r *rig) {
				r.start(lateClock, echoC)
				r.post("C@2 b", "C@1 a")
				r.expect()
				if change.Source == nil {
					must(t, r.main().Stop(t.Context(), "ann"))
				} else {
					foreseen, err := r.Preview("main", change)
					must(t, err)
					saved, err := r.Save(t.Context(), "main", change)
					must(t, err)
					equal(t, "released, foreseen and in fact", []int{foreseen.Released, saved.Released}, []int{2, 2})
				}
				r.expect("1 a", "2 b")
			})
		})
	}
}

func TestHeldEventsWaitOnThroughAnEditOrAMoveOfTheClockThatIsShortOfThem(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(lateClock, echoC)
		r.post("C@30 b")
		equal(t, "released", r.save(lateClock, echoC, noB).Released, 0)
		must(t, r.main().MoveClock(t.Context(), second(1), "ann"))
		equal(t, "late", r.post("C@20 a").Late, 0)
		must(t, r.main().MoveClock(t.Context(), second(30), "ann"))
		r.expect("20 a", "30 b")
	})
}

func TestAMoveOfTheClockOverMillionsOfPanesIsRefusedAndHarmsNothing(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.open()
		source := bytes.Replace(sketch(eventClock, strings.Replace(noB, "AfterA", "Beat", 1)), []byte(`"temporal": [`),
			[]byte(`"temporal": [{"name": "Beat", "type": "SlidingTimeWindow", "atStartup": true, "duration": 1000, "slidingPeriod": 1000},`), 1)
		_, err := r.Save(t.Context(), "main", Change{Source: bytes.Replace(source, []byte(" ++ context.ByK"), nil, 1)})
		must(t, err)
		r.post("B@0 a")
		is(t, r.main().MoveClock(t.Context(), second(2_000_000), "ann"), ErrLongJump)
		must(t, r.main().MoveClock(t.Context(), second(2), "ann"))
		r.expect("2 no B for ")
	})
}

func TestIDsDoNotRepeatAfterAFreshStart(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		for range 3 {
			r.post("C@1 a")
			must(t, r.main().Stop(t.Context(), "ann"))
			r.stop()
			r.open()
			must(t, r.main().Start(t.Context(), "ann"))
		}
		var ids []string
		for _, derived := range r.stored() {
			var e struct{ EventID string }
			must(t, json.Unmarshal(derived.JSON, &e))
			ids = append(ids, e.EventID)
		}
		slices.Sort(ids)
		equal(t, "different ids", len(slices.Compact(ids)), 3)
	})
}

func TestABatchThatGaveNoEventLeavesItsKeyFree(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		for _, c := range []struct {
			event string
			want  Receipt
		}{{"D@1 a", Receipt{Refused: 1}}, {"C@1 a", Receipt{Accepted: 1}}, {"C@1 a", Receipt{Accepted: 1, Repeated: true}}} {
			got, err := r.try("key", c.event)
			must(t, err)
			equal(t, c.event, Receipt{Accepted: got.Accepted, Refused: got.Refused, Repeated: got.Repeated}, c.want)
		}
		r.expect("1 a")
	})
}

func TestAFloodOfRefusalsIsCountedWholeAndKeptInPart(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		equal(t, "refused", r.post(slices.Repeat([]string{"{}"}, maxKeptProblems+7)...).Refused, maxKeptProblems+7)
		kept := r.refusals()
		equal(t, "kept", len(kept), maxKeptProblems+1)
		_, rest, _ := strings.Cut(kept[maxKeptProblems].Reason, "; this is ")
		equal(t, "the last reason", rest, "the first of 7 more records that were refused, set aside or late, which only the journal keeps")
	})
}
