package live

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/server/internal/store"
)

// Change is a new version of a network's rules.
type Change struct {
	Source          []byte
	Author, Comment string
	// Base, if set, is the version that must be current: 0 if the network must not exist.
	Base *int
	// Fresh drops the state of every rule.
	Fresh bool
	// Cold starts the new and changed rules empty. Otherwise they are caught up from the journal.
	Cold bool
	// Resets names dials that go back to their usual values.
	Resets []string
	// Patience, unless it is 0, bounds the wait for a catch-up, which then goes on without its caller.
	Patience time.Duration
	// FromFile marks rules that the server's operator gave. They make no version if
	// they are those that last came from a file, so that a restart does not undo an edit.
	FromFile bool
}

// Saved says what a Change did, or would do.
type Saved struct {
	Version int
	// Created is set for a network's first version, and Skipped if the change made none.
	Created, Skipped bool
	// Pending is set if the rules are still being caught up. Nothing is saved yet, and Status tells what comes of it.
	Pending  bool
	Warnings []epn.Problem
	// Rules lists the new version's rules in order, and then those that it removes.
	Rules []Effect
	// ResetAll is why every rule loses its state, if they all must.
	ResetAll string
	// Released counts the events, held for lateness, that the old rules handle early because the new ones could not take them over whole.
	Released int
}

// Effect is what a change does to one rule.
type Effect struct {
	Rule string `json:"rule"`
	// Fate is "kept", "reset", "added" or "removed".
	Fate string `json:"fate"`
	// Windows counts those that the rule had open before the change.
	Windows int `json:"windows"`
	// CaughtUp is set for a rule that a warm save adds or resets.
	CaughtUp *Coverage `json:"caughtUp,omitempty"`
}

// The fates of a rule.
const (
	Kept    = "kept"
	Reset   = "reset"
	Added   = "added"
	Removed = "removed"
)

func (c Change) entry() *entry {
	return &entry{Kind: kindRules, Actor: c.Author, Comment: c.Comment, Base: c.Base, Fresh: c.Fresh, FromFile: c.FromFile, Resets: c.Resets, body: c.Source}
}

func (m *machine) changeRules(e *entry, p *preparation, out *outcome) error {
	if e.Base != nil && *e.Base != m.Version {
		out.refusal = &ConflictError{*e.Base, m.Version}
		return nil
	}
	if p == nil {
		network, err := load(e.source(), m.kinds)
		if err != nil {
			return fmt.Errorf("%w: version %d %w", errInterrupted, m.Version+1, err)
		}
		p = &preparation{network: network}
	}
	next := &Rules{Version: m.Version + 1, Source: bytes.Clone(e.source()), Network: p.network, FromFile: e.FromFile}
	var err error
	if out.saved, err = m.makeWay(next, e.Fresh); err != nil {
		return err
	}
	if out.saved.ResetAll == "" && m.engine != nil {
		out.saved.cover(e.CaughtUp)
		m.Run.noteTypes(m.rules.Model(), next.Model(), m.clock())
	}
	undone := m.refitDials(next, e.Resets)
	m.adopt(next)
	out.results.Versions = []store.Version{{
		Number: next.Version, Saved: time.UnixMilli(e.At), Author: e.Actor, Comment: e.Comment, Source: next.Source,
	}}
	m.audit(e, out, "save", out.saved.summary(e.Comment))
	if undone != "" {
		m.audit(e, out, Adapted, Reasoned(undone, fmt.Sprint("version ", next.Version, " says otherwise")))
	}
	m.carryTables(e, out)
	if m.engine == nil || out.saved.ResetAll != "" {
		return m.startAfresh()
	}
	options := m.options(next)
	options.Backstage.States = e.states()
	m.engine, err = m.engine.Change(m.adjust(), options, m.emit)
	return err
}

