package backtest

import (
	"encoding/json"
	"fmt"
)

// Result is what a draft does otherwise than the current rules. Times are as events have them.
type Result struct {
	Counts
	// Moved counts the pairs, among the added and the removed, that concern one key at different times.
	Moved int64 `json:"moved"`
	// From and To are the range that was covered. They are empty if there was no event in it.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Complete is unset if a run was stopped before the end.
	Complete bool `json:"complete"`
	*Journal
	Warnings []string `json:"warnings"`
	// Rules has the draft's rules in order, and then those that it removes.
	Rules    []*Rule  `json:"rules"`
	Timeline Timeline `json:"timeline"`
}

// Journal is the part of a Result that only a server gives.
type Journal struct {
	// Version is the one that the draft was compared with.
	Version    int    `json:"version"`
	WarmedFrom string `json:"warmedFrom,omitempty"`
	// Warm is set if the replay began early enough to fill every window by From.
	Warm bool `json:"warm"`
}

// Warnf adds a warning.
func (r *Result) Warnf(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// Counts are of alerts, which here means derived events of any type.
type Counts struct {
	Added     int64 `json:"added"`
	Removed   int64 `json:"removed"`
	Changed   int64 `json:"changed"`
	Unchanged int64 `json:"unchanged"`
}

func (c *Counts) add(more Counts) {
	*c = Counts{c.Added + more.Added, c.Removed + more.Removed, c.Changed + more.Changed, c.Unchanged + more.Unchanged}
}

// Rule is one rule's part of a Result. A pair counts under the draft's rule.
type Rule struct {
	Name string `json:"name"`
	// Before and After count all that the rule derived.
	Before int64 `json:"before"`
	After  int64 `json:"after"`
	Counts
	Moved    int64     `json:"moved"`
	Examples []Example `json:"examples"`

	shown map[string]int
}

// Example is one of the first differences of its kind: "added", "removed", "changed" or "moved".
type Example struct {
	Kind        string          `json:"kind"`
	Time        string          `json:"time"`
	Before      json.RawMessage `json:"before,omitempty"`
	After       json.RawMessage `json:"after,omitempty"`
	Differences []Difference    `json:"differences,omitempty"`
}

// Difference is an attribute that a pair has otherwise. A side that lacks it is empty.
type Difference struct {
	Attribute string          `json:"attribute"`
	Before    json.RawMessage `json:"before,omitempty"`
	After     json.RawMessage `json:"after,omitempty"`
}

// Timeline has the counts over time, in buckets of Step milliseconds with no gaps.
type Timeline struct {
	Step    int64    `json:"step"`
	Buckets []Bucket `json:"buckets"`
}

// Bucket starts at its Time.
type Bucket struct {
	Time string `json:"time"`
	Counts
}
