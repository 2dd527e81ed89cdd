package contexts

import (
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/window"
)

func (t *tracker) describe(in *tier, sp *span) window.Span {
	s := window.Span{Opening: sp.Opening, Start: sp.Time, Until: window.Never}
	if in.deadline != nil {
		s.Until = sp.Time + in.deadline.After
	}
	if in != t.windows {
		s.Interval = t.spec.Temporals[in.ring-t.tiers[0].ring].Name
	}
	return s
}

// witnessed reports whether a tier's spans are told of. A series of panes is not: its interval stands for it.
func (t *tracker) witnessed(in *tier) bool {
	return t.witness != nil && (in != t.combinations || in == t.windows)
}

// visiting returns the partition that the tenant is about to be given.
func (t *tracker) visiting(sp *span) *window.Partition {
	if t.witness != nil {
		t.witness.Visit(&t.visit, t.describe(t.windows, sp))
	}
	return &t.visit
}

func (t *tracker) Inspect(key window.Key, visit func(*window.Partition, window.Span)) {
	for _, h := range t.agreeing(nil, t.windows, key, t.find(key, uint32(key.Hash()))) {
		sp := t.spans.At(h)
		list := t.partitionsOf(sp)
		if len(list) == 0 {
			visit(&window.Partition{State: &sp.state, Key: t.keyOf(sp.entry)}, t.describe(t.windows, sp))
		}
		for i := range list {
			visit(&window.Partition{State: &list[i].state, Key: t.keyOf(sp.entry), Inner: list[i].key}, t.describe(t.windows, sp))
		}
	}
}

// describe has no Opening, since a stay is visited before it has one and a key has no other.
func (k *keyed) describe(st *stay) window.Span {
	s := window.Span{Start: st.Time, Until: k.endOf(st)}
	if k.Fixed() {
		s.Start, _ = k.around(st.Time)
	}
	return s
}

func (k *keyed) witnessOpening() {
	if !k.spec.Fleeting {
		k.witness.Opened(k.selected.key, k.describe(k.fresh()))
	}
}

// fresh stands in for the stay that the event in hand is about to open.
func (k *keyed) fresh() *stay {
	return &stay{Opening: window.Opening{Stamp: window.Stamp{Time: k.env.Now}}, touched: k.env.Now}
}

func (k *keyed) witnessEnd(st *stay, how window.Ending) {
	if how == window.Terminated && k.counted && k.events(st) == k.Count {
		how = window.Filled
	}
	k.witness.Closed(k.keyOf(st.entry), k.describe(st), how)
}

func (k *keyed) Inspect(key window.Key, visit func(*window.Partition, window.Span)) {
	inspect := func(ref mem.Ref) {
		if ref != 0 && k.entry(ref).ring(k.ring).count > 0 {
			st := k.stays.At(k.stayOf(k.entry(ref)))
			visit(&window.Partition{State: &st.state, Key: k.keyOf(ref)}, k.describe(st))
		}
	}
	if key.Mask != 0 {
		inspect(k.find(key, uint32(key.Hash())))
		return
	}
	for _, slot := range k.table.slots {
		inspect(slot.entry)
	}
}
