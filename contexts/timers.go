package contexts

import (
	"cmp"
	"container/heap"
	"math"

	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/window"
)

// absolute is the timer of an AbsoluteTime initiator or terminator; one of the two is set.
type absolute struct {
	due      int64
	temporal int
	start    *model.AbsoluteInitiator
	end      *model.AbsoluteTerminator
}

// firing says which timer is next: a tier's oldest span, an absolute one, or else a pane's opening.
type firing struct {
	tier     *tier
	absolute *absolute
}

func (t *tracker) listAbsolutes() {
	for i, temporal := range t.spec.Temporals {
		for j := range temporal.AbsoluteInitiators {
			t.absolutes = append(t.absolutes, absolute{due: window.Never, temporal: i, start: &temporal.AbsoluteInitiators[j]})
		}
		for j := range temporal.AbsoluteTerminators {
			t.absolutes = append(t.absolutes, absolute{due: window.Never, temporal: i, end: &temporal.AbsoluteTerminators[j]})
		}
	}
}

func (t *tracker) Start() {
	for i, temporal := range t.spec.Temporals {
		if temporal.AtStartup {
			t.openUnkeyed(i, false)
		}
		for j := range t.absolutes {
			if a := &t.absolutes[j]; a.temporal == i {
				t.arm(a)
			}
		}
	}
}

// arm sets an absolute timer at startup. What is past opens at once, and closes just after.
func (t *tracker) arm(a *absolute) {
	switch {
	case a.end != nil:
		a.due = max(a.end.At, t.env.Now)
	case a.start.At > t.env.Now:
		a.due = a.start.At
	default:
		t.fireAbsolute(a)
	}
	t.tenant.Wake(a.due)
}

func (t *tracker) Next(next *window.Timer) {
	next.Due, t.firing = window.Never, firing{}
	for i := range t.tiers {
		if in := &t.tiers[i]; in.deadline != nil && in.first != 0 {
			sp := t.spans.At(in.first)
			if takeIfSooner(next, sp.Time+in.deadline.After, window.Deadline, &sp.Opening) {
				t.firing = firing{tier: in}
			}
		}
	}
	if series := t.paneTimers.series; len(series) > 0 {
		sp := t.spans.At(series[0])
		if takeIfSooner(next, t.extraOf(sp).nextPane, window.NextPane, &sp.Opening) {
			t.firing = firing{}
		}
	}
	for i := range t.absolutes {
		a, action := &t.absolutes[i], window.AbsoluteStart
		if a.end != nil {
			action = window.AbsoluteEnd
		}
		if takeIfSooner(next, a.due, action, &window.Opening{Stamp: window.Stamp{Nth: uint32(i)}}) {
			t.firing = firing{absolute: a}
		}
	}
}

func takeIfSooner(next *window.Timer, due int64, action window.Action, opening *window.Opening) bool {
	if due > next.Due || due == next.Due && cmp.Or(cmp.Compare(action, next.Action), opening.Compare(&next.Stamp)) >= 0 {
		return false
	}
	next.Due, next.Action, next.Opening = due, action, *opening
	return true
}

func (t *tracker) Fire() (nextDue int64) {
	switch f := t.firing; {
	case f.tier != nil:
		t.close(f.tier, f.tier.first, f.tier.deadline.Discard)
		t.finishClosed()
		t.warmTimers(f.tier)
	case f.absolute != nil:
		t.fireAbsolute(f.absolute)
	default:
		t.openPane(t.paneTimers.series[0])
		heap.Fix(&t.paneTimers, 0)
	}
	return t.soonest()
}

// soonest is the cheap part of Next: a time no later than that of the first timer.
func (t *tracker) soonest() int64 {
	in := &t.tiers[0]
	switch {
	case len(t.tiers) > 1 || len(t.absolutes) > 0:
		return t.env.Now
	case in.first == 0:
		return window.Never
	}
	return t.spans.At(in.first).Time + in.deadline.After
}

func (t *tracker) fireAbsolute(a *absolute) {
	a.due = window.Never
	if a.start != nil {
		if a.start.Every > 0 {
			a.due = t.env.Now + a.start.Every
		}
		t.openUnkeyed(a.temporal, a.start.Ignore)
		return
	}
	in := &t.tiers[a.temporal]
	t.found = t.appendQueue(t.found[:0], in)
	for _, h := range t.pick(t.found, in, a.end.Policy) {
		t.close(in, h, a.end.Discard)
	}
	t.finishClosed()
}

func (t *tracker) LastDeadline() (int64, bool) {
	last := int64(math.MinInt64)
	for i := range t.tiers {
		if in := &t.tiers[i]; in.deadline != nil && in.last != 0 {
			last = max(last, t.spans.At(in.last).Time+in.deadline.After)
		}
	}
	for _, a := range t.absolutes {
		if a.end != nil && a.due != window.Never {
			last = max(last, a.due)
		}
	}
	return last, last != math.MinInt64
}

func (t *tracker) Repeats(until int64) (starts, panes int64) {
	for _, a := range t.absolutes {
		if a.start != nil && a.start.Every > 0 && a.due < until {
			starts = max(starts, (until-a.due)/a.start.Every)
		}
	}
	if t.paneTimers.Len() > 0 {
		panes = max(0, until-t.paneTimers.at(0).nextPane) / t.sliding.Period
	}
	return starts, panes
}

// paneTimers is a heap of series, by the time of their next panes and then by age.
type paneTimers struct {
	*store
	series []mem.Handle
}

func (p *paneTimers) at(i int) *extra { return p.extraOf(p.spans.At(p.series[i])) }

func (p *paneTimers) add(series mem.Handle) {
	last := len(p.series)
	p.series = append(p.series, series)
	p.at(last).heapIndex = last
	heap.Fix(p, last)
}

func (p *paneTimers) remove(series mem.Handle) {
	heap.Remove(p, p.extraOf(p.spans.At(series)).heapIndex)
}

func (p *paneTimers) Len() int { return len(p.series) }

func (p *paneTimers) Less(i, j int) bool {
	if a, b := p.at(i).nextPane, p.at(j).nextPane; a != b {
		return a < b
	}
	return p.older(p.series[i], p.series[j]) < 0
}

func (p *paneTimers) Swap(i, j int) {
	p.series[i], p.series[j] = p.series[j], p.series[i]
	p.at(i).heapIndex, p.at(j).heapIndex = i, j
}

func (p *paneTimers) Push(series any) { p.add(series.(mem.Handle)) }

// Pop returns nothing, since nothing reads what it removes.
func (p *paneTimers) Pop() any {
	p.series = p.series[:len(p.series)-1]
	return nil
}
