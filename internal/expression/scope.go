// Package expression compiles the conditions and values of a network, in Proton's
// syntax or expr-lang's, to closures over typed slots.
package expression

import (
	"time"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/table"
)

// Syntax is the language that a network's expressions are written in.
type Syntax uint8

// The syntaxes.
const (
	Proton Syntax = iota
	Expr
)

// Scope is all that an expression's meaning depends on, besides its text.
type Scope struct {
	Syntax Syntax
	Zone   *time.Location
	Names
	// Strict makes it a failure to read an attribute that the event left out and
	// that has no default. Keys are compiled so.
	Strict bool
	// Tables are those that may be read. If none may be, NoTables names the place, as in "a default".
	Tables   []*table.Table
	NoTables string
}

// Names lists what an expression may read.
type Names struct {
	Events    []EventName
	Groups    []GroupName
	Variables []Variable
}

// EventName makes Name.attr the attribute of Env.Events[Index]. Reading it fails
// while that event is nil.
type EventName struct {
	Name  string
	Type  *event.Type
	Index int
	// Mixed allows the event to be of another type than Type. Its attribute is then
	// found by name, and is null if it has none.
	Mixed bool
}

// GroupName makes Name.attr an array of that attribute over Env.Groups[Index].
type GroupName struct {
	Name string
	// Types holds one type, or for a Whole group every type that may occur in it.
	Types []*event.Type
	Index int
	// Whole makes Name itself, which may hold a dot, the array of the events.
	Whole bool
}

// Variable makes Name, which may hold a dot, the value of Env.Variables[Index].
type Variable struct {
	Name  string
	Kind  event.Kind
	Index int
	// Uncertain makes CDF(Name, x) ask Env.AtMost.
	Uncertain bool
}

// Env is what a Program reads while it runs. A Program may run on many goroutines
// at once, each with its own Env, which is not a copy of one that has been used.
type Env struct {
	// Now is the engine's clock.
	Now       int64
	Events    []*event.Event
	Groups    [][]*event.Event
	Variables []event.Value
	// Tables has the contents of each of the Scope's.
	Tables []*table.Contents
	// AtMost gives the probability that an Uncertain variable is at most x.
	AtMost func(variable int, x float64) float64

	// stack holds the arguments of the calls under way, so that a call allocates nothing.
	stack []event.Value
	// spent counts the bytes that the evaluation under way has built.
	spent int
	// machine is made when expr's VM is first needed.
	machine *machine
}

// ListedRows returns Env.Tables for an evaluation outside an engine: the rows that the network itself lists.
func (p *Program) ListedRows() []*table.Contents { return table.NewSet(p.scope.Tables).All() }

// Read is one thing that a Program reads.
type Read struct {
	// Name is that of an event, a group or a variable.
	Name string
	// Attribute is one of an event's or a group's attributes, or AnyAttribute. It is
	// empty for a variable, and for a Whole group of which only the size matters.
	Attribute string
	// Distribution is set when CDF asks about an Uncertain variable.
	Distribution bool
}

// AnyAttribute stands for an attribute whose name is known only at run time.
const AnyAttribute = "*"

// Problem is a mistake in an expression, or with Warning a likely one.
type Problem struct {
	// From and To are byte offsets into the expression's text.
	From, To int
	Message  string
	Warning  bool
}
