package live

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/server/internal/store"
)

// sumOf is a rule, Sum, that adds up something over a key's events of a type in each window of so many seconds.
func sumOf(typ, what string, seconds int) string {
	return fmt.Sprintf(`{"name": "Sum", "epaType": "Aggregate", "evaluationPolicy": "Deferred",
		"key": "k", "window": {"type": "Tumbling", "duration": "%ds"}, "inputEvents": [{"name": %q}],
		"computedVariables": [{"name": "S", "aggregationType": "Sum", %[2]q: %q}],
		"derivedEvents": [{"name": "Out", "expressions": {"k": "context.k ++ ' has ' ++ Round(S)"}}]}`, seconds, typ, what)
}

// cToB derives a B from each C.
const cToB = `{"name": "CToB", "epaType": "Basic", "inputEvents": [{"name": "C"}], "derivedEvents": [{"name": "B", "expressions": {"k": "C.k"}}]}`

func date(n int) string { return event.FormatDate(second(n).UnixMilli()) }

func covering(from int) *Coverage { return &Coverage{From: date(from), Covers: true} }

// edit saves rules, and demands of the preview and of the save alike what becomes of Sum or Count.
func (r *rig) edit(source []byte, want *Coverage) {
	r.t.Helper()
	c := Change{Source: source, Author: "ann"}
	foretold, err := r.Preview("main", c)
	must(r.t, err)
	saved, err := r.Save(r.t.Context(), "main", c)
	must(r.t, err)
	equal(r.t, "the save, against its preview", saved.Rules, foretold.Rules)
	equal(r.t, "the coverage", saved.Rules[0].CaughtUp, want)
}

func (r *rig) moveTo(n int) {
	r.t.Helper()
	must(r.t, r.main().MoveClock(r.t.Context(), second(n), "olga"))
}

func TestAnEditedRuleGoesOnAsIfItHadBeenThereAllAlong(t *testing.T) {
	for name, restart := range map[string]func(*rig){
		"running on":    func(*rig) {},
		"after a crash": func(r *rig) { r.crash(); r.open() },
		"after a stop":  func(r *rig) { r.stop(); r.open() },
		"from a background snapshot": func(r *rig) {
			r.snapshot()
			r.sameAsLive()
			r.crash()
			r.open()
		},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, r *rig) {
				r.start(eventClock, nthA(5), aThenB)
				r.post("A@1 a", "A@2 a", "A@3 a", "A@4 b", "A@5 b")
				r.edit(sketch(eventClock, nthA(3), aThenB), covering(1))
				r.expect() // The third A of a is in the past.
				restart(r)
				r.post("A@6 a", "A@7 b", "B@8 a")
				r.expect("7 3 of b", "8 A then B for a")
				equal(t, "the audit trail", r.audit()[1], "ann save: version 2; reset Count; Count caught up from "+date(1)+", which covers its windows")
				stored, err := r.main().Store().Version(t.Context(), 2)
				must(t, err)
				equal(t, "the stored rules", stored.Source, sketch(eventClock, nthA(3), aThenB))
			})
		})
	}
}

func TestACatchUpBeginsAtTheNewestSnapshotThatIsFarEnoughBack(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		for _, at := range []int{5, 15, 22, 24} {
			r.post(fmt.Sprintf("A@%d a", at))
			r.snapshot()
		}
		r.post("A@25 a")
		r.edit(sketch(eventClock, sumOf("A", "1", 10)), covering(15))

		// The best one is damaged, and the replay goes through the save before.
		must(t, os.Truncate(r.snapshots()[1], 10))
		r.edit(sketch(eventClock, sumOf("A", "2", 10)), covering(5))
		r.moveTo(30)
		r.expect("30 a has 6")
	})
}

