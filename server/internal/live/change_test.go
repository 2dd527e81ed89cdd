package live

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"
)

func TestAHalfMadeMatchOutlivesSavesThatKeepItsMeaning(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, aThenB, nthA(3))
		r.post("A@1 a")

		// A map has its keys sorted.
		var tree map[string]any
		must(t, json.Unmarshal(sketch(eventClock, aThenB, nthA(3)), &tree))
		respaced, err := json.MarshalIndent(tree, "", "\t")
		must(t, err)
		saved, err := r.Save(t.Context(), "main", Change{Source: respaced, Author: "bob", Comment: "tidy up"})
		must(t, err)
		equal(t, "effects", saved.Rules, []Effect{{"AThenB", Kept, 1, nil}, {"Count", Kept, 1, nil}})
		equal(t, "effects", r.save(eventClock, echoC, nthA(4), aThenB).Rules, []Effect{
			{"Echo", Added, 0, &Coverage{Covers: true}}, {"Count", Reset, 1, covering(1)}, {"AThenB", Kept, 1, nil},
		})

		r.crash()
		r.open()
		r.post("B@2 a")
		r.expect("2 A then B for a")
		equal(t, "the audit trail", r.audit(), []string{
			"ann save: version 1; added AThenB, Count", "bob save: version 2; tidy up",
			"ann save: version 3; added Echo; reset Count; Count caught up from " + date(1) + ", which covers its windows",
		})
	})
}

func TestARuleEditedColdStartsAfreshAndAPreviewSaysSo(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, nthA(3), noB)
		r.post("A@1 a", "A@1 b")
		cold := Change{Source: sketch(eventClock, nthA(2)), Cold: true}
		preview, err := r.Preview("main", cold)
		must(t, err)
		equal(t, "effects", preview.Rules, []Effect{{"Count", Reset, 1, nil}, {"NoB", Removed, 2, nil}})
		equal(t, "entries", r.main().Status().Position, 2)

		saved, err := r.Save(t.Context(), "main", cold)
		must(t, err)
		equal(t, "the save", []any{saved.Version, saved.Rules}, []any{preview.Version, preview.Rules})
		r.post("A@2 a")
		r.expect()
		r.post("A@20 a")
		r.expect("20 2 of a")
	})
}

func TestAFaultySaveChangesNothing(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, aThenB)
		r.post("A@1 a")
		typo := bytes.Replace(sketch(eventClock, aThenB), []byte("++ A.k"), []byte("++ A.q"), 1)
		for _, name := range []string{"main", "other"} {
			_, err := r.Save(t.Context(), name, Change{Source: typo})
			if faulty, ok := errors.AsType[*FaultyError](err); !ok || len(faulty.Problems) == 0 {
				t.Fatal(err)
			}
		}
		equal(t, "networks and version", []int{len(r.List()), r.main().Rules().Version}, []int{1, 1})
		r.post("B@2 a")
		r.expect("2 A then B for a")
	})
}

func TestOfSavesOnOneVersionOneWins(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.open()
		for base := range 2 {
			var saving sync.WaitGroup
			errs := make([]error, 8)
			for i := range errs {
				saving.Go(func() {
					_, errs[i] = r.Save(t.Context(), "main", Change{Source: sketch(eventClock, nthA(i+2)), Base: &base})
				})
			}
			saving.Wait()
			outcomes := map[string]int{}
			for _, err := range errs {
				outcomes[fmt.Sprint(err)]++
			}
			conflict := fmt.Sprintf("the change is based on version %d, but the network is at version %d", base, base+1)
			equal(t, "outcomes", outcomes, map[string]int{"<nil>": 1, conflict: 7})
		}
		winner := r.main().Rules().Source
		r.crash()
		r.open()
		equal(t, "the rules after a replay", r.main().Rules().Source, winner)
		equal(t, "versions", len(r.results().Versions), 2)
	})
}

func TestSomeSavesResetEveryRule(t *testing.T) {
	for reason, change := range map[string]Change{
		"a fresh start was asked for": {Source: sketch(eventClock, aThenB), Fresh: true},
		"the clock changes":           {Source: sketch(arrivalClock, aThenB)},
	} {
		bubble(t, func(t *testing.T, r *rig) {
			r.start(eventClock, aThenB)
			r.post("A@1 a")
			saved, err := r.Save(t.Context(), "main", change)
			must(t, err)
			equal(t, "the save", []any{saved.ResetAll, saved.Rules}, []any{reason, []Effect{{"AThenB", Reset, 1, nil}}})
			r.post("B@2 a")
			r.expect()
		})
	}
}

func TestASaveOnTheArrivalClockKeepsAPendingTimer(t *testing.T) {
	bubble(t, func(_ *testing.T, r *rig) {
		r.start(arrivalClock, noB)
		r.post("A a")
		pass(4 * time.Second)
		r.save(arrivalClock, echoC, noB)
		pass(6 * time.Second)
		r.expect("10 no B for a")
	})
}

func TestRulesFromAFileDoNotUndoALaterEditUntilTheFileChanges(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		fromFile := func(rule string) []any {
			saved, err := r.Save(t.Context(), "main", Change{Source: sketch(eventClock, rule), FromFile: true})
			must(t, err)
			return []any{saved.Version, saved.Skipped}
		}
		r.open()
		equal(t, "at first", fromFile(noB), []any{1, false})
		equal(t, "again", fromFile(noB), []any{1, true})
		r.save(eventClock, aThenB)
		r.stop()
		r.open()
		equal(t, "after an edit", fromFile(noB), []any{2, true})
		equal(t, "from a changed file", fromFile(echoC), []any{3, false})
		equal(t, "from the file changed back", fromFile(noB), []any{4, false})
	})
}

func TestAStoppedNetworkStaysStoppedAndStartsEmpty(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, aThenB)
		r.post("A@5 a")
		must(t, r.main().Stop(t.Context(), "olga"))
		r.stop()
		r.open()
		_, err := r.try("", "B@6 a")
		is(t, err, ErrStopped)
		must(t, r.main().Start(t.Context(), "olga"))
		equal(t, "late", r.post("B@1 a").Late, 0)
		r.expect()
		equal(t, "the audit trail", r.audit()[1:], []string{"olga stop: ", "olga start: "})
	})
}
