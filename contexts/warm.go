package contexts

import "github.com/portent-cep/portent/internal/mem"

// Warm takes one step along the chain from table to entry to span to state for each
// of the last few keys that it was told of. Each step reads what an earlier call
// began to fetch, so the cache misses overlap with the work on other events.
func (s *store) Warm(hash uint64) {
	if s.table.count < warmFrom {
		return
	}
	s.told++
	earlier := func(calls uint) *slot { return &s.coming[(s.told-calls)%uint(len(s.coming))] }

	*earlier(0) = slot{hash: uint32(hash)}
	mem.Prefetch(&s.table.slots[uint32(hash)&s.table.mask()])
	key := earlier(2)
	key.entry = s.table.likeliest(key.hash)
	s.entries.Prefetch(key.entry)
	for i, r := range s.ringsOf(earlier(4).entry) {
		if r.first != 0 && i < s.spanRings {
			mem.Prefetch(s.spans.At(r.first))
		} else if r.first != 0 {
			mem.Prefetch(s.stays.At(r.first))
		}
	}
	for i, r := range s.ringsOf(earlier(6).entry) {
		if r.first != 0 && i < s.spanRings {
			s.states.Prefetch(s.spans.At(r.first).state)
		} else if r.first != 0 {
			s.states.Prefetch(s.stays.At(r.first).state)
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