func TestASaveSaysWhatItsCatchUpLacks(t *testing.T) {
	prune := func(r *rig) {
		r.config.Journal.Bytes, r.config.SegmentSize = 1, 1
		r.start(eventClock, echoC)
		for _, at := range []int{1, 2, 3} {
			r.post(fmt.Sprintf("A@%d a", at))
			r.snapshot()
		}
		r.settle()
		r.main().prune()
		r.post("A@9 a")
	}
	t.Run("pruned", func(t *testing.T) {
		bubble(t, func(_ *testing.T, r *rig) {
			prune(r)
			r.edit(sketch(eventClock, sumOf("A", "1", 60)), &Coverage{From: date(2), Why: "the history is too short: the rule looks back 1m, and the journal goes back 7s"})
			r.moveTo(60)
			r.expect("60 a has 2")
		})
	})
	t.Run("no time bound", func(t *testing.T) {
		bubble(t, func(_ *testing.T, r *rig) {
			r.config.CatchUpBytes = 1
			prune(r)
			r.edit(sketch(eventClock, nthA(2)), &Coverage{From: date(3), Why: "the rule has no time bound, so earlier events may matter too"})
			r.post("A@10 a")
			r.expect("10 2 of a")
		})
	})
	t.Run("nothing derived it", func(t *testing.T) {
		bubble(t, func(_ *testing.T, r *rig) {
			r.start(eventClock, noB)
			r.post("C@1 a")
			r.edit(sketch(eventClock, sumOf("B", "1", 10), cToB), &Coverage{From: date(1), Why: "it reads B, which was not derived before this version"})
			r.post("C@2 a")
			r.edit(sketch(eventClock, sumOf("B", "2", 10), cToB), &Coverage{From: date(1), Why: "it reads B, which has been derived or accepted in this form only since " + date(1)})
			r.post("C@11 a")
			r.edit(sketch(eventClock, sumOf("B", "3", 10), cToB), covering(1))
			r.moveTo(20)
			r.expect("2 a", "10 a has 2", "11 a", "20 a has 3")

			wider := bytes.ReplaceAll(sketch(eventClock, sumOf("B", "B.more", 10), cToB), []byte(`"attributes": [`), []byte(`"attributes": [{"name": "more", "type": "Double"},`))
			r.edit(wider, &Coverage{From: date(1), Why: "it reads B, which was not derived with all its attributes before this version"})
		})
	})
	t.Run("nothing accepted it", func(t *testing.T) {
		bubble(t, func(t *testing.T, r *rig) {
			r.start(eventClock, noB)
			equal(t, "refused", r.post("C@1 a", "D@2 a").Refused, 1)
			source := bytes.Replace(sketch(eventClock, sumOf("D", "1", 10)), []byte(`"events": [`),
				[]byte(`"events": [{"name": "D", "attributes": [{"name": "k", "type": "String"}]},`), 1)
			r.edit(source, &Coverage{From: date(1), Why: "it reads D, which was not accepted before this version"})
			r.post("D@3 a", "C@10 a")
			r.expect("10 a has 1")
		})
	})
}

func TestARuleIsCaughtUpOnFieldsThatTheOldRulesSkipped(t *testing.T) {
	a := func(at int, rest string) string {
		return fmt.Sprintf(`{"Name": "A", "k": "a", "OccurrenceTime": %d, %s}`, second(at).UnixMilli(), rest)
	}
	withPrice := func(clock, more string) []byte {
		return bytes.Replace(sketch(clock, sumOf("A", "A.price", 100)), []byte(`"attributes": [`),
			[]byte(`"attributes": [{"name": "price", "type": "Double", "path": "/order/price"`+more+`},`), 1)
	}
	for _, clock := range []string{eventClock, eventClock + `, "lateness": 3000`} {
		bubble(t, func(t *testing.T, r *rig) {
			r.start(clock, noB)
			r.post(a(1, `"order": {"price": 1}`), a(3, `"n": "refused then", "order": {"price": 1000}`), a(3, `"order": {"price": 2}`))
			r.post(a(4, `"order": {}`), a(8, `"order": {"price": 4}`))
			r.edit(withPrice(clock, ""), covering(1))

			saved, err := r.Save(t.Context(), "main", Change{Source: bytes.Replace(withPrice(clock, `, "required": true`), []byte(`"A.price"`), []byte(`"A.price * 10"`), 1)})
			must(t, err)
			equal(t, "the coverage", saved.Rules[0].CaughtUp, &Coverage{From: date(1), Why: "it reads A, and this version refuses some that had come by " + date(8)})
			r.moveTo(200)
			got := r.stored()
			equal(t, "derived events", []any{len(got), strings.SplitN(describe(t, got[0].JSON), " ", 2)[1]}, []any{1, "a has 70"})
		})
	}
}

func TestACatchUpReadsTheRowsThatATableHadAtTheTime(t *testing.T) {
	priced := func(rule string) []byte {
		return bytes.Replace(sketch(eventClock, rule), []byte(`"events": [`), []byte(`"tables": [{"name": "Prices", "key": "k",
			"columns": [{"name": "k", "type": "String"}, {"name": "price", "type": "Integer"}]}], "events": [`), 1)
	}
	bubble(t, func(t *testing.T, r *rig) {
		r.open()
		_, err := r.Save(t.Context(), "main", Change{Source: priced(echoC)})
		must(t, err)
		for i, price := range []int64{1, 20, 300} {
			change := r.main().Rules().Model().Tables[0].NewChange()
			change.Put = append(change.Put, []event.Value{event.StringValue("a"), event.IntValue(price)})
			_, err := r.main().ChangeTable(t.Context(), TableEdit{Change: change})
			must(t, err)
			r.post(fmt.Sprintf("A@%d a", i))
		}
		r.edit(priced(sumOf("A", "Lookup('Prices', A.k, 'price')", 10)), covering(0))
		r.moveTo(10)
		r.expect("10 a has 321")
	})
}

