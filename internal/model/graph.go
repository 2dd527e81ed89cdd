package model

import (
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
)

// Graph is one whose past a server keeps. It says where the derived events have what that takes.
type Graph struct {
	// Name is the rule's.
	Name string
	*agent.Graph
	// Changes has the slots of the vertices, of "added" or "removed", and of the number of edges that the window leaves.
	Changes struct {
		Type                *event.Type
		A, B, Change, Edges int
	}
	// Values has those of the pairs that the rule reads. Its Type is nil unless they are derived, and taken just as they are.
	Values struct {
		Type        *event.Type
		A, B, Value int
	}
}
