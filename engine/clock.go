package engine

import (
	"fmt"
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
func (e *Engine) LastDeadline() (t time.Time, ok bool) { return timeOf(e.lastDeadline()) }

func (e *Engine) lastDeadline() int64 {
	last := beforeAll
	if e.remote != nil {
		_, _, last = e.remote.survey(0)
	}
	for _, l := range e.lanes {
		for _, r := range l.tracked {
			if due, pending := r.tracker.LastDeadline(); pending {
				last = max(last, due)
			}
		}
	}
	return last
}

// nextDue returns a time no later than that of the next timer.
func (e *Engine) nextDue() int64 {
	due := window.Never
	for _, l := range e.lanes {
		due = min(due, l.due)
	}
	return due
}

// Repeats returns the most times that a timer, such as a sliding window's, is sure to
// repeat if the clock runs to t with no event, and the name of its rule.
func (e *Engine) Repeats(t time.Time) (times int64, rule string) {
	to := millis(t)
	if e.remote != nil {
		times, rule, _ = e.remote.survey(to)
	}
	for _, l := range e.lanes {
		for _, r := range l.tracked {
			repeats, panes := r.tracker.Repeats(to)
			if r.Perpetual {
				repeats = max(repeats, panes)
			}
			if repeats > times {
				times, rule = repeats, r.Name
			}
		}
	}
	return times, rule
}

// checkJump refuses at once to go to a time that it would take hours of empty panes to reach.
func (e *Engine) checkJump(to int64) error {
	limit, from := int64(e.limits.ClockJump), e.nextDue()
	if from >= to || (to-from)/e.plan.Pulse <= limit {
		return nil
	}
	if times, rule := e.Repeats(time.UnixMilli(to)); times > limit {
		return fmt.Errorf("the clock would jump from %s to %s, and the windows of rule %s repeat more than %d times on the way; is one of those times wrong?",
			formatTime(from), formatTime(to), rule, limit)
	}
	return nil
}

func formatTime(ms int64) string { return time.UnixMilli(ms).UTC().Format(time.RFC3339) }

func timeOf(ms int64) (time.Time, bool) {
	if ms == beforeAll || ms == window.Never {
		return time.Time{}, false
	}
	return time.UnixMilli(ms).UTC(), true
}
