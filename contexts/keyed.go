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
	*model.Keyed
	spec    *window.Spec
	tenant  window.Tenant
	env     *expression.Env
	witness window.Witness

	// ring is the rule's position among an entry's rings.
	ring    int
	count   int
	agenda  agenda
	recency recency
	// start and end are those of the Fixed window that was last asked for.
	start, end int64
	visit      window.Partition
	// byRank holds the order of recency while a snapshot loads.
	byRank map[int]mem.Handle
}

// stay is a key's window.
type stay struct {
	window.Opening
	entry, state mem.Ref
	// touched is the time of the last event, and due that of the stay's one timer.
	touched, due int64
	// events is counted only where it ends a window.
	events uint32
	// place is the position in the agenda, plus one.
	place uint32
	// used is the stay's place in the order of recency.
	used links
}

func newKeyed(s *store, lease window.Lease) *keyed {
	k := &keyed{store: s, Keyed: lease.Spec.Keyed, spec: lease.Spec, tenant: lease.Tenant, env: lease.Env, witness: lease.Witness, ring: s.rings}
	k.agenda.stays, k.recency.stays = &s.stays, &s.stays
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

func (k *keyed) Handle(*event.Event) {
	if !k.tenant.Admits() {
		return
	}
	h := k.selectedStay()
	// Another timer of this instant may have derived the event. It still comes after the stay's.
	if h != 0 && k.stays.At(h).due <= k.env.Now {
		k.fire(h)
		h = k.selectedStay()
	}
	if h == 0 {
		var state mem.Ref
		p := k.partition(&state, k.env.Now, k.selected.key)
		if k.witness != nil {
			k.witnessOpening()
			k.witness.Visit(p, k.describe(k.fresh()))
		}
		if k.tenant.TakePart(p); state == 0 && k.spec.Fleeting {
			return
		}
		h = k.open(state)
	} else {
		st := k.stays.At(h)
		st.touched = k.env.Now
		k.tenant.TakePart(k.visiting(st, k.selected.key))
	}
	if st := k.stays.At(h); k.Shape == model.Tumbling && k.Count > 0 {
		if st.events++; int(st.events) == k.Count {
			k.finish(h)
			return
		}
	}
	if k.settle(h) && k.MaxKeys > 0 {
		k.recency.touch(h)
		if k.count > k.MaxKeys {
			k.evict(k.recency.oldest, window.Displaced)
		}
	}
}

func (k *keyed) selectedStay() mem.Handle {
	if k.selected.entry == 0 {
		return 0
	}
	return k.selected.rings[k.ring].first
}

func (k *keyed) partition(state *mem.Ref, opened int64, key window.Key) *window.Partition {
	switch {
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

func (k *keyed) open(state mem.Ref) mem.Handle {
	h, st := k.link()
	st.state, st.touched = state, k.env.Now
	k.tenant.Open(&st.Opening)
	return h
}

// link gives the selected key a stay.
func (k *keyed) link() (mem.Handle, *stay) {
	ref := k.selectedEntry()
	h, st := k.stays.New()
	*st = stay{entry: ref, due: window.Never}
	k.entry(ref).head().spans++
	*k.entry(ref).ring(k.ring) = ring{first: h, count: 1}
	k.count++
	return h, st
}

// settle sets a stay's timer after a change, and reports whether the stay is still needed.
func (k *keyed) settle(h mem.Handle) bool {
	st := k.stays.At(h)
	if st.state == 0 && k.spec.Fleeting {
		k.remove(h)
		return false
	}
	due := min(k.endOf(st), k.expiryOf(st), k.tenant.Due(st.state))
	k.agenda.set(h, due)
	k.tenant.Wake(due)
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
	k.agenda.set(h, window.Never)
	k.recency.remove(h)
	k.tenant.Drop(st.state)
	st.state = 0
	*k.entry(st.entry).ring(k.ring) = ring{}
	k.release(st.entry)
	k.stays.Free(h)
	k.count--
}

func (k *keyed) Census() window.Census {
	return window.Census{Windows: k.count, Timers: len(k.agenda.items), Parts: k.count}
}
