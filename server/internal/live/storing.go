package live

import (
	"context"
	"time"

	"github.com/portent-cep/portent/server/internal/store"
)

const (
	// linger lets results gather into one transaction, unless someone waits for them.
	linger       = 100 * time.Millisecond
	firstRetry   = 100 * time.Millisecond
	longestRetry = 5 * time.Second
)

// keepStoring moves results from the feed to the store, and never gives one up.
func (n *Network) keepStoring() {
	for {
		select {
		case <-n.feed.work:
		case <-n.abandoned.Done():
			return
		}
		select {
		case <-time.After(linger):
		case <-n.feed.hurry:
		case <-n.abandoned.Done():
			return
		}
		from, to, results := n.feed.take()
		if from == to {
			continue
		}
		if !n.commit(from, to, &results) {
			return
		}
		for _, receipt := range results.Receipts {
			n.claims.release(receipt.Key)
		}
		n.feed.committed(to, &results)
	}
}

func (n *Network) commit(from, to store.Progress, results *store.Results) bool {
	for pause := firstRetry; ; pause = min(2*pause, longestRetry) {
		began := time.Now()
		err := n.store.Commit(n.abandoned, from, to, results)
		if n.abandoned.Err() != nil {
			return false
		}
		if n.noteWrite(StoreWork, began, err); err == nil {
			return true
		}
		select {
		case <-time.After(pause):
		case <-n.abandoned.Done():
		}
	}
}

// Settle waits until the store has the results of all that was acknowledged before the call.
func (n *Network) Settle(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(n.abandoned, cancel)()
	f := n.feed
	goal, _ := f.progress()
	if !f.until(ctx, func() bool { return f.stored.Entry >= goal.Entry && f.stored.Cursor >= goal.Cursor }) {
		return ErrStoreBehind
	}
	return nil
}

// Stored is closed when the store next takes results, such as messages for consumers.
func (n *Network) Stored() <-chan struct{} { return n.feed.settled.next() }
