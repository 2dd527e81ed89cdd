package adapt

import (
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/server/internal/live"
)

// Reading is one second of a network. Durations are milliseconds, rates are by the second, and shares go from 0 to 1.
type Reading struct {
	Time    time.Time `json:"-"`
	Latency float64   `json:"latency"`
	// Lag is nil if no event had a time.
	Lag *float64 `json:"lag,omitempty"`
	// Rate counts the events that arrived, and Forecast is that of the next second.
	Rate     float64 `json:"rate"`
	Forecast float64 `json:"forecast"`
	// Queue counts the batches that wait behind the one in hand.
	Queue        int64   `json:"queue"`
	Memory       int64   `json:"memory"`
	Busy         float64 `json:"busy"`
	Completeness float64 `json:"completeness"`
	Shed         int64   `json:"shed"`
}

// RuleReading is a rule's part of a Reading. Its Latency is that of its largest window if it reports those, and else its mean time for an event.
type RuleReading struct {
	Rate    float64 `json:"rate"`
	Latency float64 `json:"latency"`
	// Busy adds up the rule's time on all shards, so it may pass 1.
	Busy    float64 `json:"busy"`
	Memory  int64   `json:"memory"`
	Windows int     `json:"windows"`
}

// sample is all that the planner learns of a network in one second.
type sample struct {
	Reading
	live.Steering
	stretch live.Stretch
	// rules follows those of the network, and is empty while that does not run.
	rules []RuleReading
}

const (
	// history is ten minutes. A network with many rules keeps less of theirs, so that it has at most ruleHistory readings.
	history     = 600
	ruleHistory = 100 * history
)

// monitor turns a network's counts into readings, and keeps the recent ones.
type monitor struct {
	readings []Reading
	// rules has the latest rules' readings, in step with the end of readings. names has those rules' names.
	rules [][]RuleReading
	names []string

	// The counts that the next reading is measured from.
	stats   []engine.RuleStats
	sampled time.Time
	losses  backstage.Losses
	begun   bool
	// travel is how old the last events were when they arrived. It gives a lag while the engine finishes no batch.
	travel *time.Duration
}

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func (m *monitor) read(now time.Time, stretch live.Stretch, status *live.Status, steering live.Steering) sample {
	seconds := max(stretch.Length, time.Millisecond).Seconds()
	s := sample{Steering: steering, stretch: stretch, Reading: Reading{
		Time: now, Latency: millis(max(stretch.Latency, stretch.Waiting)), Rate: float64(stretch.Offered) / seconds,
		Queue: max(0, status.Queued-1), Busy: min(1, stretch.Busy.Seconds()/seconds),
	}}
	if stretch.LagKnown {
		s.Lag, m.travel = new(millis(stretch.Lag)), new(max(0, stretch.Lag-stretch.Latency))
	} else if m.travel != nil && stretch.Waiting > 0 {
		s.Lag = new(millis(*m.travel + stretch.Waiting))
	}
	if !m.begun {
		m.losses, m.begun = steering.Losses, true
	}
	s.Completeness = steering.Running.Completeness(func(d *model.Dial) float64 {
		flow, before := steering.Losses.Flows[d.Name], m.losses.Flows[d.Name]
		if flow.Seen <= before.Seen {
			return steering.Settings().Dropped(d)
		}
		return float64(flow.Shed-before.Shed) / float64(flow.Seen-before.Seen)
	})
	s.Shed, m.losses = max(0, shedIn(steering.Losses)-shedIn(m.losses)), steering.Losses
	rules := m.readRules(status, stretch.Beats)
	for _, r := range rules {
		s.Memory += r.Memory
	}
	// The status may be of another version than the steering, for a moment.
	if status.Rules == steering.Rules && len(rules) == len(steering.Running.Rules) {
		s.rules = rules
	}
	return s
}

func shedIn(losses backstage.Losses) (total int64) {
	for _, flow := range losses.Flows {
		total += flow.Shed
	}
	return total
}

func (m *monitor) readRules(status *live.Status, beats map[string]live.Beats) []RuleReading {
	stats := status.Engine.Rules
	same := len(stats) == len(m.stats)
	for i := 0; same && i < len(stats); i++ {
		same = stats[i].Name == m.stats[i].Name
	}
	if !same {
		m.rules, m.names, m.stats = nil, make([]string, len(stats)), stats
		for i := range stats {
			m.names[i] = stats[i].Name
		}
	}
	readings, seconds := make([]RuleReading, len(stats)), status.Sampled.Sub(m.sampled).Seconds()
	if seconds <= 0 && len(m.rules) > 0 {
		// The engine has been at one entry all along.
		readings = m.rules[len(m.rules)-1]
	}
	for i := 0; seconds > 0 && i < len(stats); i++ {
		// The counts begin again when a network starts afresh.
		events, took := max(0, stats[i].Events-m.stats[i].Events), max(0, stats[i].Time-m.stats[i].Time)
		readings[i] = RuleReading{
			Rate: float64(events) / seconds, Latency: 1000 * took.Seconds() / float64(max(1, events)), Busy: took.Seconds() / seconds,
			Memory: int64(status.Sizes[i]), Windows: stats[i].Windows,
		}
		if b, has := beats[stats[i].Name]; has {
			readings[i].Latency = millis(b.Largest.Took)
		}
	}
	m.stats, m.sampled, m.rules = stats, status.Sampled, keep(m.rules, readings, min(history, ruleHistory/max(1, len(stats))))
	return readings
}

// keep appends an item, and drops the oldest past a number.
func keep[T any](list []T, item T, most int) []T {
	list = append(list, item)
	return list[max(0, len(list)-most):]
}
