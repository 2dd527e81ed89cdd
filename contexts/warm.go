package contexts

import "github.com/portent-cep/portent/internal/mem"

// foreseen is a key that a store will soon be asked for.
type foreseen struct {
	store *store
	slot
}

// Warm takes one step along the chain from table to entry to span to state for each
// of the last few keys that it was told of. Each step reads what an earlier call
// began to fetch, so the cache misses overlap with the work on other events.
func (s *store) Warm(hash uint64) {
	m := s.Memory
	if s.table.count == 0 || m.spans.Len()+m.stays.Len() < warmFrom {
		return
	}
	m.told++
	earlier := func(calls uint) *foreseen { return &m.coming[(m.told-calls)%uint(len(m.coming))] }

	*earlier(0) = foreseen{s, slot{hash: uint32(hash)}}
	mem.Prefetch(&s.table.slots[uint32(hash)&s.table.mask()])
	if key := earlier(2); key.store != nil {
		key.entry = key.store.table.likeliest(key.hash)
		m.entries.Prefetch(key.entry)
	}
	key := earlier(4)
	for i, r := range key.store.ringsOf(key.entry) {
		if r.first != 0 && i < key.store.spanRings {
			mem.Prefetch(m.spans.At(r.first))
		} else if r.first != 0 {
			mem.Prefetch(m.stays.At(r.first))
		}
	}
	key = earlier(6)
	for i, r := range key.store.ringsOf(key.entry) {
		if r.first != 0 && i < key.store.spanRings {
			m.States.Prefetch(m.spans.At(r.first).state)
		} else if r.first != 0 {
			m.States.Prefetch(m.stays.At(r.first).state)
		}
	}
}

// Fewer keys than warmFrom stay in the cache by themselves.
const warmFrom = 512

// warmTimers fetches what the next deadline of a tier will touch.
func (s *store) warmTimers(in *tier) {
	if in.count < warmFrom {
		return
	}
	first := s.spans.At(in.first)
	second := s.spans.At(first.inQueue.next)
	mem.Prefetch(&s.table.slots[s.entry(first.entry).head().hash&s.table.mask()])
	s.entries.Prefetch(second.entry)
	mem.Prefetch(s.spans.At(second.inQueue.next))
}
