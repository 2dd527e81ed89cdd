package reference

import (
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// series is a choice of one interval from each temporal context. It has one
// window, or pane after pane if a context slides.
type series struct {
	life
	key       key
	intervals []*interval
}

// window is a window or a pane.
type window struct {
	life
	series     *series
	opened     int64
	discarded  bool
	partitions []*partition
	stay
}

type partition struct {
	key   key
	spent bool
	// held is what the operands hold, in order of arrival and then of operand.
	// entered is the same without consumption.
	held, entered []*item
	// own is for an operator that needs more.
	own any
}

// item is an event in one operand.
type item struct {
	operand int
	arrival int
	time    int64
	event   *event.Event
	// values has the results of the operator's own expressions, null where one failed.
	values []event.Value
}

// combine begins a series for each way to extend chosen by one of each list of choices.
func (r *rule) combine(choices [][]*interval, chosen []*interval) {
	if len(chosen) == len(choices) {
		r.beginSeries(slices.Clone(chosen))
		return
	}
	for _, v := range choices[len(chosen)] {
		if r.in.spend(2) {
			r.combine(choices, append(chosen, v))
		}
	}
}

func (r *rule) beginSeries(intervals []*interval) {
	longest := slices.MaxFunc(intervals, func(a, b *interval) int { return len(a.key) - len(b.key) }).key
	if slices.ContainsFunc(intervals, func(v *interval) bool { return !longest.contains(v.key) }) {
		return
	}
	s := &series{life: r.in.newLife(), key: longest, intervals: intervals}
	r.series = append(r.series, s)
	r.openWindow(s)
}

func (r *rule) openWindow(s *series) {
	r.in.spend(20)
	w := &window{life: r.in.newLife(), series: s, opened: r.in.clock}
	r.windows = append(r.windows, w)
	if sliding := r.sliding(); sliding != nil {
		r.schedule(w.opened+sliding.Duration, deadline, &w.life, func() {
			w.closed = true
			r.endWindows()
		})
		r.schedule(w.opened+sliding.Period, nextPane, &s.life, func() { r.openWindow(s) })
	}
}

func (r *rule) sliding() *model.Sliding {
	for _, temporal := range r.Context.Temporals {
		if temporal.Sliding != nil {
			return temporal.Sliding
		}
	}
	return nil
}

// endWindows evaluates and drops the windows that one event or one timer has closed.
func (r *rule) endWindows() {
	r.in.spend(len(r.windows) / 4)
	for _, w := range r.windows {
		if !w.closed || w.discarded || !r.Deferred {
			continue
		}
		if len(w.partitions) == 0 {
			w.partitions = []*partition{{}}
		}
		for _, p := range w.partitions {
			r.evaluate(w, p)
		}
	}
	r.windows = slices.DeleteFunc(r.windows, func(w *window) bool { return w.closed })
}

func (r *rule) isOperand(e *event.Event) bool {
	return slices.ContainsFunc(r.Operands, func(o agent.Operand) bool { return o.Type == e.Type() })
}

func (r *rule) takePart(e *event.Event, k, internal key) {
	arrival := r.in.nextSerial()
	for _, w := range r.windows {
		if !r.in.spend(1) || !w.series.key.agrees(k) {
			continue
		}
		r.in.spend(len(w.partitions) + 10)
		p := w.partition(internal)
		if !p.spent && r.enter(p, e, arrival) && !r.Deferred {
			r.evaluate(w, p)
		}
	}
}

func (w *window) partition(k key) *partition {
	for _, p := range w.partitions {
		if p.key.agrees(k) {
			return p
		}
	}
	p := &partition{key: k}
	w.partitions = append(w.partitions, p)
	return p
}

// enter offers an event to every operand of its type, and reports whether any took it.
func (r *rule) enter(p *partition, e *event.Event, arrival int) (entered bool) {
	for i, operand := range r.Operands {
		if operand.Type != e.Type() || !holds(operand.Filter, r.in.env(e)) {
			continue
		}
		if it := (&item{operand: i, arrival: arrival, time: r.in.clock, event: e}); r.operator.admit(p, it) {
			p.held, p.entered = append(p.held, it), append(p.entered, it)
			entered = true
		}
	}
	return entered
}

func (r *rule) evaluate(w *window, p *partition) {
	if !r.in.spend(len(p.entered)) {
		return
	}
	matches, used := r.operator.evaluate(p)
	if len(matches) == 0 {
		return
	}
	r.count.Matches += int64(len(matches))
	r.derive(w, p, matches)
	p.spent = r.Single
	p.held = slices.DeleteFunc(slices.Clone(p.held), func(it *item) bool {
		return !r.Operands[it.operand].Reuse && slices.Contains(used, it)
	})
}

// ofOperand picks out the items of one operand.
func ofOperand(items []*item, operand int) []*item {
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return it.operand != operand })
}

func events(items []*item) []*event.Event {
	list := make([]*event.Event, len(items))
	for i, it := range items {
		list[i] = it.event
	}
	return list
}
