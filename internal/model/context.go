package model

import (
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

// Limits that the loader enforces and the engine relies on.
const (
	// MaxSegmentations bounds the entries of a key.
	MaxSegmentations = 16
	// MaxTemporals bounds the temporal contexts of a composite.
	MaxTemporals = 8
	// MaxPanes bounds a sliding window's duration over its period.
	MaxPanes = 100_000
	// MaxDuration, a thousand years in milliseconds, keeps sums of times from overflowing.
	MaxDuration = 1000 * 366 * 24 * 60 * 60 * 1000
)

// Context is a composite context; a temporal one is a composite of itself alone.
// At most one of its temporal contexts slides, and neither list has repeats.
type Context struct {
	Name          string
	Temporals     []*Temporal
	Segmentations []*Segmentation
}

// Temporal is a temporal context. Times and durations are milliseconds.
type Temporal struct {
	Name      string
	AtStartup bool
	// The initiators and terminators are split by kind, each in listed order.
	Initiators          []Initiator
	AbsoluteInitiators  []AbsoluteInitiator
	Terminators         []Terminator
	AbsoluteTerminators []AbsoluteTerminator
	// Deadline is the shortest RelativeTime terminator, the first of equals, or nil.
	Deadline *Deadline
	// Sliding is nil for a TemporalInterval.
	Sliding *Sliding
}

// Initiator opens an interval on an event.
type Initiator struct {
	Trigger
	Ignore bool
}

// AbsoluteInitiator opens an interval at a time, and again at each Every unless that is 0.
type AbsoluteInitiator struct {
	At, Every int64
	Ignore    bool
}

// Policy says which intervals of a key a terminator closes.
type Policy uint8

// The terminator policies.
const (
	First Policy = iota
	Last
	Each
)

// Terminator closes intervals on an event.
type Terminator struct {
	Trigger
	Policy  Policy
	Discard bool
	// ReadsOpener is set when Condition reads the event that opened the interval, as Events[1].
	ReadsOpener bool
}

// AbsoluteTerminator closes intervals at a time.
type AbsoluteTerminator struct {
	At      int64
	Policy  Policy
	Discard bool
}

// Deadline closes an interval some time after it opened, which may be 0.
type Deadline struct {
	After   int64
	Discard bool
}

// Sliding cuts a window into panes. Both fields are at least 1.
type Sliding struct {
	Duration, Period int64
}

// Segmentation is a segmentation context.
type Segmentation struct {
	Name string
	// Keys has a Strict expression, over Events[0], for each type that the context lists.
	Keys map[*event.Type]*expression.Program
}

// Endless reports whether the context is one window, open from startup for ever.
func (c *Context) Endless() bool {
	if len(c.Temporals) != 1 {
		return false
	}
	t := c.Temporals[0]
	return t.AtStartup && len(t.Initiators)+len(t.AbsoluteInitiators) == 0 && !t.Ends() && t.Sliding == nil
}

// Ends reports whether anything closes the context's intervals.
func (t *Temporal) Ends() bool {
	return len(t.Terminators)+len(t.AbsoluteTerminators) > 0 || t.Deadline != nil
}

// Instant reports whether an interval can close at the moment at which it opened.
func (c *Context) Instant() bool {
	for _, t := range c.Temporals {
		if t.Deadline != nil && t.Deadline.After == 0 {
			return true
		}
	}
	return false
}
