package contexts

import "github.com/portent-cep/portent/internal/mem"

// Fewer open things than warmFrom stay in the cache by themselves.
const warmFrom = 2048

// warmer fetches the state of keys before they are asked for. That lies along a chain, from
// table to entry to span to state, so it takes a call for each step. Each reads what the one
// before began to fetch, and the cache misses overlap with the work on other events.
type warmer struct {
	// coming has the keys that were foreseen before each of the last calls.
	coming [4][]foreseen
	calls  uint
	// recent has the hashes of some keys that came lately. A busy key is in the cache already.
	recent [1 << 10]uint32
	// Fetcher is emptied by Warm, so its caller may add to it.
	Fetcher mem.Fetcher
}

type foreseen struct {
	store *store
	slot
}

func (w *warmer) before(calls uint) *[]foreseen {
	return &w.coming[(w.calls-calls)%uint(len(w.coming))]
}

// Large reports whether Warm is of any use.
func (m *Memory) Large() bool { return m.Parts() >= warmFrom }

func (s *store) Foresee(hashes []uint64) {
	if s.table.count == 0 {
		return
	}
	w := &s.warmer
	keys := *w.before(0)
	for _, whole := range hashes {
		hash := uint32(whole)
		if recent := &w.recent[hash>>22]; *recent != hash {
			*recent, keys = hash, append(keys, foreseen{s, slot{hash: hash}})
			s.table.want(&w.Fetcher, hash)
		}
	}
	*w.before(0) = keys
}

// Warm takes the next step for the keys that its stores have foreseen.
func (m *Memory) Warm() {
	f, keys := &m.Fetcher, *m.before(1)
	for i := range keys {
		keys[i].entry = keys[i].store.table.likeliest(keys[i].hash)
		m.entries.Want(f, keys[i].entry)
	}
	for _, key := range *m.before(2) {
		for i, r := range key.store.ringsOf(key.entry) {
			if i < key.store.spanRings && m.spans.Has(r.first) {
				mem.Want(f, m.spans.At(r.first))
			} else if m.stays.Has(r.first) {
				mem.Want(f, m.stays.At(r.first))
			}
		}
	}
	for _, key := range *m.before(3) {
		for i, r := range key.store.ringsOf(key.entry) {
			if i < key.store.spanRings && m.spans.Has(r.first) {
				m.States.Want(f, m.spans.At(r.first).state)
			} else if m.stays.Has(r.first) {
				m.States.Want(f, m.stays.At(r.first).state)
			}
		}
	}
	f.Fetch()
	m.calls++
	*m.before(0) = (*m.before(0))[:0]
}

// warmTimers fetches what the next deadline of a tier will touch.
func (s *store) warmTimers(in *tier) {
	if in.count < warmFrom {
		return
	}
	f, first := &s.Fetcher, s.spans.At(in.first)
	second := s.spans.At(first.inQueue.next)
	s.table.want(f, s.entry(first.entry).head().hash)
	s.entries.Want(f, second.entry)
	s.States.WantStart(f, second.state)
	mem.Want(f, s.spans.At(second.inQueue.next))
	f.Fetch()
}

// warmLine fetches what it will take to remove the next stays of a line, a few at a time.
func (s *store) warmLine(l *line) {
	const few = 8
	if l.head+few < l.warmed || l.warmed == l.tail || !s.Large() {
		return
	}
	// Each step leads the next by a few stays, except where the line starts afresh.
	stretch := func(lead uint64) (from, to uint64) {
		if from = l.head; l.warmed > l.head {
			from = l.warmed + lead
		}
		return from, min(l.head+2*few+lead, l.tail)
	}
	f := &s.Fetcher
	for position, end := stretch(2 * few); position < end; position++ {
		if h := l.at(position); h != 0 {
			mem.Want(f, s.stays.At(h))
		}
	}
	f.Fetch()
	for position, end := stretch(few); position < end; position++ {
		if h := l.at(position); h != 0 {
			st := s.stays.At(h)
			s.entries.Want(f, st.entry)
			s.States.Want(f, st.state)
		}
	}
	f.Fetch()
	for position, end := stretch(0); position < end; position++ {
		if h := l.at(position); h != 0 {
			s.table.want(f, s.entry(s.stays.At(h).entry).head().hash)
		}
	}
	f.Fetch()
	_, l.warmed = stretch(0)
}

func (s *store) footprint(f *mem.Fetcher) { mem.Want(f, s) }

func (k *keyed) Footprint(f *mem.Fetcher) {
	mem.Want(f, k)
	k.store.footprint(f)
}

func (t *tracker) Footprint(f *mem.Fetcher) {
	mem.Want(f, t)
	mem.WantSlice(f, t.roles)
	mem.WantSlice(f, t.tiers)
	t.store.footprint(f)
}
