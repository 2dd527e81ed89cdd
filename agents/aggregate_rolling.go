package agents

import (
	"fmt"
	"slices"

	"github.com/portent-cep/portent/agents/internal/summary"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/mem"
	"github.com/portent-cep/portent/internal/wire"
)

// rollingAggregate keeps a row for each operand that an event entered. Old rows leave when the
// next event enters. With ExcludeCurrent an event's rows wait until then to join the results.
type rollingAggregate struct {
	*aggregateLogic
	agent.Rolling
	host   agent.Host
	window *summary.Window
	// sampled has, for each of the window's first columns, a variable that takes its samples.
	sampled []*variable
	// places has each variable's, or unplaced for one that counts the rows.
	places []place
	// certainties and attributes are further columns, or -1.
	certainties, attributes int
	arrays                  uint32
	shapes                  shapes
	// most is how many events a window holds, and limited is set if that is not by its Count.
	most    int
	limited bool
	excess  string
	// narrator is nil unless the rule is traced.
	narrator *narrator

	samples []summary.Sample
	// state is the one that is open outside Enter and what follows it.
	state  mem.Ref
	events []event.Event
	values []event.Value
}

// place locates a variable among the window's columns and results.
type place struct{ column, result int }

var unplaced = place{-1, -1}

// A row's tag has summary.Follows, its operand and its event's Mark, from the lowest bit up.
const operandShift, markShift = 1, 6

func (l *aggregateLogic) newRolling(host agent.Host, reads []expression.Read) *rollingAggregate {
	a := &rollingAggregate{aggregateLogic: l, Rolling: *l.rolling, host: host, certainties: -1, attributes: -1}
	layout := summary.Layout{Timed: a.Duration > 0, Tagged: len(l.operands) > 1 || host.Trace != nil}
	if a.Count > 0 {
		layout.Rows = a.Count + 2 // with the one that enters, and one that waits to join
	}
	for i := range l.variables {
		a.places = append(a.places, a.place(&l.variables[i], &layout))
	}
	if len(l.uncertain(reads)) > 0 {
		a.certainties, layout.Columns = len(layout.Columns), append(layout.Columns, summary.Column{})
		host.Env.AtMost = a.atMost
	}
	if a.arrays, a.shapes = l.arrayShapes(reads); a.arrays != 0 {
		// Load checks these, since it knows their operands.
		a.attributes, layout.Columns = len(layout.Columns), append(layout.Columns, summary.Column{Accepts: func([]byte) bool { return true }})
	}
	a.window, a.samples = summary.NewWindow(layout, host.Memory), make([]summary.Sample, len(layout.Columns))
	a.most = max(1, min(host.Limits.Waiting, a.window.MaxRows()/len(l.operands)-2))
	if a.limited = a.Count == 0 || a.Count > a.most; !a.limited {
		a.most = a.Count
	}
	a.excess = fmt.Sprintf("a Rolling window holds at most %d events or %d MiB; the oldest leave early", a.most, summary.MaxBytes>>20)
	if host.Trace != nil {
		a.narrator = l.newNarrator(host, reads)
	}
	return a
}

func (a *rollingAggregate) place(v *variable, layout *summary.Layout) place {
	if v.countsEvents() {
		return unplaced
	}
	column := slices.IndexFunc(a.sampled, v.samplesLike)
	if column < 0 {
		column, a.sampled, layout.Columns = len(a.sampled), append(a.sampled, v), append(layout.Columns, summary.Column{})
		if !v.Numeric() {
			layout.Columns[column].Accepts = v.Accepts
		}
	}
	layout.Timed = layout.Timed || v.HalfLife > 0
	layout.Results = append(layout.Results, summary.Result{Formula: v.Formula, Column: column})
	return place{column, len(layout.Results) - 1}
}

// Enter pushes before it pops, so that what the new rows need is fetched meanwhile.
func (a *rollingAggregate) Enter(state *mem.Ref, e *event.Event, operands uint32) bool {
	w, room := a.window, a.most
	w.Open(state)
	if a.ExcludeCurrent {
		w.Join()
		room++
	}
	a.push(e, operands)
	left := a.expire()
	for ; w.Events() > room || w.Overfull() && w.Events() > 1; left++ {
		if a.limited || w.Events() <= room {
			a.host.Exceed(a.excess)
		}
		w.Pop()
	}
	if a.narrator != nil {
		a.narrator.left(left)
	}
	if !a.ExcludeCurrent {
		w.Join()
	}
	return true
}

