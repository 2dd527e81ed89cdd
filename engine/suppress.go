package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/window"
	"github.com/portent-cep/portent/internal/wire"
)

// incident is what a rule's suppress holds back: one entry of derivedEvents, for one key.
type incident struct {
	derivation int
	key, inner window.Key
}

// hush is an incident that derives nothing before a time.
type hush struct {
	incident
	until int64
}

// suppressor remembers a rule's recent incidents on one lane. Their ends need no timers, since nothing happens then.
type suppressor struct {
	until map[incident]int64
	// queue is in the order of the ends.
	queue []hush
}

func (s *suppressor) add(h hush) {
	if s.until == nil {
		s.until = map[incident]int64{}
	}
	h.key.Text, h.inner.Text = strings.Clone(h.key.Text), strings.Clone(h.inner.Text)
	s.until[h.incident], s.queue = h.until, append(s.queue, h)
}

func (s *suppressor) expire(now int64) {
	for len(s.queue) > 0 && s.queue[0].until <= now {
		delete(s.until, s.queue[0].incident)
		s.queue[0], s.queue = hush{}, s.queue[1:]
	}
	if len(s.queue) == 0 {
		*s = suppressor{}
	}
}

// suppresses reports whether an incident has derived an event too recently to derive another.
func (r *rule) suppresses(i incident) bool {
	r.hushed.expire(r.env.Now)
	_, recent := r.hushed.until[i]
	if recent {
		r.counts.Suppressed++
	}
	return recent
}

// endSuppressions lets go of what is over for keys that have not come again.
func (e *Engine) endSuppressions() {
	for _, r := range e.suppressing {
		r.hushed.expire(e.intake.watermark)
	}
}

func saveSuppressions(copies []*rule, w *wire.Writer) {
	var all []hush
	for _, r := range copies {
		all = append(all, r.hushed.queue...)
	}
	copies[0].saveHushes(all, w)
}

func (r *rule) saveHushes(all []hush, w *wire.Writer) {
	byKey := func(a, b window.Key) int { return cmp.Or(cmp.Compare(a.Mask, b.Mask), strings.Compare(a.Text, b.Text)) }
	slices.SortFunc(all, func(a, b hush) int {
		return cmp.Or(cmp.Compare(a.until, b.until), a.derivation-b.derivation, byKey(a.key, b.key), byKey(a.inner, b.inner))
	})
	w.Count(len(all))
	for _, h := range all {
		w.Int(h.until)
		w.Count(h.derivation)
		if h.key.Save(w); r.Spec.Inner != nil {
			h.inner.Save(w)
		}
	}
}

func loadSuppressions(copies []*rule, from *wire.Reader) {
	first := copies[0]
	last := first.env.Now + 1
	for n := from.Count(); n > 0; n-- {
		h := first.loadHush(from)
		if !from.Require(last <= h.until && h.until <= first.env.Now+first.Suppress) {
			return
		}
		if last = h.until; first.lane.owns(h.key) {
			copies[first.lane.unit.shardOf(h.key.Hash())].hushed.add(h)
		}
	}
}

func (r *rule) loadHush(from *wire.Reader) hush {
	h := hush{until: from.Int(), incident: incident{derivation: from.Below(len(r.Derivations)), key: r.group.keyer.Load(from)}}
	if r.Spec.Inner != nil {
		h.inner = r.Spec.Inner.Load(from)
	}
	return h
}
