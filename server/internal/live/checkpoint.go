package live

import (
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
)

// checkpoints decides when a snapshot is worth making. They are made by a second
// machine, which replays the journal from the last one. That takes a core and a copy
// of the state for a while, but the live machine never stops, however large it is.
type checkpoints struct {
	// position and size are those of the last snapshot, and growth what the journal has taken since one was last begun.
	position     atomic.Uint64
	size, growth atomic.Int64
	wake         chan struct{}
	// index is saved with each.
	index index
}

const (
	// entryBytes is about what an entry costs to replay, as bytes of events.
	entryBytes = 1 << 10
	// checkpointEvery is the longest that a change waits for a snapshot, and old data for its deletion.
	checkpointEvery = time.Hour
)

func (c *checkpoints) grow(e *entry) {
	const step = 1 << 12
	size := int64(len(e.body)) + entryBytes
	if grown := c.growth.Add(size); grown/step != (grown-size)/step {
		nudge(c.wake)
	}
}

func (c *checkpoints) noteSnapshot(position uint64, size int64) {
	c.position.Store(position)
	c.size.Store(size)
}

func (n *Network) keepCheckpoints() {
	c := &n.checkpoints
	hourly := time.NewTicker(checkpointEvery)
	defer hourly.Stop()
	n.prune()
	for {
		select {
		case <-n.closing.Done():
			return
		case <-hourly.C:
		case <-c.wake:
			// So snapshots take at most a fifth of the space, and of the time.
			if c.growth.Load() < n.view.Load().postponement()*max(n.config.SnapshotBytes, 4*c.size.Load()) {
				continue
			}
		}
		c.growth.Store(0)
		if began, position := time.Now(), n.view.Load().Position; position != c.position.Load() {
			if err := n.checkpoint(position); n.closing.Err() == nil {
				n.noteWrite(SnapshotWork, began, err)
			}
		}
		if n.closing.Err() == nil {
			n.prune()
		}
	}
}

// postponement is how many times as far a journal may grow. A network that the server has had to relieve cannot spare the time for a second engine.
func (s *state) postponement() int64 {
	for _, set := range s.Dials {
		if !set.Held {
			return 8
		}
	}
	return 1
}

func (n *Network) checkpoint(position uint64) error {
	if n.partitions != nil {
		return n.checkpointInPlace()
	}
	interruption := func([]*epn.Event) error {
		if n.closing.Err() != nil {
			return errInterrupted
		}
		return nil
	}
	m := n.newMachine(func(*Rules) engine.Options { return engine.Options{Shards: 1, Limits: n.config.Limits} }, interruption)
	if err := n.restore(m, position); err != nil {
		return err
	}
	err := n.replay(m.Position+1, position, func(e *entry) error {
		_, err := m.apply(e, nil)
		return errors.Join(err, interruption(nil))
	})
	if err != nil {
		return err
	}
	return n.writeSnapshot(m)
}

func (n *Network) prune() {
	_, stored := n.feed.progress()
	now := time.Now()
	err := n.shadows.sparing(stored.Entry, func(position uint64) error {
		return n.archive.Prune(n.config.Journal, position, now)
	})
	if first, _ := n.journal.Bounds(); err == nil {
		err = n.archive.KeepIndexes(first, math.MaxUint64)
	}
	if age := n.config.StoreAge; age > 0 {
		err = errors.Join(err, n.store.Prune(n.closing, now.Add(-age)))
	}
	if err != nil && n.closing.Err() == nil {
		n.log.Error("cannot delete what is past its retention", "error", err)
	}
}
