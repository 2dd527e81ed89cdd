package expression

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/portent-cep/portent/internal/event"
)

// lowerExpr makes closures of the logic at the top of a tree, and of each operand of
// that logic that can be specialised whole. The other operands run on expr's VM. No
// closure computes with a result of the VM, since a Value cannot hold all that the VM
// can, such as a duration.
func (r *resolver) lowerExpr(node ast.Node) *term {
	if r.general {
		return r.onMachine(node)
	}
	if isLogic(node) {
		var operands []*term
		for _, child := range children(node) {
			operands = append(operands, r.lowerExpr(*child))
		}
		return r.lower(node, operands)
	}
	if t := r.specialise(node); t != nil {
		return t
	}
	return r.onMachine(node)
}

func isLogic(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.UnaryNode:
		return n.Operator == "not"
	case *ast.BinaryNode:
		return n.Operator == "and" || n.Operator == "or"
	case *ast.ConditionalNode:
		return true
	}
	return false
}

// specialise returns nil unless the back end gives the whole tree expr-lang's meaning.
func (r *resolver) specialise(node ast.Node) *term {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		if t := r.name(n.Location(), n.Value); t.typ.kind != event.Record {
			return t
		}
		return nil
	case *ast.BinaryNode:
		if n.Operator == "in" {
			return r.inList(n)
		}
	case *ast.UnaryNode, *ast.ConditionalNode, *ast.CallNode:
	default:
		if _, ok := literalValue(node); !ok {
			return nil
		}
	}
	var operands []*term
	for _, child := range children(node) {
		operand := r.specialise(*child)
		if operand == nil || operand.typ.kind == event.Object || operand.typ.dimension > 0 {
			return nil
		}
		operands = append(operands, operand)
	}
	if n, ok := node.(*ast.BinaryNode); ok && textTests[n.Operator] != nil {
		return textTest(n, operands[0], operands[1])
	}
	if !meansTheSame(node, operands) {
		return nil
	}
	return r.lower(node, operands)
}

// meansTheSame reports whether lower gives a node, with scalar operands, expr-lang's meaning.
func meansTheSame(node ast.Node, operands []*term) bool {
	all := func(kinds ...event.Kind) bool {
		return !slices.ContainsFunc(operands, func(t *term) bool { return !t.typ.is(kinds...) })
	}
	switch n := node.(type) {
	case *ast.CallNode:
		return calledName(n) != ""
	case *ast.UnaryNode:
		return n.Operator == "not" || n.Operator == "-" && all(event.Int, event.Double)
	case *ast.BinaryNode:
		switch n.Operator {
		case "and", "or":
			return true
		case "+", "-", "*", "/":
			return all(event.Int, event.Double)
		case "%":
			return all(event.Int)
		case "==", "!=":
			return alike(operands[0].typ, operands[1].typ)
		case "<", "<=", ">", ">=":
			return all(event.Int, event.Double) || all(event.String) || all(event.Date)
		}
		return false
	}
	return true
}

// alike reports whether compareAsExpr can relate scalars of two types.
func alike(a, b valueType) bool {
	return a == b || a.is(event.Null) || b.is(event.Null) || a.is(event.Int, event.Double) && b.is(event.Int, event.Double)
}

var textTests = map[string]func(s, t string) bool{
	"contains": strings.Contains, "startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix,
}

func textTest(n *ast.BinaryNode, left, right *term) *term {
	if !left.typ.is(event.String) || !right.typ.is(event.String) {
		return nil
	}
	holds := textTests[n.Operator]
	return testTerm(n.Location(), func(env *Env) (bool, error) {
		s, err := left.eval(env)
		if err != nil {
			return false, err
		}
		t, err := right.eval(env)
		return err == nil && !s.Is(event.Null) && !t.Is(event.Null) && holds(s.Str(), t.Str()), err
	})
}

// inList specialises `x in [literals]`.
func (r *resolver) inList(n *ast.BinaryNode) *term {
	list, ok := n.Right.(*ast.ArrayNode)
	if !ok {
		return nil
	}
	left := r.specialise(n.Left)
	if left == nil || !left.typ.is(event.Int, event.Double, event.String) {
		return nil
	}
	members := make([]event.Value, len(list.Nodes))
	for i, node := range list.Nodes {
		if members[i], ok = literalValue(node); !ok || !alike(left.typ, typeOf(members[i])) {
			return nil
		}
	}
	t := testTerm(n.Location(), func(env *Env) (bool, error) {
		v, err := left.eval(env)
		return err == nil && slices.ContainsFunc(members, func(m event.Value) bool { return compareAsExpr(v, m) == equal }), err
	})
	return r.noted(t, r.memberDemands(left, members...))
}
