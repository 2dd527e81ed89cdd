// Package contexts knows which windows are open for which key: intervals, panes,
// partitions and their timers.
//
// A store belongs to one shard, and so to one goroutine at a time. It finds a key by
// hash; the key's entry leads to a list of spans for each rule; a span is an
// interval or a window. A rule without a context has one stay in place of the list.
// None of these holds a pointer, so the garbage collector's work does not grow with the
// number of keys.
//
// The package is the engine's. Programs that embed Portent have no use for it.
package contexts

import (
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/window"
)

// Memory holds what is open in all the stores of one shard, so that a store with few keys takes little room.
type Memory struct {
	spans  mem.Slab[span]
	extras mem.Slab[extra]
	// Blocks has the entries, the stays and the agents' states.
	Blocks                mem.Arena
	stayCount, partitions int
	warmer
}

// NewMemory returns one that grows from a heap.
func NewMemory(heap *mem.Heap) *Memory {
	m := &Memory{}
	m.spans.Heap, m.Blocks.Heap = heap, heap
	return m
}

// Parts counts everything that is open: intervals, windows and partitions.
func (m *Memory) Parts() int { return m.spans.Len() + m.stayCount + m.partitions }

// Bytes returns the size of all that is open, without the stores' hash tables.
func (m *Memory) Bytes() int {
	return m.Blocks.Used() + m.spans.Len()*mem.SizeOf[span]() + m.extras.Len()*mem.SizeOf[extra]()
}

// NewStore returns an empty store for rules that all get their keys from keyer.
func (m *Memory) NewStore(keyer *window.Keyer, leases []window.Lease) window.Store {
	s := &store{Memory: m, keyer: keyer}
	for _, lease := range leases {
		for _, typ := range lease.Spec.Inputs {
			s.expect(keyer.Mask(typ))
		}
		for _, temporal := range lease.Spec.Temporals {
			if temporal.AtStartup || len(temporal.AbsoluteInitiators) > 0 {
				s.expect(0)
			}
		}
	}
	s.trackers = make([]window.Tracker, len(leases))
	for i, lease := range leases {
		if lease.Spec.Keyed == nil {
			t := newTracker(s, lease)
			s.trackers[i], s.rings = t, s.rings+len(t.tiers)
		}
	}
	s.spanRings = s.rings
	for i, lease := range leases {
		if lease.Spec.Keyed != nil {
			s.trackers[i] = newKeyed(s, lease)
			s.rings++
		}
	}
	return s
}

type store struct {
	*Memory
	keyer    *window.Keyer
	trackers []window.Tracker

	table table
	// rings is how many lists each entry has. The first spanRings hold spans, and each of the others at most one stay.
	rings, spanRings int
	// entryAt is where an entry begins in its block. It is 0 unless a stay comes before it, and lodged is set if a state does too.
	entryAt int
	lodged  bool

	// masks lists those that keys can have. With just one, keys agree only if they are equal.
	masks []window.Mask
	// wider finds the entries whose keys contain a partial key and more.
	wider map[window.Key]map[mem.Ref]struct{}

	selected selection
	// projected is scratch for partial keys.
	projected []byte
}

// selection is a key and its entry, which is zero while nothing is open for the key.
type selection struct {
	key   window.Key
	hash  uint32
	entry mem.Ref
	block entry
}

// ring returns the selected key's spans in a tier.
func (s *selection) ring(in *tier) ring {
	if s.entry == 0 {
		return ring{}
	}
	return *s.block.ring(in.ring)
}

func (s *store) expect(mask window.Mask) {
	if !slices.Contains(s.masks, mask) {
		s.masks = append(s.masks, mask)
	}
}

func (s *store) Tracker(i int) window.Tracker { return s.trackers[i] }

func (s *store) Keys() int { return s.table.count }

func (s *store) Select(key window.Key, hash uint64) {
	s.selected.key, s.selected.hash = key, uint32(hash)
	s.selected.entry, s.selected.block = s.lookUp(key, uint32(hash))
}

// entry is a block of memory, or the end of one: an entryHead, the rings, and the key's text.
type entry []byte

type entryHead struct {
	hash   uint32
	mask   window.Mask
	length uint32
	// spans counts the spans and stays that refer to the entry. It is freed with the last.
	spans uint32
}

const (
	entryHeadSize = 16
	ringSize      = 8
)

func (s *store) entry(ref mem.Ref) entry { return s.Blocks.Bytes(ref)[s.entryAt:] }

func (e entry) head() *entryHead { return mem.At[entryHead](e, 0) }

func (e entry) ring(i int) *ring { return mem.At[ring](e, uint32(entryHeadSize+i*ringSize)) }

// ringsOf returns none for the zero Ref.
func (s *store) ringsOf(ref mem.Ref) []ring {
	if ref == 0 {
		return nil
	}
	return mem.SliceAt[ring](s.entry(ref), entryHeadSize, uint32(s.rings))
}

// keyOf returns an entry's key, which borrows from the entry.
func (s *store) keyOf(ref mem.Ref) window.Key {
	e := s.entry(ref)
	text := e[s.textAt():][:e.head().length]
	return window.Key{Mask: e.head().mask, Text: event.BorrowedString(text).Str()}
}

func (s *store) find(key window.Key, hash uint32) mem.Ref {
	ref, _ := s.lookUp(key, hash)
	return ref
}

func (s *store) lookUp(key window.Key, hash uint32) (mem.Ref, entry) {
	slots, mask := s.table.slots, s.table.mask()
	for i := hash & mask; int(i) < len(slots) && slots[i].entry != 0; i = (i + 1) & mask {
		if slots[i].hash != hash {
			continue
		}
		e := s.entry(slots[i].entry)
		if head := e.head(); head.mask == key.Mask && string(e[s.textAt():][:head.length]) == key.Text {
			return slots[i].entry, e
		}
	}
	return 0, nil
}

func (s *store) textAt() int { return entryHeadSize + s.rings*ringSize }

// selectedEntry returns the selected key's entry, which it makes if need be. The
// caller goes on to open a span there.
func (s *store) selectedEntry() mem.Ref {
	if s.selected.entry != 0 {
		return s.selected.entry
	}
	key, textAt := s.selected.key, s.textAt()
	ref := s.Blocks.New(s.entryAt + textAt + len(key.Text))
	e := s.entry(ref)
	for i := range s.rings {
		*e.ring(i) = ring{}
	}
	copy(e[textAt:], key.Text)
	*e.head() = entryHead{hash: s.selected.hash, mask: key.Mask, length: uint32(len(key.Text))}
	s.table.insert(s.selected.hash, ref)
	s.selected.entry, s.selected.block = ref, e
	if len(s.masks) > 1 {
		s.indexParts(ref)
	}
	return ref
}

// release lets go of an entry on behalf of one span.
func (s *store) release(ref mem.Ref) {
	head := s.entry(ref).head()
	if head.spans--; head.spans == 0 {
		s.forget(ref)
	}
}

func (s *store) forget(ref mem.Ref) {
	if len(s.masks) > 1 {
		s.forgetParts(ref)
	}
	if s.selected.entry == ref {
		s.selected.entry = 0
	}
	s.table.remove(s.entry(ref).head().hash, ref)
	s.Blocks.Free(ref)
}
