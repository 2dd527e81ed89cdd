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
	// SelfTimed kinds have no context, window or policies. They keep one state for each
	// key, for as long as it is not zero, and their Agent is a Sleeper.
	SelfTimed bool
	// Announces is set if the kind's state is what it has told others. A new rule of it is
	// not caught up from history, since nobody would hear what it derived meanwhile.
	Announces bool
	// Rolls is set if the kind can work in a Rolling window.
	Rolls bool
	// Summarises makes Reuse the default policy in a rule that has a "window".
	Summarises bool
	// Outcomes, if any, are what a derived event may be derived "on". The first is the
	// default, and the Agent is a Classifier.
	Outcomes []string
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
	// Rolling is nil unless the rule has such a window.
	Rolling *Rolling
	// OpensByEvent is set if every window opens with an event that enters it.
	OpensByEvent bool
	Compiler
}

// Rolling is a window over a key's latest events. The agent itself lets the older ones go.
type Rolling struct {
	// The window holds the events that are less than Duration old, and of those the last
	// Count. One of the two may be 0, for no bound.
	Duration int64
	Count    int
	// ExcludeCurrent keeps the event in hand out of the window until it has been evaluated.
	ExcludeCurrent bool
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

// Expiring is the Logic of a SelfTimed kind.
type Expiring interface {
	// Horizon is how long an event can matter, and how far ahead a wake is set, or 0 if there is no bound.
	Horizon() int64
}

// Emptying is a Logic whose matches may leave nothing behind.
type Emptying interface {
	// Empties reports whether Consume always makes the state zero, given what the derived events read.
	Empties(reads []expression.Read) bool
}
