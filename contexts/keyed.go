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
	byRank map[int]mem.Handle
}

// stay is a key's window. It fills one cache line, and so its ring keeps the count of
// its events, plus one, where that ends a window.
type stay struct {
	window.Opening
	entry, state mem.Ref
	// touched is the time of the last event, and due that of the stay's one timer.
	touched, due int64
	// places are zero where the stay has none.
	places [2]uint32
}

// A stay has a place in the agenda, and one in the order of recency.
const byDue, byUse = 0, 1

func newKeyed(s *store, lease window.Lease) *keyed {
	k := &keyed{store: s, Keyed: *lease.Spec.Keyed, spec: lease.Spec, tenant: lease.Tenant, env: lease.Env, witness: lease.Witness, ring: s.rings}
	k.fleeting, k.selfTimed, k.counted = k.spec.Fleeting, k.spec.SelfTimed, k.Shape == model.Tumbling && k.Count > 0
	k.timed = k.selfTimed || k.Idle > 0 || k.Shortest() != window.Never
	k.agenda.line, k.agenda.strays.stays = line{stays: &s.stays, which: byDue}, &s.stays
	k.recency = line{stays: &s.stays, which: byUse}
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
	k.first = 0
	p := k.partition(&k.first, k.env.Now, k.selected.key)
	if k.witness != nil {
		k.witnessOpening()
		k.witness.Visit(p, k.describe(k.fresh()))
	}
	k.tenant.TakePart(p)
	return k.first != 0 || !k.fleeting
}

func (k *keyed) selectedStay() (mem.Handle, *stay) {
	if k.selected.entry != 0 {
		if h := k.selected.block.ring(k.ring).first; h != 0 {
			return h, k.stays.At(h)
		}
	}
	return 0, nil
}

// events is 0 unless the rule counts them.
func (k *keyed) events(st *stay) int { return int(k.entry(st.entry).ring(k.ring).count) - 1 }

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

func (k *keyed) open(state mem.Ref) (mem.Handle, *stay) {
	h, st := k.link()
	st.state, st.touched = state, k.env.Now
	k.tenant.Open(&st.Opening)
	return h, st
}

// link gives the selected key a stay.
func (k *keyed) link() (mem.Handle, *stay) {
	ref := k.selectedEntry()
	h, st := k.stays.New()
	*st = stay{entry: ref, due: window.Never}
	k.selected.block.head().spans++
	*k.selected.block.ring(k.ring) = ring{first: h, count: 1}
	k.count++
	return h, st
}

// settle sets a stay's timer after a change, and reports whether the stay is still needed.
func (k *keyed) settle(h mem.Handle, st *stay) bool {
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

func (k *keyed) finish(h mem.Handle) {
	st := k.stays.At(h)
	if k.witness != nil {
		k.witnessEnd(st, window.Terminated)
	}
	if k.spec.Deferred {
		k.tenant.Finish(k.visiting(st, k.keyOf(st.entry)))
	}
	k.remove(h)
}

func (k *keyed) evict(h mem.Handle, how window.Ending) {
	if k.witness != nil {
		k.witnessEnd(k.stays.At(h), how)
	}
	k.tenant.Evicted()
	k.remove(h)
}

func (k *keyed) remove(h mem.Handle) {
	st := k.stays.At(h)
	if st.due != window.Never {
		k.agenda.set(h, st, window.Never)
	}
	k.recency.leave(st)
	k.tenant.Drop(st.state)
	st.state = 0
	*k.entry(st.entry).ring(k.ring) = ring{}
	k.release(st.entry)
	k.stays.Free(h)
	k.count--
}

func (k *keyed) Census() window.Census {
	return window.Census{Windows: k.count, Timers: k.agenda.count(), Parts: k.count}
}
