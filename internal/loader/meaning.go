package loader

import (
	"crypto/sha256"
	"fmt"
	"io"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

type digest = [sha256.Size]byte

// hasher works out the meanings of rules. Many rules share a type or a temporal
// context, which it hashes once.
type hasher struct {
	*loader
	shared map[any]digest
}

func (l *loader) hashMeanings() {
	h := hasher{l, map[any]digest{}}
	for _, r := range l.network.Rules {
		r.Meaning = hash(func(w io.Writer) { h.writeRule(w, r) })
	}
}

func hash(write func(io.Writer)) digest {
	w := sha256.New()
	write(w)
	return digest(w.Sum(nil))
}

func (h hasher) writeRule(w io.Writer, r *model.Rule) {
	fmt.Fprintf(w, "syntax %d zone %q rule %q\n", h.network.Syntax, h.network.Time.Zone, h.describe(r))
	for _, t := range r.Context.Temporals {
		h.writeShared(w, t, func(w io.Writer) { fmt.Fprintf(w, "temporal %q", h.describe(t)) })
	}
	inputs := r.Inputs()
	for _, s := range r.Context.Segmentations {
		writeKeys(w, s, inputs)
	}
	fmt.Fprintln(w, "internal")
	for _, s := range r.Internal {
		writeKeys(w, s, inputs)
	}
	for _, d := range r.Derivations {
		inputs = append(inputs, d.Type)
	}
	for _, t := range inputs {
		h.writeShared(w, t, func(w io.Writer) { writeType(w, t) })
	}
}

func (h hasher) writeShared(w io.Writer, part any, write func(io.Writer)) {
	if _, done := h.shared[part]; !done {
		h.shared[part] = hash(write)
	}
	fmt.Fprintf(w, "%x\n", h.shared[part])
}

// describe gives a declaration's fields, the kind's own included, in canonical form.
// An expression that was ignored has no program, and so no part in it.
func (h hasher) describe(declared any) string {
	node := h.sources[declared]
	if node == nil {
		return always
	}
	return node.Describe(func(expression *document.Node) string {
		if program := h.programs[expression]; program != nil {
			return program.Canonical()
		}
		return ""
	})
}

// writeKeys leaves out the types that only other rules read.
func writeKeys(w io.Writer, s *model.Segmentation, inputs []*event.Type) {
	fmt.Fprintf(w, "segmentation %q\n", s.Name)
	for _, t := range inputs {
		if key := s.Keys[t]; key != nil {
			fmt.Fprintf(w, "key %q %q\n", t.Name, key.Canonical())
		}
	}
}

// writeType goes in slot order, since saved events name their attributes by slot.
// It leaves out what concerns only the reading of input, such as a path.
func writeType(w io.Writer, t *event.Type) {
	fmt.Fprintf(w, "type %q\n", t.Name)
	for _, a := range t.Attributes {
		fmt.Fprintf(w, "%q %s %d %t %t %s %q\n", a.Name, a.Kind, a.Dimension, a.Declared, a.HasDefault, a.Default.Kind(), a.Default)
	}
}