// makeWay winds the current rules down for the next, and says what the change will do.
func (m *machine) makeWay(next *Rules, fresh bool) (Saved, error) {
	saved := foresee(m.rules, next, m.stats(), fresh, m.engine != nil)
	err := m.windDown(saved.Released > 0)
	if m.engine == nil {
		saved = foresee(m.rules, next, engine.Stats{}, fresh, false)
	}
	return saved, err
}

func (m *machine) adopt(next *Rules) {
	if next.FromFile {
		m.FileSource = nil
	} else if m.FromFile {
		m.FileSource = m.Source
	}
	if next.FromFile {
		next.Given = next.Network
	} else if m.rules != nil {
		next.Given = m.rules.Given
	}
	m.rules, m.Version, m.Source, m.FromFile = next, next.Version, next.Source, next.FromFile
}

// lastFromFile reports whether source is that of the last version that came from a file.
func (s *state) lastFromFile(source []byte) bool {
	return s.FromFile && bytes.Equal(source, s.Source) || s.FileSource != nil && bytes.Equal(source, s.FileSource)
}

func (m *machine) stats() engine.Stats {
	if m.engine == nil {
		return engine.Stats{}
	}
	return m.engine.Stats()
}

// load is for rules that were accepted once.
func load(source []byte, kinds []epn.Kinds) (*epn.Network, error) {
	network, problems := epn.Load(source, kinds...)
	if network == nil {
		first := problems[slices.IndexFunc(problems, func(p epn.Problem) bool { return !p.Warning })]
		return nil, fmt.Errorf("no longer loads, and may need a newer Portent: %d:%d: %s", first.Line, first.Column, first.Message)
	}
	return network, nil
}

// foresee compares two versions. The current one is nil for a new network.
func foresee(current, next *Rules, stats engine.Stats, fresh, running bool) Saved {
	saved := Saved{Version: next.Version, Created: current == nil}
	var old []*model.Rule
	if current != nil {
		old, saved.ResetAll = current.Model().Rules, resetsAll(current, next, fresh, running)
		readsOtherwise := func(t *event.Type) bool { return !next.Model().ReadsAlike(t) }
		if saved.ResetAll != "" || slices.ContainsFunc(current.Model().Types.Types, readsOtherwise) {
			saved.Released = stats.Held
		}
	}
	windows := map[string]int{}
	for _, r := range stats.Rules {
		windows[r.Name] = r.Windows
	}
	for _, s := range model.Successions(old, next.Model().Rules) {
		fate := Reset
		switch {
		case s.Before == nil:
			fate = Added
		case s.After == nil:
			fate = Removed
		case s.Unchanged() && saved.ResetAll == "":
			fate = Kept
		}
		saved.Rules = append(saved.Rules, Effect{Rule: s.Name(), Fate: fate, Windows: windows[s.Name()]})
	}
	return saved
}

// resetsAll says why every rule must lose its state, if they must.
func resetsAll(current, next *Rules, fresh, running bool) string {
	switch {
	case !running:
		return "the network is not running"
	case fresh:
		return "a fresh start was asked for"
	case current.OnEventClock() != next.OnEventClock():
		return "the clock changes"
	}
	return ""
}

func (s *Saved) cover(coverage map[string]Coverage) {
	for i, effect := range s.Rules {
		if c, found := coverage[effect.Rule]; found && effect.Fate != Kept {
			s.Rules[i].CaughtUp = &c
		}
	}
}

// summary is for the audit trail.
func (s Saved) summary(comment string) string {
	parts := []string{fmt.Sprint("version ", s.Version)}
	for _, fate := range []string{Added, Reset, Removed} {
		var names []string
		for _, effect := range s.Rules {
			if effect.Fate == fate {
				names = append(names, effect.Rule)
			}
		}
		if names != nil {
			parts = append(parts, fate+" "+strings.Join(names, ", "))
		}
	}
	for _, effect := range s.Rules {
		if text := effect.CaughtUp.describe(effect.Rule); text != "" {
			parts = append(parts, text)
		}
	}
	if comment != "" {
		parts = append(parts, comment)
	}
	return strings.Join(parts, "; ")
}
