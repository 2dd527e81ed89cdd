package expression

import (
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	exprparser "github.com/expr-lang/expr/parser"

	"github.com/portent-cep/portent/internal/event"
)

// maxReadings bounds the values that are shown for one clause.
const maxReadings = 8

// Outline is a Program taken apart, to say why it gives what it gives. Each part is
// compiled from its own text, so the Program itself runs as it always does.
type Outline struct {
	program *Program
	// An and or an or has operands. Anything else has the parts whose values are worth showing.
	operands []*Outline
	isOr     bool
	shown    []*Program
}

// Clause is a part of a condition that helped to decide it.
type Clause struct {
	Program  *Program
	Readings []Reading
}

// Reading is the value of a part of an expression. It may borrow from the Env.
type Reading struct {
	Of    *Program
	Value event.Value
	// Defaulted is set for an attribute that the event left out.
	Defaulted bool
}

// Text returns the expression as it was written, on one line.
func (p *Program) Text() string {
	if !strings.ContainsAny(p.source, "\r\n") {
		return strings.TrimSpace(p.source)
	}
	return strings.Join(strings.Fields(p.source), " ")
}

// Sources lists the attributes, tables' columns among them, and the variables that the expression may read.
func (p *Program) Sources() (attributes []*event.Attribute, variables []string) {
	for _, read := range p.reads {
		if slices.ContainsFunc(p.scope.Variables, func(v Variable) bool { return v.Name == read.Name }) {
			variables = append(variables, read.Name)
		}
		for _, t := range p.typesOf(read.Name) {
			for slot := range t.Attributes {
				if read.Attribute == AnyAttribute || read.Attribute == t.Attributes[slot].Name {
					attributes = append(attributes, &t.Attributes[slot])
				}
			}
		}
	}
	// A look-up names its table and its column in quotes.
	mentions := func(name string) bool { return strings.Contains(p.canonical, strconv.Quote(name)) }
	for _, t := range p.scope.Tables {
		for i := 0; p.clock && i < len(t.Columns); i++ {
			if mentions(t.Name) && mentions(t.Columns[i].Name) {
				attributes = append(attributes, &t.Columns[i])
			}
		}
	}
	return attributes, variables
}

// typesOf lists the types of the events that a name may stand for.
func (p *Program) typesOf(name string) (types []*event.Type) {
	mixed := slices.ContainsFunc(p.scope.Events, func(e EventName) bool { return e.Name == name && e.Mixed })
	for _, e := range p.scope.Events {
		if mixed || e.Name == name {
			types = append(types, e.Type)
		}
	}
	for _, g := range p.scope.Groups {
		if g.Name == name {
			types = append(types, g.Types...)
		}
	}
	return types
}

// Outline takes about as long as compiling did, so keep what it returns.
func (p *Program) Outline() *Outline {
	if p.scope.Syntax == Proton {
		return p.outline(p, newCompiler(p.source, p.scope).parseProton())
	}
	tree, err := exprparser.Parse(p.source)
	if err != nil {
		return &Outline{program: p}
	}
	return p.outline(p, tree.Node)
}

// part compiles a node of p's tree. It returns nil for one that means nothing alone, such as #.
func (p *Program) part(node ast.Node) *Program {
	var text string
	if at := node.Location(); p.scope.Syntax == Proton {
		text = p.source[at.From:at.To]
	} else {
		text = node.String()
	}
	part, _ := Compile(text, p.scope)
	return part
}

func (p *Program) outline(part *Program, node ast.Node) *Outline {
	o := &Outline{program: part}
	if operator := junctionOf(node); operator != "" {
		o.isOr = operator == "or"
		for _, operand := range flatten(nil, node, operator) {
			if compiled := p.part(operand); compiled != nil {
				o.operands = append(o.operands, p.outline(compiled, operand))
			}
		}
	} else if part.plain {
		o.shown = []*Program{part}
	} else {
		o.shown = p.worthShowing(nil, node, true)
	}
	return o
}

func junctionOf(node ast.Node) string {
	if n, ok := node.(*ast.BinaryNode); ok {
		switch n.Operator {
		case "and", "&&":
			return "and"
		case "or", "||":
			return "or"
		}
	}
	return ""
}

func flatten(operands []ast.Node, node ast.Node, operator string) []ast.Node {
	if junctionOf(node) != operator {
		return append(operands, node)
	}
	n := node.(*ast.BinaryNode)
	return flatten(flatten(operands, n.Left, operator), n.Right, operator)
}

// worthShowing appends the names and calls below a node and, at the top, the sides that it compares.
func (p *Program) worthShowing(shown []*Program, node ast.Node, top bool) []*Program {
	for _, place := range children(node) {
		child := *place
		if _, literal := literalValue(child); literal || len(shown) == maxReadings {
			continue
		}
		part, isTest := p.part(child), false
		if part != nil && !part.constant {
			_, isCall := child.(*ast.CallNode)
			_, isBuiltin := child.(*ast.BuiltinNode)
			_, isMember := child.(*ast.MemberNode)
			isTest = part.typ.is(event.Bool) && !part.plain
			varies := len(part.reads) > 0 || part.clock || isCall
			known := slices.ContainsFunc(shown, func(other *Program) bool { return other.canonical == part.canonical })
			if varies && !known && !isTest && (top || part.plain || isCall || isBuiltin || isMember) {
				shown = append(shown, part)
			}
		}
		if part == nil || !part.plain && !part.constant {
			shown = p.worthShowing(shown, child, top && isTest)
		}
	}
	return shown
}

// Why tests a condition, and lists the clauses that decided it: those that failed if it
// failed, those that are false if it is false, and enough of those that hold if it holds.
func (o *Outline) Why(env *Env) (holds bool, clauses []Clause, err error) {
	holds, err = o.program.Test(env)
	holds = holds && err == nil
	for _, operand := range o.operands {
		if partHolds, deciding, partErr := operand.Why(env); partHolds == holds && (partErr == nil) == (err == nil) {
			if clauses = append(clauses, deciding...); holds && o.isOr || err != nil {
				break
			}
		}
	}
	if clauses == nil {
		clauses = []Clause{{o.program, o.Readings(env)}}
	}
	return holds, clauses, err
}

// Readings gives the values that an expression works with, but for those that fail.
func (o *Outline) Readings(env *Env) (readings []Reading) {
	for _, operand := range o.operands {
		readings = append(readings, operand.Readings(env)...)
	}
	for _, part := range o.shown {
		if v, err := part.Eval(env); err == nil {
			readings = append(readings, Reading{part, v, part.leftOut(env)})
		}
	}
	return readings
}

// leftOut reports whether the expression is just an attribute, which its event lacks.
func (p *Program) leftOut(env *Env) bool {
	read, plain := p.Plain()
	for _, name := range p.scope.Events {
		if e := env.event(name.Index); plain && name.Name == read.Name && e != nil {
			slot, known := e.Type().Slot(read.Attribute)
			return known && !e.Type().Attributes[slot].BuiltIn && e.Given(slot).IsAbsent()
		}
	}
	return false
}
