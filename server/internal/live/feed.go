package live

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/portent-cep/portent/server/internal/store"
)

// feed holds results on their way to the store, and the latest derived events for those who follow them.
//
// An event may be shown before it is stored: its cause is in the journal, so a
// replay would give it again, under the same cursor.
type feed struct {
	mu sync.Mutex
	// reached counts all that was added, and stored all that the store has.
	reached, stored store.Progress
	// pending has what no commit has taken. unstoredBytes includes the commit under way.
	pending       store.Results
	unstoredBytes int
	// pendingSince and takenSince are when the first of those, and of the commit's, was added. They are zero for none.
	pendingSince, takenSince time.Time
	// tail ends with the last derived event, and has at least those that are not stored. Its items never change.
	tail      []store.Derived
	tailBytes int
	outbound  outbound

	// work and hurry wake the goroutine that stores.
	work, hurry      chan struct{}
	derived, settled signal
}

const (
	// Past maxUnstoredBytes the engine waits for the store.
	maxUnstoredBytes = 32 << 20
	tailBytes        = 8 << 20
	// itemBytes is about what a result takes besides its text.
	itemBytes = 128
)

func newFeed(stored store.Progress) *feed {
	return &feed{reached: stored, stored: stored, work: make(chan struct{}, 1), hurry: make(chan struct{}, 1)}
}

func sizeOf(r *store.Results) (size int) {
	for i := range r.Derived {
		size += itemBytes + len(r.Derived[i].JSON)
	}
	for i := range r.Refusals {
		size += itemBytes + len(r.Refusals[i].Reason) + len(r.Refusals[i].Record)
	}
	for i := range r.Receipts {
		size += itemBytes + len(r.Receipts[i].Key) + len(r.Receipts[i].Answer)
	}
	for i := range r.Versions {
		size += itemBytes + len(r.Versions[i].Source)
	}
	for i := range r.Messages {
		size += itemBytes + len(r.Messages[i].Payload)
	}
	return size + itemBytes*len(r.Audit)
}

// add numbers the derived events, and queues the results.
func (f *feed) add(r *store.Results, entry uint64, partial int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range r.Derived {
		f.reached.Cursor++
		r.Derived[i].Cursor = f.reached.Cursor
		f.tailBytes += itemBytes + len(r.Derived[i].JSON)
	}
	f.outbound.add(r.Messages)
	f.reached.Entry, f.reached.Partial = entry, partial
	f.tail, f.unstoredBytes = append(f.tail, r.Derived...), f.unstoredBytes+sizeOf(r)
	if f.pendingSince.IsZero() {
		f.pendingSince = time.Now()
	}
	p := &f.pending
	p.Derived, p.Refusals, p.Receipts = append(p.Derived, r.Derived...), append(p.Refusals, r.Refusals...), append(p.Receipts, r.Receipts...)
	p.Versions, p.Audit, p.Messages = append(p.Versions, r.Versions...), append(p.Audit, r.Audit...), append(p.Messages, r.Messages...)
	if nudge(f.work); f.unstoredBytes > maxUnstoredBytes/8 {
		nudge(f.hurry)
	}
	if len(r.Derived) > 0 {
		f.derived.raise()
	}
}

// take hands the pending results to a commit.
func (f *feed) take() (from, to store.Progress, results store.Results) {
	f.mu.Lock()
	defer f.mu.Unlock()
	results, f.pending = f.pending, store.Results{}
	before := sizeOf(&store.Results{Messages: results.Messages})
	results.Messages = f.outbound.take(results.Messages)
	f.unstoredBytes -= before - sizeOf(&store.Results{Messages: results.Messages})
	f.takenSince, f.pendingSince = f.pendingSince, time.Time{}
	return f.stored, f.reached, results
}

func (f *feed) committed(to store.Progress, results *store.Results) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stored, f.unstoredBytes, f.takenSince = to, f.unstoredBytes-sizeOf(results), time.Time{}
	f.outbound.forget(f.outbound.taken)
	for f.tailBytes > tailBytes && f.tail[0].Cursor <= to.Cursor {
		f.tail, f.tailBytes = f.tail[1:], f.tailBytes-itemBytes-len(f.tail[0].JSON)
	}
	f.settled.raise()
}

// until waits for a condition that only a commit can bring about.
func (f *feed) until(ctx context.Context, holds func() bool) bool {
	for {
		f.mu.Lock()
		if holds() {
			f.mu.Unlock()
			return true
		}
		committed := f.settled.next()
		f.mu.Unlock()
		nudge(f.hurry)
		select {
		case <-committed:
		case <-ctx.Done():
			return false
		}
	}
}

func (f *feed) waitForRoom(ctx context.Context) error {
	if !f.until(ctx, func() bool { return f.unstoredBytes < maxUnstoredBytes }) {
		return ErrBusy
	}
	return nil
}

func (f *feed) unstoredFor() time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	if since := cmp.Or(f.takenSince, f.pendingSince); !since.IsZero() {
		return time.Since(since)
	}
	return 0
}

func (f *feed) progress() (reached, stored store.Progress) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.reached, f.stored
}
