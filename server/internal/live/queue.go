package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	// urgent has a turn of the dials, which overtakes the backlog that it is meant to clear.
	urgent chan *request
}

const (
	queuedRequests = 1024
	// A group takes no more requests once it has groupBytes.
	groupBytes = 4 << 20
	// While the engine is behind it takes only those that arrived within groupSpan, since a turn of the dials cannot overtake what is written.
	groupSpan  = 100 * time.Millisecond
	probeAfter = 10 * time.Second
)

func newQueue() queue {
	return queue{gate: &sync.RWMutex{}, requests: make(chan *request, queuedRequests), groups: make(chan []*request, 2), urgent: make(chan *request)}
}

func (q *queue) close() {
	q.gate.Lock()
	defer q.gate.Unlock()
	close(q.requests)
}

type request struct {
	*entry
	prepared *preparation
	// preparing, if set, gives prepared once that is ready.
	preparing <-chan *preparation
	// follows, if set, must be in the journal for this one to be written. Only the committer uses written.
	follows *request
	written bool
	// complete, if set, finishes the entry once all before it are in the journal. Nothing is appended meanwhile.
	complete func() error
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
	lane := n.queue.requests
	if r.Kind == kindSteer {
		lane = n.queue.urgent
	}
	select {
	case lane <- r:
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
	r.outcome, r.prepared, r.complete, r.body = out, nil, nil, nil
	close(r.done)
}

// committer appends requests to the journal.
type committer struct {
	*Network
	// at is the time of the last entry.
	at      int64
	probing *time.Timer
	entries []journal.Entry
}

func (n *Network) keepCommitting(at int64) {
	defer close(n.queue.groups)
	c := &committer{Network: n, at: at, probing: time.AfterFunc(probeAfter, n.probe)}
	c.probing.Stop()
	defer c.probing.Stop()
	for first := n.queue.next(); first != nil; first = n.queue.next() {
		group := n.queue.gather(first)
		if last := len(group) - 1; last > 0 && group[last].complete != nil {
			c.append(group[:last])
			group = group[last:]
		}
		c.append(group)
	}
}

// next returns nil once the queue is closed and empty.
func (q *queue) next() *request {
	select {
	case r := <-q.urgent:
		return r
	default:
	}
	select {
	case r := <-q.urgent:
		return r
	case r := <-q.requests:
		return r
	}
}

func (c *committer) append(group []*request) {
	if group = slices.DeleteFunc(group, c.refusesOrphan); len(group) == 0 {
		return
	}
	for _, r := range group {
		// What a turn has overtaken keeps its own time of arrival.
		if r.Kind != kindSteer {
			c.at = max(c.at, r.arrived.UnixMilli())
		}
		r.At = c.at
	}
	c.counts.writing.Store(group[0])
	var err error
	if complete := group[0].complete; complete != nil {
		err = complete()
	}
	if err == nil {
		err = c.write(group)
	}
	c.counts.writing.Store(nil)
	if err == nil {
		c.queue.groups <- group
		return
	}
	for _, r := range group {
		c.drop(r, err)
	}
}

func (c *committer) refusesOrphan(r *request) bool {
	r.written, r.follows = r.follows == nil || r.follows.written, nil
	if !r.written {
		c.drop(r, ErrOutOfTurn)
	}
	return !r.written
}

func (c *committer) drop(r *request, why error) {
	r.written = false
	c.counts.queued.Add(-1)
	c.refuse(r, why)
}

func (c *committer) write(group []*request) error {
	for _, r := range group {
		c.entries = append(c.entries, r.encode())
	}
	began := time.Now()
	err := c.journal.Append(c.entries)
	c.noteWrite(JournalWork, began, err)
	c.gauges.noteWrite(time.Since(began))
	for i, r := range group {
		r.position = c.entries[i].Position
	}
	clear(c.entries)
	c.entries = c.entries[:0]
	if c.probing.Stop(); err != nil {
		c.probing.Reset(probeAfter)
		return c.writeFailure(err)
	}
	return nil
}

// probe tries a failed journal again, with a tick that is void. A server that is
// not ready gets no requests, so without this it would never learn that it is.
func (n *Network) probe() { _, _ = n.submit(n.closing, newRequest(&entry{Kind: kindTick})) }

func (n *Network) writeFailure(cause error) error {
	if errors.Is(cause, journal.ErrInDoubt) {
		return fmt.Errorf("%w: %w", ErrUndecided, cause)
	} else if n.abandoned.Err() != nil {
		return ErrClosing
	}
	return fmt.Errorf("%w: %w", ErrNotWritten, cause)
}

// gather ends a group with a request that is yet to be completed.
func (q *queue) gather(first *request) []*request {
	group := []*request{first}
	for size := len(first.body); size < groupBytes && len(q.requests) > 0 && group[len(group)-1].complete == nil; {
		r := <-q.requests
		if group, size = append(group, r), size+len(r.body); len(q.groups) == cap(q.groups) && r.arrived.Sub(first.arrived) > groupSpan {
			break
		}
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
	if r.preparing != nil {
		r.prepared = <-r.preparing
	}
	n.working.Lock()
	defer n.working.Unlock()
	// What is in the journal will be applied at the next start.
	if n.abandoned.Err() != nil {
		return &outcome{refusal: ErrUndecided}
	}
	n.gauges.begin()
	out, err := n.apply(r.entry, r.prepared)
	n.gauges.end(r, out)
	if err != nil {
		n.end(err)
		return &outcome{refusal: ErrUndecided}
	}
	n.publish()
	n.ticker.restart(n.machine, r.Kind != kindTick && r.Kind != kindTable && r.Kind != kindSteer && (r.Kind != kindEvents || out.receipt.Accepted > 0))
	n.checkpoints.grow(r.entry)
	n.count(r, out)
	return out
}
