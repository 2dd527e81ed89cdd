package engine

import (
	"time"

	"github.com/portent-cep/portent/internal/window"
)

// Stats counts what the engine has done since New or Restore, and what it holds.
type Stats struct {
	// Events counts all that Apply was given, and Late the late ones among them.
	Events, Late int64
	// Held counts the events that are waiting out the lateness.
	Held int
	// Keys counts the keys for which anything is open.
	Keys  int
	Rules []RuleStats
}

// RuleStats is one rule's part of Stats.
type RuleStats struct {
	Name string
	// Events counts those of the rule's operands, initiators and terminators.
	Events, Matches, Derived int64
	// Failures counts failed expressions, NoKey the events among them that were skipped for want of a key.
	Failures, NoKey int64
	// OverLimit counts what was left undone because of a limit.
	OverLimit int64
	// Suppressed counts the events that suppress held back, and Evicted the keys that expireAfter or maxKeys forgot.
	Suppressed, Evicted int64
	// Windows counts the open windows and panes, and Timers the pending timers.
	Windows, Timers int
	// Time estimates, from a sample of the events and timers, how long the rule has worked. It needs a Stopwatch.
	Time time.Duration
}

// Stats returns the current counts, with the rules in the order of epas.
func (e *Engine) Stats() Stats {
	stats := Stats{Events: e.intake.events, Late: e.intake.late, Held: len(e.intake.held)}
	for _, l := range e.lanes {
		stats.Keys += l.keys()
	}
	for _, copies := range e.rules {
		total := RuleStats{Name: copies[0].Name}
		for _, r := range copies {
			total.add(r.counted(), r.census())
		}
		if copies[0].Endless && e.started {
			total.Windows = 1 // however it is run
		}
		stats.Rules = append(stats.Rules, total)
	}
	return stats
}

func (s *RuleStats) tallies() [8]*int64 {
	return [...]*int64{&s.Events, &s.Matches, &s.Derived, &s.Failures, &s.NoKey, &s.OverLimit, &s.Suppressed, &s.Evicted}
}

func (s *RuleStats) add(counts RuleStats, census window.Census) {
	totals := s.tallies()
	for i, count := range counts.tallies() {
		*totals[i] += *count
	}
	s.Time += counts.Time
	s.Windows += census.Windows
	s.Timers += census.Timers
}

func (r *rule) counted() RuleStats {
	counts := r.counts
	// A worker sifts again what the engine that orders the events has counted.
	if r.lane.sieves == nil || r.lane.engine.share.Of > 0 {
		return counts
	}
	for _, t := range r.Spec.Inputs {
		counts.Events += r.lane.sifted[t.Index]
	}
	return counts
}

func (r *rule) census() window.Census {
	if r.Windowless || r.lane.elsewhere {
		return r.reported
	}
	return r.tracker.Census()
}
