package engine

import "github.com/portent-cep/portent/internal/window"

// alarms orders a lane's rules that have windows by their first timers. It names a rule by its position
// among those, so that reordering reads no rule.
type alarms struct {
	heap []alarm
	// places has each rule's in the heap.
	places []int32
}

// alarm comes no later than its rule's first timer.
type alarm struct {
	due   int64
	opens bool
	rule  int32
}

func (a alarm) before(other alarm) bool {
	switch {
	case a.due != other.due:
		return a.due < other.due
	case a.opens != other.opens:
		return other.opens
	}
	return a.rule < other.rule
}

// add returns the next rule's position.
func (s *alarms) add() int32 {
	rule := int32(len(s.heap))
	s.heap, s.places = append(s.heap, alarm{due: window.Never, rule: rule}), append(s.places, rule)
	return rule
}

// advance makes a rule's alarm no later than a time, and returns that of the first alarm.
func (s *alarms) advance(rule int32, due int64) int64 {
	a, i := alarm{due, false, rule}, s.places[rule]
	if a.before(s.heap[i]) {
		for ; i > 0 && a.before(s.heap[(i-1)/2]); i = (i - 1) / 2 {
			s.put(i, s.heap[(i-1)/2])
		}
		s.put(i, a)
	}
	return s.heap[0].due
}

// postpone sets the first alarm anew, and returns the time of the one that is first then.
func (s *alarms) postpone(due int64, opens bool) int64 {
	a, i := alarm{due, opens, s.heap[0].rule}, int32(0)
	for child, n := int32(1), int32(len(s.heap)); child < n; i, child = child, 2*child+1 {
		if child+1 < n && s.heap[child+1].before(s.heap[child]) {
			child++
		}
		if !s.heap[child].before(a) {
			break
		}
		s.put(i, s.heap[child])
	}
	s.put(i, a)
	return s.heap[0].due
}

func (s *alarms) put(i int32, a alarm) { s.heap[i], s.places[a.rule] = a, i }
