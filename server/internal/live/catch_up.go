package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/warm"
	"github.com/portent-cep/portent/server/internal/journal"
)

// chase takes an edit's rules through the journal, as understudies to a shadow, until
// it is nearly level with the live network. Then nothing more is appended while it goes
// through the last entries, and its own entry is the next, with the rules' state in it.
// So the state belongs to just that place, and every replay finds it there.
type chase struct {
	*edit
	shadow     *shadow
	understudy warm.Understudy
	// then is the shadow's state where the understudy joined it.
	then   state
	unread map[string]int64
	// first is the position at which the shadow opened.
	first uint64
}

const (
	// briefPass is how long a pass may take for the next to be made while intake waits.
	briefPass = 50 * time.Millisecond
	// maxStates leaves room in a frame of the journal for the rules and the entry's head.
	maxStates = journal.MaxGroup - 64<<20
)

func (n *Network) catchUp(c Change, e *edit) (Saved, error) {
	options := func(*Rules) engine.Options { return engine.Options{Shards: n.config.Shards, Limits: n.config.Limits} }
	s, err := n.openShadow(n.closing, e.origin(n), options, nil)
	if err != nil {
		return Saved{}, n.blame(err)
	}
	defer s.close()
	ch := &chase{edit: e, shadow: s, first: s.Position}
	s.onBatch = ch.reread
	if err := ch.closeIn(); err != nil {
		return Saved{}, n.blame(err)
	}
	r := newRequest(c.entry())
	r.prepared = &preparation{network: e.next.Network}
	r.complete = func() error { return n.blame(ch.handOver(r.entry)) }
	// The queue has the shadow until it answers, which it does even while the network closes.
	return n.submitSave(context.Background(), r)
}

// blame keeps the errors that a caller can act on, and logs the others, which name the server's files.
func (n *Network) blame(err error) error {
	_, conflict := errors.AsType[*ConflictError](err)
	_, failure := errors.AsType[*CatchUpError](err)
	switch {
	case err == nil || conflict || failure || errors.Is(err, ErrRestarted):
		return err
	case n.closing.Err() != nil:
		return ErrClosing
	}
	n.log.Error("cannot replay the journal", "error", err)
	return &CatchUpError{"the journal cannot be replayed, and the server's log has the cause"}
}

// closeIn goes to the journal's end again and again, until little can have come since, or it gains no more.
func (ch *chase) closeIn() error {
	for last := time.Duration(0); ; {
		began := time.Now()
		if err := ch.runToEnd(); err != nil {
			return err
		}
		took := time.Since(began)
		if took < briefPass || last > 0 && took > last*9/10 {
			return nil
		}
		last = took
	}
}

func (ch *chase) runToEnd() error {
	_, end := ch.shadow.network.journal.Bounds()
	if err := ch.shadow.runTo(end, func(*entry) error { return ch.between() }); err != nil {
		return err
	}
	return ch.between()
}

// between is called before and after each entry.
func (ch *chase) between() error {
	s := ch.shadow
	if s.Position > ch.current.Position {
		if err := ch.overtaken(&s.state); err != nil {
			return err
		}
	}
	if err := ch.interruption(); err != nil {
		return err
	}
	if s.engine != nil && s.Position >= ch.current.Run.Entry && (ch.understudy == nil || s.Run.Entry != ch.then.Run.Entry) {
		ch.understudy = backstage.Of(s.engine).Understudy(warm.Part{Network: ch.next.Model(), Rules: ch.learners, Interruption: ch.interruption})
		ch.then, ch.unread = s.state, map[string]int64{}
	}
	left, all := s.network.journal.SizeFrom(s.Position+1), s.network.journal.SizeFrom(ch.first+1)
	s.network.editing.update(func(c *CatchUp) {
		// The journal grows meanwhile, but progress does not go back.
		if c.Progress = max(c.Progress, float64(all-left)/float64(all+1)); s.Clock.Set {
			c.Clock = time.UnixMilli(s.Clock.Time)
		}
	})
	if ch.understudy != nil {
		return ch.failure(ch.understudy.Err())
	}
	return nil
}

// interruption ends the work early if the live network shows that it will be of no use.
func (ch *chase) interruption() error {
	n := ch.shadow.network
	if n.closing.Err() != nil {
		return ErrClosing
	}
	return ch.overtaken(&n.view.Load().state)
}

// overtaken says what has happened since the save began that it cannot follow.
func (ch *chase) overtaken(now *state) error {
	switch {
	case now.Version != ch.current.Version:
		return &ConflictError{ch.current.Version, now.Version}
	case now.unavailable() != nil || now.Run.Entry > ch.current.Position:
		return ErrRestarted
	}
	return nil
}

func (ch *chase) failure(err error) error {
	if err == nil {
		return nil
	}
	if cause := ch.interruption(); cause != nil {
		return cause
	}
	return &CatchUpError{err.Error()}
}

// handOver completes the save's entry, whose time is set, while the journal waits for it.
func (ch *chase) handOver(e *entry) error {
	if err := ch.runToEnd(); err != nil {
		return err
	}
	s := ch.shadow
	s.At = e.At
	if _, err := s.makeWay(ch.next, false); err != nil {
		return s.cause(err)
	}
	if s.engine == nil {
		return ErrRestarted
	}
	states, err := ch.understudy.States()
	if err != nil {
		return ch.failure(err)
	}
	if len(states) > maxStates {
		return &CatchUpError{fmt.Sprintf("their state takes %d MiB, and the limit is %d", len(states)>>20, maxStates>>20)}
	}
	e.CaughtUp = ch.judge(span{then: &ch.then, run: s.Run, now: s.clock().Time, empty: !s.Latest.Set, unread: ch.unread})
	e.body, e.States = slices.Concat(e.body, states), len(states)
	return nil
}