func TestACatchUpFollowsTheArrivalClockAndLosesNoTimer(t *testing.T) {
	bubble(t, func(_ *testing.T, r *rig) {
		r.start(arrivalClock, aThenB)
		r.post("A past")
		pass(5 * time.Second)
		r.post("A coming")
		// No entry has moved the clock past the first deadline, since no rule had one.
		pass(6 * time.Second)
		r.edit(sketch(arrivalClock, noB), covering(0))
		pass(time.Minute)
		r.expect("15 no B for coming")
	})
}

func TestACatchUpGoesBackNoFurtherThanTheLastFreshStart(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		r.post("A@100 a")
		r.snapshot()
		must(t, errors.Join(r.main().Stop(t.Context(), "olga"), r.main().Start(t.Context(), "olga")))
		r.edit(sketch(eventClock, sumOf("A", "5", 1000)), &Coverage{Covers: true})
		r.post("A@7 a")
		r.edit(sketch(eventClock, nthA(2)), covering(7))
		r.post("A@8 a")
		r.expect("8 2 of a")
	})
}

func TestACatchUpThatMeetsALimitSavesNothing(t *testing.T) {
	for name, keys := range map[string]int{"alone": 300, "with the kept rules": 170} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, r *rig) {
				r.config.Limits.Windows = 200
				r.start(eventClock, noB)
				r.post(append(numbered(60, "A@1 %d"), numbered(keys, "B@1 %d")...)...)
				c := Change{Source: sketch(eventClock, sumOf("B", "1", 10), noB)}
				_, err := r.Save(t.Context(), "main", c)
				if _, ok := errors.AsType[*CatchUpError](err); !ok || !strings.Contains(err.Error(), "more than 200 windows") {
					t.Fatal(err)
				}
				status := r.main().Status()
				equal(t, "the network", []any{status.State, status.Rules.Version, status.CatchUp.Failed.Error()}, []any{"running", 1, err.Error()})

				// A server's start has nobody to ask.
				c.FromFile = true
				saved, err := r.Save(t.Context(), "main", c)
				must(t, err)
				if got := saved.Rules[0].CaughtUp; got.Covers || got.From != "" || !strings.Contains(got.Why, "more than 200 windows") {
					t.Fatal(got)
				}
			})
		})
	}
}

// midway runs a test while a save of nthA(3) is held up with its shadow open. Finish lets it go on, and says what came of it.
func midway(t *testing.T, test func(t *testing.T, r *rig, finish func() *CatchUp)) {
	t.Helper()
	bubble(t, func(t *testing.T, r *rig) {
		var armed atomic.Bool
		gate := make(chan struct{})
		r.onLoad(func() {
			if armed.CompareAndSwap(true, false) {
				<-gate
			}
		})
		r.config.Journal.Bytes, r.config.SegmentSize = 1, 1
		r.start(eventClock, nthA(9))
		r.post("A@1 a")
		n := r.main()
		for range maxShadows {
			n.config.shadowRoom <- struct{}{}
		}
		saved, err := r.Save(t.Context(), "main", Change{Source: sketch(eventClock, nthA(3)), Author: "ann", Patience: time.Second})
		must(t, err)
		equal(t, "the answer", saved, Saved{Version: 2, Pending: true, Warnings: saved.Warnings})
		armed.Store(true)
		<-n.config.shadowRoom
		synctest.Wait()
		open := sync.OnceFunc(func() { close(gate) })
		defer open()
		test(t, r, func() *CatchUp {
			open()
			synctest.Wait()
			return n.editing.last.Load()
		})
	})
}

func TestASaveThatOutlastsItsCallerGoesOnAndKeepsItsHistoryFromPruning(t *testing.T) {
	midway(t, func(t *testing.T, r *rig, finish func() *CatchUp) {
		equal(t, "the status", r.main().Status().CatchUp, &CatchUp{Version: 2, Author: "ann"})
		for _, e := range []string{"A@2 a", "B@3 a", "B@4 a"} {
			r.post(e)
			r.snapshot()
		}
		r.settle()
		r.main().prune()
		end := finish()
		must(t, end.Failed)
		equal(t, "the end", []any{end.Progress, end.Saved.Rules[0].CaughtUp}, []any{1.0, covering(1)})
		r.post("A@5 a")
		r.expect("5 3 of a")

		r.main().prune()
		if first, _ := r.main().journal.Bounds(); first == 1 {
			t.Error("the journal is still kept whole")
		}
	})
}

