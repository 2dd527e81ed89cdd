package loader

import (
	"maps"
	"slices"

	"github.com/portent-cep/portent/internal/document"
)

// namespace holds the things of one sort that a network declares.
type namespace[T any] struct {
	noun   string
	byName map[string]T
	// partial is set when a declaration could not be read. An unknown name may then
	// be that one's, and draws no error of its own.
	partial bool
}

func newNamespace[T any](noun string) namespace[T] {
	return namespace[T]{noun: noun, byName: map[string]T{}}
}

// declarations returns the items of a list that declares names.
func (s *namespace[T]) declarations(list *document.Node) []*document.Node {
	s.partial = s.partial || !wellNamed(list)
	return list.Items()
}

// wellNamed reports whether every name in a list of declarations could be read.
func wellNamed(list *document.Node) bool {
	return !list.Rejected() && !slices.ContainsFunc(list.Items(), func(item *document.Node) bool { return !item.Get("name").Present() })
}

// declare reports whether the name was given and new.
func (s *namespace[T]) declare(name *document.Node, value T) bool {
	if !name.Present() {
		return false
	}
	if s.has(name.Text()) {
		name.Errorf("another %s is already named %s", s.noun, document.Quote(name.Text()))
		return false
	}
	s.byName[name.Text()] = value
	return true
}

func (s *namespace[T]) has(name string) bool {
	_, ok := s.byName[name]
	return ok
}

// resolve finds what a node names. After the error for a plain typo it returns what
// was meant, so that the checks can go on. Otherwise it returns the zero value.
func (s *namespace[T]) resolve(doc *document.Document, name *document.Node) (found T) {
	switch typed := name.Text(); {
	case s.has(typed):
		return s.byName[typed]
	case !name.Present() || s.partial:
		return found
	}
	nearest, ok := doc.Nearest(name.Text(), maps.Keys(s.byName))
	if !ok {
		name.Errorf("there is no %s %s%s", s.noun, document.Quote(name.Text()), s.choices())
		return found
	}
	name.Errorf("there is no %s %s; did you mean %s?", s.noun, document.Quote(name.Text()), document.Quote(nearest))
	return s.byName[nearest]
}

// choices lists the names, if they are few, to end a message with.
func (s *namespace[T]) choices() string {
	if len(s.byName) == 0 || len(s.byName) > maxListed {
		return ""
	}
	return "; the network has " + listNames(slices.Sorted(maps.Keys(s.byName)))
}
