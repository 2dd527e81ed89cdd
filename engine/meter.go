package engine

import "time"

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
