package expression

import (
	"cmp"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/mem"
)

// Program is a compiled expression.
type Program struct {
	eval      evalFunc
	test      testFunc
	footprint mem.Fetcher
	typ       valueType
	reads     []Read
	guards    []Guard
	plain     bool
	clock     bool
	canonical string
	// source and scope let an explanation compile parts of the expression again.
	source   string
	scope    *Scope
	constant bool
}

// Compile lists every problem in text. The Program is nil if one is an error.
func Compile(text string, scope *Scope) (*Program, []Problem) {
	return newCompiler(text, scope).compile()
}

func (c *compiler) compile() (*Program, []Problem) {
	var (
		tree ast.Node
		root *term
	)
	switch {
	case len(c.source) > maxLength:
		c.errorf(file.Location{}, "the expression has %d bytes, and the limit is %d", len(c.source), maxLength)
	case isBlank(c.source):
		c.errorf(c.everything(), "the expression is empty")
	case c.syntax == Expr:
		tree, root = c.compileExpr()
	default:
		tree, root = c.compileProton()
	}
	slices.SortStableFunc(c.problems, func(a, b Problem) int { return cmp.Compare(a.From, b.From) })
	if c.failed() {
		return nil, c.problems
	}
	_, plain := tree.(*ast.IdentifierNode)
	return &Program{
		eval:      root.eval,
		test:      c.condition(root),
		typ:       root.typ,
		reads:     c.allReads(),
		guards:    c.finalGuards(root.demands),
		footprint: c.footprint,
		plain:     plain,
		clock:     c.clock,
		canonical: canonical(tree, c.syntax) + c.columns,
		source:    c.source,
		scope:     c.scope,
		constant:  root.isConstant(),
	}, c.problems
}

// Eval returns the expression's value, never Absent. It may borrow from env's events.
func (p *Program) Eval(env *Env) (event.Value, error) {
	env.spent = 0
	return p.eval(env)
}

// Test evaluates a condition. Anything but a boolean is a failure.
func (p *Program) Test(env *Env) (bool, error) {
	env.spent = 0
	return p.test(env)
}

// Footprint lists the main parts of a condition, which may be nil.
func (p *Program) Footprint(f *mem.Fetcher) {
	if p != nil {
		mem.Want(f, &p.test)
		f.Include(&p.footprint)
	}
}

// Type returns what is known at load of a result that is not null: its kind, or
// Object if that varies, and for an array the kind of its elements and its dimension.
func (p *Program) Type() (kind event.Kind, dimension int) {
	if p.typ.kind == event.Null {
		return event.Object, p.typ.dimension
	}
	return p.typ.kind, p.typ.dimension
}

// Reads lists, once each, everything that the expression may read.
func (p *Program) Reads() []Read { return slices.Clone(p.reads) }

// Plain returns the name that the expression consists of, if it is no more than one.
func (p *Program) Plain() (Read, bool) {
	if !p.plain {
		return Read{}, false
	}
	return p.reads[0], true
}

// ReadsClock reports whether the same events may give another result later, because it depends on Env.Now or Env.Tables.
func (p *Program) ReadsClock() bool { return p.clock }

// Canonical returns a text that is the same however the expression was spaced,
// bracketed or capitalised, and differs when its meaning does.
func (p *Program) Canonical() string { return p.canonical }
