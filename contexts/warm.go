package contexts

import "github.com/portent-cep/portent/internal/mem"

// Warm walks from table to entry to span to state for many keys at once, a level
// at a time. The reads of one level do not wait for each other, so their cache
// misses overlap where one event after another would meet them one by one.
func (s *store) Warm(hashes []uint64) {
	if s.table.count < warmFrom {
		return
	}
	var entryBuf [warmBatch]mem.Ref
	var spanBuf [4 * warmBatch]mem.Handle
	var stateBuf [4 * warmBatch]mem.Ref
	entries, spans, states, touched := entryBuf[:0], spanBuf[:0], stateBuf[:0], s.touched

	for _, hash := range hashes {
		touched += s.table.slots[uint32(hash)&s.table.mask()].hash
	}
	for _, hash := range hashes {
		for ref := range s.table.candidates(uint32(hash)) {
			entries = append(entries, ref)
			break
		}
	}
	for _, ref := range entries {
		e := s.entry(ref)
		touched += uint32(e[0]) + uint32(e[len(e)-1])
	}
	for _, ref := range entries {
		e := s.entry(ref)
		for i := range s.rings {
			if first := e.ring(i).first; first != 0 {
				spans = append(spans, first)
			}
		}
	}
	for _, h := range spans {
		states = append(states, s.spans.At(h).state)
	}
	for _, state := range states {
		touched += s.states.Touch(state)
	}
	s.touched = touched
}

const (
	// Fewer keys than warmFrom stay in the cache by themselves.
	warmFrom = 1024
	// warmBatch is about how many keys Warm expects at once.
	warmBatch = 32
)
