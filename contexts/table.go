package contexts

import "github.com/portent-cep/portent/internal/mem"

// table maps hashes to entries by open addressing with linear probing. It is at
// most half full, and removal leaves no tombstones.
type table struct {
	slots []slot
	count int
}

type slot struct {
	hash  uint32
	entry mem.Ref
}

func (t *table) mask() uint32 { return uint32(len(t.slots) - 1) }

// want adds to a Fetcher the slots that a look-up or a removal is likely to read.
func (t *table) want(f *mem.Fetcher, hash uint32) { mem.WantNear(f, &t.slots[hash&t.mask()], 3) }

// likeliest returns the first entry that has a hash, or zero.
func (t *table) likeliest(hash uint32) mem.Ref {
	i := hash & t.mask()
	for t.slots[i].hash != hash && t.slots[i].entry != 0 {
		i = (i + 1) & t.mask()
	}
	return t.slots[i].entry
}

func (t *table) insert(hash uint32, entry mem.Ref) {
	if t.count++; 2*t.count > len(t.slots) {
		old := t.slots
		t.slots = mem.Large[slot](max(16, 2*len(old)))
		for _, s := range old {
			if s.entry != 0 {
				t.place(s)
			}
		}
	}
	t.place(slot{hash, entry})
}

func (t *table) place(s slot) {
	i := s.hash & t.mask()
	for t.slots[i].entry != 0 {
		i = (i + 1) & t.mask()
	}
	t.slots[i] = s
}

// remove closes the gap by moving back each later slot that probed past it.
func (t *table) remove(hash uint32, entry mem.Ref) {
	mask := t.mask()
	gap := hash & mask
	for t.slots[gap].entry != entry {
		gap = (gap + 1) & mask
	}
	for i := (gap + 1) & mask; t.slots[i].entry != 0; i = (i + 1) & mask {
		if fromHome := (i - t.slots[i].hash) & mask; fromHome >= (i-gap)&mask {
			t.slots[gap], gap = t.slots[i], i
		}
	}
	t.slots[gap] = slot{}
	t.count--
}
