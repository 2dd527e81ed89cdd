package engine

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/portent-cep/portent/engine/internal/plan"
	"github.com/portent-cep/portent/internal/window"
)

// pace bounds a round: to so many inputs, and so many pulses of time. A round's
// derived events are all in memory at once, so the pace follows how many there were.
type pace int64

const (
	firstPace pace = 16
	maxPace   pace = 16 << 10
	// roundWork is about how many derived events and timers a round should have.
	roundWork = 32 << 10
)

func (p pace) after(work int) pace { return max(1, min(p*roundWork/pace(work+1), 2*p, maxPace)) }

// catchUp handles the ready inputs, and the timers up to the watermark.
func (e *Engine) catchUp(emit Emit) error {
	ready, watermark := e.intake.ready, e.intake.watermark
	e.intake.ready = ready[:0]
	if !e.started && len(ready) > 0 {
		e.start(&step{time: ready[0].time}, e.plan.Rules)
	}
	for len(ready) > 0 || e.nextDue() <= watermark {
		next := watermark
		if len(ready) > 0 {
			next = ready[0].time
		}
		// Where rounds end depends on the past, so the limit proper waits for the end of the call, which a replay repeats.
		if err := cmp.Or(e.checkJump(next), e.checkWindows(2*e.limits.Windows)); err != nil {
			return err
		}
		n, until := e.cut(ready, watermark)
		if err := e.round(ready[:n], until, emit); err != nil {
			return err
		}
		ready = ready[n:]
	}
	if u := e.intake.understudy; u != nil {
		u.take(nil, watermark)
	}
	e.endSuppressions()
	return e.checkWindows(e.limits.Windows)
}

func (e *Engine) start(startup *step, rules []*plan.Rule) {
	if u := e.intake.understudy; u != nil && !e.started {
		u.start(startup)
	}
	e.started = true
	for _, l := range e.lanes {
		l.begin(startup)
	}
	for _, planned := range rules {
		for _, r := range e.rules[planned.Index] {
			r.start()
		}
	}
	if e.remote != nil {
		e.remote.start(startup, rules)
	}
}

// cut returns how many inputs the next round takes, and the time at which it ends.
func (e *Engine) cut(ready []step, watermark int64) (n int, until int64) {
	n, until = len(ready), watermark
	if n > int(e.pace) {
		n, until = int(e.pace), ready[e.pace-1].time
	}
	if e.plan.Pulse == window.Never {
		return n, until
	}
	from := e.nextDue()
	if n > 0 {
		from = min(from, ready[0].time)
	}
	until = min(until, from+min(int64(e.pace)*e.plan.Pulse, e.plan.Stride)-1)
	return sort.Search(n, func(i int) bool { return ready[i].time > until }), until
}

// round takes some inputs, and the timers due by until, through every level.
func (e *Engine) round(inputs []step, until int64, emit Emit) error {
	pointers := slices.Grow(e.inputs[:0], len(inputs))[:len(inputs)]
	for i := range inputs {
		pointers[i] = &inputs[i]
	}
	e.inputs = pointers
	var derived []*step
	taken := e.shedder.sift(e.inputs, "")
	for _, level := range e.levels {
		fresh, err := level.run(merge(taken, derived), until, e.workers)
		if err != nil {
			return err
		}
		derived = merge(derived, fresh)
	}
	if u := e.intake.understudy; u != nil {
		u.take(merge(e.inputs, derived), until)
	}
	e.faults.collect(e.lanes)
	e.shedder.mark(derived)
	if err := e.output(derived, emit); err != nil {
		return err
	}
	work := len(derived)
	for _, l := range e.lanes {
		work += l.fired
		l.endRound()
	}
	e.pace = e.pace.after(work)
	return nil
}

func (e *Engine) checkWindows(most int) error {
	parts := 0
	for _, l := range e.lanes {
		parts += l.parts()
	}
	if r := e.remote; r != nil {
		if parts = r.fullest(); r.err != nil {
			return r.err
		}
	}
	if parts > most {
		return fmt.Errorf("more than %d windows and partitions are open, most of them in rule %s", e.limits.Windows, e.largestRule())
	}
	return nil
}

func (e *Engine) largestRule() string {
	parts := func(copies []*rule) (n int) {
		for _, r := range copies {
			n += r.census().Parts
		}
		return n
	}
	return slices.MaxFunc(e.rules, func(a, b []*rule) int { return parts(a) - parts(b) })[0].Name
}
