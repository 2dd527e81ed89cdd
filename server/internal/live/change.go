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
	// FromFile marks rules that the server's operator gave. They make no version if
	// they are those that last came from a file, so that a restart does not undo an edit.
	FromFile bool
}

// Saved says what a Change did, or would do.
type Saved struct {
	Version int
	// Created is set for a network's first version, and Skipped if the change made none.
	Created, Skipped bool
	Warnings         []epn.Problem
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
}

// The fates of a rule.
const (
	Kept    = "kept"
	Reset   = "reset"
	Added   = "added"
	Removed = "removed"
)

func (c Change) entry() *entry {
	return &entry{Kind: kindRules, Actor: c.Author, Comment: c.Comment, Base: c.Base, Fresh: c.Fresh, FromFile: c.FromFile, body: c.Source}
}

func (m *machine) changeRules(e *entry, p *preparation, out *outcome) error {
	if e.Base != nil && *e.Base != m.Version {
		out.refusal = &ConflictError{*e.Base, m.Version}
		return nil
	}
	if p == nil {
		network, err := load(e.body, m.kinds)
		if err != nil {
			return fmt.Errorf("%w: version %d %w", errInterrupted, m.Version+1, err)
		}
		p = &preparation{network: network}
	}
	next := &Rules{Version: m.Version + 1, Source: bytes.Clone(e.body), Network: p.network, FromFile: e.FromFile}
	out.saved = foresee(m.rules, next, m.stats(), e.Fresh, m.engine != nil)
	if err := m.windDown(out.saved.Released > 0); err != nil {
		return err
	}
	if m.engine == nil {
		out.saved = foresee(m.rules, next, engine.Stats{}, e.Fresh, false)
	}
	m.adopt(next)
	out.results.Versions = []store.Version{{
		Number: next.Version, Saved: time.UnixMilli(e.At), Author: e.Actor, Comment: e.Comment, Source: next.Source,
	}}
	m.audit(e, out, "save", out.saved.summary(e.Comment))
	m.carryTables(e, out)
	if m.engine == nil || out.saved.ResetAll != "" {
		return m.startAfresh()
	}
	var err error
	m.engine, err = m.engine.Change(next.Network, m.options(next), m.emit)
	return err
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
		old = current.Model().Rules
		switch {
		case !running:
			saved.ResetAll = "the network is not running"
		case fresh:
			saved.ResetAll = "a fresh start was asked for"
		case current.OnEventClock() != next.OnEventClock():
			saved.ResetAll = "the clock changes"
		}
		if saved.ResetAll != "" || !readsAlike(current.Model(), next.Model()) {
			saved.Released = stats.Held
		}
	}
	windows, meanings := map[string]int{}, map[string][32]byte{}
	for _, r := range stats.Rules {
		windows[r.Name] = r.Windows
	}
	for _, r := range old {
		meanings[r.Name] = r.Meaning
	}
	for _, r := range next.Model().Rules {
		fate := Reset
		if meaning, existed := meanings[r.Name]; !existed {
			fate = Added
		} else if meaning == r.Meaning && saved.ResetAll == "" {
			fate = Kept
		}
		saved.Rules = append(saved.Rules, Effect{r.Name, fate, windows[r.Name]})
		delete(meanings, r.Name)
	}
	for _, r := range old {
		if _, left := meanings[r.Name]; left {
			saved.Rules = append(saved.Rules, Effect{r.Name, Removed, windows[r.Name]})
		}
	}
	return saved
}

// readsAlike reports whether any event of one network would have been read in the same way by the next.
func readsAlike(current, next *model.Network) bool {
	alike := func(a, b event.Attribute) bool {
		return a.Name == b.Name && a.Kind == b.Kind && a.Dimension == b.Dimension && slices.Equal(a.Path, b.Path)
	}
	return !slices.ContainsFunc(current.Types.Types, func(t *event.Type) bool {
		successor := next.Types.Lookup(t.Name)
		return successor == nil || !slices.EqualFunc(t.Attributes, successor.Attributes, alike)
	})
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
	if comment != "" {
		parts = append(parts, comment)
	}
	return strings.Join(parts, "; ")
}
