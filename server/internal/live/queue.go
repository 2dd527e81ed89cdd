package live

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/portent-cep/portent/server/internal/journal"
)

// queue carries requests through the journal to the machine:
//
//	callers ─▶ requests ─▶ keepCommitting ─▶ groups ─▶ keepApplying
//
// All that arrives during one sync shares the next, and the machine works on one
// group while the next is written. Both channels are bounded, so a slow disk, engine
// or store slows the callers.
type queue struct {
	// gate is held to send on requests, and exclusively to close it.
	gate     *sync.RWMutex
	requests chan *request
	groups   chan []*request
}

const (
	queuedRequests = 1024
	// A group takes no more requests once it has groupBytes.
	groupBytes = 4 << 20
	probeAfter = 10 * time.Second
)

func newQueue() queue {
	return queue{gate: &sync.RWMutex{}, requests: make(chan *request, queuedRequests), groups: make(chan []*request, 2)}
}

func (q *queue) close() {
	q.gate.Lock()
	defer q.gate.Unlock()
	close(q.requests)
}

type request struct {
	*entry
	prepared *preparation
	arrived  time.Time
	// done is closed once outcome is set.
	done    chan struct{}
	outcome *outcome
}

func newRequest(e *entry) *request {
	return &request{entry: e, arrived: time.Now(), done: make(chan struct{})}
}

// submit returns when the request is on disk and applied.
func (n *Network) submit(ctx context.Context, r *request) (*outcome, error) {
	if err := n.enqueue(ctx, r); err != nil {
		n.refuse(r, err)
	}
	return r.wait(ctx)
}

func (n *Network) enqueue(ctx context.Context, r *request) error {
	n.queue.gate.RLock()
	defer n.queue.gate.RUnlock()
	if n.closing.Err() != nil {
		return ErrClosing
	}
	select {
	case n.queue.requests <- r:
		n.counts.queued.Add(1)
		return nil
	case <-n.closing.Done():
		return ErrClosing
	case <-ctx.Done():
		return ErrBusy
	}
}

func (r *request) wait(ctx context.Context) (*outcome, error) {
	select {
	case <-r.done:
	case <-ctx.Done():
	}
	select {
	case <-r.done:
		return r.outcome, r.outcome.refusal
	default:
		return nil, ErrUndecided
	}
}

func (n *Network) refuse(r *request, why error) { n.finish(r, &outcome{refusal: why}) }

func (n *Network) finish(r *request, out *outcome) {
	if out.results.Receipts == nil {
		n.claims.release(r.Key)
	}
	// A request may be remembered for its key, but need not keep its events alive.
	r.outcome, r.prepared, r.body = out, nil, nil
	close(r.done)
}

func (n *Network) keepCommitting(at int64) {
	defer close(n.queue.groups)
	probe := time.AfterFunc(probeAfter, n.probe)
	probe.Stop()
	defer probe.Stop()
	var entries []journal.Entry
	for first := range n.queue.requests {
		group := n.queue.gather(first)
		for _, r := range group {
			at = max(at, r.arrived.UnixMilli())
			r.At = at
			entries = append(entries, r.encode())
		}
		n.counts.writing.Store(first)
		began := time.Now()
		err := n.journal.Append(entries)
		n.noteWrite(JournalWork, began, err)
		n.counts.writing.Store(nil)
		if probe.Stop(); err != nil {
			probe.Reset(probeAfter)
		}
		for i, r := range group {
			if r.position = entries[i].Position; err != nil {
				n.counts.queued.Add(-1)
				n.refuse(r, writeFailure(err))
			}
		}
		clear(entries)
		if entries = entries[:0]; err == nil {
			n.queue.groups <- group
		}
	}
}

// probe tries a failed journal again, with a tick that is void. A server that is
// not ready gets no requests, so without this it would never learn that it is.
func (n *Network) probe() { _, _ = n.submit(n.closing, newRequest(&entry{Kind: kindTick})) }

func writeFailure(cause error) error {
	if errors.Is(cause, journal.ErrInDoubt) {
		return fmt.Errorf("%w: %w", ErrUndecided, cause)
	}
	return fmt.Errorf("%w: %w", ErrNotWritten, cause)
}

func (q *queue) gather(first *request) []*request {
	group := []*request{first}
	for size := len(first.body); size < groupBytes && len(q.requests) > 0; {
		r := <-q.requests
		group, size = append(group, r), size+len(r.body)
	}
	return group
}

func (n *Network) keepApplying() {
	for group := range n.queue.groups {
		for _, r := range group {
			n.counts.applying.Store(r)
			out := n.take(r)
			n.counts.applying.Store(nil)
			n.counts.queued.Add(-1)
			n.finish(r, out)
		}
	}
}

func (n *Network) take(r *request) *outcome {
	n.working.Lock()
	defer n.working.Unlock()
	// What is in the journal will be applied at the next start.
	if n.abandoned.Err() != nil {
		return &outcome{refusal: ErrUndecided}
	}
	out, err := n.apply(r.entry, r.prepared)
	if err != nil {
		return &outcome{refusal: ErrUndecided}
	}
	n.publish()
	n.ticker.restart(n.machine, r.Kind != kindTick && r.Kind != kindTable && (r.Kind != kindEvents || out.receipt.Accepted > 0))
	n.checkpoints.grow(r.entry)
	n.count(r, out)
	return out
}
