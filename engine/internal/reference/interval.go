package reference

import (
	"slices"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// rule is a rule with its state. Every list is oldest first.
type rule struct {
	*model.Rule
	in       *Interpreter
	operator operator
	count    Count

	intervals [][]*interval // one list for each temporal context
	series    []*series
	windows   []*window
	history   []derivedFor
}

type interval struct {
	life
	key    key
	opener *event.Event // nil unless an event opened it
}

func (r *rule) startup() {
	r.startContinual()
	now := r.in.clock
	for i, temporal := range r.Context.Temporals {
		if temporal.AtStartup {
			r.open(i, nil, nil, false)
		}
		for _, initiator := range temporal.AbsoluteInitiators {
			r.startAbsoluteInitiator(i, initiator)
		}
		for _, terminator := range temporal.AbsoluteTerminators {
			owner := r.in.newLife()
			r.schedule(max(terminator.At, now), absoluteEnd, &owner, func() {
				r.terminate(i, nil, model.Terminator{Policy: terminator.Policy, Discard: terminator.Discard}, nil)
				r.endWindows()
			})
		}
	}
}

func (r *rule) startAbsoluteInitiator(temporal int, initiator model.AbsoluteInitiator) {
	owner := r.in.newLife()
	var fire func()
	fire = func() {
		r.open(temporal, nil, nil, initiator.Ignore)
		if initiator.Every > 0 {
			r.schedule(r.in.clock+initiator.Every, absoluteStart, &owner, fire)
		}
	}
	if initiator.At <= r.in.clock {
		fire()
	} else {
		r.schedule(initiator.At, absoluteStart, &owner, fire)
	}
}

// handle lets an event close, then open, then take part.
func (r *rule) handle(e *event.Event) {
	if !slices.Contains(r.Inputs(), e.Type()) {
		return
	}
	r.count.Events++
	k, hasKey := r.in.keyOf(e, r.Context.Segmentations)
	internal, hasInternal := r.in.keyOf(e, r.Internal)
	if !hasKey || r.isOperand(e) && !hasInternal {
		return
	}
	if r.Keyed != nil {
		r.handleKeyed(e, k)
		return
	}
	r.closeByEvent(e, k)
	r.openByEvent(e, k)
	if r.isOperand(e) {
		r.takePart(e, k, internal)
	}
}

func (r *rule) openByEvent(e *event.Event, k key) {
	for i, temporal := range r.Context.Temporals {
		for _, initiator := range temporal.Initiators {
			if initiator.Type == e.Type() && holds(initiator.Condition, r.in.env(e)) {
				r.open(i, k, e, initiator.Ignore)
				break
			}
		}
	}
}

func (r *rule) open(temporal int, k key, opener *event.Event, ignore bool) {
	r.in.spend(len(r.intervals[temporal]))
	if ignore && slices.ContainsFunc(r.intervals[temporal], func(v *interval) bool { return v.key.equals(k) }) {
		return
	}
	v := &interval{life: r.in.newLife(), key: k, opener: opener}
	r.intervals[temporal] = append(r.intervals[temporal], v)
	if d := r.Context.Temporals[temporal].Deadline; d != nil {
		r.schedule(r.in.clock+d.After, deadline, &v.life, func() {
			r.close(temporal, v, d.Discard)
			r.endWindows()
		})
	}
	choices := slices.Clone(r.intervals)
	choices[temporal] = []*interval{v}
	r.combine(choices, nil)
}

func (r *rule) closeByEvent(e *event.Event, k key) {
	for i, temporal := range r.Context.Temporals {
		for _, terminator := range temporal.Terminators {
			if terminator.Type == e.Type() {
				r.terminate(i, k, terminator, e)
			}
		}
	}
	r.endWindows()
}

func (r *rule) terminate(temporal int, k key, terminator model.Terminator, e *event.Event) {
	for _, group := range r.groups(temporal, k) {
		if !holds(terminator.Condition, r.in.env(e, group[0].opener)) {
			continue
		}
		switch terminator.Policy {
		case model.First:
			group = group[:1]
		case model.Last:
			group = group[len(group)-1:]
		}
		for _, v := range group {
			r.close(temporal, v, terminator.Discard)
		}
	}
}

// groups takes the open intervals that agree with k, and groups them by equal key.
func (r *rule) groups(temporal int, k key) [][]*interval {
	var groups [][]*interval
	for _, v := range r.intervals[temporal] {
		if !r.in.spend(len(groups)+1) || !v.key.agrees(k) {
			continue
		}
		if i := slices.IndexFunc(groups, func(g []*interval) bool { return g[0].key.equals(v.key) }); i >= 0 {
			groups[i] = append(groups[i], v)
		} else {
			groups = append(groups, []*interval{v})
		}
	}
	return groups
}

// close closes an interval and marks its windows, which endWindows then evaluates.
func (r *rule) close(temporal int, v *interval, discard bool) {
	r.in.spend(len(r.series) + len(r.windows))
	v.closed = true
	r.intervals[temporal] = slices.DeleteFunc(r.intervals[temporal], func(v *interval) bool { return v.closed })
	for _, s := range r.series {
		s.closed = slices.Contains(s.intervals, v)
	}
	r.series = slices.DeleteFunc(r.series, func(s *series) bool { return s.closed })
	for _, w := range r.windows {
		if w.series.closed && !w.closed {
			w.closed, w.discarded = true, discard
		}
	}
}
