package live

import (
	"sync"
	"sync/atomic"
	"time"
)

// ticker lets time pass while no event comes. It puts a tick in the journal when,
// and only when, the engine has something due, so that a replay does the same.
//
// An arrival clock is the wall clock. An event clock stands still until the sources
// have been quiet for the network's idle time, and then runs on from where it stood,
// at the wall clock's rate. Time for which the server was down, or could take no
// events, does not count.
type ticker struct {
	// busy counts the sources that have events on the way.
	busy      atomic.Int64
	wake      chan struct{}
	hasTopics bool

	mu sync.Mutex
	schedule
}

type schedule struct {
	// rules, position and now are the machine's after its last entry.
	rules    *Rules
	position uint64
	now      time.Time
	// due is the engine's next, if pending.
	due     time.Time
	pending bool
	// An event clock stood at stood when the last input came, at quietSince.
	stood, quietSince time.Time
	// caughtUp is when the topics were last known to have nothing unread.
	caughtUp time.Time
}

// tickGap bounds how often ticks are journalled, and tickRetry how often one that failed is tried again.
const (
	tickGap   = 10 * time.Millisecond
	tickRetry = time.Second
)

// Busy says that a source has events on the way, or cannot tell. Until done is called the network is not idle.
func (n *Network) Busy() (done func()) {
	n.ticker.busy.Add(1)
	return func() {
		if n.ticker.busy.Add(-1) == 0 {
			nudge(n.ticker.wake)
		}
	}
}

// restart follows each entry. Only input ends a quiet spell.
func (t *ticker) restart(m *machine, input bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rules, t.position, t.pending = m.rules, m.Position, false
	if m.engine != nil {
		t.due, t.pending = m.engine.NextDue()
		if t.now, _ = m.engine.Now(); input {
			t.stood, t.quietSince = t.now, time.Now()
		}
	}
	nudge(t.wake)
}

// interrupt ends a quiet spell that may be the server's own doing. A sender that was turned away is not idle.
func (t *ticker) interrupt() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stood, t.quietSince = t.now, time.Now()
}

// next returns a tick if one is due, and otherwise how long to wait at most.
func (t *ticker) next() (tick *entry, wait time.Duration) {
	const aWhile = time.Minute // also bounds the effect of a step of the wall clock
	t.mu.Lock()
	s := t.schedule
	t.mu.Unlock()
	clock := time.Now()
	if s.rules.OnEventClock() {
		idle := s.rules.Model().Time.Idle
		if idle == 0 || t.busy.Load() > 0 {
			return nil, aWhile
		}
		if t.hasTopics {
			clock = s.caughtUp
		}
		clock = time.UnixMilli(s.stood.UnixMilli() + clock.Sub(s.quietSince).Milliseconds() - idle)
	}
	if !s.pending {
		return nil, aWhile
	}
	if wait = s.due.Sub(clock); wait > 0 {
		if t.hasTopics && s.rules.OnEventClock() {
			return nil, aWhile // CaughtUp wakes the ticker.
		}
		return nil, min(wait, aWhile)
	}
	return &entry{Kind: kindTick, Until: clock.UnixMilli(), After: s.position}, 0
}

func (n *Network) keepTime() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		wake := n.ticker.wake
		tick, wait := n.ticker.next()
		if tick != nil {
			wake, wait = nil, tickGap
			if _, err := n.submit(n.closing, newRequest(tick)); err != nil {
				n.ticker.interrupt()
				wait = tickRetry
			}
		}
		timer.Reset(wait)
		select {
		case <-timer.C:
		case <-wake:
		case <-n.closing.Done():
			return
		}
	}
}
