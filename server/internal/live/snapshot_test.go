package live

import (
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/portent-cep/portent/server/internal/store"
)

// sameAsLive demands that the last snapshot is of the live machine as it stands.
func (r *rig) sameAsLive() {
	r.t.Helper()
	n := r.main()
	n.working.Lock()
	defer n.working.Unlock()
	head, body, err := n.files().ReadSnapshot(n.machine.Position)
	must(r.t, err)
	equal(r.t, "the snapshot's head", string(head), string(mustJSON(n.machine.state)))
	var want []byte
	if n.machine.engine != nil {
		want = n.machine.engine.Snapshot()
	}
	equal(r.t, "the engine's snapshot", body, want)
}

func TestABackgroundSnapshotEqualsTheLiveState(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.config.SnapshotBytes, r.config.Shards = 64<<10, 4
		r.start(eventClock+`, "lateness": 2000`, noB, aThenB)
		r.post(numbered(100, "A@1 few%d")...)
		r.save(eventClock+`, "lateness": 2000`, noB, nthA(3))
		pass(0)
		equal(t, "snapshots after a little growth", len(r.snapshots()), 0)
		r.post(append(numbered(2000, "A@2 many%d"), "A@5 held")...)
		pass(0)
		r.sameAsLive()
	})
}

func TestAnyChangeHasASnapshotWithinTheHour(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, noB)
		r.post("A@1 a")
		pass(5 * checkpointEvery)
		r.sameAsLive()
		equal(t, "snapshots", len(r.snapshots()), 1)
	})
}

func TestASnapshotDoesNotHoldUpIntake(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		var slow atomic.Bool
		var began atomic.Int64
		finish := make(chan struct{})
		r.onLoad(func() {
			if slow.Load() {
				began.Add(1)
				<-finish
			}
		})
		r.config.SnapshotBytes = 1
		r.start(eventClock, echoC)
		pass(0)
		slow.Store(true)
		r.post(numbered(1000, "A@1 %d")...)
		pass(0)
		equal(t, "snapshots under way", began.Load(), 1)

		before := r.main().Status().Snapshot
		r.post(append(numbered(1000, "A@2 %d"), "C@2 c")...)
		r.expect("2 c")
		r.settle()
		equal(t, "the last snapshot", r.main().Status().Snapshot, before)
		close(finish)
		pass(0)
		r.sameAsLive()
	})
}

func TestASnapshotThatCannotBeWrittenIsReportedAndTriedAgain(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start(eventClock, echoC)
		r.post("C@1 c")
		obstacle := filepath.Join(r.main().files().Path(), "snapshots", fmt.Sprintf("%020d.snapshot.tmp", 2), "file")
		must(t, os.MkdirAll(obstacle, 0o700))
		pass(checkpointEvery)
		equal(t, "failing", r.main().Status().SnapshotError != nil, true)
		r.post("C@2 d")
		pass(checkpointEvery)
		r.sameAsLive()
		equal(t, "failing", r.main().Status().SnapshotError != nil, false)
		r.logged(1, "cannot write a snapshot")
		r.logged(1, "can write a snapshot again")
	})
}

func TestTheJournalIsKeptToItsSizeAndStillRecovers(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.config.SnapshotBytes, r.config.SegmentSize, r.config.Journal.Bytes = 16<<10, 8<<10, 100<<10
		r.start(eventClock, nthA(3))
		r.post("A@1 a", "A@1 a")
		for range 100 {
			r.post(numbered(100, "B@1 %d")...)
			pass(time.Second)
			if size := r.main().Status().JournalBytes; size > 130<<10 {
				t.Fatalf("the journal has %d bytes", size)
			}
		}
		r.crash()
		r.open()
		r.post("A@2 a")
		r.expect("2 3 of a")
	})
}

func TestTheJournalIsKeptToItsAge(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.config.Journal.Age = 150 * time.Minute
		r.start(eventClock, echoC)
		for range 6 {
			r.post("C@1 c")
			pass(checkpointEvery)
			// Files get the real time, and not the bubble's.
			written := r.snapshots()
			must(t, os.Chtimes(written[len(written)-1], time.Now(), time.Now()))
		}
		first, last := r.main().journal.Bounds()
		equal(t, "the entries of the last three hours", []uint64{first, last}, []uint64{5, 7})
	})
}

func TestNothingIsPrunedThatTheStoreLacks(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.config.SegmentSize, r.config.Journal.Bytes = 1, 1
		r.start(eventClock, echoC)
		resume := r.stallStore()
		for range 3 {
			r.post("C@1 c")
			pass(checkpointEvery)
		}
		equal(t, "snapshots", len(r.snapshots()), 3)
		r.crash()
		resume()
		r.open()
		equal(t, "stored events", len(r.stored()), 3)
	})
}

func TestTheStoreIsKeptToItsAgeAndAReaderIsToldWhatItMissed(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.config.StoreAge = 90 * time.Minute
		r.start(eventClock, echoC)
		r.post("C@1 old", "C@1 older", "{broken")
		pass(time.Hour)
		r.post("C@2 new")
		pass(time.Hour)
		equal(t, "refusals", len(r.refusals()), 0)
		r.stop()
		r.open()
		page, err := r.main().Derived(t.Context(), store.Query{Limit: 10})
		must(t, err)
		equal(t, "missed", page.Missed, 2)
		r.expect("2 new")
	})
}