func TestASecondWarmSaveWaitsForTheFirst(t *testing.T) {
	midway(t, func(t *testing.T, r *rig, finish func() *CatchUp) {
		_, err := r.Save(t.Context(), "main", Change{Source: sketch(eventClock, echoC), Patience: time.Second})
		is(t, err, ErrCatchingUp)
		var waiting sync.WaitGroup
		waiting.Go(func() {
			_, err = r.Save(t.Context(), "main", Change{Source: sketch(eventClock, nthA(4)), Base: new(1)})
		})
		synctest.Wait()
		must(t, finish().Failed)
		waiting.Wait()
		equal[error](t, "the second's error", err, &ConflictError{1, 2})
	})
}

func TestWhatOvertakesACatchUpStands(t *testing.T) {
	save := func(c Change) func(context.Context, *rig) error {
		return func(ctx context.Context, r *rig) error {
			c.Source = sketch(eventClock, echoC)
			_, err := r.Save(ctx, "main", c)
			return err
		}
	}
	for name, c := range map[string]struct {
		act     func(context.Context, *rig) error
		want    error
		state   string
		version int
	}{
		"a cold save":  {save(Change{Cold: true}), &ConflictError{1, 2}, "running", 2},
		"a fresh save": {save(Change{Fresh: true}), &ConflictError{1, 2}, "running", 2},
		"a stop":       {func(ctx context.Context, r *rig) error { return r.main().Stop(ctx, "olga") }, ErrRestarted, "stopped", 1},
		"a stop and a start": {func(ctx context.Context, r *rig) error {
			return errors.Join(r.main().Stop(ctx, "olga"), r.main().Start(ctx, "olga"))
		}, ErrRestarted, "running", 1},
	} {
		t.Run(name, func(t *testing.T) {
			midway(t, func(t *testing.T, r *rig, finish func() *CatchUp) {
				must(t, c.act(t.Context(), r))
				equal(t, "the failure", fmt.Sprint(finish().Failed), c.want.Error())
				status := r.main().Status()
				equal(t, "the network", []any{status.State, status.Rules.Version}, []any{c.state, c.version})
			})
		})
	}
}

func TestAShutdownOrADeletionEndsACatchUp(t *testing.T) {
	t.Run("shutdown", func(t *testing.T) {
		midway(t, func(t *testing.T, r *rig, finish func() *CatchUp) {
			var closing sync.WaitGroup
			closing.Go(r.stop)
			synctest.Wait()
			is(t, finish().Failed, ErrClosing)
			closing.Wait()
			r.open()
			r.post(numbered(8, "A@%d a")...)
			r.expect("7 9 of a")
		})
	})
	t.Run("deletion", func(t *testing.T) {
		midway(t, func(t *testing.T, r *rig, finish func() *CatchUp) {
			r.settle()
			deleted := make(chan error)
			go func() { deleted <- r.Delete(t.Context(), "main", "olga") }()
			synctest.Wait()
			is(t, finish().Failed, ErrClosing)
			must(t, <-deleted)
			equal(t, "networks and shadows", []int{len(r.List()), len(r.Registry.config.shadowRoom)}, []int{0, maxShadows - 1})
		})
	})
}

// The versions differ in their text alone, so any loss or repeat at a handover shows against a network that is left alone.
func TestEditsUnderLoadLoseAndRepeatNoAlert(t *testing.T) {
	const clock = eventClock + `, "lateness": 2000`
	version := func(n int) []byte {
		return sketch(clock, sumOf("B", fmt.Sprintf("1 + %d - %[1]d", n), 7), cToB, strings.Replace(noB, `"expressions"`, fmt.Sprintf(`"condition": "%d >= 0", "expressions"`, n/2), 1))
	}
	play := func(edited bool) (derived []store.Derived) {
		bubble(t, func(t *testing.T, r *rig) {
			r.config.SnapshotBytes = 16 << 10
			r.open()
			_, err := r.Save(t.Context(), "main", Change{Source: version(0)})
			must(t, err)
			var editing sync.WaitGroup
			for i := range 300 {
				r.post(fmt.Sprintf("A@%d %d", i, i%5), fmt.Sprintf("C@%d %d", i+1, i%13), fmt.Sprintf("B@%d %d", i, i%17))
				if edited && i%10 == 5 {
					editing.Wait()
					editing.Go(func() {
						if saved, err := r.Save(t.Context(), "main", Change{Source: version(1 + i/10)}); err != nil || !saved.Rules[0].CaughtUp.Covers {
							t.Error(saved, err)
						}
					})
				}
			}
			editing.Wait()
			r.moveTo(400)
			derived = r.stored()
		})
		return derived
	}
	want := play(false)
	equal(t, "derived events", play(true), want)
	if len(want) < 500 {
		t.Errorf("only %d events were derived", len(want))
	}
}
