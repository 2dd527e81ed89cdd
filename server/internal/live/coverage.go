package live

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// Coverage says how well a new or changed rule was caught up. It is stored, in the entry of its save.
type Coverage struct {
	// From is the time after which the rule has had every event. It is empty if there was nothing to catch up.
	From string `json:"from,omitempty"`
	// Covers is set if that fills the rule's windows, and otherwise Why says what they may lack.
	Covers bool   `json:"covers"`
	Why    string `json:"why,omitempty"`
}

// run is what a catch-up needs to know of the time since the network last started afresh.
type run struct {
	// Entry started it, and Since is its first time.
	Entry uint64 `json:"entry"`
	Since mark   `json:"since,omitzero"`
	// Newer has the time at which each type came to be declared or derived, if it has not been all along.
	Newer map[string]int64 `json:"newer,omitempty"`
}

// noteTypes follows a change of the rules that keeps the run going.
func (r *run) noteTypes(before, after *model.Network, now mark) {
	// Views share the old map.
	r.Newer = maps.Clone(r.Newer)
	maps.DeleteFunc(r.Newer, func(name string, _ int64) bool { return after.Types.Lookup(name) == nil })
	for name := range newTypes(before, after) {
		if r.Newer == nil {
			r.Newer = map[string]int64{}
		}
		if now.Set {
			r.Newer[name] = now.Time
		}
	}
}

// newTypes returns the types that a version is the first to declare or to derive, each with what it lacked.
func newTypes(before, after *model.Network) map[string]string {
	lacks, derivedBefore, derivedAfter := map[string]string{}, before.DerivedTypes(), after.DerivedTypes()
	for _, t := range after.Types.Types {
		switch earlier := before.Types.Lookup(t.Name); {
		case derivedAfter[t] && !derivedBefore[earlier]:
			lacks[t.Name] = "derived"
		case earlier == nil:
			lacks[t.Name] = "accepted"
		case derivedBefore[earlier] && gainsAttributes(earlier, t):
			lacks[t.Name] = "derived with all its attributes"
		}
	}
	return lacks
}

func gainsAttributes(before, after *event.Type) bool {
	return slices.ContainsFunc(model.Unmarked(after), func(a event.Attribute) bool {
		_, had := before.Slot(a.Name)
		return !had
	})
}

// edit is a save as the matter of a catch-up.
type edit struct {
	current *view
	next    *Rules
	// renewed are the rules that it adds or changes, and learners those among them that hold anything.
	renewed, learners []*model.Rule
}

func newEdit(current *view, next *Rules) *edit {
	e := &edit{current: current, next: next}
	if resetsAll(current.rules, next, false, current.unavailable() == nil) != "" {
		return e
	}
	for _, s := range model.Successions(current.rules.Model().Rules, next.Model().Rules) {
		if s.After == nil || s.Unchanged() {
			continue
		}
		if e.renewed = append(e.renewed, s.After); s.After.Lookback() > 0 {
			e.learners = append(e.learners, s.After)
		}
	}
	return e
}

// now is the network's time. An arrival clock has run on since its last entry.
func (e *edit) now() int64 {
	if e.next.OnEventClock() {
		return e.current.Clock.Time
	}
	return max(e.current.Clock.Time, time.Now().UnixMilli())
}

// seenTo returns a time after which a state has had no event, not even one that it holds back.
func (e *edit) seenTo(then *state) int64 {
	if e.next.OnEventClock() && then.Latest.Set {
		return max(then.Clock.Time, then.Latest.Time)
	}
	return then.Clock.Time
}

// origin takes a snapshot that is far enough back for every rule. For one with no
// time bound that is a matter of the work that a save may take.
func (e *edit) origin(n *Network) origin {
	now := e.now()
	return func(then *state) bool {
		if then.Position < e.current.Run.Entry {
			return true
		}
		return then.Clock.Set && !slices.ContainsFunc(e.learners, func(r *model.Rule) bool {
			if r.Lookback() == agent.Never {
				return n.journal.SizeFrom(then.Position+1) < n.config.CatchUpBytes
			}
			return now-e.seenTo(then) < r.Lookback()
		})
	}
}

// foretell returns the coverage that a catch-up would give if it were over at once, and could read every event.
func (e *edit) foretell(n *Network) (map[string]Coverage, error) {
	then := &state{}
	if len(e.learners) > 0 {
		origins, err := n.origins(e.origin(n))
		if err != nil {
			return nil, err
		}
		if len(origins) == 0 {
			return nil, &CatchUpError{ErrNoHistory.Error()}
		}
		if origins[0].Position >= e.current.Run.Entry {
			then = origins[0]
		}
	}
	return e.judge(span{then: then, run: e.current.Run, now: e.now(), empty: !e.current.Latest.Set}), nil
}

// span is the history that a catch-up goes through.
type span struct {
	then *state
	run  run
	now  int64
	// empty is set if the run has had no event.
	empty bool
	// unread has the last time at which the next version refused an event of each type.
	unread map[string]int64
}

func (e *edit) judge(s span) map[string]Coverage {
	coverage := map[string]Coverage{}
	for _, r := range e.renewed {
		coverage[r.Name] = Coverage{Covers: true}
	}
	lacks := newTypes(e.current.rules.Model(), e.next.Model())
	for _, r := range e.learners {
		c := Coverage{Why: e.gap(r, s, lacks)}
		if c.Covers = c.Why == ""; s.then.Clock.Set {
			c.From = event.FormatDate(e.seenTo(s.then))
		} else if s.run.Since.Set {
			c.From = event.FormatDate(s.run.Since.Time)
		}
		coverage[r.Name] = c
	}
	return coverage
}

// gap says what a rule's windows may lack, if anything.
func (e *edit) gap(r *model.Rule, s span, lacks map[string]string) string {
	lookback := r.Lookback()
	// Where the run had had no event yet, nothing is missing however long the windows are.
	switch history := s.now - e.seenTo(s.then); {
	case s.empty:
		return ""
	case s.then.Latest.Set && lookback == agent.Never:
		return "the rule has no time bound, so earlier events may matter too"
	case s.then.Latest.Set && history < lookback:
		return fmt.Sprintf("the history is too short: the rule looks back %s, and the journal goes back %s",
			document.FormatDuration(lookback), document.FormatDuration(max(0, history)))
	}
	for _, t := range r.Inputs() {
		if lack := lacks[t.Name]; lack != "" {
			return fmt.Sprintf("it reads %s, which was not %s before this version", t.Name, lack)
		}
		if since, newer := s.run.Newer[t.Name]; newer && s.now-since < lookback {
			return fmt.Sprintf("it reads %s, which has been derived or accepted in this form only since %s", t.Name, event.FormatDate(since))
		}
		if last, unread := s.unread[t.Name]; unread && s.now-last < lookback {
			return fmt.Sprintf("it reads %s, and this version refuses some that had come by %s", t.Name, event.FormatDate(last))
		}
	}
	return ""
}

// describe is for the audit trail, and empty if there is nothing to tell.
func (c *Coverage) describe(rule string) string {
	switch {
	case c == nil || c.From == "" && c.Covers:
		return ""
	case c.From == "":
		return fmt.Sprintf("%s was not caught up: %s", rule, c.Why)
	case c.Covers:
		return fmt.Sprintf("%s caught up from %s, which covers its windows", rule, c.From)
	}
	return fmt.Sprintf("%s caught up from %s, which does not cover its windows: %s", rule, c.From, c.Why)
}
