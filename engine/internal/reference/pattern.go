package reference

import (
	"cmp"
	"slices"

	"github.com/portent-cep/portent/internal/agent"
)

// pattern keeps a key's events and nothing of its partial matches. Each time, it lists
// the subsequences of those events afresh, and judges each by the definitions in pattern_judge.go.
type pattern struct {
	*rule
	steps                      []patternStep
	unless                     []patternTest
	variables                  []patternVariable
	within                     int64
	resume, resumeAt           string
	wantsTimeouts, allTimeouts bool
}

// history is a key's events since it last had no partial match.
type history struct {
	events []*occurrence
	// fresh is set until the last event has been evaluated, and alive lists the partial matches as of then.
	fresh bool
	alive []sequence
}

type occurrence struct {
	*item
	time     int64
	operands []int
	// Nothing that begins with this event counts once it is closed, and nothing times out once it has matched.
	closed, matched bool
}

// choice puts the event at a position of the history into a step, by one of its branches.
type choice struct{ at, step, branch int }

type sequence []choice

func (s sequence) last() choice { return s[len(s)-1] }

func historyOf(p *partition) *history {
	if p.own == nil {
		p.own = &history{}
	}
	return p.own.(*history)
}

func (pt *pattern) admit(p *partition, it *item) bool {
	h := historyOf(p)
	if !h.fresh {
		h.events, h.fresh = append(h.events, &occurrence{item: it, time: pt.in.clock}), true
	}
	o := h.events[len(h.events)-1]
	o.operands = append(o.operands, it.operand)
	return true
}

func (pt *pattern) idle(p *partition) bool { return len(historyOf(p).alive) == 0 }

func (pt *pattern) due(p *partition) int64 {
	due, h := agent.Never, historyOf(p)
	for _, s := range h.alive {
		due = min(due, plus(h.events[s[0].at].time, pt.within))
	}
	return due
}

func (pt *pattern) wake(*partition) {}

func (pt *pattern) evaluate(p *partition) (matches []match, _ []*item) {
	h := historyOf(p)
	j, now := judge{pt, h.events}, len(h.events)
	if h.fresh {
		now--
	}
	// What time ends goes before the event in hand, if there is one.
	overdue := keep(j.sequences(now), func(s sequence) bool {
		return plus(h.events[s[0].at].time, pt.within) <= pt.in.clock && j.alive(s, now)
	})
	matches = j.report(keep(overdue, func(s sequence) bool { return j.open(s, len(pt.steps), now) && !j.complete(s, now) }))
	for _, s := range overdue {
		start := h.events[s[0].at]
		if pt.wantsTimeouts && !start.closed && !start.matched {
			m := j.bind(s)
			m.outcome, start.closed = 1, !pt.allTimeouts
			matches = append(matches, m)
		}
	}
	for _, o := range h.events {
		o.closed = o.closed || plus(o.time, pt.within) <= pt.in.clock
	}

	now = len(h.events)
	all := j.sequences(now)
	if h.fresh {
		matches = append(matches, j.report(keep(all, func(s sequence) bool { return j.complete(s, now) && !j.complete(s, now-1) }))...)
	}
	h.fresh, h.alive = false, keep(all, func(s sequence) bool { return !h.events[s[0].at].closed && j.alive(s, now) })
	// Closing what can no longer matter only saves work.
	for at, o := range h.events {
		o.closed = !slices.ContainsFunc(h.alive, func(s sequence) bool { return s[0].at == at })
	}
	p.held, p.entered = nil, nil
	return matches, nil
}

func keep(all []sequence, wanted func(sequence) bool) []sequence {
	return slices.DeleteFunc(slices.Clone(all), func(s sequence) bool { return !wanted(s) })
}

// sequences lists every valid way to put some of the events before a position into the steps, in the order of matches.
func (j judge) sequences(before int) (all []sequence) {
	var grow func(s sequence, from int)
	grow = func(s sequence, from int) {
		for at := from; at < before && j.in.spend(1); at++ {
			if len(s) == 0 && j.events[at].closed {
				continue
			}
			for step := range j.steps {
				if branch := j.takes(s, step, at); branch >= 0 {
					longer := append(slices.Clone(s), choice{at, step, branch})
					all = append(all, longer)
					grow(longer, at+1)
				}
			}
		}
	}
	grow(nil, 0)
	slices.SortFunc(all, func(a, b sequence) int {
		return cmp.Or(a[0].at-b[0].at, len(b)-len(a), slices.CompareFunc(a, b, func(x, y choice) int { return cmp.Or(x.at-y.at, x.step-y.step) }))
	})
	return all
}

// report applies the resumption to some complete sequences.
func (j judge) report(complete []sequence) (matches []match) {
	for _, s := range complete {
		if j.events[s[0].at].closed {
			continue
		}
		matches, j.events[s[0].at].matched = append(matches, j.bind(s)), true
		from, to := s[0].at, s[0].at
		named := slices.DeleteFunc(slices.Clone(s), func(c choice) bool { return j.steps[c.step].name != j.resumeAt })
		switch {
		case j.resume == "pastlast":
			from, to = 0, s.last().at+1
		case j.resume == "pastfirst":
			to++
		case j.resume == "atfirstof" && len(named) > 0:
			to = named[0].at
		case j.resume == "atlastof" && len(named) > 0:
			to = named.last().at
		}
		for _, o := range j.events[from:to] {
			o.closed = true
		}
	}
	return matches
}
