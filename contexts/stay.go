package contexts

import (
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/window"
)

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

// stays finds one rule's, each in a block.
//
// A stay has that block to itself unless the rule has the store to itself. Then all of a key is in one
// place, which is one wait for memory in place of three, and the state too if the agent will lodge there:
//
//	state | stay | entry
type stays struct {
	arena  *mem.Arena
	offset uint32
}

func (s stays) At(ref mem.Ref) *stay { return mem.In[stay](s.arena, ref, s.offset) }

// moveIn lays the blocks of a store out for its only rule.
func (k *keyed) moveIn(lodger agent.Lodger) {
	if lodger != nil {
		k.stays.offset = uint32(lodger.Lodge(&k.selected.entry))
	}
	k.lodged, k.entryAt = k.stays.offset > 0, int(k.stays.offset)+mem.SizeOf[stay]()
}

// link gives the selected key a stay.
func (k *keyed) link() (mem.Ref, *stay) {
	entry := k.selectedEntry()
	ref := entry
	if k.entryAt == 0 {
		ref = k.Blocks.New(mem.SizeOf[stay]())
	}
	st := k.stays.At(ref)
	*st = stay{entry: entry, due: window.Never}
	k.selected.block.head().spans++
	*k.selected.block.ring(k.ring) = ring{first: mem.Handle(ref), count: 1}
	k.count++
	k.stayCount++
	return ref, st
}

func (k *keyed) remove(ref mem.Ref) {
	st := k.stays.At(ref)
	if st.due != window.Never {
		k.agenda.set(ref, st, window.Never)
	}
	if k.recency.leave(st); st.Rank&window.Provisional != 0 {
		k.tenant.Unstamp(&st.Stamp)
	}
	k.tenant.Drop(st.state)
	k.count--
	k.stayCount--
	entry := st.entry
	if ref != entry {
		*k.entry(entry).ring(k.ring) = ring{}
		k.Blocks.Free(ref)
	}
	k.release(entry)
}

// stayOf returns an entry's, or zero.
func (k *keyed) stayOf(e entry) mem.Ref { return mem.Ref(e.ring(k.ring).first) }

func (k *keyed) selectedStay() (mem.Ref, *stay) {
	if k.selected.entry != 0 {
		if ref := k.stayOf(k.selected.block); ref != 0 {
			return ref, k.stays.At(ref)
		}
	}
	return 0, nil
}

// events is 0 unless the rule counts them.
func (k *keyed) events(st *stay) int { return int(k.entry(st.entry).ring(k.ring).count) - 1 }
