package codec

import (
	"slices"

	"github.com/portent-cep/portent/internal/event"
)

// The members of SPEEDD's envelope.
const (
	envelopeName       = "name"
	envelopeTime       = "timestamp"
	envelopeAttributes = "attributes"
)

// node is a place in an event's JSON: the attributes that read it, and the places
// below it that matter.
type node struct {
	readers  []reader
	children map[string]*node
	// listsAttributes is set where a member that is not a child counts as unknown.
	listsAttributes bool
	// namesType is set where the value is the name of the event's type.
	namesType bool
}

// reader is an attribute that may be found in several places. The highest rank wins.
type reader struct {
	slot int
	rank rank
}

type rank uint8

const (
	byTimestamp rank = iota + 1
	byName
	byPathInAttributes
	byPath
)

// below finds a descendant, and makes it if need be.
func (n *node) below(path ...string) *node {
	for _, step := range path {
		if n.children == nil {
			n.children = map[string]*node{}
		}
		if n.children[step] == nil {
			n.children[step] = &node{}
		}
		n = n.children[step]
	}
	return n
}

// readBy keeps the first rank given for a slot.
func (n *node) readBy(slot int, rank rank) {
	if !slices.ContainsFunc(n.readers, func(r reader) bool { return r.slot == slot }) {
		n.readers = append(n.readers, reader{slot, rank})
	}
}

func (n *node) addPaths(t *event.Type, rank rank) {
	for slot, a := range t.Attributes {
		if len(a.Path) > 0 && a.Name != nameKey {
			n.below(a.Path...).readBy(slot, rank)
		}
	}
}

// addNames also covers attributes with a path, so that output can be read back.
func (n *node) addNames(t *event.Type) {
	n.listsAttributes = true
	for slot, a := range t.Attributes {
		if place := n.below(a.Name); a.Name != nameKey {
			place.readBy(slot, byName)
		}
	}
}

func (b *binding) flatTree() *node {
	if b.flat == nil {
		b.flat = &node{}
		b.flat.addPaths(b.Type, byPath)
		b.flat.addNames(b.Type)
		b.flat.below(nameKey).namesType = true
	}
	return b.flat
}

func (b *binding) envelopeTree() *node {
	if b.envelope == nil {
		b.envelope = &node{listsAttributes: true}
		b.envelope.addPaths(b.Type, byPath)
		b.envelope.below(envelopeName).namesType = true
		b.envelope.below(envelopeTime).readBy(event.OccurrenceSlot, byTimestamp)
		attributes := b.envelope.below(envelopeAttributes)
		attributes.addPaths(b.Type, byPathInAttributes)
		attributes.addNames(b.Type)
	}
	return b.envelope
}
