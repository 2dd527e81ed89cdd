package expression

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	exprparser "github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
	"github.com/expr-lang/expr/types"

	"github.com/portent-cep/portent/internal/event"
)

// compileExpr parses twice. expr's checker writes types into the tree, and its VM would
// then trust them, but any attribute may be null; so the tree that runs is not checked.
func (c *compiler) compileExpr() (ast.Node, *term) {
	c.warnOfBareDates()
	r := &resolver{compiler: c, names: map[string]*term{}}
	checked := r.parse()
	if c.failed() {
		return nil, nil
	}
	if r.check(checked); c.failed() {
		return nil, nil
	}
	return checked, r.lowerExpr(r.parse())
}

// parse returns a tree whose locations are in bytes, and in which each name in scope is one identifier.
func (r *resolver) parse() ast.Node {
	offsets := runeOffsets(r.source)
	if r.checkNesting(offsets); r.failed() {
		return nil
	}
	config := conf.CreateNew()
	config.MaxNodes = 0 // the length bounds the parser's work, and withinSize the rest
	tree, err := exprparser.ParseWithConfig(r.source, config)
	if err != nil {
		at, message := describe(err)
		r.errorf(offsets.inBytes(at), "%s", message)
		return nil
	}
	if !r.withinSize(tree.Node) {
		return nil
	}
	root := normalise(tree.Node, offsets)
	r.value(&root)
	return root
}

func (c *compiler) checkNesting(offsets offsets) {
	tokens, _ := lexer.Lex(file.NewSource(c.source)) // the parser reports what cannot be read
	var depth int
	for _, t := range tokens {
		if t.Is(lexer.Bracket, ")", "]", "}") {
			depth--
		} else if t.Is(lexer.Bracket) {
			depth++
		}
		if depth > maxNesting {
			c.refuseNesting(offsets.inBytes(t.Location))
			return
		}
	}
}

// describe takes one of expr's errors apart.
func describe(err error) (at file.Location, message string) {
	message = err.Error()
	if located, ok := errors.AsType[*file.Error](err); ok {
		at, message = located.Location, located.Message
	}
	message, _, _ = strings.Cut(message, "\n")
	if runes := []rune(message); len(runes) > 200 {
		message = string(runes[:200]) + "…"
	}
	return at, message
}

// offsets has the byte offset of each character of a text, and then its length.
type offsets []int

func runeOffsets(text string) (all offsets) {
	for offset := range text {
		all = append(all, offset)
	}
	return append(all, len(text))
}

func (o offsets) inBytes(at file.Location) file.Location {
	from := min(max(at.From, 0), len(o)-1)
	return file.Location{From: o[from], To: o[min(max(at.To, from), len(o)-1)]}
}

var exprSynonyms = map[string]string{"&&": "and", "||": "or", "!": "not", "^": "**"}

// normalise copies a tree, with locations in bytes and one spelling for each operator.
// The parser gives a node two parents in `a < b < c` and `a ?: b`; the copy has no such
// node, so its parts can be rewritten one by one.
func normalise(original ast.Node, o offsets) ast.Node {
	copied := reflect.New(reflect.TypeOf(original).Elem())
	copied.Elem().Set(reflect.ValueOf(original).Elem())
	node := copied.Interface().(ast.Node)
	node.SetLocation(o.inBytes(node.Location()))
	switch n := node.(type) {
	case *ast.UnaryNode:
		n.Operator = cmp.Or(exprSynonyms[n.Operator], n.Operator)
	case *ast.BinaryNode:
		n.Operator = cmp.Or(exprSynonyms[n.Operator], n.Operator)
	case *ast.CallNode:
		if n.Arguments = slices.Clone(n.Arguments); calledName(n) != "" {
			n.Callee = normalise(n.Callee, o)
		}
	case *ast.BuiltinNode:
		n.Arguments = slices.Clone(n.Arguments)
	case *ast.SequenceNode:
		n.Nodes = slices.Clone(n.Nodes)
	case *ast.ArrayNode:
		n.Nodes = slices.Clone(n.Nodes)
	case *ast.MapNode:
		n.Pairs = slices.Clone(n.Pairs)
	}
	for _, child := range children(node) {
		*child = normalise(*child, o)
	}
	return node
}

// check has expr's checker look for a mismatch of types. It finds only the first.
func (r *resolver) check(tree ast.Node) {
	declared := types.Map{}
	for name, t := range r.names {
		declared[name] = types.Any
		if sample := sampleOf(t.typ); sample != nil {
			declared[name] = types.TypeOf(sample)
		}
	}
	config := conf.New(declared)
	for _, f := range r.called {
		result := reflect.TypeFor[any]()
		if sample := sampleOf(results[f.result]); sample != nil {
			result = reflect.TypeOf(sample)
		}
		config.Functions[f.name] = &builtin.Function{
			Name:     f.name,
			Validate: func([]reflect.Type) (reflect.Type, error) { return result, nil },
		}
	}
	defer func() {
		if recover() != nil { // as the checker does on some uses of nil
			r.errorf(r.everything(), "the types of this expression do not fit together")
		}
	}()
	if _, err := checker.Check(&exprparser.Tree{Node: tree, Source: file.NewSource(r.source)}, config); err != nil {
		at, message := describe(err)
		r.errorf(at, "%s", message)
	}
}

// sampleOf returns a Go value of the type that expr sees, or nil if that varies.
func sampleOf(t valueType) any {
	return map[event.Kind]any{
		event.Bool: false, event.Int: 0, event.Double: 0.0, event.String: "", event.Date: time.Time{}, event.Array: []any{},
	}[t.outer()]
}
