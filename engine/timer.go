package engine

// firstTimer returns the rule whose timer is the lane's first, if that is due by until.
//
// A rule's alarm is only a lower bound, since closing a window cancels its timer
// without telling anyone. So the trackers are asked, but only when that bound comes up.
func (l *lane) firstTimer(until int64) *rule {
	for l.due <= until {
		bound := l.alarms.heap[0]
		r := l.tracked[bound.rule]
		r.tracker.Next(&r.timer.Timer)
		if r.timer.Due == bound.due && r.timer.Action.Opens() == bound.opens {
			return r
		}
		l.due = l.alarms.postpone(r.timer.Due, r.timer.Action.Opens())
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
	cause.firing, cause.time, cause.input = r.timer, r.timer.Due, 0
	if l.now == r.timer.Due {
		cause.input = l.input
	}
	if l.begin(&cause.step); r.sleeper != nil && r.bulky != nil {
		l.meter.single()
		defer r.reportWork(r.counts.Time)
	}
	l.fired++
	before := l.references()
	if r.begin(); r.observed() {
		r.watch.beginTimer(false)
	}
	if l.due = l.alarms.postpone(r.tracker.Fire(), false); r.observed() {
		r.watch.End()
	}
	l.meter.charge(r)
	if l.references() != before {
		l.spare = nil
	}
}

// references counts the things of this round that point to their causes.
func (l *lane) references() int { return len(l.derived) + len(l.faults) + len(l.stamps.openers) }

// Wake hears that a timer has been set.
func (r *rule) Wake(due int64) { r.lane.due = r.lane.alarms.advance(r.alarm, due) }
