package live

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/internal/backstage"
)

// Status is a network's condition. Its counts run from the server's start.
type Status struct {
	Rules *Rules
	// State is "running", "stopped" or "failed", and Failure the cause of the last.
	State, Failure string
	// JournalError, StoreError and SnapshotError are set while the last such write has failed.
	JournalError, StoreError, SnapshotError error
	// FailedWrites counts them all, by JournalWork, StoreWork and SnapshotWork.
	FailedWrites [SnapshotWork + 1]int64

	// Engine's counts start again when the network starts afresh, and include a recovery's replay.
	Engine engine.Stats
	// Sizes estimates each of its rules' state in bytes, and Sampled is when the two were read.
	Sizes   []int
	Sampled time.Time
	// Clock is the engine's, and zero before its first event.
	Clock time.Time
	// Faults has the latest that were new to their rules.
	Faults []engine.Fault

	Accepted, Refused, Late int64
	// Defaulted and Unknown count events by "Type.attribute".
	Defaulted, Unknown map[string]int64

	// Cursor is that of the last derived event, and Unstored counts those that the store lacks.
	Cursor, Unstored int64
	// Queued counts the requests that wait for the journal or the engine.
	Queued int64
	// QueuedFor is how long the first of those has waited, and UnstoredFor the oldest result that the store lacks.
	QueuedFor, UnstoredFor time.Duration
	// Position is that of the last entry applied, and Snapshot that of the last snapshot.
	Position, Snapshot uint64
	JournalBytes       int64

	// CatchUp is nil if no save has needed one.
	CatchUp *CatchUp
}

// counts is the part of a Status that changes as the network works.
type counts struct {
	queued atomic.Int64
	// writing and applying are the requests that the journal and the machine have in hand, or nil.
	writing, applying atomic.Pointer[request]

	mu     sync.Mutex
	status Status
}

const (
	maxFaults = 100
	maxNames  = 1000
)

// Status never waits for the engine. While that is at work its part may be a second old, or as old as the entry in hand.
func (n *Network) Status() Status {
	c := &n.counts
	if n.working.TryLock() {
		c.mu.Lock()
		c.sample(n.machine)
		c.mu.Unlock()
		n.working.Unlock()
	}
	c.mu.Lock()
	s := c.status
	s.Faults, s.Defaulted, s.Unknown = slices.Clone(s.Faults), maps.Clone(s.Defaulted), maps.Clone(s.Unknown)
	c.mu.Unlock()

	v := n.view.Load()
	s.Rules, s.Position, s.Failure, s.State = v.rules, v.Position, v.Failure, "running"
	if v.Stopped {
		s.State = "stopped"
	} else if v.Failure != "" {
		s.State = "failed"
	}
	reached, stored := n.feed.progress()
	s.Cursor, s.Unstored, s.Queued = reached.Cursor, reached.Cursor-stored.Cursor, max(0, c.queued.Load())
	if first := cmp.Or(c.applying.Load(), c.writing.Load()); first != nil {
		s.QueuedFor = time.Since(first.arrived)
	}
	s.UnstoredFor, s.CatchUp = n.feed.unstoredFor(), n.editing.last.Load()
	s.Snapshot, s.JournalBytes = n.checkpoints.position.Load(), n.journal.Size()
	return s
}

func (c *counts) sample(m *machine) {
	s := &c.status
	s.Engine, s.Sizes, s.Clock, s.Sampled = m.stats(), nil, time.Time{}, time.Now()
	if m.engine != nil {
		s.Clock, _ = m.engine.Now()
		s.Sizes = backstage.Of(m.engine).Sizes()
	}
}

func (n *Network) timed(work Work, began time.Time) {
	if n.config.OnLatency != nil {
		n.config.OnLatency(n.Name(), work, time.Since(began))
	}
}

func (n *Network) count(r *request, out *outcome) {
	if r.Kind == kindEvents {
		n.timed(BatchWork, r.arrived)
	}
	c := &n.counts
	c.mu.Lock()
	defer c.mu.Unlock()
	if !r.isLoad() || time.Since(c.status.Sampled) > time.Second/2 {
		c.sample(n.machine)
	}
	s, receipt := &c.status, &out.receipt
	s.Accepted += int64(receipt.Accepted)
	s.Refused += int64(receipt.Refused + min(len(receipt.Unreadable), 1))
	s.Late += int64(receipt.Late)
	addNames(&s.Defaulted, receipt.Defaulted)
	addNames(&s.Unknown, receipt.Unknown)
}

func addNames(total *map[string]int64, more map[string]int64) {
	for name, count := range more {
		if *total == nil {
			*total = map[string]int64{}
		}
		if len(*total) < maxNames || (*total)[name] > 0 {
			(*total)[name] += count
		}
	}
}

func (c *counts) noteFault(f engine.Fault) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &c.status
	s.Faults = append(s.Faults, f)
	s.Faults = s.Faults[max(0, len(s.Faults)-maxFaults):]
}

// noteWrite times a write, and logs when such writes start to fail and when they work again.
func (n *Network) noteWrite(work Work, began time.Time, err error) {
	s := &n.counts.status
	what, last := "the journal", &s.JournalError
	switch work {
	case StoreWork:
		what, last = "the store", &s.StoreError
	case SnapshotWork:
		what, last = "a snapshot", &s.SnapshotError
	}
	n.counts.mu.Lock()
	failed := *last != nil
	if *last = err; err != nil {
		s.FailedWrites[work]++
	}
	n.counts.mu.Unlock()
	if err != nil && !failed {
		n.log.Error("cannot write "+what, "error", err)
	} else if err == nil && failed {
		n.log.Info("can write " + what + " again")
	}
	if err == nil {
		n.timed(work, began)
	}
}
