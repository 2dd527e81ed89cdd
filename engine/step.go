package engine

import (
	"cmp"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/window"
)

// step is one thing that rules respond to: startup, an input, a timer or a derived
// event. It carries its place in the serial order, so that steps made on different
// shards can be compared without a shared counter. It lasts for one round.
type step struct {
	// event is nil for startup and for a timer.
	event *event.Event
	// id is a derived event's. For an input without an EventId it is the time and the position of arrival.
	id id

	// The root is the input or the timer that led here. input numbers the last input
	// handled at this time: so it is 0 for a timer, unless the timer was set at this very time.
	time  int64
	input uint64
	timer *firing

	// The path from the root: which rule derived the event from the parent, and as its how-manieth.
	parent      *step
	depth, rule int32
	ordinal     uint32

	// Of the events that go round a loop, the first is the origin of all, and counts them.
	offspring uint32
	origin    *step
}

// firing is a timer that came due.
type firing struct {
	window.Timer
	rule int
}

// compare orders the timers of one instant.
func (f *firing) compare(other *firing) int {
	if f.Action.Opens() != other.Action.Opens() {
		return cmp.Compare(f.Action, other.Action)
	}
	return cmp.Or(f.rule-other.rule, cmp.Compare(f.Action, other.Action), f.Compare(&other.Stamp))
}

// compare is negative if a single queue would have come to s before other.
func (s *step) compare(other *step) int {
	switch {
	case s.time != other.time:
		return cmp.Compare(s.time, other.time)
	case s.input != other.input:
		return cmp.Compare(s.input, other.input)
	case s.timer == other.timer:
	case s.timer == nil:
		return -1
	case other.timer == nil:
		return 1
	default:
		return s.timer.compare(other.timer)
	}
	if s.depth != other.depth {
		return int(s.depth - other.depth)
	}
	for s.parent != other.parent {
		s, other = s.parent, other.parent
	}
	return cmp.Or(int(s.rule-other.rule), cmp.Compare(s.ordinal, other.ordinal))
}

// merge joins lists that are each in order. The result may be one of them.
func merge(lists ...[]*step) []*step {
	switch len(lists) {
	case 0:
		return nil
	case 1:
		return lists[0]
	}
	a, b := merge(lists[:len(lists)/2]...), merge(lists[len(lists)/2:]...)
	switch {
	case len(a) == 0:
		return b
	case len(b) == 0:
		return a
	}
	merged := make([]*step, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0].compare(a[0]) < 0 {
			a, b = b, a
		}
		merged, a = append(merged, a[0]), a[1:]
	}
	return append(append(merged, a...), b...)
}