func (a *rollingAggregate) push(e *event.Event, operands uint32) {
	var tag uint64
	if a.narrator != nil {
		tag = uint64(a.narrator.Mark()) << markShift
	}
	a.host.Env.Events[0] = e
	for operand := range each(operands) {
		a.measure(e, operand)
		a.window.Push(a.host.Env.Now, tag|uint64(operand)<<operandShift, a.samples)
		tag |= summary.Follows
	}
}

// expire lets the events go that are too old, and counts them.
func (a *rollingAggregate) expire() (left int) {
	for w := a.window; a.Duration > 0 && w.Rows() > 0 && w.Time(0) <= a.host.Env.Now-a.Duration; left++ {
		w.Pop()
	}
	return left
}

func (a *rollingAggregate) measure(e *event.Event, operand int) {
	for i, v := range a.sampled {
		v.sample(&a.samples[i], operand, e, &a.host)
	}
	if a.certainties >= 0 {
		a.samples[a.certainties] = summary.Sample{Given: true, Number: certainty(e)}
	}
	if a.attributes < 0 {
		return
	}
	s := &a.samples[a.attributes]
	if s.Given = a.arrays>>operand&1 == 1; s.Given {
		w := wire.Writer{Bytes: s.Bytes[:0]}
		a.shapes[operand].save(e, &w)
		s.Bytes = w.Bytes
	}
}

func (a *rollingAggregate) operand(row int) int {
	return int(a.window.Tag(row) >> operandShift % agent.MaxOperands)
}

// Evaluate follows Enter, so the state is open.
func (a *rollingAggregate) Evaluate(mem.Ref) int {
	a.results(a.host.Env.Variables)
	matched := holds(a.assertion, &a.host)
	if a.narrator != nil {
		a.narrator.evaluated(matched)
	}
	if !matched {
		return 0
	}
	return 1
}

func (a *rollingAggregate) results(into []event.Value) {
	for i, p := range a.places {
		if p == unplaced {
			into[i] = event.DoubleValue(float64(a.window.Joined()))
		} else {
			into[i] = a.window.Result(p.result)
		}
	}
}

func (a *rollingAggregate) Bind(int) {
	if a.arrays != 0 {
		a.bindArrays()
	}
	if a.narrator != nil {
		members := make([]member, a.window.Joined())
		for row := range members {
			members[row] = member{a.operand(row), agent.Mark(a.window.Tag(row) >> markShift)}
		}
		a.narrator.bound(members)
		a.narrator.besides(a.ExcludeCurrent)
	}
}

func (a *rollingAggregate) bindArrays() {
	groups, rows := a.host.Env.Groups, a.window.Joined()
	for operand := range each(a.arrays) {
		groups[operand] = groups[operand][:0]
	}
	a.events, a.values = slices.Grow(a.events[:0], rows), a.values[:0]
	for row := range rows {
		s := a.window.Sample(row, a.attributes)
		if !s.Given {
			continue
		}
		// When the values move to grow, earlier events keep the old ones alive.
		operand, start := a.operand(row), len(a.values)
		kept, r := a.shapes[operand], wire.Reader{Bytes: s.Bytes}
		a.values = append(a.values, make([]event.Value, kept.width)...)
		for _, slot := range kept.byName {
			a.values[start+slot] = r.Value()
		}
		a.events = append(a.events, event.Make(kept.typ, slices.Clip(a.values[start:])))
		groups[operand] = append(groups[operand], &a.events[len(a.events)-1])
	}
}

// Consume spares the rows that have not joined, since they had no part in the match.
func (a *rollingAggregate) Consume(*mem.Ref) {
	if a.consumed == 0 {
		return
	}
	joined := a.window.Joined()
	a.window.Filter(func(row int) bool { return row >= joined || a.consumed>>a.operand(row)&1 == 0 })
}

func (a *rollingAggregate) open(state mem.Ref) {
	a.state = state
	a.window.Open(&a.state)
}

func (a *rollingAggregate) Drop(state mem.Ref) {
	a.open(state)
	a.window.Drop()
}
