package kafka

import (
	"cmp"
	"slices"
	"time"

	"github.com/portent-cep/portent/server/internal/live"
)

// Status is the condition of a network's topics. It holds no secret, and its counts run from the server's start.
type Status struct {
	// Reading and Writing are nil for a network that has no such topic.
	Reading  *Reading `json:"reading,omitempty"`
	Writing  *Writing `json:"writing,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Condition is that of the reading or the writing.
type Condition struct {
	// State is "active", "paused" or "failing", and Reason explains the last two.
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`
}

// Reading is how far a network has got with its input.
type Reading struct {
	Condition
	// Skipped counts the events of shared topics whose types the network lacks.
	Skipped int64   `json:"skipped"`
	Topics  []Input `json:"topics"`
}

// Input is one topic. Lag counts the offsets that are not in the journal, and Lost those that Kafka deleted first.
type Input struct {
	Topic      string      `json:"topic"`
	Lag        int64       `json:"lag"`
	Lost       int64       `json:"lost"`
	Partitions []Partition `json:"partitions"`
}

// Partition has the next offset to read.
type Partition struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
	Lag       int64 `json:"lag"`
}

// Writing is how far a network has got with its output.
type Writing struct {
	Condition
	Topics        []string `json:"topics"`
	Written       int64    `json:"written"`
	Undeliverable int64    `json:"undeliverable"`
	// LagSeconds is how long the oldest record has waited.
	LagSeconds float64 `json:"lagSeconds"`
}

// Status returns nil for a network without topics, and so does a nil Connector.
func (c *Connector) Status(n *live.Network) *Status {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	l := c.links[n]
	c.mu.Unlock()
	if l == nil || l.reader == nil && !c.mapping.Writes(n.Name()) {
		return nil
	}
	s := &Status{Warnings: l.warnings(n.Rules())}
	if l.reader != nil {
		s.Reading = l.reader.status()
	}
	if c.mapping.Writes(n.Name()) {
		s.Writing = l.sender.status()
	}
	return s
}

func (l *link) condition(h *health, paused string) Condition {
	if failure := cmp.Or(h.reason(), l.claims.health.reason()); failure != "" {
		return Condition{"failing", failure}
	} else if paused != "" {
		return Condition{"paused", paused}
	}
	return Condition{State: "active"}
}

func (r *reader) status() *Reading {
	r.mu.Lock()
	defer r.mu.Unlock()
	return &Reading{r.condition(&r.health, r.paused), r.skipped, slices.Clone(r.shown)}
}

func (s *sender) status() *Writing {
	w := &Writing{Condition: s.condition(&s.health, ""), Written: s.written.Load(), Undeliverable: s.undeliverable.Load()}
	for _, out := range s.mapping.Outputs(s.network.Name()) {
		w.Topics = append(w.Topics, out.Topic)
	}
	if s.mapping.DeadLetters != "" {
		w.Topics = append(w.Topics, s.mapping.DeadLetters)
	}
	slices.Sort(w.Topics)
	w.Topics = slices.Compact(w.Topics)
	if oldest := s.oldest.Load(); oldest != 0 {
		w.LagSeconds = max(0, time.Since(time.UnixMilli(oldest)).Seconds())
	}
	return w
}
