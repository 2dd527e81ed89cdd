package contexts

import (
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/window"
)

// initiate follows the first initiator whose condition holds.
func (t *tracker) initiate(o *opener, e *event.Event) {
	for i := range o.initiators {
		initiator := &o.initiators[i]
		if initiator.Condition != nil && !t.holds("initiator", initiator.Condition, e) {
			continue
		}
		if sp := t.openInterval(o.temporal, initiator.Ignore); sp != nil && o.remembers {
			t.extraOf(sp).opener = e.Clone()
		}
		return
	}
}

// openUnkeyed opens an interval for startup or an absolute time.
func (t *tracker) openUnkeyed(temporal int, ignore bool) {
	t.Select(window.Key{}, window.Key{}.Hash())
	t.openInterval(temporal, ignore)
}

// openInterval opens an interval with the selected key, and the windows that it completes.
func (t *tracker) openInterval(temporal int, ignore bool) *span {
	in, ref := &t.tiers[temporal], t.selectedEntry()
	if ignore && t.selected.ring(in).count > 0 {
		if t.witness != nil {
			t.witness.Ignored()
		}
		return nil
	}
	h, sp := t.open(in, ref)
	if sp != nil && t.combinations != nil {
		t.combine(temporal, h)
	}
	return sp
}

// combine pairs a new interval with the open ones of the other temporal contexts.
func (t *tracker) combine(temporal int, interval mem.Handle) {
	key := t.selected.key
	for i := range t.choices {
		switch {
		case i == temporal:
			t.choices[i] = append(t.choices[i][:0], interval)
		case len(t.choices) == 2 || key.Mask == t.keyer.Full():
			t.choices[i] = t.agreeing(t.choices[i], &t.tiers[i], key, t.selected.entry)
		default:
			// A third interval's key may contain two that do not agree with each other.
			t.choices[i] = t.appendQueue(t.choices[i][:0], &t.tiers[i])
		}
		if len(t.choices[i]) == 0 {
			return
		}
	}
	var members [model.MaxTemporals]mem.Handle
	t.choose(members[:0])
}

// choose tries each choice of the remaining members. It gives up at a limit.
func (t *tracker) choose(members []mem.Handle) (goOn bool) {
	if len(members) == len(t.choices) {
		ref := t.widest(members)
		return ref == 0 || t.openCombination(ref, members)
	}
	for _, h := range t.choices[len(members)] {
		if !t.choose(append(members, h)) {
			return false
		}
	}
	return true
}

// widest returns the entry of the member whose key contains all the others', if one does.
func (t *tracker) widest(members []mem.Handle) mem.Ref {
	ref := t.spans.At(members[0]).entry
	for _, h := range members[1:] {
		if other := t.spans.At(h).entry; t.keyOf(ref).Mask.Within(t.keyOf(other).Mask) {
			ref = other
		}
	}
	wide := t.keyOf(ref)
	for _, h := range members {
		if other := t.spans.At(h).entry; other != ref {
			if key := t.keyOf(other); !key.Mask.Within(wide.Mask) || wide.Project(key.Mask, &t.projected) != key {
				return 0
			}
		}
	}
	return ref
}

func (t *tracker) openCombination(ref mem.Ref, members []mem.Handle) bool {
	h, sp := t.open(t.combinations, ref)
	if sp == nil {
		return false
	}
	copy(t.extraOf(sp).members[:], members)
	if t.sliding != nil {
		t.openPane(h)
		t.paneTimers.add(h)
	}
	return true
}

// openPane opens a series' next pane, and notes when the one after is due.
func (t *tracker) openPane(series mem.Handle) {
	sp := t.spans.At(series)
	if _, pane := t.open(t.windows, sp.entry); pane != nil {
		pane.series = series
	}
	t.extraOf(sp).nextPane = t.env.Now + t.sliding.Period
	t.tenant.Wake(t.env.Now + t.sliding.Period)
}
