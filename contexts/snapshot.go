package contexts

import (
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/window"
	"github.com/portent-cep/portent/internal/wire"
)

// A saved span is its tier's number, and then:
//
//   - an interval: whether it has its opening event, and that event;
//   - a combination: a reference to each of its intervals; if it is a series, the time of its next pane;
//   - a pane: a reference to its series;
//   - and whichever of these is a window: its own state, then the count, keys and states of its partitions.
//
// A reference is a key and a position among that key's spans of the tier.

const saveBuffer = 32 << 10

// beginBody takes a fresh buffer if need be, since growing this one would copy the bodies that it already holds.
func beginBody(w *wire.Writer) (start int) {
	if cap(w.Bytes)-len(w.Bytes) < saveBuffer/16 {
		w.Bytes = make([]byte, 0, saveBuffer)
	}
	return len(w.Bytes)
}

func (t *tracker) SaveTimers(w *wire.Writer) {
	for _, a := range t.absolutes {
		w.Int(a.due)
	}
}

func (t *tracker) LoadTimers(r *wire.Reader) {
	for i := range t.absolutes {
		t.absolutes[i].due = r.Int()
		r.Require(t.absolutes[i].due >= t.env.Now)
		t.tenant.Wake(t.absolutes[i].due)
	}
}

func (t *tracker) Save() []window.Saved {
	var (
		saved     = make([]window.Saved, 0, t.Census().Parts-t.partitionCount)
		w         wire.Writer
		positions = t.positions()
	)
	refer := func(h mem.Handle) {
		t.keyOf(t.spans.At(h).entry).Save(&w)
		w.Count(positions[h])
	}
	for number := range t.tiers {
		for _, h := range t.appendQueue(nil, &t.tiers[number]) {
			sp, start := t.spans.At(h), beginBody(&w)
			w.Count(number)
			t.saveSpan(number, sp, &w, refer)
			saved = append(saved, window.Saved{Key: t.keyOf(sp.entry), Opening: sp.Opening, Body: w.Bytes[start:]})
		}
	}
	return saved
}

// positions numbers each span that others can refer to, within its ring.
func (t *tracker) positions() map[mem.Handle]int {
	positions := map[mem.Handle]int{}
	for i := range len(t.tiers) - 1 {
		counts := map[mem.Ref]int{}
		for _, h := range t.appendQueue(nil, &t.tiers[i]) {
			ref := t.spans.At(h).entry
			positions[h] = counts[ref]
			counts[ref]++
		}
	}
	return positions
}

func (t *tracker) saveSpan(number int, sp *span, w *wire.Writer, refer func(mem.Handle)) {
	switch intervals := len(t.spec.Temporals); {
	case number < intervals:
		remembers := sp.extra != 0 && t.extraOf(sp).opener != nil
		if w.Bool(remembers); remembers {
			w.Event(t.extraOf(sp).opener)
		}
	case number == intervals:
		for _, member := range t.extraOf(sp).members[:intervals] {
			refer(member)
		}
		if t.sliding != nil {
			w.Int(t.extraOf(sp).nextPane)
		}
	default:
		refer(sp.series)
	}
	if &t.tiers[number] == t.windows {
		t.tenant.SaveState(sp.state, w)
		w.Count(len(t.partitionsOf(sp)))
		for _, p := range t.partitionsOf(sp) {
			p.key.Save(w)
			t.tenant.SaveState(p.state, w)
		}
	}
}

func (t *tracker) Load(opening window.Opening, r *wire.Reader) {
	number := r.Below(len(t.tiers))
	in := &t.tiers[number]
	if !r.Require(slices.Contains(t.masks, t.selected.key.Mask)) {
		return
	}
	h, sp := t.link(in, t.selectedEntry())
	sp.Opening = opening
	if in.deadline != nil {
		r.Require(sp.Time+in.deadline.After >= t.env.Now)
		t.tenant.Wake(sp.Time + in.deadline.After)
	}
	switch intervals := len(t.spec.Temporals); {
	case number < intervals:
		if r.Bool() {
			t.extraOf(sp).opener = t.loadOpener(number, r)
		}
	case number == intervals:
		t.loadCombination(h, r)
	default:
		sp.series = t.loadReference(t.combinations, r)
		r.Require(r.Err == nil && t.spans.At(sp.series).entry == sp.entry)
	}
	if in == t.windows {
		t.loadStates(sp, r)
	}
}

func (t *tracker) Loaded() {}

func (t *tracker) Skip(r *wire.Reader) {
	skipReference := func() {
		t.keyer.Load(r)
		r.Uint()
	}
	number := r.Below(len(t.tiers))
	switch intervals := len(t.spec.Temporals); {
	case number < intervals:
		if r.Bool() {
			t.loadOpener(number, r)
		}
	case number == intervals:
		for range intervals {
			skipReference()
		}
		if t.sliding != nil {
			r.Int()
		}
	default:
		skipReference()
	}
	if &t.tiers[number] != t.windows {
		return
	}
	t.tenant.Drop(t.tenant.LoadState(r))
	for count := r.Count(); count > 0 && r.Require(t.spec.Inner != nil); count-- {
		t.spec.Inner.Load(r)
		t.tenant.Drop(t.tenant.LoadState(r))
	}
}

func (t *tracker) loadOpener(temporal int, r *wire.Reader) *event.Event {
	// The attributes that the rule reads are part of its meaning, so those fit.
	e, _ := r.EventAsFits(func(name string) *event.Type {
		if initiators := t.spec.Temporals[temporal].Initiators; len(initiators) > 0 && initiators[0].Type.Name == name {
			return initiators[0].Type
		}
		return nil
	})
	if e == nil {
		return nil
	}
	return e.Clone()
}

func (t *tracker) loadCombination(h mem.Handle, r *wire.Reader) {
	x := t.extraOf(t.spans.At(h))
	for i := range t.spec.Temporals {
		x.members[i] = t.loadReference(&t.tiers[i], r)
	}
	members := x.members[:len(t.spec.Temporals)]
	if !r.Require(r.Err == nil && len(members) > 0 && t.widest(members) == t.selected.entry) {
		return
	}
	if t.sliding != nil {
		x.nextPane = r.Int()
		r.Require(t.env.Now <= x.nextPane && x.nextPane <= t.env.Now+t.sliding.Period)
		t.paneTimers.add(h)
		t.tenant.Wake(x.nextPane)
	}
}

func (t *tracker) loadReference(in *tier, r *wire.Reader) mem.Handle {
	key := t.keyer.Load(r)
	ref := t.find(key, uint32(key.Hash()))
	if !r.Require(ref != 0) {
		return 0
	}
	// Spans load oldest first, so the one wanted is nearly always the newest so far.
	ring := t.entry(ref).ring(in.ring)
	position := r.Below(int(ring.count))
	h := ring.first
	for back := int(ring.count) - position; back > 0 && r.Err == nil; back-- {
		h = t.spans.At(h).inRing.previous
	}
	return h
}

func (t *tracker) loadStates(sp *span, r *wire.Reader) {
	sp.state = t.tenant.LoadState(r)
	count := r.Count()
	if count == 0 || !r.Require(t.spec.Inner != nil) {
		return
	}
	p := &partitions{byKey: make(map[window.Key]int, count)}
	t.extraOf(sp).partitions = p
	for i := 0; i < count && r.Err == nil; i++ {
		key := t.spec.Inner.Load(r)
		r.Require(slices.Contains(t.innerMasks, key.Mask))
		t.addPartition(p, key)
		p.list[i].state = t.tenant.LoadState(r)
	}
}
