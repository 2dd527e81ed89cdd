package agent

import (
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/expression"
)

// Dated is a Logic whose matches are about an earlier time than the clock's.
type Dated interface {
	// Date names the variable that is a derived event's OccurrenceTime, unless the rule gives it another.
	Date() string
}

// Reviewer is a Logic that has more to check in the expressions of derived events.
type Reviewer interface {
	// Review reports its problems on the node. The outcome is a position in the kind's Outcomes.
	Review(at *document.Node, outcome int, p *expression.Program)
}

// Graphing is a Logic that makes a graph of pairs. Its first outcome is a change of an edge.
type Graphing interface {
	Graphs() *Graph
}

// The variables of a Graphing rule from which its graph can be followed, and the values of EdgeChange.
const (
	EdgeA      = "edge.a"
	EdgeB      = "edge.b"
	EdgeChange = "edge.change"
	GraphEdges = "graph.edges"

	Added   = "added"
	Removed = "removed"
)

// Graph has the settings of a Graphing rule. Keep is 0 if its past is not kept.
type Graph struct {
	Slide, Keep        int64
	Directed           bool
	Threshold, Damping float64
	// Pairs has an entry for each operand.
	Pairs []PairReading
}

// PairReading says how an event is read as a pair.
type PairReading struct{ A, B, Value *expression.Program }
