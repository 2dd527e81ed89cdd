package graphing

import (
	"slices"
	"strings"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/graph"
)

// The variables, by their indexes.
const (
	edgeA = iota
	edgeB
	edgeChange
	edgeValue
	hubName
	hubPosition
	hubRank
	hubEdges
	graphTime
	graphEdges
	graphVertices
)

var variables = []expression.Variable{
	{Name: agent.EdgeA, Kind: event.String, Index: edgeA},
	{Name: agent.EdgeB, Kind: event.String, Index: edgeB},
	{Name: agent.EdgeChange, Kind: event.String, Index: edgeChange},
	{Name: "edge.value", Kind: event.Double, Index: edgeValue},
	{Name: "hub.name", Kind: event.String, Index: hubName},
	{Name: "hub.position", Kind: event.Int, Index: hubPosition},
	{Name: "hub.rank", Kind: event.Double, Index: hubRank},
	{Name: "hub.edges", Kind: event.Int, Index: hubEdges},
	{Name: "graph.time", Kind: event.Date, Index: graphTime},
	{Name: agent.GraphEdges, Kind: event.Int, Index: graphEdges},
	{Name: "graph.vertices", Kind: event.Int, Index: graphVertices},
}

type logic struct {
	agent.Graph
	operands []string
	// hubs is 0 if nothing is derived from them.
	hubs int
}

func newLogic(rule *agent.Draft) *logic {
	p := rule.Node.Get("parameters")
	l := &logic{Graph: agent.Graph{
		Slide: p.Get("slide").Int(), Keep: p.Get("keep").Int(), Directed: p.Get("directed").Bool(),
		Threshold: p.Get("threshold").Float(), Damping: p.Get("damping").Float(),
	}}
	if derivesOn(rule, onHub) {
		l.hubs = int(p.Get("hubs").Int())
	}
	if l.Threshold < 0 {
		p.Get("threshold").Errorf("this is compared with a pair's magnitude, so it cannot be negative")
	}
	if l.Damping < 0 || l.Damping > graph.MaxDamping {
		p.Get("damping").Errorf("this must be from 0 to %v", graph.MaxDamping)
	}
	for _, o := range rule.Operands {
		l.operands = append(l.operands, o.Name)
		l.Pairs = append(l.Pairs, agent.PairReading{
			A: rule.Value(o.Node.Get("a"), o.Alone()), B: rule.Value(o.Node.Get("b"), o.Alone()), Value: number(rule, o),
		})
	}
	if suppress := rule.Node.Get("suppress"); suppress.Present() {
		suppress.KeyWarnf("this holds back all edges once any one has been derived, and not each edge by itself")
	}
	return l
}

func number(rule *agent.Draft, o agent.Operand) *expression.Program {
	at := o.Node.Get("expression")
	p := rule.Value(at, o.Alone())
	if p != nil {
		if kind, dimension := p.Type(); dimension > 0 || !slices.Contains([]event.Kind{event.Int, event.Double, event.Object}, kind) {
			at.Errorf("this has to give a number; ToDouble makes one of text")
		}
	}
	return p
}

// Review finds a variable that has no value in the outcome that reads it.
func (*logic) Review(at *document.Node, outcome int, p *expression.Program) {
	foreign, other := "hub.", onHub
	if outcome == onHub {
		foreign, other = "edge.", onChange
	}
	for _, read := range p.Reads() {
		if read.Attribute == "" && strings.HasPrefix(read.Name, foreign) {
			at.Errorf(`%s has a value only in an event that is derived "on": %q`, read.Name, outcomes[other])
			return
		}
	}
}

func (l *logic) Graphs() *agent.Graph { return &l.Graph }

func (*logic) Names() expression.Names { return expression.Names{Variables: variables} }

func (*logic) Grows([]expression.Read) bool { return false }

func (l *logic) Horizon() int64 { return l.Slide + 1 }

func (*logic) Date() string { return variables[graphTime].Name }

func (l *logic) Sources(variable string) (sources []*expression.Program) {
	for _, p := range l.Pairs {
		switch variable {
		case variables[edgeValue].Name:
			sources = append(sources, p.Value)
		case variables[edgeA].Name, variables[edgeB].Name, variables[hubName].Name:
			sources = append(sources, p.A, p.B)
		}
	}
	return sources
}

func (l *logic) NamesSeries(attribute string) bool {
	return slices.ContainsFunc(l.Sources(variables[hubName].Name), func(p *expression.Program) bool {
		read, plain := p.Plain()
		return plain && read.Attribute == attribute
	})
}

func (l *logic) Directs() bool { return l.Directed }

func (l *logic) New(host agent.Host, _ []expression.Read) agent.Agent {
	return &grapher{logic: l, host: host, states: map[ref]*state{}, names: map[string]string{}}
}
