package engine

import (
	"time"

	"github.com/portent-cep/portent/internal/window"
)

// Now returns the time up to which everything has been handled. An event before it is late.
func (e *Engine) Now() (t time.Time, ok bool) { return timeOf(e.intake.watermark) }

// NextDue returns a time before which AdvanceTo has nothing to do.
func (e *Engine) NextDue() (t time.Time, ok bool) {
	if held := e.intake.held; len(held) > 0 {
		return timeOf(min(e.nextDue(), held[0].time))
	}
	return timeOf(e.nextDue())
}

// LastDeadline returns the latest time at which a pending timer closes something.
func (e *Engine) LastDeadline() (t time.Time, ok bool) {
	last := beforeAll
	for _, l := range e.lanes {
		for _, r := range l.tracked {
			if due, pending := r.tracker.LastDeadline(); pending {
				last = max(last, due)
			}
		}
	}
	return timeOf(last)
}

// nextDue returns a time no later than that of the next timer.
func (e *Engine) nextDue() int64 {
	due := window.Never
	for _, l := range e.lanes {
		due = min(due, l.due)
	}
	return due
}

func timeOf(ms int64) (time.Time, bool) {
	if ms == beforeAll || ms == window.Never {
		return time.Time{}, false
	}
	return time.UnixMilli(ms).UTC(), true
}
