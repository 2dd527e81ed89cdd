package engine

import (
	"time"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/wire"
)

// meter times a lane's first steps, and then one in so many, since reading a clock
// costs as much as a simple rule does.
type meter struct {
	stopwatch func() time.Duration
	steps     int64
	// weight is how many steps the one in hand stands for, or 0 if it is not timed.
	weight, since time.Duration
}

const (
	timedAtFirst = 1000
	// timedOneIn is prime, so as not to fall in step with a pattern in the input.
	timedOneIn = 61
)

func (m *meter) begin() {
	if m.stopwatch != nil {
		m.sample()
	}
}

func (m *meter) sample() {
	switch m.steps++; {
	case m.steps <= timedAtFirst:
		m.weight, m.since = 1, m.stopwatch()
	case m.steps%timedOneIn == 0:
		m.weight, m.since = timedOneIn, m.stopwatch()
	default:
		m.weight = 0
	}
}

// single times the step in hand, for itself alone. It is for one that no sample could stand for.
func (m *meter) single() {
	if m.stopwatch != nil {
		m.weight, m.since = 1, m.stopwatch()
	}
}

// reportWork follows a timer, before which the rule had worked for so long.
func (r *rule) reportWork(before time.Duration) {
	profiled, is := r.agent.(agent.Profiled)
	if !is {
		return
	}
	work, e := profiled.TakeWork(), r.lane.engine
	switch work.Took = r.counts.Time - before; {
	case work.Size == 0:
	case e.share.Of > 0:
		r.unreported = append(r.unreported, work)
	case e.onWork != nil:
		e.onWork(r.Name, work)
	}
}

// writeWork is for a worker's report.
func (r *rule) writeWork(w *wire.Writer) {
	w.Count(len(r.unreported))
	for _, work := range r.unreported {
		w.Text(work.Setting)
		w.Text(work.Implementation)
		w.Double(work.Size)
		w.Int(int64(work.Took))
	}
	r.unreported = nil
}

func (r *rule) readWork(from *wire.Reader) {
	for n := from.Count(); n > 0 && from.Err == nil; n-- {
		work := agent.Work{Setting: string(from.Block()), Implementation: string(from.Block()), Size: from.Double(), Took: time.Duration(from.Int())}
		if onWork := r.lane.engine.onWork; onWork != nil {
			onWork(r.Name, work)
		}
	}
}

// charge gives a rule the time since the step began, or since the last charge.
func (m *meter) charge(r *rule) {
	if m.weight > 0 {
		r.counts.Time += m.lap()
	}
}

func (m *meter) lap() time.Duration {
	before := m.since
	m.since = m.stopwatch()
	return m.weight * (m.since - before)
}
