package reference

import (
	"slices"
	"time"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// sleeper is the operator of a SelfTimed kind.
type sleeper interface {
	// idle reports whether the partition holds nothing, so that its key is forgotten.
	idle(p *partition) bool
	// due returns when the partition next needs wake, or agent.Never. An evaluation follows each wake.
	due(p *partition) int64
	wake(p *partition)
}

// stay is what a window has more in a rule without a context.
type stay struct {
	touched int64
	// used orders the windows by their last event.
	used, events int
	timer        *life
}

func (r *rule) openStay(k key) *window {
	w := &window{life: r.in.newLife(), series: &series{key: k}, opened: r.in.clock, partitions: []*partition{{}}}
	w.touched = r.in.clock
	r.windows = append(r.windows, w)
	return w
}

func (r *rule) handleKeyed(e *event.Event, k key) {
	r.in.spend(len(r.windows) + 20)
	if !slices.ContainsFunc(r.Operands, func(o agent.Operand) bool { return o.Type == e.Type() && holds(o.Filter, r.in.env(e)) }) {
		return
	}
	own := func(w *window) bool { return w.series.key.equals(k) }
	if i := slices.IndexFunc(r.windows, own); i >= 0 {
		t := r.in.timers[slices.IndexFunc(r.in.timers, func(t *timer) bool { return t.owner == r.windows[i].timer })]
		if t.due == r.in.clock {
			t.fire()
		}
	}
	i := slices.IndexFunc(r.windows, own)
	if i < 0 {
		i = len(r.windows)
		r.openStay(k)
	}
	w := r.windows[i]
	w.touched, w.used, w.events = r.in.clock, r.in.nextSerial(), w.events+1
	if p := w.partitions[0]; !p.spent && r.enter(p, e, w.used) && !r.Deferred {
		r.evaluate(w, p)
	}
	if r.Keyed.Shape == model.Tumbling && w.events == r.Keyed.Count {
		r.closeStay(w, false)
		return
	}
	r.settle(w)
	if r.Keyed.MaxKeys > 0 && len(r.windows) > r.Keyed.MaxKeys {
		r.closeStay(slices.MinFunc(r.windows, func(a, b *window) int { return a.used - b.used }), true)
	}
}

func (r *rule) closeStay(w *window, discard bool) {
	if w.timer != nil {
		w.timer.closed = true
	}
	w.closed, w.discarded = true, discard
	r.endWindows()
}

// settle replaces a window's timer, or forgets the window if it holds nothing.
func (r *rule) settle(w *window) {
	p, wake := w.partitions[0], agent.Never
	s, sleeps := r.operator.(sleeper)
	if r.Kind.Stateless || sleeps && s.idle(p) || !sleeps && r.Fleeting() && len(p.held) == 0 {
		r.closeStay(w, true)
		return
	}
	if sleeps {
		wake = s.due(p)
	}
	_, end := r.bounds(w)
	expiry := plus(w.touched, r.Keyed.Idle)
	if w.timer != nil {
		w.timer.closed = true
	}
	w.timer = &life{serial: w.serial}
	r.schedule(min(wake, end, expiry), deadline, w.timer, func() {
		if wake == r.in.clock {
			s.wake(p)
			r.evaluate(w, p)
		}
		switch r.in.clock {
		case end:
			r.closeStay(w, false)
			r.startContinual()
		case expiry:
			r.closeStay(w, true)
		default:
			r.settle(w)
		}
	})
}

func (r *rule) startContinual() {
	if r.Keyed != nil && r.Keyed.Continual {
		r.settle(r.openStay(nil))
	}
}

func plus(t, duration int64) int64 {
	if duration == 0 {
		return agent.Never
	}
	return t + duration
}

// bounds returns a window's start, and its end if time ends it.
func (r *rule) bounds(w *window) (start, end int64) {
	switch k := r.Keyed; {
	case k == nil:
	case k.Shape == model.Rolling && k.Duration > 0:
		return r.in.clock - k.Duration, w.touched + k.Duration
	case k.Shape == model.Session:
		return w.opened, min(w.touched+k.Gap, plus(w.opened, k.Duration))
	case k.Shape == model.Tumbling && k.Duration > 0:
		for start = w.opened/k.Duration*k.Duration + k.Offset + k.Duration; start > w.opened; {
			start -= k.Duration
		}
		return start, start + k.Duration
	case k.Shape == model.Calendric:
		return calendarBounds(k.Calendar, w.opened)
	}
	return w.opened, agent.Never
}

// calendarBounds tries each day nearby. It is right unless the clocks skip or repeat the starting time.
func calendarBounds(c *model.Calendar, t int64) (start, end int64) {
	year, month, day := time.UnixMilli(t).In(c.Zone).Date()
	for day -= 33; ; day++ {
		at := time.Date(year, month, day, 0, 0, int(c.StartsAt/1000), 0, c.Zone)
		switch {
		case c.Unit == model.Week && at.Weekday() != c.StartsOn, c.Unit == model.Month && at.Day() != 1:
		case at.UnixMilli() > t:
			return start, at.UnixMilli()
		default:
			start = at.UnixMilli()
		}
	}
}

// derivedFor is an event that a rule with suppress has derived.
type derivedFor struct {
	derivation int
	key, inner key
	at         int64
}

func (r *rule) suppressed(next derivedFor) bool {
	r.in.spend(len(r.history) / 4)
	return slices.ContainsFunc(r.history, func(d derivedFor) bool {
		return d.derivation == next.derivation && d.key.equals(next.key) && d.inner.equals(next.inner) && next.at < d.at+r.Suppress
	})
}
