// Package agent is the contract between the kinds of agent, the loader that
// checks rules of each kind, and the engine that runs them.
package agent

import (
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

// MaxOperands lets a set of operands fit one word.
const MaxOperands = 32

// Kind describes one epaType, once, for the loader, the schema and the reference.
type Kind struct {
	Name string
	Doc  string
	// Fields and OperandFields add to those that all rules and operands have.
	Fields, OperandFields []document.Field
	// Stateless kinds have no policies and cannot read context.*. The name of any
	// operand stands for the event at hand, in filters too.
	Stateless bool
	// Partitioned kinds obey internalSegmentation.
	Partitioned bool
	// Build reads the kind's own fields and reports their problems on the nodes.
	// It runs for faulty rules too, so that every problem is found at once.
	Build func(rule *Draft) Logic
}

// Table is a set of kinds.
type Table struct{ kinds []*Kind }

// NewTable returns a table of kinds.
func NewTable(kinds ...*Kind) Table { return Table{kinds} }

// Kinds lists the table's kinds in order.
func (t Table) Kinds() []*Kind { return t.kinds }

// Draft is a rule whose common fields have been read.
type Draft struct {
	Node *document.Node
	// Operands holds from 1 to MaxOperands operands, each of a known type.
	Operands         []Operand
	Deferred, Single bool
	Compiler
}

// Compiler compiles the expression in a node and reports its problems there. Its
// methods return nil for an expression that is absent or faulty.
type Compiler interface {
	Condition(at *document.Node, names expression.Names) *expression.Program
	Value(at *document.Node, names expression.Names) *expression.Program
}

// Operand is one entry of inputEvents.
type Operand struct {
	// Name is the alias, or else the type's name.
	Name string
	Type *event.Type
	// Filter is nil, or reads the event as Events[0].
	Filter *expression.Program
	Reuse  bool
	Node   *document.Node
}

// Alone returns the names of an expression that reads just this operand, as Events[0].
func (o Operand) Alone() expression.Names {
	return expression.Names{Events: []expression.EventName{{Name: o.Name, Type: o.Type}}}
}

// Logic is what a kind makes of one rule. It is shared by all shards and never changes.
type Logic interface {
	// Names returns what the rule's derived events may read. Its variables are
	// numbered from 0 without gaps.
	Names() expression.Names
	// Grows reports whether a partition's state can grow with the number of its
	// events, given what the derived events read.
	Grows(reads []expression.Read) bool
	// New returns the agent for one shard.
	New(host Host, reads []expression.Read) Agent
}
