package contexts

import (
	"maps"
	"slices"

	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/window"
	"github.com/portent-cep/portent/internal/wire"
)

// A saved stay is the time of its last event, its count of events, its rank by recency, and its state.

func (k *keyed) SaveTimers(*wire.Writer) {}

func (k *keyed) LoadTimers(*wire.Reader) {}

func (k *keyed) Save() []window.Saved {
	saved, ranks := make([]window.Saved, 0, k.count), make(map[mem.Ref]int, k.recency.count)
	for h := range k.recency.all() {
		ranks[h] = len(ranks)
	}
	var w wire.Writer
	for _, slot := range k.table.slots {
		if slot.entry == 0 || k.entry(slot.entry).ring(k.ring).count == 0 {
			continue
		}
		h := k.stayOf(k.entry(slot.entry))
		st, start := k.stays.At(h), beginBody(&w)
		w.Int(st.touched)
		w.Uint(uint64(k.events(st)))
		w.Count(ranks[h])
		k.tenant.SaveState(st.state, &w)
		saved = append(saved, window.Saved{Key: k.keyOf(st.entry), Opening: st.Opening, Body: w.Bytes[start:]})
	}
	return saved
}

func (k *keyed) Load(opening window.Opening, r *wire.Reader) {
	if h, _ := k.selectedStay(); !r.Require(k.selected.key.Mask == k.keyer.Full() && h == 0) {
		return
	}
	h, st := k.link()
	st.Opening, st.touched = opening, r.Int()
	k.selected.block.ring(k.ring).count += uint32(r.Below(max(1, k.Count)))
	if rank := r.Below(max(1, k.MaxKeys)); k.MaxKeys > 0 && r.Require(k.byRank[rank] == 0) {
		if k.byRank == nil {
			k.byRank = map[int]mem.Ref{}
		}
		k.byRank[rank] = h
	}
	st.state = k.tenant.LoadState(r)
	if r.Require(st.Time <= st.touched && st.touched <= k.env.Now) {
		r.Require(k.settle(h, st) && st.due >= k.env.Now)
	}
}

func (k *keyed) Skip(r *wire.Reader) {
	r.Int()
	r.Uint()
	r.Uint()
	// A lodger needs a block for the moment.
	k.selected.entry = k.Blocks.New(int(k.stays.offset))
	k.tenant.Drop(k.tenant.LoadState(r))
	k.Blocks.Free(k.selected.entry)
	k.selected.entry = 0
}

func (k *keyed) Loaded() {
	for _, rank := range slices.Sorted(maps.Keys(k.byRank)) {
		k.recency.join(k.byRank[rank], k.stays.At(k.byRank[rank]))
	}
	k.byRank = nil
}
