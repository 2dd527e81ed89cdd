package live

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// editing lets a network have one warm save at a time. That runs in the background, so
// that it outlasts its caller, and leaves no trace before its entry is in the journal.
type editing struct {
	turn chan struct{}
	last atomic.Pointer[CatchUp]
}

// CatchUp is the condition of the last save that has had rules to catch up.
type CatchUp struct {
	// Version is the one that it makes.
	Version int
	Author  string
	// Progress is the share of its bytes of the journal that it has been through, and Clock the time that it has got to, or zero.
	Progress float64
	Clock    time.Time
	// Once it is over, it has either Saved the rules or Failed to.
	Saved  *Saved
	Failed error
}

func (ed *editing) update(change func(*CatchUp)) {
	next := *ed.last.Load()
	change(&next)
	ed.last.Store(&next)
}

func (n *Network) save(ctx context.Context, c Change, next *Rules) (Saved, error) {
	if c.Fresh || c.Cold {
		return n.saveAsIs(ctx, c.entry(), next)
	}
	waiting := ctx
	if c.Patience > 0 {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, c.Patience)
		defer cancel()
	}
	if !n.editing.takeTurn(waiting) {
		return Saved{}, ErrCatchingUp
	}
	e := newEdit(n.view.Load(), next)
	if len(e.learners) > 0 && (c.Base == nil || *c.Base == e.current.Version) {
		return n.saveWarm(waiting, c, e)
	}
	defer n.editing.endTurn()
	entry := c.entry()
	entry.CaughtUp = e.judge(span{then: &state{}})
	return n.saveAsIs(ctx, entry, next)
}

func (ed *editing) takeTurn(ctx context.Context) bool {
	select {
	case ed.turn <- struct{}{}:
		return true
	default:
	}
	select {
	case ed.turn <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (ed *editing) endTurn() { <-ed.turn }

func (n *Network) saveAsIs(ctx context.Context, e *entry, next *Rules) (Saved, error) {
	r := newRequest(e)
	r.prepared = &preparation{network: next.Network}
	return n.submitSave(ctx, r)
}

func (n *Network) submitSave(ctx context.Context, r *request) (Saved, error) {
	out, err := n.submit(ctx, r)
	if err != nil {
		return Saved{}, err
	}
	n.log.Info("saved the rules", "version", out.saved.Version, "author", r.Actor)
	if n.config.Cluster != nil {
		// Other servers read the rules from the store. They are saved even if that is behind.
		limited, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = n.Settle(limited)
	}
	return out.saved, nil
}

// saveWarm has the turn, and passes it on. If ctx ends first it returns a save that is Pending.
func (n *Network) saveWarm(ctx context.Context, c Change, e *edit) (Saved, error) {
	c.Source = bytes.Clone(c.Source)
	version, over := e.current.Version+1, make(chan *CatchUp, 1)
	n.editing.last.Store(&CatchUp{Version: version, Author: c.Author})
	began := n.inBackground(func() {
		defer n.editing.endTurn()
		saved, err := n.catchUpAndSave(c, e)
		if err != nil {
			n.log.Warn("a warm save has failed", "version", version, "author", c.Author, "cause", err)
			n.editing.update(func(c *CatchUp) { c.Failed = err })
		} else {
			n.editing.update(func(c *CatchUp) { c.Saved, c.Progress = &saved, 1 })
		}
		over <- n.editing.last.Load()
	})
	if !began {
		n.editing.endTurn()
		return Saved{}, ErrClosing
	}
	select {
	case end := <-over:
		if end.Failed != nil {
			return Saved{}, end.Failed
		}
		return *end.Saved, nil
	case <-ctx.Done():
		return Saved{Version: version, Pending: true}, nil
	}
}

func (n *Network) catchUpAndSave(c Change, e *edit) (Saved, error) {
	n.log.Info("catching up rules", "version", e.current.Version+1, "rules", len(e.learners))
	saved, err := n.catchUp(c, e)
	// Nobody is there to ask for a cold save instead, and the server should start.
	if failure, ok := errors.AsType[*CatchUpError](err); ok && c.FromFile {
		n.log.Warn("starting the changed rules empty, since they cannot be caught up", "cause", failure.Cause)
		entry := c.entry()
		entry.CaughtUp = e.judge(span{then: &state{}, empty: true})
		for _, r := range e.learners {
			entry.CaughtUp[r.Name] = Coverage{Why: failure.Cause}
		}
		return n.saveAsIs(n.closing, entry, e.next)
	}
	return saved, err
}

// inBackground starts work that close waits for, unless that has begun.
func (n *Network) inBackground(work func()) bool {
	n.queue.gate.RLock()
	defer n.queue.gate.RUnlock()
	if n.closing.Err() != nil {
		return false
	}
	n.applying.Go(work)
	return true
}
