// Package graphing is the Graph kind of agent: the strong pairs of each window as a graph, with its changes and its hubs.
//
// A window's pairs are the events of one instant. Only when the clock has left that instant is it
// known that no more will come, so the agent works a millisecond later, and dates its events back.
package graphing

import (
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/model"
)

// maxPairs bounds one key's window, and so its edges. It is as many as a Correlation rule reports.
const maxPairs = 2_000_000

// The outcomes.
const (
	onChange = iota
	onHub
)

var outcomes = []string{"change", "hub"}

// Kind is for the table of built-in kinds.
var Kind = &agent.Kind{
	Name: "Graph",
	Doc: "Keeps the strong pairs of each window as a graph. Each edge that is added or removed is a match, and so is each of the " +
		"graph's PageRank hubs; see [Graphs](graphs.md).",
	SelfTimed: true,
	Announces: true,
	Outcomes:  outcomes,
	OperandFields: []document.Field{
		{Name: "a", Form: document.Expression, Required: true, Doc: "The name of a pair's first vertex."},
		{Name: "b", Form: document.Expression, Required: true, Doc: "The name of its second."},
		{Name: "expression", Form: document.Expression, Required: true, Doc: "The pair's value, such as its correlation."},
	},
	Fields: []document.Field{
		{Name: "parameters", Form: document.Object, Required: true, Doc: "What makes an edge, and what is kept.", Fields: parameterFields},
	},
	Build: func(rule *agent.Draft) agent.Logic { return newLogic(rule) },
}

// The state is the edges that have been announced. It stays true whatever the threshold and the
// ranking become, so those are Tuning, and an edit of them derives just the difference.
var parameterFields = []document.Field{
	{
		Name: "slide", Form: document.Duration, Min: 1, Max: model.MaxDuration, Required: true,
		Doc: "The time from one window to the next. If no pair has come by then, all edges are removed.",
	},
	{Name: "threshold", Form: document.Number, Default: "0.7", Vital: true, Tuning: true, Doc: "The least magnitude of a pair that has an edge."},
	{Name: "directed", Form: document.Boolean, Default: "false", Vital: true, Doc: "Whether an edge leads from `a` to `b`, as for transfer entropy."},
	{Name: "hubs", Form: document.Integer, Min: 1, Max: 10_000, Default: "10", Vital: true, Tuning: true, Doc: "How many hubs are reported."},
	{Name: "damping", Form: document.Number, Default: "0.85", Vital: true, Tuning: true, Doc: "PageRank's damping factor, from 0 to 0.99."},
	{
		Name: "keep", Form: document.Duration, Min: 1, Max: model.MaxDuration, Vital: true,
		Doc: "How much of the graph's past a server keeps for time travel. Without this it keeps none.",
	},
}

func derivesOn(rule *agent.Draft, outcome int) bool {
	return slices.ContainsFunc(rule.Node.Get("derivedEvents").Items(), func(d *document.Node) bool { return d.Get("on").Text() == outcomes[outcome] })
}
