// Package loader turns the JSON of a network into a model.Network.
//
// It describes the fields that all networks share, resolves names, compiles
// expressions, and leaves to each agent.Kind the fields that are its own. It goes
// on after a mistake, with a stand-in for whatever was faulty, so that one pass
// finds every problem and one mistake is reported once.
package loader

import (
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

type loader struct {
	doc     *document.Document
	kinds   []*agent.Kind
	network *model.Network
	// syntaxUnknown is set when the choice of syntax is faulty, so that no expression can be judged.
	syntaxUnknown bool
	// tablesUnknown is set when a table's declaration is faulty, so that no look-up can be judged.
	tablesUnknown bool

	types         namespace[*event.Type]
	rules         namespace[*model.Rule]
	temporals     namespace[*model.Temporal]
	segmentations namespace[*model.Segmentation]
	// contexts has those that a rule may name: the temporal and the composite ones.
	contexts namespace[*model.Context]

	// attributeKeys has the segmentations that rules get from the attributes in their keys.
	attributeKeys map[string]*model.Segmentation

	// partial holds the types of which some attributes could not be read.
	partial map[*event.Type]bool
	// sources has the node of each rule and each context that was declared.
	sources map[any]*document.Node
	// programs has what each expression compiled to.
	programs map[*document.Node]*expression.Program
}

// Load lists the problems of a network, in the order of the source. The network is
// nil if any of them is an error.
func Load(source []byte, kinds []*agent.Kind) (*model.Network, []document.Problem) {
	l := &loader{
		doc:           document.Read(source, Format(kinds)),
		kinds:         kinds,
		network:       &model.Network{},
		types:         newNamespace[*event.Type]("event type"),
		rules:         newNamespace[*model.Rule]("rule"),
		temporals:     newNamespace[*model.Temporal]("temporal context"),
		segmentations: newNamespace[*model.Segmentation]("segmentation context"),
		contexts:      newNamespace[*model.Context]("context"),
		attributeKeys: map[string]*model.Segmentation{},
		partial:       map[*event.Type]bool{},
		sources:       map[any]*document.Node{},
		programs:      map[*document.Node]*expression.Program{},
	}
	if l.doc.Root == nil {
		l.doc.Conceal(writtenSecret)
	} else {
		l.read(l.doc.Root.Get("epn"))
	}
	if l.doc.Failed() {
		return nil, l.doc.Problems()
	}
	l.hashMeanings()
	l.addMarks()
	return l.network, l.doc.Problems()
}

func (l *loader) read(epn *document.Node) {
	l.network.Name = epn.Get("name").Text()
	l.network.Time = readTime(epn.Get("time"))
	syntax := epn.Get("expressions")
	if l.syntaxUnknown = syntax.Rejected(); syntax.Text() == "expr" {
		l.network.Syntax = expression.Expr
	}
	l.readTypes(epn.Get("events"))
	l.readTables(epn.Get("tables"))
	l.readContexts(epn.Get("contexts"))
	l.readRules(epn.Get("epas"))
	l.checkLoops()
	l.readGraphs()
	l.readService(epn.Get("service"))
	l.checkWatching(epn.Get("events"))
	l.warnOfUnseen(epn.Get("events"))
	l.network.Cases = l.readCases(epn.Get("cases"))
	l.network.Producers = l.readAdapters(epn.Get("producers"))
	l.network.Consumers = l.readAdapters(epn.Get("consumers"))
	l.warnOfUnsent(epn.Get("consumers"))
	if len(l.network.Rules) == 0 && !l.doc.Failed() {
		epn.Get("epas").Warnf(`the network has no rules in "epas", so it derives nothing`)
	}
}
