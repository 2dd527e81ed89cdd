package reference

import (
	"cmp"
	"slices"

	"github.com/portent-cep/portent/internal/event"
)

// input handles one input event with the clock at now.
func (in *Interpreter) input(e *event.Event, now int64) {
	if !in.started {
		in.started, in.clock = true, now
		for _, r := range in.rules {
			r.startup()
		}
	}
	in.fireTimers(now)
	in.clock = now
	e.Set(event.DetectionSlot, event.DateValue(now))
	in.queue = append(in.queue, e)
	in.emptyQueue()
	in.fireTimers(now)
}

func (in *Interpreter) emptyQueue() {
	for len(in.queue) > 0 && in.spend(1) {
		e := in.queue[0]
		in.queue = in.queue[1:]
		for _, r := range in.rules {
			r.handle(e)
		}
	}
}

// purpose lists what timers do, in the order that they take within one rule and instant.
type purpose int

const (
	absoluteEnd purpose = iota
	deadline
	nextPane
	absoluteStart
)

type timer struct {
	due     int64
	purpose purpose
	rule    int
	// owner's serial breaks the last ties, and its closing cancels the timer.
	owner *life
	fire  func()
}

// life is the part common to all that opens and closes.
type life struct {
	serial int
	closed bool
}

func (in *Interpreter) newLife() life { return life{serial: in.nextSerial()} }

func (r *rule) schedule(due int64, p purpose, owner *life, fire func()) {
	r.in.timers = append(r.in.timers, &timer{due: due, purpose: p, rule: r.Index, owner: owner, fire: fire})
}

// phase puts the timers that close before those that open.
func (t *timer) phase() int {
	if t.purpose < nextPane {
		return 0
	}
	return 1
}

func firingOrder(a, b *timer) int {
	if a.due != b.due {
		return cmp.Compare(a.due, b.due)
	}
	return cmp.Or(a.phase()-b.phase(), a.rule-b.rule, int(a.purpose-b.purpose), a.owner.serial-b.owner.serial)
}

func (in *Interpreter) fireTimers(until int64) {
	for len(in.timers) > 0 && in.spend(len(in.timers)/4+1) {
		first := slices.MinFunc(in.timers, firingOrder)
		if first.due > until {
			return
		}
		if !first.owner.closed {
			in.clock = first.due
			first.fire()
			in.emptyQueue()
		}
		in.timers = slices.DeleteFunc(in.timers, func(t *timer) bool { return t == first || t.owner.closed })
	}
}
