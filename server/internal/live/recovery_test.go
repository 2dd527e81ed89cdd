package live

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/journal"
	"github.com/portent-cep/portent/server/internal/store"
)

func TestACountResumesAfterAnyStop(t *testing.T) {
	for name, down := range map[string]func(*rig){
		"a clean stop":               (*rig).stop,
		"a crash before the commit":  (*rig).crash,
		"a crash after the commit":   func(r *rig) { r.settle(); r.crash() },
		"a crash after a snapshot":   func(r *rig) { r.settle(); r.snapshot(); r.crash() },
		"a snapshot past the commit": func(r *rig) { r.snapshot(); r.crash() },
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(_ *testing.T, r *rig) {
				r.start(eventClock, nthA(3), echoC)
				r.post("A@1 a")
				r.post("A@2 a", "C@2 c")
				down(r)
				r.open()
				r.expect("2 c")
				r.post("A@3 a")
				r.expect("3 3 of a")
			})
		})
	}
}

func TestAnAlertThatWasShownButNotStoredComesBackTheSameAndOnce(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, nthA(3))
		r.post("A@1 a", "A@2 a", "A@3 a")
		shown, err := r.main().Follow(t.Context(), store.Query{Limit: 10})
		must(t, err)
		equal(t, "unstored", r.main().Status().Unstored, 1)
		for range 2 {
			r.crash()
			pass(time.Minute)
			r.open()
			equal(t, "stored events", r.stored(), shown.Events)
		}
	})
}

func TestACrashInTheMiddleOfAnEntryStoresTheRestOfItOnce(t *testing.T) {
	var events []string
	for i := range 200 {
		events = append(events, fmt.Sprint("A@1 a", i), fmt.Sprint("C@1 c", i), fmt.Sprint("C@1 d", i))
	}
	events = append(events, "{broken")

	var want results
	bubble(t, func(t *testing.T, r *rig) {
		r.listen(nil)
		r.start(eventClock, echoC)
		_, err := r.try("key", events...)
		must(t, err)
		want = r.results("key")
	})
	for _, fatal := range []string{"a100", "c100", "d100"} {
		bubble(t, func(t *testing.T, r *rig) {
			var n *Network
			r.listen(func(e *epn.Event) {
				if k, _ := e.Get("k"); k == fatal && n.abandoned.Err() == nil {
					must(t, n.Settle(t.Context()))
					n.abandon()
				}
			})
			r.start(eventClock, echoC)
			n = r.main()
			_, err := r.try("key", events...)
			is(t, err, ErrUndecided)
			progress, err := n.Store().Progress(t.Context())
			must(t, err)
			equal(t, "the store at the crash", progress, store.Progress{Entry: 1, Partial: 200, Cursor: 200})
			r.crash()
			r.open()
			equal(t, "the results", r.results("key"), want)
		})
	}
}

func TestALostStoreIsRebuiltFromAWholeJournal(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		_, err := r.try("key", "C@1 c", "{broken")
		must(t, err)
		want := r.results("key")
		r.stop()
		must(t, os.Remove(filepath.Join(r.dir, "store.db")))
		r.open()
		equal(t, "the results", r.results("key"), want)
	})
}

func TestADamagedSnapshotIsPassedOverAndReplaced(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, nthA(3))
		r.post("A@1 a")
		r.snapshot()
		r.post("A@2 a")
		r.stop()
		must(t, os.Truncate(r.snapshots()[1], 100))

		r.open()
		r.logged(1, "passing over a damaged snapshot")
		equal(t, "the snapshot in use", r.main().Status().Snapshot, 2)
		r.stop()
		r.open()
		equal(t, "the snapshot in use", r.main().Status().Snapshot, 3)
		r.post("A@3 a")
		r.expect("3 3 of a")
	})
}

func TestWithoutAGoodSnapshotAPrunedJournalIsRefused(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.config.SegmentSize, r.config.Journal.Bytes = 1, 1
		r.start(eventClock, nthA(3))
		for range 3 {
			r.post("A@1 a")
			pass(checkpointEvery)
		}
		path := r.main().files().Path()
		r.stop()
		for _, snapshot := range r.snapshots() {
			must(t, os.Truncate(snapshot, 100))
		}
		equal(t, "the error", fmt.Sprint(r.tryOpen()), "network main, in "+path+": the journal starts at entry 4, "+
			"but no good snapshot up to entry 4 reaches that; the store may be older than the data folder")
	})
}

func TestAJournalThatLacksWhatTheStoreHasIsRefused(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.config.SegmentSize = 1
		r.start(eventClock, echoC)
		r.post("C@1 c")
		r.settle()
		last := filepath.Join(r.main().files().JournalPath(), fmt.Sprintf("%020d.journal", 2))
		r.crash()
		must(t, os.Remove(last))
		is(t, r.tryOpen(), journal.ErrDamaged)
	})
}

func TestAnEntryOfAnUnknownKindNeedsANewerVersion(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		synctest.Wait()
		must(t, r.main().journal.Append([]journal.Entry{{Head: []byte(`{"kind":"hologram"}`)}}))
		r.crash()
		const want = `entry 2 of the journal is of the kind "hologram", which needs a newer Portent`
		if err := r.tryOpen(); !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Fatal(err)
		}
	})
}

func TestASourceResumesWhereItsLastBatchEnded(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		for _, down := range []func(*rig){(*rig).stop, (*rig).crash} {
			place := fmt.Sprint("after ", r.main().Cursor())
			_, err := r.main().Post(t.Context(), Batch{Body: lines("C@1 c"), Source: "file", Resume: place})
			must(t, err)
			down(r)
			r.open()
			equal(t, "the place", r.main().Resume("file"), place)
		}
	})
}

// results is all that the store has of a network.
type results struct {
	store.Results
	Trail []string
}

func (r *rig) results(keys ...string) results {
	r.t.Helper()
	all := results{store.Results{Derived: r.stored(), Refusals: r.refusals()}, r.audit()}
	ctx, kept := r.t.Context(), r.main().Store()
	var err error
	all.Messages, err = kept.Messages(ctx, "all", math.MaxInt32)
	must(r.t, err)
	all.Versions, err = kept.Versions(ctx)
	must(r.t, err)
	for _, key := range keys {
		receipt, err := kept.Receipt(ctx, key)
		must(r.t, err)
		all.Receipts = append(all.Receipts, receipt)
	}
	return all
}
