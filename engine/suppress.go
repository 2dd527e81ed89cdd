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

// hushes sums up a lane's suppressors, so that a round need not ask each.
type hushes struct {
	// rules lists those whose hushes may be let go as soon as they end.
	rules []*rule
	count int
	// firstEnd is no later than the end of any of theirs.
	firstEnd int64
}

func (r *rule) hush(h hush) {
	s, all := &r.hushed, &r.lane.hushes
	all.count, all.firstEnd = all.count+1, min(all.firstEnd, h.until)
	if s.until == nil {
		s.until = map[incident]int64{}
	}
	h.key.Text, h.inner.Text = strings.Clone(h.key.Text), strings.Clone(h.inner.Text)
	s.until[h.incident], s.queue = h.until, append(s.queue, h)
}

func (r *rule) endHushes(now int64) {
	s := &r.hushed
	for len(s.queue) > 0 && s.queue[0].until <= now {
		r.lane.hushes.count--
		delete(s.until, s.queue[0].incident)
		s.queue[0], s.queue = hush{}, s.queue[1:]
	}
	if len(s.queue) == 0 {
		*s = suppressor{}
	}
}

// suppresses reports whether an incident has derived an event too recently to derive another.
func (r *rule) suppresses(i incident) bool {
	r.endHushes(r.env.Now)
	_, recent := r.hushed.until[i]
	if recent {
		r.counts.Suppressed++
	}
	return recent
}

// endSuppressions lets go of what is over for keys that have not come again.
func (e *Engine) endSuppressions() {
	for _, l := range e.lanes {
		l.endHushes(e.intake.watermark)
	}
}

func (l *lane) endHushes(now int64) {
	if l.hushes.firstEnd > now {
		return
	}
	l.hushes.firstEnd = window.Never
	for _, r := range l.hushes.rules {
		if r.endHushes(now); len(r.hushed.queue) > 0 {
			l.hushes.firstEnd = min(l.hushes.firstEnd, r.hushed.queue[0].until)
		}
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
			copies[first.lane.unit.shardOf(h.key.Hash())].hush(h)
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
