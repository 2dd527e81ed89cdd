package loader

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
)

// compiler compiles the expressions of one rule, trigger or key. It is the
// agent.Compiler that a kind is given.
type compiler struct {
	*loader
	strict bool
	// noTables names the place, if it is one where tables are not at hand.
	noTables string
	// excused lists the names whose meaning is in doubt because of an earlier error.
	// An expression draws no further problem for reading them.
	excused []string
	// anyType excuses the names of all event types too, and anyName all but functions.
	anyType, anyName bool
}

// eventType resolves the type of an event that expressions will read, under alias
// if that is not empty. It returns a stand-in for a type that is unknown.
func (c *compiler) eventType(name *document.Node, alias string) *event.Type {
	t := c.types.resolve(c.doc, name)
	if t == nil {
		t = event.NewType(name.Text(), nil)
		c.partial[t], c.anyType = true, c.anyType || alias == ""
	}
	if t.Name != name.Text() {
		c.excused = append(c.excused, name.Text())
	}
	if c.partial[t] {
		c.excused = append(c.excused, t.Name, alias)
	}
	return t
}

// only returns the names of an expression that reads one event, by its type's name.
func only(t *event.Type) expression.Names {
	return expression.Names{Events: []expression.EventName{{Name: t.Name, Type: t}}}
}

// Value compiles an expression of any type.
func (c *compiler) Value(at *document.Node, names expression.Names) *expression.Program {
	program, problems := c.compile(at, names)
	for _, p := range problems {
		if !c.excuses(at.Text(), p) {
			at.ReportWithin(p.From, p.To, p.Warning, p.Message)
		}
	}
	return program
}

// Condition compiles an expression that has to give a boolean.
func (c *compiler) Condition(at *document.Node, names expression.Names) *expression.Program {
	program := c.Value(at, names)
	if program == nil {
		return nil
	}
	if kind, dimension := program.Type(); dimension > 0 || kind != event.Bool && kind != event.Object {
		at.Warnf("this condition always fails: it gives %s, not true or false", aValue(kind, dimension))
	}
	return program
}

func (c *compiler) compile(at *document.Node, names expression.Names) (*expression.Program, []expression.Problem) {
	if !at.Present() || c.syntaxUnknown || c.doc.Full() || c.tablesUnknown && readsTable.MatchString(at.Text()) {
		return nil, nil
	}
	scope := &expression.Scope{
		Syntax: c.network.Syntax, Zone: c.network.Time.Zone, Names: names, Strict: c.strict, Tables: c.network.Tables, NoTables: c.noTables,
	}
	program, problems := expression.Compile(at.Text(), scope)
	if program != nil {
		c.programs[at] = program
		c.network.ReadsEventID = c.network.ReadsEventID || slices.ContainsFunc(program.Reads(), mayBeEventID)
	}
	return program, problems
}

var readsTable = regexp.MustCompile(`(?i)\b(InTable|Lookup)\s*\(`)

func mayBeEventID(read expression.Read) bool {
	return read.Attribute == "EventId" || read.Attribute == expression.AnyAttribute
}

// excuses reports whether a problem lies in a dotted name that starts with an excused one.
func (c *compiler) excuses(text string, p expression.Problem) bool {
	start := len(strings.TrimRightFunc(text[:min(p.From, len(text))], func(r rune) bool { return r == '.' || inName(r) }))
	rest := strings.TrimLeftFunc(text[start:], inName)
	head := text[start : len(text)-len(rest)]
	if head == "" || strings.HasPrefix(rest, "(") {
		return false
	}
	return c.anyName || c.anyType && c.types.has(head) || slices.Contains(c.excused, head)
}

func inName(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
