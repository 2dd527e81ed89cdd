package contexts

import (
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/window"
)

// closing is a span that the event or timer in hand has unlinked. Windows are
// evaluated only when all are known, because they go in the order of their opening.
type closing struct {
	span     mem.Handle
	evaluate bool
}

func (t *tracker) terminate(c closer, e *event.Event) {
	in := &t.tiers[c.temporal]
	t.found = t.agreeing(t.found, in, t.selected.key, t.selected.entry)
	if len(t.found) == 0 || !c.ReadsOpener && !t.holds("terminator", c.Condition, e) {
		return
	}
	for _, h := range t.pick(t.found, in, c.Policy) {
		if c.ReadsOpener {
			t.env.Events[1] = t.extraOf(t.spans.At(h)).opener
			if !t.holds("terminator", c.Condition, e) {
				continue
			}
		}
		t.close(in, h, c.Discard)
	}
}

// pick keeps the intervals that a policy names among those of their own key.
func (t *tracker) pick(intervals []mem.Handle, in *tier, policy model.Policy) []mem.Handle {
	if policy == model.Each {
		return intervals
	}
	return slices.DeleteFunc(intervals, func(h mem.Handle) bool {
		sp := t.spans.At(h)
		oldest := t.entry(sp.entry).ring(in.ring).first
		if policy == model.First {
			return h != oldest
		}
		return sp.inRing.next != oldest
	})
}

// close unlinks an interval or a pane, and all that depends on it.
func (t *tracker) close(in *tier, h mem.Handle, discard bool) {
	t.retire(in, h, discard)
	if in == t.windows {
		return
	}
	ref := t.spans.At(h).entry
	t.related = t.agreeing(t.related, t.combinations, t.keyOf(ref), ref)
	for _, combination := range t.related {
		if slices.Contains(t.extraOf(t.spans.At(combination)).members[:], h) {
			t.retire(t.combinations, combination, discard)
			if t.sliding != nil {
				t.endSeries(combination, discard)
			}
		}
	}
}

func (t *tracker) endSeries(series mem.Handle, discard bool) {
	t.paneTimers.remove(series)
	var buf [16]mem.Handle
	for _, pane := range t.appendRing(buf[:0], t.windows, t.spans.At(series).entry) {
		if t.spans.At(pane).series == series {
			t.retire(t.windows, pane, discard)
		}
	}
}

func (t *tracker) retire(in *tier, h mem.Handle, discard bool) {
	if t.witnessed(in) {
		sp, how := t.spans.At(h), window.Terminated
		if discard {
			how = window.Discarded
		}
		t.witness.Closed(t.keyOf(sp.entry), t.describe(in, sp), how)
	}
	t.unlink(in, h)
	t.closed = append(t.closed, closing{h, in == t.windows && t.spec.Deferred && !discard})
}

func (t *tracker) finishClosed() {
	if len(t.closed) > 1 {
		slices.SortFunc(t.closed, func(a, b closing) int { return t.older(a.span, b.span) })
	}
	for _, c := range t.closed {
		sp := t.spans.At(c.span)
		if c.evaluate {
			t.evaluate(sp)
		}
		t.tenant.Drop(sp.state)
		list := t.partitionsOf(sp)
		for i := range list {
			t.tenant.Drop(list[i].state)
		}
		t.partitionCount -= len(list)
		t.partitions -= len(list)
		t.free(c.span)
	}
	t.closed = t.closed[:0]
}

func (t *tracker) evaluate(sp *span) {
	t.visit = window.Partition{State: &sp.state, Opened: sp.Time, Key: t.keyOf(sp.entry)}
	list := t.partitionsOf(sp)
	if len(list) == 0 {
		t.tenant.Finish(t.visiting(sp))
	}
	for i := range list {
		t.visit.State, t.visit.Inner = &list[i].state, list[i].key
		t.tenant.Finish(t.visiting(sp))
	}
}
