package expression

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"

	"github.com/portent-cep/portent/internal/event"
)

// children lists the places of a node's operands. Unlike ast.Walk, it lets a caller
// work from the top down and stop. The name of a called function is no operand.
func children(node ast.Node) []*ast.Node {
	switch n := node.(type) {
	case *ast.UnaryNode:
		return []*ast.Node{&n.Node}
	case *ast.BinaryNode:
		return []*ast.Node{&n.Left, &n.Right}
	case *ast.ConditionalNode:
		return []*ast.Node{&n.Cond, &n.Exp1, &n.Exp2}
	case *ast.CallNode:
		if calledName(n) != "" {
			return places(n.Arguments)
		}
		return append([]*ast.Node{&n.Callee}, places(n.Arguments)...)
	case *ast.BuiltinNode:
		return places(n.Arguments)
	case *ast.PredicateNode:
		return []*ast.Node{&n.Node}
	case *ast.ChainNode:
		return []*ast.Node{&n.Node}
	case *ast.MemberNode:
		return []*ast.Node{&n.Node, &n.Property}
	case *ast.SliceNode:
		all := []*ast.Node{&n.Node}
		for _, bound := range []*ast.Node{&n.From, &n.To} {
			if *bound != nil {
				all = append(all, bound)
			}
		}
		return all
	case *ast.VariableDeclaratorNode:
		return []*ast.Node{&n.Value, &n.Expr}
	case *ast.SequenceNode:
		return places(n.Nodes)
	case *ast.ArrayNode:
		return places(n.Nodes)
	case *ast.MapNode:
		return places(n.Pairs)
	case *ast.PairNode:
		return []*ast.Node{&n.Key, &n.Value}
	}
	return nil
}

func places(nodes []ast.Node) []*ast.Node {
	all := make([]*ast.Node, len(nodes))
	for i := range nodes {
		all[i] = &nodes[i]
	}
	return all
}

// calledName is empty if the callee is not a name, as when it is a method.
func calledName(n *ast.CallNode) string {
	if name, ok := n.Callee.(*ast.IdentifierNode); ok {
		return name.Value
	}
	return ""
}

func literalValue(node ast.Node) (event.Value, bool) {
	switch n := node.(type) {
	case *ast.NilNode:
		return event.NullValue(), true
	case *ast.BoolNode:
		return event.BoolValue(n.Value), true
	case *ast.IntegerNode:
		return event.IntValue(int64(n.Value)), true
	case *ast.FloatNode:
		return event.DoubleValue(n.Value), true
	case *ast.StringNode:
		return event.StringValue(n.Value), true
	case *ast.ConstantNode:
		v, ok := n.Value.(event.Value)
		return v, ok
	}
	return event.Value{}, false
}

// withinSize counts a shared node each time that it is reached, as every later pass will.
func (c *compiler) withinSize(tree ast.Node) bool {
	pending := []*ast.Node{&tree}
	for parts := 1; len(pending) > 0; parts++ {
		if parts > maxParts {
			c.refuseSize()
			return false
		}
		last := len(pending) - 1
		pending = append(pending[:last], children(*pending[last])...)
	}
	return true
}

func (c *compiler) refuseSize() {
	c.errorf(file.Location{}, "the expression has more than %d parts, which is the limit", maxParts)
}

func (c *compiler) refuseNesting(at file.Location) {
	c.errorf(at, "the expression is nested more than %d deep, which is the limit", maxNesting)
}

// canonical writes a tree in prefix form. Snapshots depend on this text.
func canonical(tree ast.Node, syntax Syntax) string {
	var b strings.Builder
	if syntax == Expr {
		b.WriteString("expr ")
	}
	var write func(ast.Node)
	write = func(node ast.Node) {
		operands := children(node)
		if len(operands) == 0 {
			b.WriteString(label(node))
			return
		}
		b.WriteString("(" + label(node))
		for _, operand := range operands {
			b.WriteByte(' ')
			write(*operand)
		}
		b.WriteByte(')')
	}
	write(tree)
	return b.String()
}

// label tells a node from every other with the same operands.
func label(node ast.Node) string {
	if v, ok := literalValue(node); ok {
		return literalLabel(v)
	}
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return "$" + strconv.Quote(n.Value)
	case *ast.UnaryNode:
		return n.Operator
	case *ast.BinaryNode:
		return n.Operator
	case *ast.ConditionalNode:
		return "if"
	case *ast.CallNode:
		if f := findFunction(calledName(n)); f != nil {
			return f.name + "()"
		}
		return "call"
	case *ast.BuiltinNode:
		return "::" + n.Name
	case *ast.MemberNode:
		return fmt.Sprintf("member:%t", n.Optional)
	case *ast.SliceNode:
		return fmt.Sprintf("slice:%t:%t", n.Optional, n.From != nil)
	case *ast.VariableDeclaratorNode:
		return "let:" + n.Name
	case *ast.PointerNode:
		return "#" + n.Name
	case *ast.BytesNode:
		return "b" + strconv.Quote(string(n.Value))
	}
	return strings.TrimSuffix(strings.TrimPrefix(fmt.Sprintf("%T", node), "*ast."), "Node")
}

func literalLabel(v event.Value) string {
	switch v.Kind() {
	case event.String:
		return strconv.Quote(v.Str())
	case event.Date:
		return "@" + v.String()
	case event.Array:
		labels := make([]string, len(v.Elements()))
		for i, element := range v.Elements() {
			labels[i] = literalLabel(element)
		}
		return "{" + strings.Join(labels, " ") + "}"
	}
	return v.String()
}
