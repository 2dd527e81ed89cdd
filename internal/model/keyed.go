package model

import "github.com/portent-cep/portent/internal/agent"

// Keyed stands in for a context: each key has at most one window, which its first event opens.
type Keyed struct {
	Shape Shape
	// Duration is the length of a Rolling or Tumbling window, and the longest of a Session. It may be 0, for no bound.
	Duration int64
	// Count bounds the events of a Rolling or Tumbling window, unless it is 0.
	Count int
	// Offset shifts Tumbling windows from the multiples of their Duration.
	Offset int64
	// Gap is the silence that ends a Session.
	Gap      int64
	Calendar *Calendar
	// Continual windows follow each other from startup, whether or not they get an event.
	Continual bool

	// Idle is how long a key is kept without an event, and MaxKeys how many keys are. Either may be 0, for no bound.
	Idle    int64
	MaxKeys int
}

// Shape is the type of a rule's window.
type Shape uint8

// The shapes.
const (
	// Shapeless is that of a rule without a window, which keeps a key's state until it is expired or evicted.
	Shapeless Shape = iota
	Rolling
	Tumbling
	Session
	Calendric
)

// Fixed reports whether the windows divide time alike for all keys.
func (k *Keyed) Fixed() bool { return k.Shape == Calendric || k.Shape == Tumbling && k.Duration > 0 }

// Around returns the Fixed window that holds a time: it includes its start and not its end.
func (k *Keyed) Around(t int64) (start, end int64) {
	if k.Shape == Calendric {
		return k.Calendar.Around(t)
	}
	start = t - ((t-k.Offset)%k.Duration+k.Duration)%k.Duration
	return start, start + k.Duration
}

// Shortest returns a time that few windows which end by a timer are shorter than, or agent.Never.
func (k *Keyed) Shortest() int64 {
	if k.Shape == Calendric {
		return day - hour
	}
	return min(OrNever(k.Duration), OrNever(k.Gap))
}

// OrNever takes a duration of 0 to mean no bound.
func OrNever(duration int64) int64 {
	if duration == 0 {
		return agent.Never
	}
	return duration
}

// Horizon returns how long an event can matter to a SelfTimed rule, or 0.
func (r *Rule) Horizon() int64 {
	if logic, ok := r.Logic.(agent.Expiring); ok {
		return logic.Horizon()
	}
	return 0
}

// Fleeting reports whether a rule without a context keeps a key only while it holds something for it.
func (r *Rule) Fleeting() bool {
	logic, ok := r.Logic.(agent.Emptying)
	return r.Kind.Stateless || r.Kind.SelfTimed || ok && r.Keyed != nil && r.Keyed.Shape == Shapeless && logic.Empties(r.Reads())
}

// Reach returns how far back the events can lie that an open window holds, or that
// a suppression stems from. It is agent.Never if there is no bound.
func (r *Rule) Reach() int64 {
	reach := OrNever(r.Horizon())
	switch k := r.Keyed; {
	case r.Kind.Stateless && (k != nil || r.Context.Endless()):
		reach = 0
	case k == nil:
		for _, t := range r.Context.Temporals {
			if t.Deadline != nil {
				reach = min(reach, t.Deadline.After)
			}
			if t.Sliding != nil {
				reach = min(reach, t.Sliding.Duration)
			}
		}
	case k.Shape == Calendric:
		reach = k.Calendar.longest()
	default:
		reach = min(reach, OrNever(k.Duration))
	}
	if reach == agent.Never {
		return reach
	}
	return reach + r.Suppress
}
