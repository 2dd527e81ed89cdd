package live

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/store"
)

// heavy is a batch that derives a mebibyte.
var heavy = numbered(16, "C@1 %d"+strings.Repeat("x", 64<<10))

// fill posts to a network with a stalled store until it is turned away, and returns how many batches it took.
func (r *rig) fill() (batches int) {
	r.t.Helper()
	for ; batches < 2*maxUnstoredBytes>>20; batches++ {
		// The batch that fills the room is in the journal, and is answered late or not at all.
		if _, err := r.try("", heavy...); err != nil && !errors.Is(err, ErrUndecided) {
			is(r.t, err, ErrBusy)
			return batches
		}
	}
	r.t.Fatal("intake never slowed")
	return 0
}

func TestAStalledStoreSlowsIntakeAndLosesNothing(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(idlingClock, echoC, noB)
		resume := r.stallStore()
		r.post("A@0 a")
		taken := r.fill() * len(heavy)
		equal(t, "events taken", taken, maxUnstoredBytes/(64<<10))
		status := r.main().Status()
		equal(t, "lag", []any{status.Unstored, status.UnstoredFor, status.StoreError != nil}, []any{int64(taken), 2 * time.Minute, true})

		// The sender waits a moment, as it was told to, and has not fallen silent.
		pass(time.Second)
		answered := make(chan Receipt)
		go func() {
			receipt, _ := r.try("", "B@5 a")
			answered <- receipt
		}()
		resume()
		receipt := <-answered
		equal(t, "accepted and late", []int{receipt.Accepted, receipt.Late}, []int{1, 0})
		pass(time.Minute)
		equal(t, "stored events", len(r.stored()), taken)
		status = r.main().Status()
		equal(t, "lag", []any{status.Unstored, status.UnstoredFor, status.StoreError}, []any{int64(0), time.Duration(0), nil})
		r.logged(1, "cannot write the store")
		r.logged(1, "can write the store again")

		// A reader passes from the store to the tail, which has let go of the older events.
		if kept := r.main().feed.tailBytes; kept > tailBytes {
			t.Errorf("the tail has %d bytes", kept)
		}
		for q := (store.Query{Limit: 100}); q.After < int64(taken); {
			page, err := r.main().Derived(t.Context(), q)
			must(t, err)
			equal(t, "the page", []int64{page.Events[0].Cursor, page.Next}, []int64{q.After + 1, q.After + int64(len(page.Events))})
			q.After = page.Next
		}
	})
}

func TestAStopDoesNotWaitForEverForAStalledStore(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		resume := r.stallStore()
		r.post("C@1 c")
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		must(t, r.Close(ctx))
		r.release()
		resume()
		r.open()
		equal(t, "stored events", len(r.stored()), 1)
	})
}

func TestASlowEngineShowsAsLagAndHoldsUpNoOtherNetwork(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.listen(func(e *epn.Event) {
			if k, _ := e.Get("k"); k == "slow" {
				time.Sleep(50 * time.Second)
			}
		})
		r.start(eventClock, echoC)
		other := r.another(eventClock, echoC)
		for _, key := range []string{"slow", "next"} {
			go func() { _, _ = r.try("", "C@1 "+key) }()
			pass(10 * time.Second)
		}
		_, err := other.Post(t.Context(), Batch{Body: lines("C@1 c")})
		must(t, err)
		status := r.main().Status()
		equal(t, "lag", []any{status.Queued, status.QueuedFor}, []any{int64(2), 20 * time.Second})
		pass(time.Minute)
		r.expect("1 slow", "1 next")
		status = r.main().Status()
		equal(t, "lag", []any{status.Queued, status.QueuedFor}, []any{int64(0), time.Duration(0)})
	})
}

func TestAJournalThatCannotBeWrittenRefusesAllAndLosesNothing(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.config.SegmentSize = 1
		r.start(eventClock, nthA(3))
		r.post("A@1 a", "A@1 a")
		free := r.blockJournal()
		_, err := r.try("key", "A@2 a")
		is(t, err, ErrNotWritten)
		_, err = r.Save(t.Context(), "main", Change{Source: sketch(eventClock, echoC)})
		is(t, err, ErrNotWritten)
		r.expect()
		status := r.main().Status()
		equal(t, "failing, and failures", []any{status.JournalError != nil, status.FailedWrites[JournalWork]}, []any{true, int64(2)})

		free()
		_, err = r.try("key", "A@3 a")
		must(t, err)
		r.logged(1, "cannot write the journal")
		r.logged(1, "can write the journal again")
		r.crash()
		r.open()
		r.expect("3 3 of a")
	})
}

func TestAFollowerWaitsForWhatItAskedFor(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		n, pages := r.main(), make(chan string, 2)
		go func() {
			for q := (store.Query{From: new(second(2).UnixMilli()), Limit: math.MaxInt}); ; {
				page, err := n.Follow(t.Context(), q)
				if pages <- fmt.Sprint(len(page.Events), page.Next, err); err != nil {
					return
				}
				q.After = page.Next
			}
		}()
		r.post("C@1 early")
		pass(time.Minute)
		r.post("C@2 wanted")
		equal(t, "the page", <-pages, "1 2 <nil>")
		_, err := n.Derived(t.Context(), store.Query{After: 3})
		is(t, err, ErrCursorAhead)
		r.stop()
		equal(t, "the end", <-pages, "0 2 the network is closing")
	})
}

func TestATurnOvertakesTheBacklogAndLeavesItsTimesAlone(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.listen(func(*epn.Event) { time.Sleep(time.Second) })
		r.start(arrivalClock, echoC)
		const batches = 40
		var posting sync.WaitGroup
		for i := range batches {
			posting.Go(func() { _, _ = r.try("", fmt.Sprint("C c", i)) })
			pass(200 * time.Millisecond)
		}
		must(t, r.main().Steer(t.Context(), Turn{Dials: map[string]string{"shards": "3"}, ByHand: true}))
		if done := r.main().Cursor(); done > 15 {
			t.Errorf("the turn waited for %d batches", done)
		}
		posting.Wait()
		stored := r.stored()
		equal(t, "the time from the first to the last", stored[batches-1].Occurred-stored[0].Occurred, (batches-1)*200)
	})
}
