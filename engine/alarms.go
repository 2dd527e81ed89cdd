package engine

import "github.com/portent-cep/portent/internal/window"

// alarms is a heap of a lane's rules that have windows, in the order of their first timers.
type alarms []alarm

// alarm comes no later than its rule's first timer.
type alarm struct {
	due   int64
	opens bool
	// index is the rule's, so that comparing reads only the heap.
	index int32
	rule  *rule
}

func (a *alarm) before(other *alarm) bool {
	switch {
	case a.due != other.due:
		return a.due < other.due
	case a.opens != other.opens:
		return other.opens
	}
	return a.index < other.index
}

// add is called in the order of epas.
func (h *alarms) add(r *rule) {
	r.alarm, *h = len(*h), append(*h, alarm{due: window.Never, index: int32(r.Index), rule: r})
}

// advance sets a rule's alarm to a time that is no later, and returns that of the first alarm.
func (h alarms) advance(r *rule, due int64) int64 {
	a, i := alarm{due, false, int32(r.Index), r}, r.alarm
	for ; i > 0 && a.before(&h[(i-1)/2]); i = (i - 1) / 2 {
		h.put(i, h[(i-1)/2])
	}
	h.put(i, a)
	return h[0].due
}

// postpone replaces the first alarm, which is the rule's, and returns the time of the one that is first then.
func (h alarms) postpone(r *rule, due int64, opens bool) int64 {
	a, i := alarm{due, opens, int32(r.Index), r}, 0
	for child := 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].before(&h[child]) {
			child++
		}
		if !h[child].before(&a) {
			break
		}
		h.put(i, h[child])
	}
	h.put(i, a)
	return h[0].due
}

func (h alarms) put(i int, a alarm) { h[i], a.rule.alarm = a, i }
