package contexts

import (
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/window"
)

// keyed runs a rule that has no context: each key has at most one window, its stay.
type keyed struct {
	*store
	model.Keyed
	tenant  window.Tenant
	env     *expression.Env
	witness window.Witness
	// ring is the rule's position among an entry's rings.
	ring int
	// timed is set if a stay may have a timer, and counted if a number of events ends it.
	fleeting, selfTimed, timed, counted bool

	stays stays
	count int
	// start and end are those of the Fixed window that was last asked for.
	start, end int64
	visit      window.Partition
	// first is the state that a key's first event makes, before the key has a stay.
	first  mem.Ref
	agenda agenda
	// recency lists stays by their last event. It is empty unless the rule has maxKeys.
	recency line

	spec *window.Spec
	// byRank holds the order of recency while a snapshot loads.
	byRank map[int]mem.Ref
}

func newKeyed(s *store, lease window.Lease) *keyed {
	k := &keyed{store: s, Keyed: *lease.Spec.Keyed, spec: lease.Spec, tenant: lease.Tenant, env: lease.Env, witness: lease.Witness, ring: s.rings}
	k.fleeting, k.selfTimed, k.counted = k.spec.Fleeting, k.spec.SelfTimed, k.Shape == model.Tumbling && k.Count > 0
	k.timed = k.selfTimed || k.Idle > 0 || k.Shortest() != window.Never
	if k.stays.arena = &s.Blocks; len(s.trackers) == 1 {
		k.moveIn(lease.Lodger)
	}
	k.agenda.line, k.agenda.strays.stays = line{stays: k.stays, which: byDue}, k.stays
	k.recency = line{stays: k.stays, which: byUse}
	return k
}

func (k *keyed) Start() {
	if k.Continual {
		k.Select(window.Key{}, window.Key{}.Hash())
		if k.witness != nil {
			k.witnessOpening()
		}
		k.settle(k.open(0))
	}
}

// Handle is called only for an event that passes a filter.
func (k *keyed) Handle(*event.Event) {
	h, st := k.selectedStay()
	// Another timer of this instant may have derived the event. It still comes after the stay's.
	if st != nil && st.due <= k.env.Now {
		k.fire(h)
		h, st = k.selectedStay()
	}
	if st == nil {
		if !k.welcome() {
			return
		}
		h, st = k.open(k.first)
	} else if st.touched = k.env.Now; st.state != window.Spent || k.witness != nil {
		k.tenant.TakePart(k.visiting(st, k.selected.key))
	}
	if k.counted {
		r := k.selected.block.ring(k.ring)
		if r.count++; k.events(st) == k.Count {
			k.finish(h)
			return
		}
	}
	if (k.timed || st.state == 0) && !k.settle(h, st) || k.MaxKeys == 0 {
		return
	}
	k.recency.leave(st)
	if k.recency.join(h, st); k.count > k.MaxKeys {
		k.evict(k.recency.first(), window.Displaced)
		k.warmLine(&k.recency)
	}
}

// welcome offers its first event to a key, and reports whether the key then needs a stay.
func (k *keyed) welcome() bool {
	if k.first = 0; k.lodged {
		k.selectedEntry()
	}
	p := k.partition(&k.first, k.env.Now, k.selected.key)
	if k.witness != nil {
		k.witnessOpening()
		k.witness.Visit(p, k.describe(k.fresh()))
	}
	k.tenant.TakePart(p)
	needed := k.first != 0 || !k.fleeting
	if !needed && k.lodged {
		k.forget(k.selected.entry)
	}
	return needed
}

func (k *keyed) partition(state *mem.Ref, opened int64, key window.Key) *window.Partition {
	switch {
	case !k.timed:
	case k.Fixed():
		opened, _ = k.around(opened)
	case k.Shape == model.Rolling && k.Duration > 0:
		opened = k.env.Now - k.Duration
	}
	k.visit.State, k.visit.Opened, k.visit.Key = state, opened, key
	return &k.visit
}

// visiting returns the partition that the tenant is about to be given.
func (k *keyed) visiting(st *stay, key window.Key) *window.Partition {
	p := k.partition(&st.state, st.Time, key)
	if k.witness != nil {
		k.witness.Visit(p, k.describe(st))
	}
	return p
}

// around remembers its last answer, since a calendar's is slow and nearly always the same.
func (k *keyed) around(t int64) (start, end int64) {
	if t < k.start || t >= k.end {
		k.start, k.end = k.Around(t)
	}
	return k.start, k.end
}

func (k *keyed) open(state mem.Ref) (mem.Ref, *stay) {
	h, st := k.link()
	st.state, st.touched = state, k.env.Now
	k.tenant.Open(&st.Opening)
	return h, st
}

// settle sets a stay's timer after a change, and reports whether the stay is still needed.
func (k *keyed) settle(h mem.Ref, st *stay) bool {
	if st.state == 0 && k.fleeting {
		k.remove(h)
		return false
	}
	due := min(k.endOf(st), k.expiryOf(st))
	if k.selfTimed {
		due = min(due, k.tenant.Due(st.state))
	}
	if sooner := due < st.due; due != st.due {
		if k.agenda.set(h, st, due); sooner {
			k.tenant.Wake(due)
		}
	}
	return true
}

func (k *keyed) endOf(st *stay) int64 {
	switch {
	case k.Shape == model.Rolling:
		return after(st.touched, k.Duration)
	case k.Shape == model.Session:
		return min(st.touched+k.Gap, after(st.Time, k.Duration))
	case k.Fixed():
		_, end := k.around(st.Time)
		return end
	}
	return window.Never
}

func (k *keyed) expiryOf(st *stay) int64 { return after(st.touched, k.Idle) }

// after takes a duration of 0 to mean no bound.
func after(t, duration int64) int64 {
	if duration == 0 {
		return window.Never
	}
	return t + duration
}

func (k *keyed) finish(h mem.Ref) {
	st := k.stays.At(h)
	if k.witness != nil {
		k.witnessEnd(st, window.Terminated)
	}
	if k.spec.Deferred {
		k.tenant.Finish(k.visiting(st, k.keyOf(st.entry)))
	}
	k.remove(h)
}

func (k *keyed) evict(h mem.Ref, how window.Ending) {
	if k.witness != nil {
		k.witnessEnd(k.stays.At(h), how)
	}
	k.tenant.Evicted()
	k.remove(h)
}

func (k *keyed) Census() window.Census {
	return window.Census{Windows: k.count, Timers: k.agenda.count(), Parts: k.count}
}
