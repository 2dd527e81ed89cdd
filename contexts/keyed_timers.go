package contexts

import (
	"math"

	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/window"
)

func (k *keyed) Next(next *window.Timer) {
	if next.Due = window.Never; k.agenda.count() > 0 {
		st := k.stays.At(k.agenda.first())
		*next = window.Timer{Due: st.due, Action: window.Deadline, Opening: st.Opening}
	}
}

func (k *keyed) Fire() (nextDue int64) {
	k.fire(k.agenda.first())
	k.warmLine(&k.agenda.line)
	return k.agenda.soonest()
}

// fire does all that is due for one stay: the agent goes first, and a window's end before its expiry.
func (k *keyed) fire(h mem.Ref) {
	st, now := k.stays.At(h), k.env.Now
	if k.selfTimed && k.tenant.Due(st.state) <= now {
		k.tenant.Rouse(k.visiting(st, k.keyOf(st.entry)))
	}
	switch {
	case k.endOf(st) <= now:
		k.finish(h)
		k.Start()
	case k.expiryOf(st) <= now && (st.state != 0 || !k.fleeting):
		k.evict(h, window.Expired)
	default:
		k.settle(h, st)
	}
}

// LastDeadline leaves out the expiry of idle keys, which derives nothing and may be far off.
func (k *keyed) LastDeadline() (int64, bool) {
	last := int64(math.MinInt64)
	for h := range k.agenda.all() {
		st := k.stays.At(h)
		end := k.endOf(st)
		if wake := k.tenant.Due(st.state); wake != window.Never {
			end = max(wake, st.touched+k.spec.Horizon)
		}
		if end != window.Never {
			last = max(last, min(end, k.expiryOf(st)))
		}
	}
	return last, last != math.MinInt64
}

func (k *keyed) Repeats(until int64) (starts, panes int64) {
	if due := k.agenda.soonest(); k.Continual && due < until {
		return (until - due) / k.Shortest(), 0
	}
	return 0, 0
}
