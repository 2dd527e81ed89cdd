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

// foreseen is looked up at each step, since its entry may have come or gone meanwhile.
type foreseen struct {
	store *store
	hash  uint32
}

func (key foreseen) entry() mem.Ref { return key.store.table.likeliest(key.hash) }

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
			*recent, keys = hash, append(keys, foreseen{s, hash})
			s.table.want(&w.Fetcher, hash)
		}
	}
	*w.before(0) = keys
}

// Warm takes the next step for the keys that its stores have foreseen.
func (m *Memory) Warm() {
	f := &m.Fetcher
	for _, key := range *m.before(1) {
		m.Blocks.Want(f, key.entry())
	}
	for _, key := range *m.before(2) {
		if s := key.store; !s.lodged {
			s.wantWindows(key.entry())
		}
	}
	for _, key := range *m.before(3) {
		if s := key.store; s.entryAt == 0 {
			s.wantStates(key.entry())
		}
	}
	f.Fetch()
	m.calls++
	*m.before(0) = (*m.before(0))[:0]
}

func (s *store) wantWindows(entry mem.Ref) {
	for i, r := range s.ringsOf(entry) {
		switch {
		case r.first == 0:
		case i < s.spanRings:
			mem.Want(&s.Fetcher, s.spans.At(r.first))
		case s.entryAt == 0:
			s.Blocks.Want(&s.Fetcher, mem.Ref(r.first))
		default: // The stay came with its entry.
			s.Blocks.Want(&s.Fetcher, stays{arena: &s.Blocks}.At(entry).state)
		}
	}
}

func (s *store) wantStates(entry mem.Ref) {
	for i, r := range s.ringsOf(entry) {
		switch {
		case r.first == 0:
		case i < s.spanRings:
			s.Blocks.Want(&s.Fetcher, s.spans.At(r.first).state)
		default:
			s.Blocks.Want(&s.Fetcher, stays{arena: &s.Blocks}.At(mem.Ref(r.first)).state)
		}
	}
}

// warmTimers fetches what the next deadline of a tier will touch.
func (s *store) warmTimers(in *tier) {
	if in.count < warmFrom {
		return
	}
	f, first := &s.Fetcher, s.spans.At(in.first)
	second := s.spans.At(first.inQueue.next)
	s.table.want(f, s.entry(first.entry).head().hash)
	s.Blocks.Want(f, second.entry)
	s.Blocks.WantStart(f, second.state)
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
		s.Blocks.Want(f, l.at(position))
	}
	f.Fetch()
	for position, end := stretch(few); position < end && !s.lodged; position++ {
		if ref := l.at(position); ref != 0 {
			st := l.stays.At(ref)
			if s.Blocks.Want(f, st.state); st.entry != ref {
				s.Blocks.Want(f, st.entry)
			}
		}
	}
	f.Fetch()
	for position, end := stretch(0); position < end; position++ {
		if ref := l.at(position); ref != 0 {
			s.table.want(f, s.entry(l.stays.At(ref).entry).head().hash)
		}
	}
	f.Fetch()
	_, l.warmed = stretch(0)
}

func (s *store) footprint(f *mem.Fetcher) { mem.Want(f, s) }

func (k *keyed) Footprint(f *mem.Fetcher) {
	mem.Want(f, k)
	k.footprint(f)
}

func (t *tracker) Footprint(f *mem.Fetcher) {
	mem.Want(f, t)
	mem.WantSlice(f, t.roles)
	mem.WantSlice(f, t.tiers)
	t.footprint(f)
}
