package loader

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"maps"
	"slices"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

type digest = [sha256.Size]byte

// meaning is a hash in the making, with the names of the attributes that it has met.
type meaning struct {
	*loader
	hash.Hash
	used map[string]bool
}

func (l *loader) newMeaning() *meaning { return &meaning{l, sha256.New(), map[string]bool{}} }

func (l *loader) hashMeanings() {
	// Many rules share a temporal context, which is described once.
	temporals := map[*model.Temporal]*meaning{}
	for _, r := range l.network.Rules {
		m := l.newMeaning()
		fmt.Fprintf(m, "syntax %d zone %q rule %q\n", l.network.Syntax, l.network.Time.Zone, m.describe(r))
		for _, t := range r.Context.Temporals {
			if temporals[t] == nil {
				temporals[t] = l.newMeaning()
				fmt.Fprintf(temporals[t], "temporal %q", temporals[t].describe(t))
			}
			fmt.Fprintf(m, "%x\n", temporals[t].Sum(nil))
			maps.Copy(m.used, temporals[t].used)
		}
		for _, o := range r.Operands {
			fmt.Fprintln(m, "reuse", o.Reuse) // whose default depends on the window
		}
		m.writeEvents(r)
		r.Meaning = digest(m.Sum(nil))
	}
}

func (m *meaning) writeEvents(r *model.Rule) {
	types := r.Inputs()
	for _, s := range r.Context.Segmentations {
		m.writeKeys(s, types)
	}
	fmt.Fprintln(m, "internal")
	for _, s := range r.Internal {
		m.writeKeys(s, types)
	}
	for _, d := range r.Derivations {
		types = append(types, d.Type)
		for _, a := range d.Assignments {
			m.used[d.Type.Attributes[a.Slot].Name] = true
		}
	}
	for _, t := range types {
		m.writeType(t)
	}
}

// describe gives a declaration's fields, the kind's own included, in canonical form.
// An expression that was ignored has no program, and so no part in it.
func (m *meaning) describe(declared any) string {
	node := m.sources[declared]
	if node == nil {
		return always
	}
	return node.Describe(func(expression *document.Node) string {
		if program := m.programs[expression]; program != nil {
			return m.canonical(program)
		}
		return ""
	})
}

func (m *meaning) canonical(program *expression.Program) string {
	for _, read := range program.Reads() {
		if m.used[read.Attribute] = true; read.Distribution {
			m.used["Certainty"] = true
		}
	}
	return program.Canonical()
}

// writeKeys leaves out the types that only other rules read.
func (m *meaning) writeKeys(s *model.Segmentation, inputs []*event.Type) {
	fmt.Fprintf(m, "segmentation %q\n", s.Name)
	for _, t := range inputs {
		if key := s.Keys[t]; key != nil {
			fmt.Fprintf(m, "key %q %q\n", t.Name, m.canonical(key))
		}
	}
}

// writeType has only the attributes that the rule may read or set, so that adding another
// resets nothing. It leaves out what concerns only the reading of input, such as a path.
func (m *meaning) writeType(t *event.Type) {
	fmt.Fprintf(m, "type %q\n", t.Name)
	names := maps.Keys(m.used)
	if m.used[expression.AnyAttribute] {
		names = slices.Values(t.Names())
	}
	for _, name := range slices.Sorted(names) {
		if slot, has := t.Slot(name); has {
			a := &t.Attributes[slot]
			fmt.Fprintf(m, "%q %s %d %t %s %q\n", a.Name, a.Kind, a.Dimension, a.HasDefault, a.Default.Kind(), a.Default)
		}
	}
}
