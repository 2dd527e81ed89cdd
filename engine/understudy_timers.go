package engine

import (
	"slices"

	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/window"
)

// placeTimers prepares to order the understudy's timers among those of a new lead.
func (u *understudy) placeTimers() {
	u.ahead = nil
	places := map[string]int{}
	for _, r := range u.part.Network.Rules {
		places[r.Name] = r.Index
	}
	// A rule that the later version lacks stays just behind the one before it.
	next := 0
	for _, r := range u.lead.network.Rules {
		place, stays := places[r.Name]
		if stays {
			next = place + 1
		} else {
			place = next
		}
		ahead, _ := slices.BinarySearchFunc(u.part.Rules, place, func(r *model.Rule, place int) int { return r.Index - place })
		u.ahead = append(u.ahead, ahead)
	}
}

// fireTimersBefore fires those that come before the input or the timer at the root of a step.
func (u *understudy) fireTimersBefore(s *step) {
	if s.timer != nil {
		if start := u.startBehind(s.timer); start != nil {
			u.fireTimers(s.time, start)
		}
	}
	u.fireTimers(s.time, s.timer)
}

// startBehind returns the absolute start that has set a timer at its own instant, if one has. That derives
// nothing, so no step shows it, and the timer would seem to come before all that it had to wait for.
func (u *understudy) startBehind(t *firing) *firing {
	if t.Time != t.Due {
		return nil
	}
	absolutes := 0
	for _, temporal := range u.lead.network.Rules[t.rule].Context.Temporals {
		absolutes += len(temporal.AbsoluteInitiators) + len(temporal.AbsoluteTerminators)
	}
	start := firing{window.Timer{Due: t.Due, Action: window.AbsoluteStart}, t.rule}
	for ; int(start.Nth) < absolutes; start.Nth++ {
		if timerID(&start.Timer).Lo == t.Opener {
			return &start
		}
	}
	return nil
}

// fireTimers fires those due by until, and of that instant only those that come before a timer of the lead's, if one is given.
func (u *understudy) fireTimers(until int64, theirs *firing) {
	for u.err == nil {
		r := u.lane.firstTimer(until)
		if r == nil || theirs != nil && r.timer.Due == until && !u.precedes(&r.timer, theirs) {
			return
		}
		u.lane.fire(r)
		u.worked()
	}
}

// precedes orders two timers of one instant. A rule's earlier version comes just before it.
func (u *understudy) precedes(own, theirs *firing) bool {
	if own.Action.Opens() != theirs.Action.Opens() {
		return theirs.Action.Opens()
	}
	return own.rule < u.ahead[theirs.rule]
}
