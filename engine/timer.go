package engine

import "github.com/portent-cep/portent/internal/window"

// firstTimer returns the rule whose timer is the lane's first, if that is due by until.
//
// A rule's due time is only a lower bound, since closing a window cancels its timer
// without telling anyone. So the trackers are asked, but only when that bound comes up.
func (l *lane) firstTimer(until int64) *rule {
	for l.due <= until {
		var first *rule
		soonest := window.Never
		for _, r := range l.tracked {
			if r.due == l.due {
				r.tracker.Next(&r.timer.Timer)
				r.due = r.timer.Due
			}
			if r.due == l.due && (first == nil || r.timer.compare(&first.timer) < 0) {
				first = r
			}
			soonest = min(soonest, r.due)
		}
		if first != nil {
			return first
		}
		l.due = soonest
	}
	return nil
}

// timerStep is a step with the firing that it points to.
type timerStep struct {
	step
	firing firing
}

func (l *lane) fire(r *rule) {
	// Most timers just drop a window, and there may be millions at once, so a step that nothing points to is used again.
	if l.spare == nil {
		l.spare = l.firings.New()
		l.spare.step = step{timer: &l.spare.firing}
	}
	cause := l.spare
	cause.firing, cause.time, cause.input = r.timer, r.due, 0
	if l.now == r.due {
		cause.input = l.input
	}
	l.begin(&cause.step)
	l.fired++
	before := l.references()
	if r.begin(); r.observed() {
		r.watch.beginTimer(false)
	}
	if r.due = r.tracker.Fire(); r.observed() {
		r.watch.End()
	}
	l.meter.charge(r)
	if l.references() != before {
		l.spare = nil
	}
	l.due = window.Never
	for _, r := range l.tracked {
		l.due = min(l.due, r.due)
	}
}

// references counts the things of this round that point to their causes.
func (l *lane) references() int { return len(l.derived) + len(l.faults) + len(l.stamps.openers) }

// Wake hears that a timer has been set.
func (r *rule) Wake(due int64) {
	r.due = min(r.due, due)
	r.lane.due = min(r.lane.due, due)
}
